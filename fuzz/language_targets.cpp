// Expressions and commands.
#include "base/error.h"
#include "base/text.h"
#include "expr/expression.h"
#include "expr/lowering.h"
#include "fuzz/sandbox.h"
#include "fuzz/target.h"
#include "stack/stack.h"

namespace lanedb::fuzz {
namespace {

// Without a program, a word is a type if it begins with a capital.
class Capitals final : public NameClassifier {
 public:
  bool is_value(std::string_view name) override { return !is_type(name); }
  bool is_type(std::string_view name) override { return !name.empty() && name[0] >= 'A' && name[0] <= 'Z'; }
};

void parse_in_every_dialect(const std::string& text) {
  Capitals names;
  for (const Dialect dialect : {Dialect::C, Dialect::Cxx, Dialect::OpenCl, Dialect::Python})
    attempt([&] { parse_syntax(text, dialect, names); });
  split_expressions(text);
}

void use_expression(Debugger& debugger, std::string_view text) {
  const std::unique_ptr<EvalContext> context = debugger.context(debugger.focus());
  if (text.starts_with('"')) attempt([&] { evaluate_printf(text, *context); });
  if (text.ends_with('.')) complete_member(text, *context);
  const Expression expression = Expression::parse(text, *context);
  attempt([&] { describe_type(expression.type(*context), {.offsets = text.size() % 2 == 0}); });
  attempt([&] {
    std::vector<NamedValue> assumed;
    lower({.pc = debugger.frame(debugger.focus()).pc(), .condition = &expression}, *context, assumed);
  });
  const Value value = expression.evaluate(*context);
  PrintOptions options = debugger.print_options;
  format_value(value, options);
  debugger.store.record(value);
  options.format = "xduotacfsz"[text.size() % 10];
  format_value(value, options);
}

void use_expressions(const std::string& lines) {
  const std::unique_ptr<Debugger> debugger = make_still_debugger();
  for (const std::string_view line : split(lines, '\n')) attempt([&] { use_expression(*debugger, line); });
}

void run_commands(const std::string& lines) {
  Sandbox sandbox;
  cli::TextInput input(lines);
  try {
    while (const std::optional<std::string> line = cli::read_joined_line(input, ""))
      attempt([&] { sandbox.interpreter.execute_unreported(*line, input, true); });
  } catch (const cli::QuitRequest&) {
    // The input has ended the session.
  }
}

}  // namespace

void add_language_targets(FuzzTargets& targets) {
  targets.push_back(
      {"syntax", Shape::Text, parse_in_every_dialect, [] { return seed_lines("expressions"); }});
  targets.push_back({"expression", Shape::Text, use_expressions, [] { return seed_lines("expressions"); }});
  targets.push_back({"command", Shape::Text, run_commands, [] { return seed_paragraphs("commands"); }});
}

}  // namespace lanedb::fuzz
