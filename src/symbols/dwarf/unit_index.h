#pragma once

#include <cstdint>
#include <vector>

#include "symbols/debug_info.h"
#include "symbols/dwarf/die.h"
#include "symbols/dwarf/entry_scanner.h"
#include "symbols/elf/elf_file.h"
#include "symbols/range_map.h"

namespace lanedb::dwarf {

// What one pass over a unit's entries finds. Handles and values are keys of entries.
struct UnitIndex {
  static constexpr int kNone = -1;

  // A namespace, record or function that has children.
  struct Container {
    std::uint64_t begin = 0;
    std::uint64_t end = 0;
    int parent = kNone;
  };

  // Calls no libdw, so it may run on any thread. finish() must follow, on the main one.
  UnitIndex(const UnitBytes& unit, const ElfFile& file);
  void finish(Dwarf_CU* unit, const ElfFile& file);

  // The index of the innermost container around an entry, or kNone.
  int container_of(std::uint64_t key) const;

  std::vector<NameEntry> names;
  std::vector<Container> containers;  // in the order of the unit
  std::vector<std::uint64_t> imports;
  RangeMap<std::uint64_t> functions;
  bool is_damaged = false;  // its entries end before the unit does

  // What is left to finish().
  struct Unread {
    std::size_t name = 0;  // in `names`
    std::uint64_t key = 0;
    bool needs_ranges = false;
  };
  std::vector<Unread> unread;
};

// Without the ranges of discarded code.
std::vector<FileRange> code_ranges(const Die& die, const ElfFile& file);
bool is_record_tag(int tag);

}  // namespace lanedb::dwarf
