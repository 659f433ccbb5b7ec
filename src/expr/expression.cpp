#include "expr/expression.h"

#include <algorithm>
#include <cctype>

#include "base/error.h"
#include "base/scope_exit.h"
#include "base/text.h"
#include "expr/evaluator.h"
#include "expr/lexer.h"
#include "values/parts.h"

namespace lanedb {
namespace {

bool has_side_effects(const Node& node) {
  return node.kind == NodeKind::Assign || node.kind == NodeKind::PreIncrement ||
         node.kind == NodeKind::PostIncrement || node.kind == NodeKind::Call ||
         std::any_of(node.operands.begin(), node.operands.end(), has_side_effects);
}

bool is_above(const Scope* outer, const Scope* inner) {
  for (; inner; inner = inner->parent)
    if (inner->parent == outer) return true;
  return false;
}

void check_names_in(const Node& node, Names& names, const Scope*& innermost) {
  if (node.kind == NodeKind::Name || node.kind == NodeKind::FileName) {
    const Binding binding = names.bind(node);
    const Scope* scope = binding.local ? binding.local->source.scope : nullptr;
    if (binding.local && !scope) scope = names.place().scope;
    if (is_above(innermost, scope)) innermost = scope;
    return;
  }
  if (node.kind == NodeKind::Type && node.type.tag != TypeName::Tag::Decltype) names.base_type(node.type);
  for (const Node& operand : node.operands) {
    const bool is_name = operand.kind == NodeKind::Name, is_first = &operand == node.operands.data();
    if (is_name && node.kind == NodeKind::Repeat && !is_first && operand.text == "entry") continue;
    // A function may be a runtime's, or be in an argument's namespace.
    if (is_name && node.kind == NodeKind::Call && is_first &&
        (names.is_supplied_function(operand.text) || names.has_function_anywhere(operand.text)))
      continue;
    check_names_in(operand, names, innermost);
  }
}

// As in GDB, a wrong name is an error even where it would be skipped, and comes before any side effect.
bool needs_names_checked(const Node& node) {
  const bool may_skip =
      node.kind == NodeKind::Conditional || node.op == Operator::LogicalAnd || node.op == Operator::LogicalOr;
  return may_skip || node.kind == NodeKind::Call ||
         std::any_of(node.operands.begin(), node.operands.end(), needs_names_checked);
}

bool is_name_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '$';
}

// The postfix expression that `text` ends with.
std::string_view last_operand(std::string_view text) {
  std::size_t start = text.size();
  for (int depth = 0; start > 0; --start) {
    const char c = text[start - 1];
    if (c == ')' || c == ']') ++depth;
    if ((c == '(' || c == '[') && --depth < 0) break;
    const bool is_arrow = text.substr(0, start).ends_with("->") || text.substr(start - 1).starts_with("->");
    if (depth == 0 && !is_name_character(c) && !is_arrow && !contains(".:([", {&c, 1})) break;
  }
  return text.substr(start);
}

}  // namespace

Expression Expression::parse(std::string_view text, EvalContext& context) {
  Names names(context);
  Expression expression;
  expression.text_ = trim(text);
  if (expression.text_.empty()) throw Error(ErrorKind::Usage, "Argument required (expression to compute).");
  expression.root_ = std::make_shared<const Node>(parse_syntax(expression.text_, names.dialect(), names));
  return expression;
}

bool Expression::may_have_side_effects() const {
  return has_side_effects(*root_);
}

Value Expression::evaluate(EvalContext& context) const {
  if (needs_names_checked(*root_)) check_names(context);
  return Evaluator(context, context.viewpoint()).run(*root_);
}

bool Expression::holds(EvalContext& context) const {
  Evaluator evaluator(context, context.viewpoint());
  return evaluator.truth(evaluator.run(*root_));
}

Value Expression::evaluate(EvalContext& context, Dependencies& dependencies) const {
  dependencies = {.scope = check_names(context)};
  const auto log = std::make_shared<std::vector<MemoryRange>>();
  const ScopeExit report([&] {
    for (const MemoryRange& range : *log) {
      std::erase(dependencies.memory, range);
      dependencies.memory.push_back(range);
    }
  });
  const Value value =
      referent(Evaluator(context, context.viewpoint().logging_to(log), &dependencies).run(*root_));
  value.fetch();
  if (value.address() && value.bit_size() == 0 && value.kind() != TypeKind::Function)
    log->push_back({*value.address(), value.size()});
  return value.seen_from(context.viewpoint());
}

const Type& Expression::type(EvalContext& context) const {
  return Evaluator(context, context.viewpoint()).type_of(*root_);
}

const Type& Expression::whatis(EvalContext& context) const {
  const Type& found = type(context);
  return is_type() && root_->type.tag != TypeName::Tag::Decltype && found.kind() == TypeKind::Typedef
             ? found.target()
             : found;
}

const Scope* Expression::check_names(EvalContext& context) const {
  Names names(context);
  const Scope* innermost = nullptr;
  check_names_in(*root_, names, innermost);
  return innermost;
}

Value evaluate(std::string_view text, EvalContext& context) {
  return Expression::parse(text, context).evaluate(context);
}

std::string evaluate_printf(std::string_view text, EvalContext& context, const PrintOptions& options) {
  text = trim(text);
  if (text.empty())
    throw Error(ErrorKind::Usage, "Argument required (format-control string and values to print).");
  if (text[0] != '"') throw Error(ErrorKind::Usage, "Bad format string, missing '\"'.");
  std::size_t end = 1;
  for (; end < text.size() && text[end] != '"'; ++end) end += text[end] == '\\';
  if (end >= text.size()) throw Error(ErrorKind::Usage, "Bad format string, non-terminated '\"'.");
  const std::string_view rest = trim(text.substr(end + 1));
  if (!rest.empty() && rest[0] != ',') throw Error(ErrorKind::Usage, "Invalid argument syntax");
  std::vector<Value> arguments;
  for (const std::string_view argument : split_expressions(rest.substr(rest.empty() ? 0 : 1))) {
    const Expression expression = Expression::parse(argument, context);
    Evaluator evaluator(context, context.viewpoint());
    arguments.push_back(evaluator.for_printf(evaluator.run(expression.root())));
  }
  return format_printf(unescape(text.substr(1, end - 1)), arguments, options);
}

std::optional<std::vector<std::string>> complete_member(std::string_view text, EvalContext& context) {
  std::size_t start = text.size();
  while (start > 0 && is_name_character(text[start - 1])) --start;
  const std::string_view prefix = text.substr(start), before = text.substr(0, start);
  const bool is_arrow = before.ends_with("->");
  if (!is_arrow && !before.ends_with('.')) return std::nullopt;
  std::vector<std::string> names;
  try {
    const std::string operand(last_operand(before.substr(0, start - (is_arrow ? 2 : 1))));
    const Type* type =
        &Expression::parse(is_arrow ? "*" + operand : operand, context).type(context).resolved();
    while (type->is_reference() || type->kind() == TypeKind::Pointer) type = &type->target().resolved();
    names = member_names(*type);
    for (const Extension* extension : context.extensions())
      for (std::string& name : extension->member_names(*type)) names.push_back(std::move(name));
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::Interrupted) throw;
  }
  std::erase_if(names, [&](const std::string& name) { return !name.starts_with(prefix); });
  std::sort(names.begin(), names.end());
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

}  // namespace lanedb
