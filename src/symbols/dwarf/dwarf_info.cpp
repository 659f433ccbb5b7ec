#include "symbols/dwarf/dwarf_info.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/parallel.h"
#include "base/text.h"
#include "symbols/cubin/names.h"
#include "symbols/damage.h"
#include "symbols/dwarf/name_filter.h"
#include "symbols/dwarf/unit_headers.h"
#include "symbols/elf/byte_reader.h"
#include "symbols/elf/debug_file.h"
#include "symbols/names.h"

namespace lanedb::dwarf {
namespace {

using namespace std::string_view_literals;

// GCC puts names up to this long in the entry itself.
constexpr std::size_t kLongestInlineName = 3;
// Other producers may put any name there. That is looked for only where it costs next to nothing.
constexpr std::size_t kSmallSection = 1 << 20;

// A file's image is our own copy.
MutableByteView writable(ByteView bytes) {
  return {const_cast<std::uint8_t*>(bytes.data()), bytes.size()};
}

}  // namespace

DwarfInfo::DwarfInfo(std::shared_ptr<const ElfFile> file, SymbolTest has_symbol)
    : file_(std::move(file)), has_symbol_(std::move(has_symbol)) {
  if (file_->header().e_machine == EM_CUDA) cubin_ = std::make_unique<cubin::Cubin>(file_);
  supplement_.defer([this] { return find_supplementary_file(*file_); });
  all_units_.defer([this] { return open(); });
  by_address_.defer([this] { return map_units(); });
  is_split_.defer([this] {
    return file_->section(".debug_addr") && has_text(file_->contents(".debug_str"), ".dwo\0"sv);
  });
  names_cross_units_.defer([this] { return names_cross_units(file_->contents(".debug_abbrev")); });
}

std::vector<const DwarfUnit*> DwarfInfo::open() const {
  std::vector<const DwarfUnit*> units;
  dwarf_ = file_->libelf() ? dwarf_begin_elf(file_->libelf(), DWARF_C_READ, nullptr) : nullptr;
  if (!dwarf_ || file_->contents(".debug_abbrev").empty()) {
    report_damage(fmt::format("The debug information in \"{}\" cannot be read.", file_->path()));
    return units;
  }
  if (const auto offset = mend_unit_headers(writable(file_->contents(".debug_info")),
                                            file_->contents(".debug_abbrev").size()))
    report_damage(
        fmt::format("The debug information in \"{}\" is damaged after offset {:#x}; a unit may be missing.",
                    file_->path(), *offset));
  keep_forever(shared_from_this());
  if (supplement_() && supplement_()->libelf())
    supplement_dwarf_ = dwarf_begin_elf(supplement_()->libelf(), DWARF_C_READ, nullptr);
  if (supplement_dwarf_) dwarf_setalt(dwarf_, supplement_dwarf_);
  if (const ByteView link = file_->contents(".gnu_debugaltlink"); !link.empty() && !supplement_dwarf_) {
    report_damage(
        fmt::format("could not find '.gnu_debugaltlink' file {} for {}", string_at(link, 0), file_->path()));
    // libdw would open it by itself, even if it belongs to another build.
    writable(link).front() = 0;
  }
  add_units(dwarf_, units);
  if (supplement_dwarf_) add_units(supplement_dwarf_, units);
  return units;
}

void DwarfInfo::add_units(Dwarf* dwarf, std::vector<const DwarfUnit*>& units) const {
  std::uint8_t kind = 0;
  for (Dwarf_CU* unit = nullptr; dwarf_get_units(dwarf, unit, &unit, nullptr, &kind, nullptr, nullptr) == 0;)
    if (kind != 0 && kind != DW_UT_split_compile) units.push_back(&unit_of(unit));
}

const DwarfUnit& DwarfInfo::unit_of(Dwarf_CU* unit) const {
  const DwarfUnit*& known = by_handle_[unit];
  if (!known) known = &unit_storage_.emplace_back(*this, unit);
  return *known;
}

const Die& DwarfInfo::first_compile_unit() const {
  static const Die none;
  for (const DwarfUnit* unit : all_units())
    if (unit->root().has(DW_AT_language) && unit->root()[DW_AT_language].number() != DW_LANG_Mips_Assembler)
      return unit->root();
  return none;
}

std::vector<const Unit*> DwarfInfo::units() const {
  std::vector<const DwarfUnit*> units = all_units();
  for (const DwarfUnit* unit : all_units())
    if (unit->is_skeleton() && unit->root().unit() != unit->skeleton().unit())
      add_units(dwarf_cu_getdwarf(unit->root().unit()), units);  // its type units
  return {units.begin(), units.end()};
}

RangeMap<const DwarfUnit*> DwarfInfo::map_units() const {
  RangeMap<const DwarfUnit*> map;
  for (const DwarfUnit* unit : all_units()) {
    const Die& die = unit->skeleton();
    if (die.tag() != DW_TAG_compile_unit && die.tag() != DW_TAG_skeleton_unit) continue;
    for (const FileRange range : code_ranges(die, *file_)) map.add(range, unit);
    if (die.has(DW_AT_high_pc) || die.has(DW_AT_ranges) || has_symbol_) continue;
    // Some producers give a unit no ranges.
    const LineRow* first = nullptr;
    for (const LineRow& row : unit->lines().rows()) {
      if (!first) first = &row;
      if (row.is_end) map.add({std::exchange(first, nullptr)->address, row.address}, unit);
    }
  }
  return map;
}

const Unit* DwarfInfo::unit_at(FileAddress address) const {
  const DwarfUnit* const* unit = file_->is_code(address) ? by_address_().find(address) : nullptr;
  return unit ? *unit : nullptr;
}

ByteView DwarfInfo::section(Dwarf_CU* unit, std::string_view name) const {
  Dwarf* home = dwarf_cu_getdwarf(unit);
  if (home == dwarf_) return file_->contents(name);
  if (home == supplement_dwarf_ && home) return supplement_()->contents(name);
  return libelf_section(dwarf_getelf(home), std::string(name) + ".dwo");
}

LineSections DwarfInfo::line_sections(Dwarf_CU* unit) const {
  return {section(unit, ".debug_line"), section(unit, ".debug_line_str"), section(unit, ".debug_str")};
}

ByteView DwarfInfo::bytes_of(const Die& root) const {
  for (const std::string_view name : {".debug_info", ".debug_types"}) {
    const ByteView whole = section(root.unit(), name);
    const std::uint64_t start = root.unit_key() - reinterpret_cast<std::uint64_t>(whole.data());
    ByteReader reader(whole, start);
    unsigned offset_size = 4;
    const std::uint64_t length = reader.unit_length(offset_size);
    if (!reader.failed())
      return whole.subspan(start, reader.position() - start + std::min(length, reader.remaining()));
  }
  return {};
}

ByteView DwarfInfo::shared_strings() const {
  return supplement_() ? supplement_()->contents(".debug_str") : ByteView{};
}

ByteView DwarfInfo::string_offsets_of(const DwarfUnit& unit) const {
  const auto base = unit.skeleton().own(DW_AT_str_offsets_base).number();
  if (!base) return {};
  // The table is preceded by its length, a version and padding; the length counts the last two.
  const bool is_64_bit = unit.reference_size() == 8;
  ByteReader reader(file_->contents(".debug_str_offsets"), *base - (is_64_bit ? 12 : 8));
  const std::uint64_t length = reader.number(is_64_bit ? 8 : 4);
  return reader.take(std::min(length, reader.remaining()));
}

std::vector<const Unit*> DwarfInfo::search_for(std::string_view identifier) const {
  if (is_split_() || cubin_) return units();
  const bool is_short = identifier.size() <= kLongestInlineName;
  if (is_short && has_symbol_ && !has_symbol_(identifier)) return {};
  const ByteView strings = file_->contents(".debug_str");
  const bool may_be_inline =
      is_short ||
      (!has_symbol_ && (strings.empty() || file_->contents(".debug_info").size() < kSmallSection));
  const NameOffsets own(strings, identifier);
  const NameOffsets shared(shared_strings(), identifier);
  if (own.empty() && shared.empty() &&
      (!may_be_inline || (!supplement_() && !has_inline_name(file_->contents(".debug_info"), identifier) &&
                          !has_inline_name(file_->contents(".debug_types"), identifier))))
    return {};
  struct Candidate {
    const DwarfUnit* unit;
    ByteView offsets;
    ByteView bytes;
    bool has_name = false;
  };
  std::vector<Candidate> candidates;
  for (const DwarfUnit* unit : all_units())
    candidates.push_back({unit, string_offsets_of(*unit), bytes_of(unit->skeleton())});
  const std::size_t shares = 1 + file_->contents(".debug_info").size() / kSmallSection;
  parallel_for(shares, [&](std::size_t share) {
    for (std::size_t number = share; number < candidates.size(); number += shares) {
      auto& [unit, offsets, bytes, has_name] = candidates[number];
      has_name = (offsets.empty() ? own.occur_in(bytes, 1) : own.occur_in(offsets, 4)) ||
                 shared.occur_in(bytes, 1) ||
                 (may_be_inline && offsets.empty() && has_inline_name(bytes, identifier));
    }
  });
  std::vector<const Unit*> found;
  for (const Candidate& candidate : candidates)
    if (candidate.has_name) found.push_back(candidate.unit);
  return !found.empty() && names_cross_units_() ? units() : found;
}

std::vector<const Unit*> DwarfInfo::units_naming(std::string_view identifier) const {
  if (identifier.empty()) return {};
  auto known = by_name_.find(identifier);
  if (known == by_name_.end()) known = by_name_.emplace(identifier, search_for(identifier)).first;
  return known->second;
}

std::vector<const Unit*> DwarfInfo::units_using_file(std::string_view name) const {
  if (has_amendments_) return units();
  if (const auto known = by_file_.find(name); known != by_file_.end()) return known->second;
  const std::string terminated = std::string(name) + '\0';
  const ByteView line_strings = file_->contents(".debug_line_str");
  const bool is_mentioned =
      has_text(line_strings, terminated) ||
      (!(has_symbol_ && !line_strings.empty()) && (has_text(file_->contents(".debug_line"), terminated) ||
                                                   has_text(file_->contents(".debug_str"), terminated)));
  std::vector<const Unit*> found;
  if (is_mentioned) {
    for (const DwarfUnit* unit : all_units()) {
      // These borrow the line table of a unit that has code.
      if (unit->skeleton().tag() == DW_TAG_type_unit || unit->skeleton().tag() == DW_TAG_partial_unit)
        continue;
      const LineProgram program = unit->line_program();
      if (base_name(unit->skeleton().name()) == name ||
          std::any_of(program.files().begin(), program.files().end(),
                      [&](const LineProgram::File& file) { return base_name(file.name) == name; }))
        found.push_back(unit);
    }
  }
  return by_file_.emplace(name, std::move(found)).first->second;
}

const std::string& DwarfInfo::scope_of(const Die& die) const {
  const Die declared = die.declaration();
  return unit_of(declared.unit()).scope_of(declared);
}

std::string DwarfInfo::qualified_name(const Die& die) const {
  const std::string_view name = die.name();
  if (cubin_ && cubin::is_encoded(name)) return cubin::source_name(name);
  if (!name.empty()) return qualify(scope_of(die), standard_spelling(name));
  return die.tag() == DW_TAG_namespace ? qualify(scope_of(die), kAnonymousNamespace) : scope_of(die);
}

SourceLine DwarfInfo::source_line(const Die& die, unsigned file_attribute, unsigned line_attribute) const {
  const Attribute file = die[file_attribute];
  const auto number = file.number();
  return {number ? unit_of(file.unit()).file(*number) : nullptr,
          static_cast<int>(die[line_attribute].number().value_or(0))};
}

}  // namespace lanedb::dwarf
