#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "expr/syntax.h"
#include "symbols/lookup.h"
#include "values/value.h"

namespace lanedb {

// A variable as the user sees it.
struct FrameVariable {
  std::string name;
  const Type* type = nullptr;  // for when there is no frame to read it in
  VariableRef source;          // its `variable` is null if a runtime has made it up
  bool is_argument = false;
  bool is_listed = true;  // by `info locals` and `info args`; it can be named either way
  // Replaces read_variable(source, ...), if set. It may throw.
  std::function<Value(const Frame& frame, const Viewpoint& viewpoint)> read;
};

// One item between the brackets of `a[i, 1:5:2]`.
struct Subscript {
  std::optional<Value> index;  // absent for a slice
  std::optional<std::int64_t> start;
  std::optional<std::int64_t> stop;
  std::optional<std::int64_t> step;
};

// What a runtime adds to expressions, with no call into the program. Each method gives nothing for what is
// not its own, and must be quick to say so; it throws if the thing is its own but wrong. Values are never
// references. Their viewpoint() gives memory and the work-item, and says when only the result's type is
// wanted.
class Extension {
 public:
  virtual ~Extension() = default;

  virtual std::optional<Dialect> dialect(const LookupContext& /*place*/) const { return {}; }
  // Renames, merges, hides or adds to the variables that are visible at `place`. The innermost block's come
  // first, and the first of a name is the one that expressions mean. Called for each evaluation, so put work
  // in `read`.
  virtual void edit_variables(const LookupContext& /*place*/,
                              std::vector<FrameVariable>& /*variables*/) const {}

  // These are asked before the language's own rules, and before any call into the program.
  virtual std::optional<Value> member(const Value& /*object*/, std::string_view /*name*/) const { return {}; }
  // `object(...)` is the method "operator()".
  virtual std::optional<Value> method(const Value& /*object*/, std::string_view /*name*/,
                                      std::span<const Value> /*arguments*/) const {
    return {};
  }
  virtual std::optional<Value> index(const Value& /*object*/,
                                     std::span<const Subscript> /*subscripts*/) const {
    return {};
  }
  // `p->x` asks for Dereference.
  virtual std::optional<Value> unary(Operator /*op*/, const Value& /*operand*/) const { return {}; }
  virtual std::optional<Value> binary(Operator /*op*/, const Value& /*left*/, const Value& /*right*/) const {
    return {};
  }
  // A free function such as `len(a)` or `get_global_id(0)`.
  virtual std::optional<Value> function(std::string_view /*name*/, std::span<const Value> /*arguments*/,
                                        const Viewpoint& /*viewpoint*/) const {
    return {};
  }
  // Whether function() takes this name at `place`. A local variable of that name wins.
  virtual bool has_function(std::string_view /*name*/, const LookupContext& /*place*/) const { return false; }

  // The number, pointer or vector that a record stands for in arithmetic, conditions, casts, subscripts and
  // assignment: an id<1>'s size_t, an atomic's value. Make it a part of `object` so that it can be assigned
  // to.
  virtual std::optional<Value> underlying(const Value& /*object*/) const { return {}; }
  // What member() and method() add, for completion.
  virtual std::vector<std::string> member_names(const Type& /*type*/) const { return {}; }
};

// Throws "Index 9 is out of range: the size is 4." unless only types are wanted.
void check_index(const Value& object, std::int64_t index, std::uint64_t size);

}  // namespace lanedb
