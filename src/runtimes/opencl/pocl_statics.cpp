#include "runtimes/opencl/pocl_statics.h"

#include <algorithm>

#include "arch/x86_registers.h"
#include "runtimes/opencl/function_code.h"

namespace lanedb::opencl {
namespace {

int last_line_of(const Module& module, const Function& kernel) {
  int last = 0;
  for (const LineInfo& row : module.lines_of(kernel))
    if (kernel.scope()->innermost_at(module.file_address(row.range.begin)).function == &kernel)
      last = std::max(last, row.line);
  return last;
}

// One more than the last element that the entry loads from the array of arguments, which it gets in rdi.
std::uint64_t count_arguments(const Module& module, const Symbol& entry) {
  Function function;
  function.ranges = {{module.file_address(entry.address), module.file_address(entry.address + entry.size)}};
  const FunctionCode code(module, function);
  std::vector<Register> copies{x86::kRdi};
  std::uint64_t count = 0;
  for (std::size_t n = 0; n < code.size(); ++n) {
    const auto holds_array = [&](std::optional<Register> id) {
      return std::count(copies.begin(), copies.end(), id) != 0;
    };
    if (const std::optional<Slot> slot = code.loaded_slot(n); slot && holds_array(slot->base))
      count = std::max(count, static_cast<std::uint64_t>(slot->offset) / 8 + 1);
    const x86::Operation& operation = code[n].operation;
    if (operation.operands.empty() || !operation.operands[0].is_written ||
        operation.operands[0].kind != x86::Operand::Kind::Register)
      continue;
    const bool is_copy = operation.mnemonic == "mov" &&
                         operation.operands[1].kind == x86::Operand::Kind::Register &&
                         holds_array(operation.operands[1].base);
    std::erase(copies, operation.operands[0].base);
    if (is_copy) copies.push_back(*operation.operands[0].base);
  }
  return count;
}

}  // namespace

std::vector<PoclStatic> find_statics(const Module& module, const Function& kernel, const Symbol& entry,
                                     std::uint64_t parameter_count) {
  const int last_line = last_line_of(module, kernel);
  std::vector<PoclStatic> statics;
  std::uint64_t next_argument = parameter_count;
  for (const NameEntry& name : kernel.unit->names()) {
    const Variable* variable = name.kind == NameKind::Variable ? kernel.unit->variable(name) : nullptr;
    if (!variable || !variable->location().otherwise.empty()) continue;
    const SourceLine& where = variable->declaration;
    PoclStatic found{variable, where.file == kernel.declaration.file &&
                                   where.line >= kernel.declaration.line && where.line <= last_line};
    if (const auto symbol =
            module.find_symbol((found.is_in_kernel ? kernel.name + "." : "") + variable->name))
      found.address = module.file_address(symbol->address);
    else if (found.is_in_kernel && !variable->type->qualifiers().is_const)
      found.argument = next_argument++;
    if (found.is_in_kernel || found.address) statics.push_back(found);
  }
  // Rather none than another's.
  if (next_argument != count_arguments(module, entry))
    for (PoclStatic& each : statics) each.argument.reset();
  return statics;
}

}  // namespace lanedb::opencl
