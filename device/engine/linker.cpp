#include "device/engine/linker.h"

#include <atomic>
#include <bit>
#include <cstdlib>

#include "base/error.h"
#include "device/abi/addresses.h"
#include "device/engine/code.h"
#include "device/engine/constants.h"
#include "device/engine/device.h"

namespace lanedb::engine {
namespace {

using spirv::Opcode;

constexpr std::uint64_t largest_variable = std::uint64_t{1} << 31;
// SPV_INTEL_global_variable_decorations, and SPV_INTEL_global_variable_host_access, which replaces it.
constexpr spv::Decoration host_access_decorations[] = {spv::Decoration{6147}, spv::Decoration{6188}};

bool is_import(Symbol symbol) {
  const std::optional<spirv::Linkage> linkage = symbol.unit->module.linkage(symbol.id);
  return linkage && linkage->type == spv::LinkageType::Import;
}

bool is_in_host_memory(Symbol variable) {
  const auto storage = static_cast<spv::StorageClass>(variable.definition().operand(0));
  return storage != spv::StorageClass::Workgroup && !is_import(variable) &&
         !variable.unit->module.has_decoration(variable.id, spv::Decoration::BuiltIn);
}

bool has_host_name(Symbol variable, std::string_view name) {
  for (const spv::Decoration kind : host_access_decorations)
    for (const std::span<const spirv::Word> words : variable.unit->module.decorations(variable.id, kind)) {
      if (words.size() < 2) continue;
      const char* text = reinterpret_cast<const char*>(&words[1]);
      if (name == std::string_view(text, strnlen(text, words.size_bytes() - 4))) return true;
    }
  return false;
}

// The debugger reads the same image, so it sees the values that the kernel does.
Bytes specialise(const ModuleSource& source) {
  const spirv::Module module(source.image);
  Bytes image(module.image().begin(), module.image().end());
  for (const spirv::Instruction instruction : module.declarations()) {
    const std::optional<spirv::Word> id = module.decoration(instruction.result(), spv::Decoration::SpecId);
    const auto given = id ? source.constants.find(*id) : source.constants.end();
    if (given == source.constants.end()) continue;
    const auto value = load<std::uint64_t>(given->second);
    if (instruction.opcode() == Opcode::OpSpecConstant) {
      std::memcpy(&image[instruction.offset() + 12], &value,
                  std::min(sizeof value, instruction.operands().size_bytes()));
    } else if (instruction.opcode() == Opcode::OpSpecConstantTrue ||
               instruction.opcode() == Opcode::OpSpecConstantFalse) {
      image[instruction.offset()] =
          static_cast<std::uint8_t>(value != 0 ? Opcode::OpSpecConstantTrue : Opcode::OpSpecConstantFalse);
    }
  }
  return image;
}

void require_64_bit_addresses(const spirv::Module& module) {
  for (const spirv::Instruction instruction : module.declarations()) {
    if (instruction.opcode() != Opcode::OpMemoryModel) continue;
    if (static_cast<spv::AddressingModel>(instruction.operand(0)) == spv::AddressingModel::Physical64) return;
    throw Error(ErrorKind::Unsupported, "Only the Physical64 addressing model is supported.");
  }
  throw Error(ErrorKind::BadInput, "Malformed SPIR-V: it has no OpMemoryModel.");
}

}  // namespace

Unit::Unit(ByteView image) : module(image), types(module) {
  static std::atomic<std::uint64_t> count = 0;
  base = abi::code_space + count++ * abi::module_span;
  require_64_bit_addresses(module);
}

std::string Symbol::name() const {
  if (const std::optional<spirv::Linkage> linkage = unit->module.linkage(id))
    return std::string(linkage->name);
  const std::string_view name = unit->module.name(id);
  return name.empty() ? fmt::format("%{}", id) : std::string(name);
}

Linker::Linker(const std::vector<ModuleSource>& sources) {
  for (const ModuleSource& source : sources) {
    Unit& unit = source.constants.empty() ? units_.emplace_back(source.image)
                                          : units_.emplace_back(specialise(source));
    const auto add_export = [&](Symbol symbol) {
      const std::optional<spirv::Linkage> linkage = unit.module.linkage(symbol.id);
      if (!linkage || linkage->type == spv::LinkageType::Import) return;
      const auto [earlier, is_new] = exports_.emplace(linkage->name, symbol);
      // A compiler's own helpers are weak symbols, for which SPIR-V has no word.
      if (!is_new && earlier->second.unit != &unit && linkage->type == spv::LinkageType::Export &&
          !linkage->name.starts_with("__") &&
          earlier->second.unit->module.linkage(earlier->second.id)->type == spv::LinkageType::Export)
        throw Error(ErrorKind::BadInput, "error: symbol {} is defined twice.", linkage->name);
    };
    for (const spirv::Function& function : unit.module.functions())
      if (function.has_body) add_export({&unit, function.id});
    for (const spirv::Id id : unit.module.variables()) {
      const Symbol symbol{&unit, id};
      add_export(symbol);
      if (is_in_host_memory(symbol)) variables_.emplace(symbol.pc(), Variable{symbol});
    }
  }
  // A variable that cannot be had fails only the kernels that use it.
  for (const auto stage : {&Linker::allocate, &Linker::initialise})
    for (auto& [pc, variable] : variables_) {
      try {
        if (variable.problem.empty()) (this->*stage)(variable);
      } catch (const Error& error) {
        variable.problem = error.what();
      }
    }
}

void Linker::allocate(Variable& variable) {
  Unit& unit = *variable.symbol.unit;
  const spirv::Type& type = unit.types.pointee(unit.types.of(variable.symbol.id));
  const std::uint64_t alignment = alignment_of(unit.module, variable.symbol.id, type);
  const std::uint64_t size = type.size;
  void* block = size <= largest_variable ? std::calloc(1, size + alignment) : nullptr;
  if (!block) throw Error(ErrorKind::Unsupported, "Variable {} is too large.", variable.symbol.name());
  auto* start = reinterpret_cast<std::uint8_t*>(round_up(reinterpret_cast<std::uintptr_t>(block), alignment));
  register_allocation(start, size);
  variable.size = size;
  variable.memory.reset(start, [=](void*) { release_allocation(start, size, [=] { std::free(block); }); });
}

void Linker::initialise(Variable& variable) {
  const spirv::Instruction definition = variable.symbol.definition();
  if (definition.operands().size() < 2) return;
  const Constants constants(*variable.symbol.unit, [&](Symbol other) { return address_of(resolve(other)); });
  constants.store(definition.operand(1), {variable.memory.get(), variable.size});
}

Symbol Linker::resolve(Symbol symbol) const {
  if (!is_import(symbol)) return symbol;
  const std::optional<Symbol> found = find_export(symbol.name());
  if (!found || found->definition().opcode() != symbol.definition().opcode())
    throw Error(ErrorKind::BadInput, "Undefined symbol {}.", symbol.name());
  return *found;
}

std::optional<Symbol> Linker::find_export(std::string_view name) const {
  const auto found = exports_.find(name);
  return found == exports_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<Symbol> Linker::function_at(Pc pc) {
  for (Unit& unit : units_)
    if (pc - unit.base < abi::module_span)
      if (const spirv::Function* function =
              unit.module.function_at(static_cast<spirv::Offset>(pc - unit.base)))
        return Symbol{&unit, function->id};
  return std::nullopt;
}

std::uint64_t Linker::address_of(Symbol variable) const {
  const auto found = variables_.find(variable.pc());
  if (found == variables_.end())
    throw Error(ErrorKind::BadInput, "Variable {} has no fixed address.", variable.name());
  if (!found->second.problem.empty()) throw Error(ErrorKind::BadInput, "{}", found->second.problem);
  return reinterpret_cast<std::uint64_t>(found->second.memory.get());
}

std::optional<MutableByteView> Linker::variable(std::string_view name) const {
  for (const auto& [pc, variable] : variables_)
    if (variable.memory && (has_host_name(variable.symbol, name) || variable.symbol.name() == name))
      return MutableByteView(variable.memory.get(), variable.size);
  return std::nullopt;
}

std::vector<abi::VariableRecord> Linker::variable_records() const {
  std::vector<abi::VariableRecord> records;
  for (const auto& [pc, variable] : variables_)
    if (variable.problem.empty())
      records.push_back({pc, reinterpret_cast<std::uint64_t>(variable.memory.get())});
  return records;
}

std::uint64_t Linker::variables_size() const {
  std::uint64_t total = 0;
  for (const auto& [pc, variable] : variables_) total += variable.size;
  return total;
}

std::uint64_t alignment_of(const spirv::Module& module, spirv::Id variable, const spirv::Type& type) {
  const std::uint64_t given = module.decoration(variable, spv::Decoration::Alignment).value_or(1);
  return std::bit_ceil(std::min<std::uint64_t>(std::max(given, type.alignment), 4096));
}

}  // namespace lanedb::engine
