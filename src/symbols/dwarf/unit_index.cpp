#include "symbols/dwarf/unit_index.h"

#include <algorithm>
#include <utility>

#include "symbols/cubin/names.h"

namespace lanedb::dwarf {
namespace {

constexpr int kMaxNesting = 1000;

std::uint64_t key_of(const std::uint8_t* place) {
  return reinterpret_cast<std::uint64_t>(place);
}

// Each visit returns the place after the entry's last descendant.
class Indexer {
 public:
  Indexer(UnitIndex& index, const UnitBytes& unit, const ElfFile& file)
      : index_(index), scanner_(unit), file_(file) {
    if (unit.root >= unit.whole.size()) return;
    Entry root;
    scanner_.read(unit.whole.data() + unit.root, root);
    const Place end = unit.whole.data() + unit.whole.size();
    const bool has_rest = std::any_of(walk(root, {}), end, [](std::uint8_t byte) { return byte != 0; });
    index_.is_damaged = index_.is_damaged || has_rest || root.tag == 0;
  }

 private:
  using Entry = EntryScanner::Entry;
  using Field = EntryScanner::Field;
  using Place = const std::uint8_t*;

  struct Position {
    int container = UnitIndex::kNone;
    int depth = 0;
    bool in_function = false;
    bool in_record = false;
    std::uint64_t enumeration = 0;  // the key of the unscoped enum whose children these are
  };

  Place walk(const Entry& parent, Position position) {
    if (!parent.has_children || ++position.depth > kMaxNesting) return scanner_.skip(parent);
    Entry child;
    for (scanner_.read(parent.end, child); child.tag != 0;) scanner_.read(visit(child, position), child);
    // A list ends with a single zero, where a code that is unknown takes the rest of the unit.
    if (child.end - child.start > 1) index_.is_damaged = true;
    return child.end;
  }

  void add(const Entry& entry, NameKind kind, std::uint64_t handle = 0, bool needs_ranges = false) {
    const std::optional<std::string_view> name = scanner_.name(entry);
    if (!name || needs_ranges) {
      index_.unread.push_back({index_.names.size(), key_of(entry.start), needs_ranges});
    } else if (name->empty()) {
      return;
    }
    index_.names.push_back({name.value_or(""), {}, handle != 0 ? handle : key_of(entry.start), kind});
  }

  Place enter(const Entry& entry, Position position) {
    if (!entry.has_children) return entry.end;
    const std::size_t number = index_.containers.size();
    index_.containers.push_back({key_of(entry.start), 0, position.container});
    position.container = static_cast<int>(number);
    const Place end = walk(entry, position);
    index_.containers[number].end = key_of(end);
    return end;
  }

  static bool has_code(const Entry& entry) { return entry.has(Field::kLowPc) || entry.has(Field::kRanges); }

  Place visit_function(const Entry& entry, Position position) {
    if (entry.has(Field::kDeclaration) && !position.in_function) return scanner_.skip(entry);
    const std::optional<FileRange> range = scanner_.range(entry);
    if (range && range->begin < range->end && file_.is_code(range->begin)) {
      index_.functions.add(*range, key_of(entry.start));
      add(entry, NameKind::Function);
    } else if (!range && has_code(entry)) {
      add(entry, NameKind::Function, 0, true);
    }
    // PoCL puts a kernel's `local` arrays under a subprogram that has no attributes.
    position.in_function = position.in_function || has_code(entry) || entry.has(Field::kName) ||
                           entry.has(Field::kOrigin) || entry.has(Field::kSpecification);
    return enter(entry, position);
  }

  void visit_variable(const Entry& entry, Position position) {
    if (position.in_function) return;
    if (entry.has(Field::kConstValue) || !entry.has(Field::kDeclaration)) {
      add(entry, NameKind::Variable);
    } else if (!position.in_record) {
      add(entry, NameKind::ExternalVariable);
    }
  }

  Place visit_type(const Entry& entry, Position position) {
    if (!position.in_function && !entry.has(Field::kDeclaration)) add(entry, NameKind::Type);
    position.in_record = true;
    if (is_record_tag(static_cast<int>(entry.tag))) return enter(entry, position);
    if (position.in_function || entry.tag != DW_TAG_enumeration_type || entry.has(Field::kEnumClass))
      return scanner_.skip(entry);
    position.enumeration = key_of(entry.start);
    return walk(entry, position);
  }

  Place visit(const Entry& entry, const Position& position) {
    switch (entry.tag) {
      case DW_TAG_subprogram:
        return visit_function(entry, position);
      case DW_TAG_inlined_subroutine:
        if (has_code(entry)) add(entry, NameKind::InlinedCall);
        return walk(entry, position);
      case DW_TAG_lexical_block:
        return walk(entry, position);
      case DW_TAG_member:
        if (entry.has(Field::kConstValue)) visit_variable(entry, position);
        break;
      case DW_TAG_variable:
        visit_variable(entry, position);
        break;
      case DW_TAG_enumerator:
        if (position.enumeration != 0) add(entry, NameKind::Enumerator, position.enumeration);
        break;
      case DW_TAG_namespace:
      case DW_TAG_module:
        add(entry, NameKind::Namespace);
        if (entry.has(Field::kExportSymbols) || !entry.has(Field::kName))
          index_.imports.push_back(key_of(entry.start));
        return enter(entry, position);
      case DW_TAG_imported_module:
      case DW_TAG_imported_declaration:
        if (!position.in_function && !position.in_record) index_.imports.push_back(key_of(entry.start));
        break;
      case DW_TAG_structure_type:
      case DW_TAG_class_type:
      case DW_TAG_union_type:
      case DW_TAG_enumeration_type:
      case DW_TAG_typedef:
      case DW_TAG_base_type:
        return visit_type(entry, position);
      default:
        break;
    }
    return entry.has_children ? scanner_.skip(entry) : entry.end;
  }

  UnitIndex& index_;
  const EntryScanner scanner_;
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

UnitIndex::UnitIndex(const UnitBytes& unit, const ElfFile& file) {
  const Indexer indexer(*this, unit, file);
  if (file.header().e_machine != EM_CUDA) return;
  for (NameEntry& entry : names) entry.name = cubin::identifier_in(entry.name);
}

void UnitIndex::finish(Dwarf_CU* unit, const ElfFile& file) {
  if (unread.empty()) return;
  for (const Unread& entry : std::exchange(unread, {})) {
    const Die die(unit, entry.key);
    std::string_view& name = names[entry.name].name;
    if (name.empty()) name = die.name();
    if (!entry.needs_ranges) continue;
    const std::vector<FileRange> ranges = code_ranges(die, file);
    for (const FileRange range : ranges) functions.add(range, entry.key);
    if (ranges.empty()) name = {};
  }
  std::erase_if(names, [](const NameEntry& entry) { return entry.name.empty(); });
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
