// SPIR-V, as the debugger reads it and as the virtual GPU builds it. Nothing is run: a kernel may write
// anywhere.
#include "backends/vgpu/architecture.h"
#include "device/abi/addresses.h"
#include "device/engine/program.h"
#include "fuzz/symbol_walk.h"
#include "fuzz/target.h"
#include "symbols/spirv/reader.h"

namespace lanedb::fuzz {
namespace {

Bytes image_of(const std::string& input) {
  return {input.begin(), input.end()};
}

void disassemble(const std::string& input) {
  vgpu::Programs programs;
  const ModuleImage image = {ModuleId{1}, ModuleKind::Device, "", std::make_shared<Bytes>(image_of(input)),
                             abi::code_space};
  vgpu::Program& program = *(programs[image.bias] = std::make_unique<vgpu::Program>(image));
  const vgpu::DeviceArchitecture architecture(programs);
  for (const spirv::Function& function : program.module().functions()) {
    attempt([&] { program.registers(function); });
    for (const spirv::Instruction instruction : program.module().instructions(function)) {
      attempt([&] {
        architecture.decode(image.bias + instruction.offset(), {});
        architecture.disassemble(image.bias + instruction.offset(), {}, DisassemblyFlavor::Att, {});
      });
    }
  }
}

void read_debug_info(const std::string& input) {
  const DeviceProgram program = read_spirv_program(image_of(input));
  if (program.debug_info) read_all(*program.debug_info);
}

void build_kernels(const std::string& input) {
  engine::specialisation_constants(bytes_in(input));
  engine::Program program({{image_of(input)}});
  for (const std::string& name : program.kernel_names()) attempt([&] { program.kernel(name); });
}

std::function<std::vector<std::string>()> modules(std::vector<std::string> names) {
  return [names] {
    std::vector<std::string> seeds;
    for (const std::string& name : names) seeds.push_back(sample(name + ".spv"));
    return seeds;
  };
}

}  // namespace

void add_spirv_targets(FuzzTargets& targets) {
  targets.push_back({"spirv", Shape::Words, disassemble, modules({"plain"})});
  targets.push_back({"spirv-debug-info", Shape::Words, read_debug_info, modules({"kernels-0", "kernels-2"})});
  targets.push_back({"spirv-decoder", Shape::Words, build_kernels, modules({"plain", "kernels-0"})});
}

}  // namespace lanedb::fuzz
