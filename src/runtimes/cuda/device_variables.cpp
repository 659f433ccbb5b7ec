#include "runtimes/cuda/device_variables.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "symbols/cubin/names.h"
#include "symbols/elf/byte_reader.h"
#include "symbols/elf/elf_file.h"
#include "symbols/module_list.h"
#include "symbols/names.h"
#include "target/device_images.h"
#include "target/target.h"

namespace lanedb::cuda {
namespace {

constexpr std::uint64_t kLargestFunction = 1 << 24;

std::optional<FileAddress> address_of(const Variable& variable) {
  const LocationProgram& program = variable.location().otherwise;
  return program.size() == 1 && program[0].op == Op::ModuleAddress ? std::optional(FileAddress{program[0].a})
                                                                   : std::nullopt;
}

// Each is passed as the second argument, by `lea DISTANCE(%rip), REGISTER` or by `mov $ADDRESS, %esi`.
void add_operands(const Module& module, const Symbol& function, std::set<FileAddress>& found) {
  constexpr std::uint8_t lea = 0x8d, move_to_esi = 0xbe, mode_bits = 0xc7, from_rip = 0x05;
  Bytes code(std::min(function.size, kLargestFunction));
  code.resize(module.read(function.address, code));
  for (std::size_t i = 2; i + 4 <= code.size(); ++i) {
    const auto number = load<std::int32_t>(ByteView(code).subspan(i));
    if (code[i - 2] == lea && (code[i - 1] & mode_bits) == from_rip)
      found.insert(module.file_address(function.address + i + 4 + number));
    if (code[i - 1] == move_to_esi && module.image().bias == 0) found.insert(module.file_address(number));
  }
}

bool is_of_same_file(const Module& cubin, const Variable& placeholder, std::uint64_t address) {
  for (const Unit* unit : cubin.has_debug_info() ? cubin.debug_info()->units_naming(placeholder.name)
                                                 : std::vector<const Unit*>{}) {
    for (const NameEntry* entry : unit->find(placeholder.name)) {
      const Variable* variable = entry->kind == NameKind::Variable ? unit->variable(*entry) : nullptr;
      if (variable && address_of(*variable) == FileAddress{address} && variable->declaration.file &&
          placeholder.declaration.file &&
          variable->declaration.file->path == placeholder.declaration.file->path)
        return true;
    }
  }
  return false;
}

// The driver gives these symbols their addresses, but not their sections, so a Module leaves them out.
std::vector<Symbol> variables_in(const ElfFile& cubin) {
  std::vector<Symbol> all;
  const ByteView symbols = cubin.contents(".symtab");
  for (std::size_t i = 0; i < symbols.size() / sizeof(Elf64_Sym); ++i) {
    const auto symbol = table_entry<Elf64_Sym>(symbols, i);
    if (ELF64_ST_TYPE(symbol.st_info) != STT_OBJECT || symbol.st_shndx >= cubin.sections().size()) continue;
    const std::string_view section = cubin.sections()[symbol.st_shndx].name;
    if (section.starts_with(".nv.global") || section.starts_with(".nv.constant"))
      all.push_back(
          {nullptr, string_at(cubin.contents(".strtab"), symbol.st_name), symbol.st_value, symbol.st_size});
  }
  return all;
}

// With -rdc, nvcc puts a prefix before the name of what is static.
std::string name_in_source(const Symbol& symbol, const Variable& placeholder) {
  std::string_view name = symbol.linkage_name;
  if (name.starts_with("__nv_static_")) {
    const std::size_t mangled = name.find("__Z");
    if (mangled == name.npos && name.ends_with("_" + placeholder.name)) return placeholder.name;
    if (mangled != name.npos) name.remove_prefix(mangled + 1);
  }
  return cubin::source_name(name);
}

}  // namespace

const std::set<FileAddress>& DeviceVariables::registered_in(const Module& module) {
  const auto [entry, is_new] = registered_.try_emplace(module.path());
  const std::vector<Section> sections = is_new ? module.sections() : std::vector<Section>{};
  if (std::none_of(sections.begin(), sections.end(),
                   [](const Section& section) { return section.name.starts_with(".nvFatBin"); }))
    return entry->second;
  // The optimiser inlines the first into the second.
  for (const char* name : {"__nv_cudaEntityRegisterCallback", "__sti____cudaRegisterAll"})
    for (const Symbol& function : module.symbols_containing(name))
      if (function.is_code()) add_operands(module, function, entry->second);
  return entry->second;
}

bool DeviceVariables::is_placeholder(const VariableRef& global) {
  if (!global.module ||
      (global.module->kind() != ModuleKind::Executable && global.module->kind() != ModuleKind::Library))
    return false;
  const std::set<FileAddress>& registered = registered_in(*global.module);
  const std::optional<FileAddress> address = registered.empty() ? std::nullopt : address_of(*global.variable);
  return address && registered.contains(*address) && !global.variable->name.starts_with("__");
}

bool DeviceVariables::has_namesake(const VariableRef& placeholder, const ModuleList& modules) {
  const Variable& variable = *placeholder.variable;
  for (const Module* module : modules.modules()) {
    if (module->kind() != ModuleKind::Executable && module->kind() != ModuleKind::Library) continue;
    for (const FileAddress address : registered_in(*module)) {
      const std::optional<Symbol> symbol = module->symbol_at(module->loaded_at(address));
      if (symbol && symbol->name() == variable.qualified_name &&
          (module != placeholder.module || address != address_of(variable)))
        return true;
    }
  }
  return false;
}

Value DeviceVariables::real_variable(const VariableRef& placeholder, const Viewpoint& viewpoint) {
  const Variable& variable = *placeholder.variable;
  const Address own = generic_address(placeholder.module->loaded_at(address_of(variable).value()));
  const std::optional<Section> section = placeholder.module->section_at(own.offset);
  // That of a managed variable is a pointer to it, once the runtime has set that.
  const bool is_managed = section && section->name == "__nv_managed_data__" &&
                          variable.type->resolved().kind() == TypeKind::Pointer;
  const Type& type = is_managed ? variable.type->resolved().target() : *variable.type;
  if (viewpoint.is_type_only()) return Value::at(type, own, viewpoint);
  if (const auto pointer = is_managed ? viewpoint.read<std::uint64_t>(own) : 0; pointer != 0)
    return Value::at(type, generic_address(pointer), viewpoint);

  auto* const host = dynamic_cast<DeviceImages*>(viewpoint.target());
  const bool is_ambiguous = has_namesake(placeholder, viewpoint.modules());
  std::vector<std::uint64_t> found;
  bool has_other = false;
  for (const ModuleImage& image : host ? host->device_images() : std::vector<ModuleImage>{}) {
    const ElfFile cubin(image.path, *image.contents);
    for (const Symbol& symbol : variables_in(cubin)) {
      if (symbol.size != type.size() || name_in_source(symbol, variable) != variable.qualified_name) continue;
      has_other = true;
      if (!is_ambiguous || is_of_same_file(Module(image), variable, symbol.address))
        found.push_back(symbol.address);
    }
  }
  if (found.size() == 1) return Value::at(type, generic_address(found.front()), viewpoint);
  throw Error(ErrorKind::Unavailable, "`{}' is a variable of the GPU, {}.", variable.qualified_name,
              has_other ? "and there are several of that name: print it from a kernel's frame"
                        : "and no GPU that is being debugged has loaded it");
}

}  // namespace lanedb::cuda
