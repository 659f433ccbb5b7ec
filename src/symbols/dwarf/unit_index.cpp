#include "symbols/dwarf/unit_index.h"

#include <algorithm>
#include <limits>

namespace lanedb::dwarf {
namespace {

constexpr int kMaxNesting = 1000;

class Indexer {
 public:
  Indexer(UnitIndex& index, const ElfFile& file) : index_(index), file_(file) {}

  struct Position {
    int container = UnitIndex::kNone;
    int depth = 0;
    bool in_function = false;
    bool in_record = false;
  };

  std::uint64_t walk(const Die& parent, Position position) {
    if (++position.depth > kMaxNesting) return 0;
    return parent.walk([&](const Die& child) { return visit(child, position); });
  }

 private:
  void add(const Die& die, NameKind kind, std::uint64_t handle = 0) {
    const std::string_view name = die.name();
    if (!name.empty()) index_.names.push_back({name, {}, handle != 0 ? handle : die.key(), kind});
  }

  std::uint64_t enter(const Die& die, Position position) {
    const std::size_t number = index_.containers.size();
    index_.containers.push_back({die.key(), std::numeric_limits<std::uint64_t>::max(), position.container});
    position.container = static_cast<int>(number);
    const std::uint64_t end = walk(die, position);
    index_.containers[number].end = std::max(end, die.key() + 1);
    return end;
  }

  std::uint64_t visit_function(const Die& die, Position position) {
    if (die.has(DW_AT_declaration) && !position.in_function) return 0;
    const std::vector<FileRange> ranges = code_ranges(die, file_);
    for (const FileRange range : ranges) index_.functions.add(range, die.key());
    if (!ranges.empty()) add(die, NameKind::Function);
    // PoCL puts a kernel's `local` arrays under a subprogram that has no attributes.
    position.in_function = position.in_function || !ranges.empty() || !die.name().empty();
    return enter(die, position);
  }

  void visit_variable(const Die& die, Position position) {
    if (position.in_function) return;
    if (die.has(DW_AT_const_value) || !die.has(DW_AT_declaration)) {
      add(die, NameKind::Variable);
    } else if (!position.in_record) {
      add(die, NameKind::ExternalVariable);
    }
  }

  void visit_enum(const Die& die) {
    if (die.has(DW_AT_enum_class)) return;
    for (const Die& enumerator : die.children()) add(enumerator, NameKind::Enumerator, die.key());
  }

  std::uint64_t visit(const Die& die, Position position) {
    const int tag = die.tag();
    switch (tag) {
      case DW_TAG_subprogram:
        return visit_function(die, position);
      case DW_TAG_inlined_subroutine:
        if (die.has(DW_AT_low_pc) || die.has(DW_AT_ranges)) add(die, NameKind::InlinedCall);
        return walk(die, position);
      case DW_TAG_lexical_block:
        return walk(die, position);
      case DW_TAG_member:
        if (die.has(DW_AT_const_value)) visit_variable(die, position);
        return 0;
      case DW_TAG_variable:
        visit_variable(die, position);
        return 0;
      case DW_TAG_namespace:
      case DW_TAG_module:
        add(die, NameKind::Namespace);
        if (die.has(DW_AT_export_symbols) || !die.has(DW_AT_name)) index_.imports.push_back(die.key());
        return enter(die, position);
      case DW_TAG_imported_module:
      case DW_TAG_imported_declaration:
        if (!position.in_function && !position.in_record) index_.imports.push_back(die.key());
        return 0;
      case DW_TAG_structure_type:
      case DW_TAG_class_type:
      case DW_TAG_union_type:
      case DW_TAG_enumeration_type:
      case DW_TAG_typedef:
      case DW_TAG_base_type:
        if (!position.in_function && !die.has(DW_AT_declaration)) add(die, NameKind::Type);
        if (!position.in_function && tag == DW_TAG_enumeration_type) visit_enum(die);
        position.in_record = true;
        return is_record_tag(tag) ? enter(die, position) : 0;
      default:
        return 0;
    }
  }

  UnitIndex& index_;
  const ElfFile& file_;
};

}  // namespace

std::vector<FileRange> code_ranges(const Die& die, const ElfFile& file) {
  std::vector<FileRange> ranges = die.ranges();
  std::erase_if(ranges, [&](FileRange range) { return !file.is_code(range.begin); });
  return ranges;
}

bool is_record_tag(int tag) {
  return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

UnitIndex::UnitIndex(const Die& root, const ElfFile& file) {
  Indexer(*this, file).walk(root, {});
  functions.finish();
}

int UnitIndex::container_of(std::uint64_t key) const {
  const auto after =
      std::lower_bound(containers.begin(), containers.end(), key,
                       [](const Container& container, std::uint64_t k) { return container.begin < k; });
  int number = static_cast<int>(after - containers.begin()) - 1;
  while (number != kNone && containers[number].end <= key) number = containers[number].parent;
  return number;
}

}  // namespace lanedb::dwarf
