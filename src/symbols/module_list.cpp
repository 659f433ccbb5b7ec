#include "symbols/module_list.h"

#include <algorithm>

#include "base/error.h"
#include "symbols/object_file.h"
#include "symbols/type_completion.h"

namespace lanedb {
namespace {

std::vector<const ModuleList*>& all_lists() {
  static auto& lists = *new std::vector<const ModuleList*>;
  return lists;
}

// Clang describes std::string only in libstdc++'s own debug information, which is seldom installed. The ABI
// fixes its layout.
const Type* known_layout(const std::string& name) {
  if (name != "std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >")
    return nullptr;
  const Type& character = builtin_type(BuiltinType::Char);
  static const Type& type = make_type(
      {.kind = TypeKind::Class,
       .name = name,
       .size = 32,
       .is_passed_by_reference = true,
       .contents = [&character] {
         const Type& holder = make_struct("", 8, {{"_M_p", &pointer_to(character)}});
         return TypeContents{.members = {{"_M_dataplus", &holder, 0},
                                         {"_M_string_length", &builtin_type(BuiltinType::UnsignedLong), 8},
                                         {"_M_local_buf", &array_of(character, 16), 16}},
                             .template_arguments = {{"_CharT", &character}}};
       }});
  return &type;
}

// Only linked code can share a definition. A kernel has types with the host's names and other layouts.
const Type* find_definition(const Type& declaration) {
  for (const ModuleList* list : all_lists()) {
    for (const Module* module : list->modules()) {
      if (module->kind() == ModuleKind::Jit || module->kind() == ModuleKind::Device || !module->debug_info())
        continue;
      if (const Type* found = module->debug_info()->find_definition(declaration.name())) return found;
    }
  }
  return known_layout(declaration.name());
}

void require_program(const ObjectFile& file, const std::string& path) {
  if (!file.problem().empty()) throw Error(ErrorKind::BadInput, "{}", file.problem());
  const Elf64_Ehdr& header = file.elf()->header();
  if (header.e_type == ET_CORE)
    throw Error(ErrorKind::BadInput, "\"{}\" is a core file.  Please specify an executable to debug.", path);
  if (header.e_machine != EM_X86_64 && header.e_machine != EM_CUDA)
    throw Error(ErrorKind::BadInput, "\"{}\": not in executable format: only x86-64 programs are supported",
                path);
}

}  // namespace

ModuleList::ModuleList() {
  all_lists().push_back(this);
  type_completion().find_definition = find_definition;
}

ModuleList::~ModuleList() {
  std::erase(all_lists(), this);
}

std::uint64_t ModuleList::global_generation() {
  return type_completion().generation;
}

void ModuleList::changed() {
  ++generation_;
  ++type_completion().generation;
  last_found_ = nullptr;
}

const Module& ModuleList::add(ModuleImage image) {
  loaded_.push_back(owned_.emplace_back(std::make_unique<Module>(std::move(image))).get());
  changed();
  return *loaded_.back();
}

const Module& ModuleList::load_executable(const std::string& path) {
  const ModuleImage image{.kind = ModuleKind::Executable, .path = path};
  require_program(*ObjectFile::open(image), path);
  clear();
  return add(image);
}

void ModuleList::remove(ModuleId id) {
  std::erase_if(loaded_, [id](const Module* module) { return module->id() == id; });
  changed();
}

void ModuleList::clear() {
  loaded_.clear();
  changed();
}

const Module* ModuleList::find(ModuleId id) const {
  for (const Module* module : loaded_)
    if (module->id() == id) return module;
  return nullptr;
}

const Module* ModuleList::executable() const {
  for (const Module* module : loaded_)
    if (module->kind() == ModuleKind::Executable) return module;
  return nullptr;
}

const Module* ModuleList::module_at(std::uint64_t address) const {
  if (last_found_ && last_found_->contains(address)) return last_found_;
  // Most questions come as a module is loaded, and JIT objects, of which there can be thousands, have no
  // bias.
  if (!loaded_.empty() && loaded_.back()->kind() == ModuleKind::Jit && loaded_.back()->contains(address))
    return last_found_ = loaded_.back();
  // The nearest bias below the address nearly always wins, and trying it first leaves the other files
  // unopened.
  const Module* nearest = nullptr;
  for (const Module* module : loaded_)
    if (module->image().bias <= address && (!nearest || module->image().bias >= nearest->image().bias))
      nearest = module;
  if (nearest && nearest->contains(address)) return last_found_ = nearest;
  for (auto next = loaded_.rbegin(); next != loaded_.rend(); ++next)
    if ((*next)->contains(address)) return last_found_ = *next;
  return nullptr;
}

CodePlace ModuleList::describe(Pc pc) const {
  const Module* module = module_at(pc);
  return module ? module->describe(pc) : CodePlace{pc};
}

std::optional<Symbol> ModuleList::symbol_at(std::uint64_t address) const {
  const Module* module = module_at(address);
  return module ? module->symbol_at(address) : std::nullopt;
}

std::string ModuleList::name_of(std::uint64_t address) const {
  const std::optional<Symbol> symbol = symbol_at(address);
  if (!symbol) return "";
  return address == symbol->address ? symbol->name()
                                    : fmt::format("{}+{}", symbol->name(), address - symbol->address);
}

std::optional<Symbol> ModuleList::find_symbol(std::string_view linkage_name) const {
  std::optional<Symbol> local;
  for (const Module* module : loaded_) {
    const std::optional<Symbol> symbol = module->find_symbol(linkage_name);
    if (symbol && symbol->is_global) return symbol;
    if (!local) local = symbol;
  }
  return local;
}

std::optional<Pc> ModuleList::main_entry() const {
  const std::optional<Symbol> main = executable() ? executable()->find_symbol("main") : std::nullopt;
  return main ? std::optional(main->address) : std::nullopt;
}

std::size_t ModuleList::read(std::uint64_t address, MutableByteView bytes) const {
  const Module* module = module_at(address);
  return module ? module->read(address, bytes) : 0;
}

}  // namespace lanedb
