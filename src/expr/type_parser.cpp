// The parser's rules for types and for qualified names.
#include <algorithm>
#include <span>

#include "expr/parser.h"

namespace lanedb {
namespace {

using Step = TypeStep::Kind;

constexpr std::string_view kBuiltinWords[] = {"void",     "char",     "int",     "float",   "double",
                                              "bool",     "_Bool",    "wchar_t", "char8_t", "char16_t",
                                              "char32_t", "__int128", "_Float16"};
// What can follow the `>` of a template's arguments.
constexpr std::string_view kTemplateFollowers[] = {"::", "(", ")", "*", "&", "&&", "[",  "]",  "{",
                                                   "}",  ",", ">", "",  ".", "@",  "==", "!=", "const"};
constexpr std::string_view kNeverInArguments[] = {"||", "==", "!=", "?", "=", "and", "or", "<=", ">="};

bool is_among(std::string_view text, std::span<const std::string_view> words) {
  return std::find(words.begin(), words.end(), text) != words.end();
}

}  // namespace

std::optional<Node> Parser::type_name() {
  Subtree tree(*this);
  tree.descend();
  const std::size_t start = next_;
  Node node{.kind = NodeKind::Type};
  if (base_type(node) && declarator(node, node.type.steps)) return node;
  next_ = start;
  return std::nullopt;
}

void Parser::qualifiers(std::vector<TypeStep>& steps) {
  while (true) {
    if (accept("const")) {
      steps.push_back({Step::Const});
    } else if (accept("volatile")) {
      steps.push_back({Step::Volatile});
    } else if (at("@") && (at("slm", 1) || at("local", 1))) {
      next_ += 2;
      steps.push_back({Step::LocalSpace});
    } else if (accept("__local")) {
      steps.push_back({Step::LocalSpace});
    } else if (!accept("restrict") && !accept("__restrict") && !accept("__restrict__") &&
               !accept("__global")) {
      return;
    }
  }
}

bool Parser::base_type(Node& node) {
  TypeName& type = node.type;
  qualifiers(type.steps);
  if (builtin_type(type)) return true;
  if (accept("decltype") || accept("typeof") || accept("__typeof__") || accept("__typeof")) {
    type.tag = TypeName::Tag::Decltype;
    std::optional<Node> inner = bracketed_type("(", ")");
    if (!inner && !at("(")) fail();
    node.operands.push_back(inner ? std::move(*inner) : primary());
    return true;
  }
  type.tag = accept("struct")                              ? TypeName::Tag::Struct
             : accept("union")                             ? TypeName::Tag::Union
             : accept("enum")                              ? TypeName::Tag::Enum
             : dialect_ == Dialect::Cxx && accept("class") ? TypeName::Tag::Class
                                                           : TypeName::Tag::None;
  if (peek().kind == TokenKind::Quoted && !at("::", 1)) {
    type.name = peek().text.substr(1, peek().text.size() - 2);
    ++next_;
  } else if (peek().kind == TokenKind::Word || (at("::") && peek(1).kind == TokenKind::Word)) {
    type.name = qualified_name(false);
  } else {
    return false;
  }
  return type.tag != TypeName::Tag::None || names_.is_type(type.name);
}

bool Parser::builtin_type(TypeName& type) {
  const std::size_t start = next_;
  int longs = 0;
  bool is_short = false, is_signed = false, is_unsigned = false, is_complex = false;
  std::string base;
  for (;; qualifiers(type.steps)) {
    if (accept("long"))
      ++longs;
    else if (accept("short"))
      is_short = true;
    else if (accept("signed"))
      is_signed = true;
    else if (accept("unsigned"))
      is_unsigned = true;
    else if (accept("_Complex") || accept("__complex__"))
      is_complex = true;
    else if (base.empty() && is_among(peek().text, kBuiltinWords))
      base = tokens_[next_++].text;
    else
      break;
  }
  if (next_ == start) return false;
  if (base.empty()) base = is_complex ? "double" : "int";
  const bool takes_sign = base == "int" || base == "char" || base == "__int128";
  const int most_longs = is_short ? 0 : base == "int" ? 2 : base == "double" ? 1 : 0;
  if (longs > most_longs || (is_short && base != "int") || (is_signed && is_unsigned) ||
      ((is_signed || is_unsigned) && !takes_sign))
    fail();
  if (base == "int" && (is_short || longs > 0)) base = is_short ? "short" : longs == 1 ? "long" : "long long";
  if (base == "double" && longs == 1) base = "long double";
  if (base == "_Bool") base = "bool";
  if (is_unsigned) base = "unsigned " + base;
  if (is_signed && base == "char") base = "signed char";
  type.tag = TypeName::Tag::Builtin;
  type.name = is_complex ? "complex " + base : base;
  return true;
}

// Pointers apply first, then arrays and parameters from right to left, then what is in parentheses.
bool Parser::declarator(Node& node, std::vector<TypeStep>& steps) {
  Subtree tree(*this);
  tree.descend();
  for (qualifiers(steps); at("*") || at("&") || at("&&"); qualifiers(steps)) {
    tree.descend();
    steps.push_back({at("*") ? Step::Pointer : at("&") ? Step::Reference : Step::RvalueReference});
    ++next_;
  }
  std::vector<TypeStep> inner, suffixes;
  // The parameters of the inner steps come last, as those steps do.
  Node inner_parameters;
  if (at("(") && (at("*", 1) || at("&", 1))) {
    ++next_;
    if (!declarator(inner_parameters, inner) || !accept(")")) return false;
  }
  while (at("[") || at("(")) {
    tree.descend();
    TypeStep step{at("[") ? Step::Array : Step::Function};
    ++next_;
    if (step.kind == Step::Function) {
      if (!parameters(node, step)) return false;
    } else {
      if (peek().kind == TokenKind::Number) {
        const Node count = parse_literal(tokens_[next_++]);
        if (count.kind != NodeKind::Integer || count.integer >> 48 != 0) return false;
        step.count = static_cast<std::int64_t>(count.integer);
      }
      if (!accept("]")) return false;
    }
    suffixes.push_back(step);
  }
  steps.insert(steps.end(), suffixes.rbegin(), suffixes.rend());
  steps.insert(steps.end(), inner.begin(), inner.end());
  node.operands.insert(node.operands.end(), inner_parameters.operands.begin(),
                       inner_parameters.operands.end());
  return true;
}

bool Parser::parameters(Node& node, TypeStep& step) {
  step.count = 0;
  if (at("void") && at(")", 1)) ++next_;
  if (accept(")")) return true;
  do {
    if (accept("...")) break;
    std::optional<Node> parameter = type_name();
    if (!parameter) return false;
    node.operands.push_back(std::move(*parameter));
    ++step.count;
  } while (accept(","));
  return accept(")");
}

std::string Parser::qualified_name(bool is_member) {
  std::string name = !is_member && accept("::") ? "::" : "";
  for (Subtree scopes(*this);; scopes.descend()) {
    name += name_part();
    if (const std::optional<std::size_t> end = template_arguments_end(is_member);
        end && (is_member || !names_.is_value(name)))
      name += spell(*end);
    if (!at("::") || (peek(1).kind != TokenKind::Word && peek(1).kind != TokenKind::Dollar && !at("~", 1)))
      return name;
    name += tokens_[next_++].text;
  }
}

std::string Parser::name_part() {
  std::string part = accept("~") ? "~" : "";
  if (peek().kind != TokenKind::Word && peek().kind != TokenKind::Dollar) fail();
  part += tokens_[next_++].text;
  if (part != "operator" || dialect_ != Dialect::Cxx) return part;
  if (peek().kind == TokenKind::Word) return part + " " + std::string(tokens_[next_++].text);
  if (peek().kind != TokenKind::Punctuator) fail();
  const bool is_pair =
      (at("(") && at(")", 1)) || (at("[") && at("]", 1)) || at_joined(">", ">") || at_joined(">", ">=");
  if (is_pair) part += tokens_[next_++].text;
  return part += tokens_[next_++].text;
}

// The index of the token after the `>` that closes the `<` here, if what is between could be arguments.
std::optional<std::size_t> Parser::template_arguments_end(bool is_member) {
  if (dialect_ == Dialect::Python || !at("<")) return std::nullopt;
  int angles = 0, brackets = 0;
  for (std::size_t i = next_; i + 1 < tokens_.size(); ++i) {
    count_work();
    const std::string_view text = tokens_[i].text, following = tokens_[i + 1].text;
    if (text == "(" || text == "[") ++brackets;
    if ((text == ")" || text == "]") && --brackets < 0) break;
    if (is_among(text, kNeverInArguments) || (text == "&&" && following != ">" && following != ",")) break;
    if (brackets == 0 && text == "<") ++angles;
    if (brackets == 0 && text == ">" && --angles == 0) {
      if (is_member ? following == "(" || following == "::" : is_among(following, kTemplateFollowers))
        return i + 1;
      break;
    }
  }
  return std::nullopt;
}

// Consumes the tokens before `end`, and writes them as compilers write template arguments.
std::string Parser::spell(std::size_t end) {
  std::string text;
  for (; next_ < end; ++next_) {
    const Token& previous = tokens_[next_ - 1];
    const bool follows_word =
        previous.kind == TokenKind::Word || previous.text == "*" || previous.text == ">";
    if ((peek().kind == TokenKind::Word && follows_word) || previous.text == "," ||
        (at(">") && previous.text == ">"))
      text += ' ';
    text += peek().text;
  }
  return text;
}

}  // namespace lanedb
