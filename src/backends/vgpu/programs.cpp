#include "backends/vgpu/programs.h"

#include "base/error.h"
#include "device/abi/addresses.h"

namespace lanedb::vgpu {

const spirv::Module& Program::module() {
  if (!module_) module_.emplace(*image_.contents);
  return *module_;
}

spirv::Types& Program::types() {
  if (!types_) types_.emplace(module());
  return *types_;
}

const spirv::Function& Program::function_at(Pc pc) {
  const spirv::Function* function = module().function_at(offset_of(pc));
  if (!function) throw Error(ErrorKind::NotFound, "No function of the device contains address {:#x}.", pc);
  return *function;
}

bool Program::has_lines(const spirv::Function& function) {
  for (const spirv::Instruction instruction : module().instructions(function))
    if (module().is_debug_information(instruction)) return true;
  return false;
}

std::optional<spirv::Offset> Program::executed_before(spirv::Offset offset) {
  std::optional<spirv::Offset> last;
  for (const spirv::Instruction instruction :
       module().instructions(function_at(base() + offset).begin, offset))
    if (module().is_executable(instruction)) last = instruction.offset();
  return last;
}

const RegisterFile& Program::registers(const spirv::Function& function) {
  if (const auto known = register_files_.find(function.id); known != register_files_.end())
    return known->second;
  RegisterFile file;
  for (const spirv::Instruction instruction : module().instructions(function)) {
    if (instruction.type() == 0 || instruction.opcode() == spirv::Opcode::OpFunction) continue;
    const std::size_t count = types().get(instruction.type()).scalars().size();
    if (count != 0) file.first_of[instruction.result()] = static_cast<std::uint32_t>(file.contents.size());
    for (std::uint32_t scalar = 0; scalar < count; ++scalar)
      file.contents.push_back({instruction.result(), scalar});
  }
  return register_files_[function.id] = std::move(file);
}

Program* find_program(const Programs& programs, Pc pc) {
  const auto found = programs.find(pc / abi::module_span * abi::module_span);
  if (found == programs.end() || pc - found->first >= found->second->image().contents->size()) return nullptr;
  return found->second.get();
}

}  // namespace lanedb::vgpu
