#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "values/printers.h"

namespace lanedb {

// A value as an editor unfolds it. Children are read one at a time, so an array may be of any size. Valid as
// long as the value. What cannot be read shows in its text; only Error(Interrupted) is thrown.
class ValueTree {
 public:
  enum class Role { Element, Member, Base, Pointee, Printed };
  struct Child {
    Role role = Role::Member;
    std::string name;  // "[3]" for an element; empty for an anonymous member and a pointee
    Value value;
    Access access = Access::Public;
  };

  // Printers are used unless `options.raw`. A pointer to a record has that record's children.
  ValueTree(const Value& value, const PrintOptions& options);

  // Null unless a printer has taken the value.
  const Rendering* rendering() const { return rendering_ ? &*rendering_ : nullptr; }
  // Whether the children are numbered, not named.
  bool is_indexed() const;
  // A printer that does not tell is asked for no more than kMostCounted.
  std::uint64_t count() const;
  Child child(std::uint64_t index) const;
  // An expression for a child, given one for this value. Empty if there is none.
  std::string expression_of(const Child& child, const std::string& parent) const;

  static constexpr std::uint64_t kMostCounted = 10'000;

 private:
  void unfold(const Value& value, const PrintOptions& options);

  Value value_;
  bool is_through_pointer_ = false;
  std::optional<Rendering> rendering_;
  std::vector<const Member*> members_;
};

}  // namespace lanedb
