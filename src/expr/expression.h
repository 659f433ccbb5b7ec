#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "expr/context.h"
#include "expr/syntax.h"
#include "values/format.h"

namespace lanedb {

// What a result depends on, for `watch` and `display`.
struct Dependencies {
  std::vector<MemoryRange> memory;  // all that was read on the way, and last the result's own bytes
  bool uses_registers = false;      // `$rax`, or a variable that is not simply in memory
  const Scope* scope = nullptr;     // the innermost whose locals it names; null if it names none
};

// Parsed once, evaluated any number of times and in any context. Cheap to copy; refers to no module or frame.
// Every failure is an Error in GDB's wording.
class Expression {
 public:
  // Uses the context only for its dialect and to tell types from variables.
  static Expression parse(std::string_view text, EvalContext& context);

  const std::string& text() const { return text_; }
  const Node& root() const { return *root_; }
  // Whether it is a type and no value: `whatis int`.
  bool is_type() const { return root_->kind == NodeKind::Type; }
  // Whether it assigns, or has something that looks like a call.
  bool may_have_side_effects() const;

  // The result may be lazy. If it fails, its assignments are undone, unless it has called the program.
  Value evaluate(EvalContext& context) const;
  // As a condition.
  bool holds(EvalContext& context) const;
  // Fetches the result. `dependencies` is filled in as far as it got, also when it throws.
  Value evaluate(EvalContext& context, Dependencies& dependencies) const;
  // Changes nothing, and needs no process.
  const Type& type(EvalContext& context) const;
  // What `whatis` shows: type(), less one level of typedef if the expression is a typedef's name.
  const Type& whatis(EvalContext& context) const;
  // Throws `No symbol "x" in current context.` unless every name means something at context.place(). Reads
  // nothing. Returns the innermost scope whose locals it names, or null.
  const Scope* check_names(EvalContext& context) const;

 private:
  std::string text_;
  std::shared_ptr<const Node> root_;
};

// Parses and evaluates.
Value evaluate(std::string_view text, EvalContext& context);

// The output of `printf "FORMAT", A, B`, given what follows the command's name.
std::string evaluate_printf(std::string_view text, EvalContext& context, const PrintOptions& options = {});

// If `text` ends in `OBJECT.pre` or `OBJECT->pre`: the sorted members that begin with `pre`. Absent if it
// does not.
std::optional<std::vector<std::string>> complete_member(std::string_view text, EvalContext& context);

}  // namespace lanedb
