#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "expr/extension.h"
#include "target/calls.h"

namespace lanedb {

// The value history and the user's convenience variables. All are snapshots.
class ValueStore {
 public:
  // Returns its number, from 1. Throws, and records nothing, if the value cannot be read.
  std::size_t record(const Value& value, std::uint64_t max_value_size = kMaxValueSize);
  const std::vector<Value>& history() const { return history_; }

  // Names have no `$`. An unset variable is void.
  Value variable(std::string_view name) const;
  void set_variable(std::string_view name, const Value& value);
  const std::map<std::string, Value, std::less<>>& variables() const { return variables_; }

 private:
  std::vector<Value> history_;
  std::map<std::string, Value, std::less<>> variables_;
};

// Where an expression is evaluated. Results do not refer to it.
class EvalContext {
 public:
  virtual ~EvalContext() = default;

  virtual Viewpoint viewpoint() = 0;
  // Null if there is none. Asked again after program_changed() and call(), so the old one may be dropped
  // then.
  virtual const Frame* frame() = 0;
  // Where names are looked up: by default the frame's scope. Override it to parse or check at a breakpoint's
  // PC.
  virtual LookupContext place();
  // Where a device's frame finds the constants and types that its kernel was compiled with but does not
  // describe.
  virtual const ModuleList& host_modules() { return viewpoint().modules(); }
  virtual ValueStore& store() = 0;
  virtual std::span<const Extension* const> extensions() { return {}; }

  // A variable that the debugger works out, such as "_simd_lane" or "_thread". It hides the store's.
  virtual std::optional<Value> computed_variable(std::string_view /*name*/) { return {}; }
  // A convenience function beyond the built-in $_strlen, $_streq, $_memeq, $_regex, $_isvoid, $_creal,
  // $_cimag,
  // $_as_string and $_caller_is with its kin.
  virtual std::optional<Value> call_convenience(std::string_view /*name*/,
                                                std::span<const Value> /*arguments*/) {
    return {};
  }

  // Runs a function of the program in the focus's lane and returns its result. By default it throws "You
  // can't do that without a process to debug."
  virtual Bytes call(Pc function, const Type& result, std::span<const CallArgument> arguments);
  // The program's memory or registers have been written.
  virtual void program_changed() {}
  // Something that the user should know, such as "Value does not fit in 3 bits."
  virtual void warn(const std::string& /*message*/) {}
};

}  // namespace lanedb
