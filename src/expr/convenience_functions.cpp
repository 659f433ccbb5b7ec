// $_strlen and its kin.
#include <regex.h>

#include <algorithm>

#include "base/error.h"
#include "base/regex_size.h"
#include "expr/evaluator.h"
#include "stack/stack.h"
#include "values/convert.h"
#include "values/parts.h"

namespace lanedb {
namespace {

using Arguments = std::span<const Value>;

// Extensions give the text of strings that are classes.
std::string text_of(const Value& value, EvalContext& context) {
  for (const Extension* extension : context.extensions()) {
    if (!value.layout().is_record()) break;
    if (const std::optional<Value> text = extension->method(value, "c_str", {})) return to_text(*text);
  }
  return to_text(value);
}

// Anchored at the start, as GDB's is.
bool matches(const std::string& text, const std::string& pattern) {
  check_regex_size(pattern, true);
  regex_t compiled;
  if (regcomp(&compiled, pattern.c_str(), REG_EXTENDED) != 0)
    throw Error(ErrorKind::Usage, "Invalid regexp: {}", pattern);
  regmatch_t match;
  const bool found = regexec(&compiled, text.c_str(), 1, &match, 0) == 0 && match.rm_so == 0;
  regfree(&compiled);
  return found;
}

Bytes first_bytes(const Value& value, std::uint64_t count) {
  const Value start = value.kind() == TypeKind::Array
                          ? value
                          : element(cast(value, pointer_to(builtin_type(BuiltinType::Char))), 0);
  const Value bytes = start.part(array_of(builtin_type(BuiltinType::Char), count), 0);
  return {bytes.bytes().begin(), bytes.bytes().end()};
}

Value complex_part(const Value& value, std::int64_t index) {
  if (value.kind() != TypeKind::Complex) throw Error(ErrorKind::Usage, "expected a complex number");
  const Type& part = value.layout().target();
  return value.part(part, index * static_cast<std::int64_t>(part.size()));
}

Value test_callers(std::string_view name, Arguments arguments, EvalContext& context) {
  const std::string wanted = text_of(arguments[0], context);
  const std::int64_t distance = arguments.size() > 1 ? to_integer(arguments[1]) : 1;
  if (distance < 0) throw Error(ErrorKind::Usage, "nframes must be >= 0");
  const Frame* frame = context.frame();
  if (!frame) throw Error(ErrorKind::Usage, "No frame is currently selected.");
  for (std::int64_t level = 0; frame && level <= distance; ++level, frame = frame->caller()) {
    if (level < distance && !name.starts_with("_any")) continue;
    if (name.ends_with("_is") ? frame->name() == wanted : matches(frame->name(), wanted)) return make_int(1);
  }
  return make_int(0);
}

struct Signature {
  std::string_view name;
  std::size_t fewest;
  std::size_t most;
};

constexpr Signature kSignatures[] = {
    {"_strlen", 1, 1},    {"_streq", 2, 2},          {"_memeq", 3, 3},         {"_regex", 2, 2},
    {"_isvoid", 1, 1},    {"_creal", 1, 1},          {"_cimag", 1, 1},         {"_as_string", 1, 1},
    {"_caller_is", 1, 2}, {"_caller_matches", 1, 2}, {"_any_caller_is", 1, 2}, {"_any_caller_matches", 1, 2}};

}  // namespace

std::optional<Value> call_builtin_convenience(std::string_view name, Arguments arguments,
                                              EvalContext& context) {
  const Signature* signature = std::find_if(std::begin(kSignatures), std::end(kSignatures),
                                            [&](const Signature& known) { return known.name == name; });
  if (signature == std::end(kSignatures)) return std::nullopt;
  if (arguments.size() < signature->fewest || arguments.size() > signature->most)
    throw Error(ErrorKind::Usage, "You must provide {} argument{} for ${}.", signature->fewest,
                signature->fewest == 1 ? "" : "s", name);
  const Value& first = arguments[0];
  if (name == "_strlen") return make_int(static_cast<int>(text_of(first, context).size()));
  if (name == "_streq") return make_int(text_of(first, context) == text_of(arguments[1], context));
  if (name == "_regex") return make_int(matches(text_of(first, context), text_of(arguments[1], context)));
  if (name == "_memeq") {
    const std::uint64_t count = to_unsigned(arguments[2]);
    return make_int(first_bytes(first, count) == first_bytes(arguments[1], count));
  }
  if (name == "_isvoid") return make_int(first.kind() == TypeKind::Void);
  if (name == "_creal" || name == "_cimag") return complex_part(first, name == "_cimag");
  if (name == "_as_string") return make_string(format_nested(first));
  return test_callers(name, arguments, context);
}

}  // namespace lanedb
