#include "symbols/dwarf/die.h"

namespace lanedb::dwarf {
namespace {

constexpr int kLongestChain = 16;

}  // namespace

std::string_view Attribute::text() const {
  const char* text = *this ? dwarf_formstring(&raw_) : nullptr;
  return text ? text : "";
}

bool Attribute::flag() const {
  bool value = false;
  return *this && dwarf_formflag(&raw_, &value) == 0 && value;
}

std::optional<std::uint64_t> Attribute::number() const {
  Dwarf_Word value = 0;
  return *this && dwarf_formudata(&raw_, &value) == 0 ? std::optional(value) : std::nullopt;
}

std::optional<std::uint64_t> Attribute::address() const {
  Dwarf_Addr value = 0;
  const bool is_address = form() == DW_FORM_addr || form() == DW_FORM_addrx ||
                          form() == DW_FORM_GNU_addr_index ||
                          (form() >= DW_FORM_addrx1 && form() <= DW_FORM_addrx4);
  return is_address && dwarf_formaddr(&raw_, &value) == 0 ? std::optional(value) : std::nullopt;
}

std::optional<ByteView> Attribute::block() const {
  Dwarf_Block block{};
  if (!*this || dwarf_formblock(&raw_, &block) != 0) return std::nullopt;
  return ByteView(block.data, block.length);
}

Die Attribute::reference() const {
  Dwarf_Die die;
  return *this && dwarf_formref_die(&raw_, &die) ? Die(die) : Die();
}

Die::Die(Dwarf_CU* unit, std::uint64_t key) {
  raw_.addr = reinterpret_cast<void*>(key);
  raw_.cu = unit;
}

Attribute Die::own(unsigned name) const {
  Dwarf_Attribute attribute;
  return Attribute(has(name) ? dwarf_attr(&raw_, name, &attribute) : nullptr);
}

Attribute Die::operator[](unsigned name) const {
  Dwarf_Attribute attribute;
  return Attribute(raw_.addr ? dwarf_attr_integrate(&raw_, name, &attribute) : nullptr);
}

std::string_view Die::linkage_name() const {
  const std::string_view name = (*this)[DW_AT_linkage_name].text();
  return name.empty() ? (*this)[DW_AT_MIPS_linkage_name].text() : name;
}

Die Die::abstract() const {
  Die die = *this;
  for (int i = 0; i < kLongestChain; ++i) {
    const Die next = die.own(DW_AT_abstract_origin).reference();
    if (!next) break;
    die = next;
  }
  return die;
}

Die Die::declaration() const {
  const Die die = abstract();
  const Die specified = die.own(DW_AT_specification).reference();
  return specified ? specified : die;
}

Die Die::through_signature() const {
  const Die defined = own(DW_AT_signature).reference();
  return defined ? defined : *this;
}

std::vector<FileRange> Die::ranges() const {
  std::vector<FileRange> ranges;
  if (!has(DW_AT_low_pc) && !has(DW_AT_ranges)) return ranges;
  Dwarf_Addr base = 0;
  Dwarf_Addr begin = 0;
  Dwarf_Addr end = 0;
  for (std::ptrdiff_t next = 0; (next = dwarf_ranges(&raw_, next, &base, &begin, &end)) > 0;)
    if (begin < end) ranges.push_back({FileAddress{begin}, FileAddress{end}});
  return ranges;
}

std::uint64_t Die::end() const {
  Dwarf_Die next{};
  // After the last child, libdw still tells where the list's terminator is.
  return dwarf_siblingof(&raw_, &next) < 0 ? 0 : Die(next).key();
}

std::vector<Die> Die::children() const {
  std::vector<Die> all;
  walk([&](const Die& child) -> std::uint64_t {
    all.push_back(child);
    return 0;
  });
  return all;
}

std::vector<Die> Die::flat_children() const {
  std::vector<Die> all;
  for (const Die& child : children()) {
    if (child.tag() == DW_TAG_GNU_formal_parameter_pack ||
        child.tag() == DW_TAG_GNU_template_parameter_pack) {
      const std::vector<Die> packed = child.children();
      all.insert(all.end(), packed.begin(), packed.end());
    } else {
      all.push_back(child);
    }
  }
  return all;
}

}  // namespace lanedb::dwarf
