#include <cstdlib>

#include "backends/linux/elf_view.h"
#include "backends/linux/launcher.h"
#include "backends/vgpu/launcher.h"
#include "spirv/module.h"
#include "tests/unit/conformance/hosted_subject.h"

namespace lanedb {
namespace {

constexpr spirv::Word call_line = 4;

// The first instruction of a line of the kernel.
Pc start_of_line(const ModuleImage& image, spirv::Word wanted) {
  const spirv::Module module(*image.contents);
  spirv::Word line = 0;
  for (const spirv::Instruction instruction : module.instructions()) {
    if (instruction.opcode() == spirv::Opcode::OpLine) line = instruction.operand(1);
    if (line == wanted && module.function_at(instruction.offset()) && module.is_executable(instruction))
      return image.bias + instruction.offset();
  }
  return 0;
}

class DeviceSubject final : public HostedSubject {
 public:
  explicit DeviceSubject(int width)
      : HostedSubject(
            add_virtual_gpu(make_linux_launcher(), DEVICE_DRIVER)
                ->launch({.program = DEVICE_PROGRAM,
                          .environment = {{"PATH", std::getenv("PATH")}, {"OCL_ICD_VENDORS", DEVICE_DRIVER}},
                          .vgpu = {.simd_width = width}})) {
    image_ = target().modules().at(0);
    const native::MappedFile file(DEVICE_PROGRAM);
    out_ = native::ElfView(file.bytes()).find_symbol("out").value() + host().modules().front().bias;
  }

  Landmarks landmarks() override {
    const auto start = [&](spirv::Word line) { return start_of_line(image_, call_line + line); };
    return {64, {start(0), start(1)}, {start(1), start(2)}, generic_address(out_)};
  }

 private:
  ModuleImage image_;
  std::uint64_t out_ = 0;
};

SubjectKind device(int width) {
  return {"Width" + std::to_string(width),
          [width] { return std::make_unique<DeviceSubject>(width); },
          {{"AWatchpointStopsJustAfterTheWrite", "the virtual GPU has no watchpoints"}}};
}

}  // namespace

INSTANTIATE_TEST_SUITE_P(VirtualGpu, Conformance, testing::Values(device(16)),
                         testing::PrintToStringParamName());

}  // namespace lanedb
