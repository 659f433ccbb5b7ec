#include "symbols/dwarf/dwarf_unit.h"

#include <sys/stat.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/parallel.h"
#include "base/text.h"
#include "symbols/damage.h"
#include "symbols/dwarf/dwarf_info.h"
#include "symbols/elf/byte_reader.h"
#include "symbols/elf/mapped_file.h"
#include "symbols/names.h"

namespace lanedb::dwarf {
namespace {

Language language_of(std::uint64_t code) {
  constexpr std::uint64_t kCxx17 = 0x2a, kCxx20 = 0x2b, kC17 = 0x2c, kCxxForOpenCl = 0x37, kSycl = 0x38;
  switch (code) {
    case DW_LANG_C89:
    case DW_LANG_C:
    case DW_LANG_C99:
    case DW_LANG_C11:
    case kC17:
      return Language::C;
    case DW_LANG_C_plus_plus:
    case DW_LANG_C_plus_plus_03:
    case DW_LANG_C_plus_plus_11:
    case DW_LANG_C_plus_plus_14:
    case kCxx17:
    case kCxx20:
    case kCxxForOpenCl:
    case kSycl:
      return Language::Cxx;
    case DW_LANG_OpenCL:
      return Language::OpenCl;
    case DW_LANG_Fortran77:
    case DW_LANG_Fortran90:
    case DW_LANG_Fortran95:
    case DW_LANG_Fortran03:
    case DW_LANG_Fortran08:
      return Language::Fortran;
    case DW_LANG_Rust:
      return Language::Rust;
    case DW_LANG_Mips_Assembler:
      return Language::Assembly;
    default:
      return Language::Unknown;
  }
}

// Whether the options that GCC records in its producer string ask for optimisation; absent if it has none.
std::optional<bool> optimization_in(std::string_view producer) {
  if (!producer.starts_with("GNU ") || !contains(producer, " -")) return std::nullopt;
  const std::size_t last = producer.rfind(" -O");
  return last != std::string_view::npos && !producer.substr(last).starts_with(" -O0");
}

// libdw maps a .dwo file by itself, and some compilers write over the old one.
std::shared_ptr<MappedFile> guard_split_file(const Die& root) {
  std::size_t size = 0;
  auto* start =
      reinterpret_cast<std::uint8_t*>(elf_rawfile(dwarf_getelf(dwarf_cu_getdwarf(root.unit())), &size));
  if (start == nullptr || size == 0) return nullptr;
  const MutableByteView image(start, size);
  auto file = std::make_shared<MappedFile>(image);
  // The unit's header has its id.
  const std::uint64_t header = root.unit_key() - reinterpret_cast<std::uint64_t>(start);
  if (header < size)
    file->watch(image.subspan(header, std::min(root.key() - root.unit_key(), size - header)));
  return file;
}

}  // namespace

DwarfUnit::DwarfUnit(const DwarfInfo& owner, Dwarf_CU* unit) : owner_(owner) {
  Dwarf_Die die{};
  std::uint8_t kind = 0;
  if (dwarf_cu_info(unit, &version_, &kind, &die, nullptr, nullptr, nullptr, &offset_size_) == 0)
    skeleton_ = Die(die);
  is_skeleton_ = kind == DW_UT_skeleton;
  root_.defer([this] { return read_root(); });
  info_.defer([this] { return read_info(); });
  is_optimized_.defer([this] { return detect_optimization(); });
  files_.defer([this] { return read_files(); });
  imports_.defer([this] { return read_imports(); });
}

Die DwarfUnit::read_root() const {
  Dwarf_Die split{};
  if (!is_skeleton_) return skeleton_;
  const SourceFile file =
      make_source_file(std::string(skeleton_.own(version_ >= 5 ? DW_AT_dwo_name : DW_AT_GNU_dwo_name).text()),
                       skeleton_.own(DW_AT_comp_dir).text());
  // Opening a pipe would wait for ever.
  struct stat status {};
  if ((stat(file.path.c_str(), &status) == 0 && !S_ISREG(status.st_mode)) ||
      dwarf_cu_info(skeleton_.unit(), nullptr, nullptr, nullptr, &split, nullptr, nullptr, nullptr) != 0 ||
      !split.addr) {
    lanedb::report_damage(
        fmt::format("Could not find DWO CU {}: it is missing, damaged or from another build.", file.path));
    return skeleton_;
  }
  owner_.join_split_unit(split.cu, *this);
  split_file_ = guard_split_file(Die(split));
  return Die(split);
}

const Die& DwarfUnit::root() const {
  if (split_file_ && !split_file_->is_intact())
    lanedb::report_damage(fmt::format("A .dwo file of \"{}\" has been overwritten; its symbols are gone.",
                                      owner_.file().path()));
  return root_();
}

UnitInfo DwarfUnit::read_info() const {
  // Partial and type units do not say where they were compiled, and partial ones not in which language.
  const Die& described = root().has(DW_AT_language) ? root() : owner_.first_compile_unit();
  std::string_view directory = skeleton_.own(DW_AT_comp_dir).text();
  if (directory.empty()) directory = described[DW_AT_comp_dir].text();
  return {std::string(root().name()), std::string(directory), std::string(root()[DW_AT_producer].text()),
          language_of(described[DW_AT_language].number().value_or(0)), fmt::format("DWARF {}", version_)};
}

LineProgram DwarfUnit::line_program() const {
  const auto offset = skeleton_.own(DW_AT_stmt_list).number();
  return offset ? LineProgram(owner_.line_sections(skeleton_.unit()), *offset) : LineProgram();
}

DwarfUnit::Files DwarfUnit::read_files() const {
  Files files;
  std::unordered_map<std::string_view, SourceFile*> by_path;
  const auto add = [&](std::string name) {
    SourceFile file = make_source_file(std::move(name), info().directory);
    if (const auto known = by_path.find(file.path); known != by_path.end()) return known->second;
    // A directory that a build has made relative, as in Debian's libraries, is part of the name.
    if (version_ >= 5 && info().directory.starts_with('.') && !contains(file.name, "/"))
      file.name = info().directory + "/" + file.name;
    SourceFile* added = &file_storage_.emplace_back(std::move(file));
    files.distinct.push_back(added);
    return by_path[added->path] = added;
  };
  if (!info().name.empty()) add(info().name);
  const LineProgram program = line_program();
  for (const LineProgram::File& entry : program.files()) {
    const std::string_view directory =
        entry.directory.empty() && version_ >= 5 && info().directory.starts_with('/')
            ? std::string_view(info().directory)
            : entry.directory;
    const bool stands_alone = directory.empty() || entry.name.starts_with('/');
    SourceFile* file = entry.name.empty() ? nullptr
                       : stands_alone     ? add(std::string(entry.name))
                                          : add(fmt::format("{}/{}", directory, entry.name));
    if (file && !entry.text.empty()) file->text = std::make_shared<std::string>(entry.text);
    files.by_number.push_back(file);
  }
  return files;
}

void DwarfUnit::amend(LineAmendment amendment) const {
  owner_.note_amendment();
  amended_files_ = files_().distinct;
  if (amendment.file) amended_files_.insert(amended_files_.begin(), amendment.file);
  amended_lines_.defer([this, edit = std::move(amendment.edit)] { return edit(own_lines()); });
}

const SourceFile* DwarfUnit::file(std::uint64_t number) const {
  return number < files_().by_number.size() ? files_().by_number[number] : nullptr;
}

bool DwarfUnit::detect_optimization() const {
  if (owner_.cubin()) return false;  // it keeps variables in registers even so
  if (const std::optional<bool> recorded = optimization_in(info().producer)) return *recorded;
  // Otherwise judge by a sample: unoptimised code keeps nearly every variable in one place in memory.
  constexpr int kSample = 64;
  const bool is_gcc = info().producer.starts_with("GNU ");
  int in_memory = 0;
  int elsewhere = 0;
  for (const NameEntry& entry : names()) {
    if (entry.kind != NameKind::Function) continue;
    const Die function = entry_at(entry.handle);
    if (!is_gcc && (function.has(DW_AT_call_all_calls) || function.has(DW_AT_GNU_all_call_sites)))
      return true;
    for (const Die& child : function.children()) {
      const Attribute location = child.own(DW_AT_location);
      if (!location) continue;
      const std::optional<ByteView> block = location.block();
      const bool is_register = block && block->size() == 1 && block->front() >= DW_OP_reg0;
      ++(block && !is_register ? in_memory : elsewhere);
    }
    if (in_memory + elsewhere >= kSample) break;
  }
  return elsewhere > in_memory;
}

UnitBytes DwarfUnit::bytes() const {
  Dwarf_Die die{};
  Dwarf_Half version = 0;
  Dwarf_Off abbreviations = 0;
  std::uint8_t address_size = 0;
  std::uint8_t offset_size = 0;
  if (!root() || !dwarf_cu_die(root().unit(), &die, &version, &abbreviations, &address_size, &offset_size,
                               nullptr, nullptr))
    return {};
  const auto from = [](ByteView table, std::optional<std::uint64_t> offset) {
    return offset && *offset <= table.size() ? table.subspan(*offset) : ByteView{};
  };
  return {.whole = owner_.bytes_of(root()),
          .root = root().key() - root().unit_key(),
          .version = version,
          .offset_size = offset_size,
          .address_size = address_size,
          .abbreviations = from(owner_.section(root().unit(), ".debug_abbrev"), abbreviations),
          .strings = owner_.section(root().unit(), ".debug_str"),
          .shared_strings = owner_.shared_strings(),
          .string_offsets = from(owner_.section(root().unit(), ".debug_str_offsets"),
                                 root().own(DW_AT_str_offsets_base).number()),
          .addresses = from(owner_.file().contents(".debug_addr"), address_base())};
}

void DwarfUnit::read_indexes(std::span<const DwarfUnit* const> units) {
  std::vector<std::pair<const DwarfUnit*, UnitBytes>> waiting;
  for (const DwarfUnit* unit : units)
    if (!unit->index_) waiting.emplace_back(unit, unit->bytes());
  parallel_for(waiting.size(), [&](std::size_t number) {
    const auto& [unit, bytes] = waiting[number];
    unit->index_.emplace(bytes, unit->owner_.file());
  });
  for (const auto& [unit, bytes] : waiting) {
    unit->index_->finish(unit->root().unit(), unit->owner_.file());
    if (unit->index_->is_damaged) unit->report_damage();
  }
}

void DwarfUnit::report_damage() const {
  const std::string_view name = root().name();
  lanedb::report_damage(
      fmt::format("The debug information of {} in \"{}\" is damaged; parts of it are left out.",
                  name.empty() ? "a unit" : name, owner_.file().path()));
}

const UnitIndex& DwarfUnit::index() const {
  if (!index_) read_indexes(std::array{this});
  return *index_;
}

void DwarfUnit::read_lines(std::span<const DwarfUnit* const> units) {
  std::vector<std::pair<const DwarfUnit*, LineProgram>> waiting;
  for (const DwarfUnit* unit : units) {
    if (unit->lines_) continue;
    unit->files_();  // needs libdw
    waiting.emplace_back(unit, unit->line_program());
  }
  parallel_for(waiting.size(), [&](std::size_t number) {
    const DwarfUnit& unit = *waiting[number].first;
    const auto is_code = [&](FileAddress address) { return unit.owner_.file().is_code(address); };
    unit.lines_.emplace(waiting[number].second.rows(unit.files_().by_number, is_code));
  });
}

const LineTable& DwarfUnit::own_lines() const {
  if (!lines_) read_lines(std::array{this});
  return *lines_;
}

Die DwarfUnit::parent_of(const Die& die) const {
  const int number = index().container_of(die.key());
  return number == UnitIndex::kNone ? Die() : entry_at(index().containers[number].begin);
}

const std::string& DwarfUnit::scope_of(const Die& die) const {
  const int number = is_c() ? UnitIndex::kNone : index().container_of(die.key());
  // The empty name goes in first, so that entries which contain each other end the recursion.
  const auto [known, is_new] = container_names_.try_emplace(number);
  std::string& name = known->second;
  if (is_new && number != UnitIndex::kNone) {
    const Die parent = entry_at(index().containers[number].begin).through_signature();
    if (parent.tag() != DW_TAG_subprogram) name = owner_.qualified_name(parent);
  }
  return name;
}

std::vector<Import> DwarfUnit::read_imports() const {
  std::vector<Import> all;
  for (const std::uint64_t key : index().imports) {
    const Die die = entry_at(key);
    if (std::optional<Import> import = owner_.entities().import(die)) {
      import->into = scope_of(die);
      all.push_back(std::move(*import));
    }
  }
  return all;
}

const Function* DwarfUnit::function_at(FileAddress address) const {
  const std::uint64_t* key = index().functions.find(address);
  return key ? &owner_.entities().function(entry_at(*key)) : nullptr;
}

std::string DwarfUnit::qualified_name(const NameEntry& entry) const {
  if (owner_.cubin() && entry.kind != NameKind::Enumerator)
    return owner_.qualified_name(entry_at(entry.handle));
  if (owner_.cubin()) return qualify(parent_scope(owner_.qualified_name(entry_at(entry.handle))), entry.name);
  return qualify(owner_.scope_of(entry_at(entry.handle)), standard_spelling(entry.name));
}

const Function* DwarfUnit::function(const NameEntry& entry) const {
  return &owner_.entities().function(entry_at(entry.handle));
}

const Scope* DwarfUnit::inlined_call(const NameEntry& entry) const {
  const Die call = entry_at(entry.handle);
  return owner_.entities().inlined_call(parent_of(call), call);
}

const Variable* DwarfUnit::variable(const NameEntry& entry) const {
  return &owner_.entities().variable(entry_at(entry.handle));
}

const Type* DwarfUnit::type(const NameEntry& entry) const {
  return &owner_.types().type(entry_at(entry.handle));
}

SourceLine DwarfUnit::declaration(const NameEntry& type) const {
  return owner_.source_line(entry_at(type.handle), DW_AT_decl_file, DW_AT_decl_line);
}

std::optional<std::uint64_t> DwarfUnit::address_base() const {
  return skeleton_.own(version_ >= 5 ? DW_AT_addr_base : DW_AT_GNU_addr_base).number();
}

std::uint64_t DwarfUnit::indexed_address(std::uint64_t index) const {
  return ByteReader(owner_.file().contents(".debug_addr"), address_base().value_or(0) + index * 8).number(8);
}

// In split DWARF, GCC gives a thread-local variable's address in the file instead of its offset.
std::uint64_t DwarfUnit::thread_local_offset(std::uint64_t written) const {
  std::optional<FileRange> block;
  for (const ElfSection& section : owner_.file().sections())
    if ((section.header.sh_flags & SHF_TLS) != 0)
      block = {block ? block->begin : section.range().begin, section.range().end};
  const bool is_address =
      block && block->contains(FileAddress{written}) && info().producer.starts_with("GNU ");
  return is_address ? written - raw(block->begin) : written;
}

const Type* DwarfUnit::base_type(std::uint64_t unit_offset) const {
  Dwarf_Die unit_die{};
  Dwarf_Die die{};
  if (dwarf_cu_info(root().unit(), nullptr, nullptr, &unit_die, nullptr, nullptr, nullptr, nullptr) != 0)
    return nullptr;
  const std::uint64_t offset = dwarf_dieoffset(&unit_die) - dwarf_cuoffset(&unit_die) + unit_offset;
  if (!dwarf_offdie(dwarf_cu_getdwarf(root().unit()), offset, &die) || Die(die).tag() != DW_TAG_base_type)
    return nullptr;
  return &owner_.types().type(Die(die));
}

std::uint64_t DwarfUnit::parameter_key(std::uint64_t unit_offset) const {
  return root().unit_key() + unit_offset;
}

Lazy<const Variable*> DwarfUnit::variable(std::uint64_t section_offset) const {
  Lazy<const Variable*> result;
  result.defer([this, section_offset]() -> const Variable* {
    Dwarf_Die die{};
    if (!dwarf_offdie(dwarf_cu_getdwarf(root().unit()), section_offset, &die)) return nullptr;
    return &owner_.entities().variable(Die(die));
  });
  return result;
}

}  // namespace lanedb::dwarf

void lanedb::amend_lines(const Unit& unit, LineAmendment amendment) {
  if (const auto* known = dynamic_cast<const dwarf::DwarfUnit*>(&unit)) known->amend(std::move(amendment));
}
