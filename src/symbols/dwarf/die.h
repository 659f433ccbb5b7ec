#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "symbols/location.h"

namespace lanedb::dwarf {

class Die;

// An attribute, or the lack of one: every question to that gives nothing.
class Attribute {
 public:
  Attribute() = default;
  explicit Attribute(const Dwarf_Attribute* attribute) {
    if (attribute) raw_ = *attribute;
  }

  explicit operator bool() const { return raw_.valp != nullptr; }
  unsigned form() const { return raw_.form; }
  Dwarf_CU* unit() const { return raw_.cu; }

  std::string_view text() const;
  bool flag() const;
  // A constant or a section offset. A signed form is extended; a form that has no sign is not.
  std::optional<std::uint64_t> number() const;
  std::optional<std::uint64_t> address() const;
  std::optional<ByteView> block() const;
  Die reference() const;

 private:
  mutable Dwarf_Attribute raw_{};
};

// A debugging information entry, or the lack of one.
class Die {
 public:
  Die() = default;
  explicit Die(const Dwarf_Die& die) : raw_(die) {}
  Die(Dwarf_CU* unit, std::uint64_t key);

  explicit operator bool() const { return raw_.addr != nullptr; }
  // Where it lies in our memory, which is unique across all files and grows in the order of a unit.
  std::uint64_t key() const { return reinterpret_cast<std::uint64_t>(raw_.addr); }
  Dwarf_CU* unit() const { return raw_.cu; }
  // The key that offsets within its unit count from.
  std::uint64_t unit_key() const { return key() - dwarf_cuoffset(&raw_); }
  // 0 for the entry that ends a list of children, and for a damaged one.
  int tag() const { return raw_.addr ? dwarf_tag(&raw_) : 0; }

  Attribute own(unsigned name) const;
  bool has(unsigned name) const { return raw_.addr && dwarf_hasattr(&raw_, name) != 0; }
  // Also from the declaration or abstract instance that it completes.
  Attribute operator[](unsigned name) const;
  std::string_view name() const { return (*this)[DW_AT_name].text(); }
  std::string_view linkage_name() const;
  // The end of its chain of abstract origins; itself if it has none.
  Die abstract() const;
  // The end of its chain of abstract origins and specifications: the entry that stands in its namespace.
  Die declaration() const;
  // The definition in a type unit, if it is a stand-in for one.
  Die through_signature() const;
  // The first is where a function is entered.
  std::vector<FileRange> ranges() const;

  std::vector<Die> children() const;
  // The same, with the members of parameter packs in place of the packs.
  std::vector<Die> flat_children() const;
  // Calls `visit` on each child. It returns 0, or the child's end if it has walked the child's children,
  // which saves walking them again. Returns the key just past this entry's last descendant; 0 if it has none.
  template <typename Visit>
  std::uint64_t walk(Visit visit) const {
    Dwarf_Die first;
    if (!raw_.addr || dwarf_child(&raw_, &first) != 0) return 0;
    for (Die child(first);;) {
      if (child.tag() == 0) return child.key() + 1;
      std::uint64_t end = visit(child);
      if (end == 0) end = child.end();
      if (end <= child.key()) return 0;
      child = Die(raw_.cu, end);
    }
  }

 private:
  std::uint64_t end() const;

  mutable Dwarf_Die raw_{};
};

}  // namespace lanedb::dwarf
