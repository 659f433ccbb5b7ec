#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>

#include "symbols/dwarf/die.h"
#include "symbols/type.h"

namespace lanedb::dwarf {

class DwarfInfo;

// Turns entries into types, each once.
class TypeReader {
 public:
  explicit TypeReader(const DwarfInfo& owner) : owner_(owner) {}

  // Void for no entry. A subprogram gives its function type.
  const Type& type(const Die& die);
  // That of the entry's DW_AT_type.
  const Type& type_of(const Die& die);

 private:
  const Type& read(const Die& die);
  const Type& read_base(const Die& die);
  const Type& read_array(const Die& die);
  const Type& read_function(const Die& die);
  const Type& read_composite(const Die& die, TypeKind kind);
  void read_bound(const Die& subrange, TypeSpec& array);
  TypeContents read_contents(const Die& die);
  Member read_member(const Die& die, Access access);
  Method read_method(const Die& die, Access access);
  BaseClass read_base_class(const Die& die, Access access);
  TemplateArgument read_template_argument(const Die& die);

  const DwarfInfo& owner_;
  std::unordered_map<std::uint64_t, const Type*> types_;
  int depth_ = 0;
};

// The bytes of an entry's DW_AT_const_value.
std::optional<Bytes> constant_value(const Die& die, const Type& type);

}  // namespace lanedb::dwarf
