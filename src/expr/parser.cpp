#include "expr/parser.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/input_limits.h"
#include "base/recursion.h"
#include "base/text.h"

namespace lanedb {
namespace {

// Higher binds tighter.
enum Precedence {
  Or = 1,
  And,
  PythonNot,
  BitOr,
  BitXor,
  BitAnd,
  Equality,
  Order,
  Shift,
  Repeat,
  Sum,
  Product
};

struct Spelling {
  std::string_view text;
  Operator op;
  int precedence = 0;
};

constexpr Spelling kBinaryOperators[] = {
    {"||", Operator::LogicalOr, Or},       {"&&", Operator::LogicalAnd, And},
    {"|", Operator::BitOr, BitOr},         {"^", Operator::BitXor, BitXor},
    {"&", Operator::BitAnd, BitAnd},       {"==", Operator::Equal, Equality},
    {"!=", Operator::NotEqual, Equality},  {"<", Operator::Less, Order},
    {"<=", Operator::LessEqual, Order},    {">", Operator::Greater, Order},
    {">=", Operator::GreaterEqual, Order}, {"<<", Operator::ShiftLeft, Shift},
    {"@", Operator::None, Repeat},         {"+", Operator::Add, Sum},
    {"-", Operator::Subtract, Sum},        {"*", Operator::Multiply, Product},
    {"/", Operator::Divide, Product},      {"%", Operator::Remainder, Product},
    {"or", Operator::LogicalOr, Or},       {"and", Operator::LogicalAnd, And},
    {"bitor", Operator::BitOr, BitOr},     {"xor", Operator::BitXor, BitXor},
    {"bitand", Operator::BitAnd, BitAnd},  {"not_eq", Operator::NotEqual, Equality}};

constexpr Spelling kAssignmentOperators[] = {{"=", Operator::None},      {"+=", Operator::Add},
                                             {"-=", Operator::Subtract}, {"*=", Operator::Multiply},
                                             {"/=", Operator::Divide},   {"%=", Operator::Remainder},
                                             {"&=", Operator::BitAnd},   {"|=", Operator::BitOr},
                                             {"^=", Operator::BitXor},   {"<<=", Operator::ShiftLeft}};

constexpr Spelling kUnaryOperators[] = {{"-", Operator::Negate},      {"+", Operator::Plus},
                                        {"!", Operator::Not},         {"~", Operator::Complement},
                                        {"*", Operator::Dereference}, {"&", Operator::AddressOf}};

template <typename... Operands>
Node make(NodeKind kind, Operator op, Operands... operands) {
  Node node{.kind = kind, .op = op};
  (node.operands.push_back(std::move(operands)), ...);
  return node;
}

Node name_node(std::string name) {
  return {.kind = NodeKind::Name, .text = std::move(name)};
}

Node boolean_node(bool value) {
  return {.kind = NodeKind::Integer, .integer = value, .type = {TypeName::Tag::Builtin, "bool"}};
}

}  // namespace

Node parse_syntax(std::string_view text, Dialect dialect, NameClassifier& names) {
  return Parser(text, dialect, names).parse();
}

Node Parser::parse() {
  if (std::optional<Node> type = type_name(); type && peek().kind == TokenKind::End) return std::move(*type);
  next_ = 0;
  Node node = comma();
  if (at(")")) throw Error(ErrorKind::Usage, "Junk after end of expression.");
  if (peek().kind != TokenKind::End) fail();
  return node;
}

const Token& Parser::peek(std::size_t ahead) const {
  return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
}

bool Parser::at_joined(std::string_view first, std::string_view second) const {
  return at(first) && at(second, 1) && peek().text.end() == peek(1).text.begin();
}

bool Parser::accept(std::string_view text) {
  if (!at(text)) return false;
  ++next_;
  return true;
}

void Parser::expect(std::string_view text) {
  if (!accept(text)) fail();
}

void Parser::fail() const {
  throw Error(ErrorKind::Usage, "A syntax error in expression, near `{}'.",
              std::string_view(peek().text.begin(), tokens_.back().text.end()));
}

void Parser::count_work() {
  if (++work_ > 100'000 + 64 * tokens_.size()) throw Error(ErrorKind::Usage, "Expression is too complex.");
}

Node Parser::copy_of(const Node& node) {
  count_work();
  Node copy{node.kind, node.op, node.text, node.integer, node.real, node.type};
  for (const Node& operand : node.operands) copy.operands.push_back(copy_of(operand));
  return copy;
}

Parser::Subtree::Subtree(Parser& parser)
    : parser_(parser), outer_depth_(parser.depth_), outer_reach_(parser.reach_) {
  check_stack("The expression");
  parser.count_work();
  parser.reach_ = parser.depth_;
}

Parser::Subtree::~Subtree() {
  parser_.depth_ = outer_depth_;
  parser_.reach_ = std::max(parser_.reach_, outer_reach_);
}

void Parser::Subtree::descend() {
  reach(++parser_.depth_);
}

void Parser::Subtree::wrap() {
  reach(parser_.reach_ + 1);
}

void Parser::Subtree::reach(unsigned depth) {
  parser_.reach_ = std::max(parser_.reach_, depth);
  if (const unsigned most = input_limits.max_expression_depth; depth > most)
    throw Error(ErrorKind::Usage, "Expression is nested more than {} deep (max-expression-depth).", most);
}

Node Parser::comma() {
  Node first = assignment();
  if (!at(",")) return first;
  Node node = make(NodeKind::Comma, Operator::None, std::move(first));
  while (accept(",")) node.operands.push_back(assignment());
  return node;
}

Node Parser::assignment() {
  Subtree tree(*this);
  Node left = binary(Or);
  const auto operand = [&](Node (Parser::*rule)()) {
    Subtree right(*this);
    right.descend();
    return (this->*rule)();
  };
  const auto assigned = [&](Operator op) {
    tree.wrap();
    return make(NodeKind::Assign, op, std::move(left), operand(&Parser::assignment));
  };
  if (accept("?")) {
    tree.wrap();
    Node chosen = operand(&Parser::comma);
    expect(":");
    return make(NodeKind::Conditional, Operator::None, std::move(left), std::move(chosen),
                operand(&Parser::assignment));
  }
  if (at_joined(">", ">=")) {
    next_ += 2;
    return assigned(Operator::ShiftRight);
  }
  for (const Spelling& entry : kAssignmentOperators)
    if (accept(entry.text)) return assigned(entry.op);
  return left;
}

Parser::BinaryToken Parser::peek_binary() const {
  if (at_joined(">", ">=")) return {};
  if (at_joined(">", ">")) return {Operator::ShiftRight, Shift, 2};
  const bool is_python = dialect_ == Dialect::Python;
  if (is_python && at_joined("/", "/")) return {Operator::FloorDivide, Product, 2};
  for (const Spelling& entry : kBinaryOperators) {
    if (!at(entry.text)) continue;
    // Python's comparisons are all alike, and bind more loosely than its bitwise operators.
    return {entry.op, is_python && is_comparison(entry.op) ? PythonNot : entry.precedence};
  }
  return {};
}

Node Parser::binary(int lowest_precedence) {
  Subtree tree(*this);
  const bool is_python = dialect_ == Dialect::Python;
  const bool is_negated = is_python && accept("not");
  if (is_negated) tree.descend();
  Node left = is_negated ? make(NodeKind::Unary, Operator::Not, binary(PythonNot)) : unary();
  std::optional<Node> compared;  // the middle of Python's `a < b < c`
  for (BinaryToken token = peek_binary(); token.precedence >= lowest_precedence; token = peek_binary()) {
    next_ += token.length;
    const bool is_entry_value = token.op == Operator::None && left.kind == NodeKind::Name && accept("entry");
    Node right = is_entry_value ? name_node("entry") : binary(token.precedence + 1);
    const bool chains = is_python && is_comparison(token.op);
    std::optional<Node> middle = std::exchange(compared, std::nullopt);
    if (chains && is_comparison(peek_binary().op)) compared = copy_of(right);
    tree.wrap();
    if (chains && middle) {
      right = make(NodeKind::Binary, token.op, std::move(*middle), std::move(right));
      token.op = Operator::LogicalAnd;
    }
    left = make(token.op == Operator::None ? NodeKind::Repeat : NodeKind::Binary, token.op, std::move(left),
                std::move(right));
  }
  return left;
}

Node Parser::unary() {
  Subtree tree(*this);
  tree.descend();
  for (const Spelling& entry : kUnaryOperators)
    if (accept(entry.text)) return make(NodeKind::Unary, entry.op, unary());
  if (dialect_ == Dialect::Cxx && accept("not")) return make(NodeKind::Unary, Operator::Not, unary());
  if (dialect_ == Dialect::Cxx && accept("compl"))
    return make(NodeKind::Unary, Operator::Complement, unary());
  if (accept("++")) return make(NodeKind::PreIncrement, Operator::Add, unary());
  if (accept("--")) return make(NodeKind::PreIncrement, Operator::Subtract, unary());
  if (accept("sizeof")) return size_query(NodeKind::SizeOf);
  if (accept("alignof") || accept("_Alignof") || accept("__alignof__")) return size_query(NodeKind::AlignOf);
  if (auto type = bracketed_type("(", ")"))
    return make(NodeKind::Cast, Operator::None, std::move(*type), unary());
  if (auto type = bracketed_type("{", "}"))
    return make(NodeKind::ValueAt, Operator::None, std::move(*type), unary());
  Node node = postfix(primary(), tree);
  if (dialect_ != Dialect::Python || !at_joined("*", "*")) return node;
  next_ += 2;
  tree.wrap();
  return make(NodeKind::Binary, Operator::Power, std::move(node), unary());
}

Node Parser::size_query(NodeKind kind) {
  std::optional<Node> type = bracketed_type("(", ")");
  return make(kind, Operator::None, type ? std::move(*type) : unary());
}

std::optional<Node> Parser::bracketed_type(std::string_view open, std::string_view close) {
  const std::size_t start = next_;
  if (!accept(open)) return std::nullopt;
  if (std::optional<Node> type = type_name(); type && accept(close)) return type;
  next_ = start;
  return std::nullopt;
}

Node Parser::postfix(Node node, Subtree& tree) {
  for (;; tree.wrap()) {
    if (accept("[")) {
      node = make(NodeKind::Index, Operator::None, std::move(node), subscript());
      while (accept(",")) node.operands.push_back(subscript());
      expect("]");
    } else if (accept("(")) {
      node = make(NodeKind::Call, Operator::None, std::move(node));
      arguments(node, ")");
    } else if (accept("->*") || (at_joined(".", "*") && accept(".") && accept("*"))) {
      node = make(NodeKind::MemberPointer, Operator::None, std::move(node), at("&") ? unary() : primary());
    } else if (at(".") || at("->")) {
      const Operator op = at("->") ? Operator::Dereference : Operator::None;
      ++next_;
      accept("template");
      node = make(NodeKind::Member, op, std::move(node));
      node.text = qualified_name(true);
    } else if (accept("++")) {
      node = make(NodeKind::PostIncrement, Operator::Add, std::move(node));
    } else if (accept("--")) {
      node = make(NodeKind::PostIncrement, Operator::Subtract, std::move(node));
    } else {
      return node;
    }
  }
}

Node Parser::subscript() {
  const auto bound = [&] {
    const bool is_global_name = at("::") && dialect_ != Dialect::Python && peek(1).kind == TokenKind::Word;
    return at(":") || at("]") || at(",") || (at("::") && !is_global_name) ? Node{} : assignment();
  };
  if (at("]") || at(",")) fail();
  Node start = bound();
  if (accept("::")) return make(NodeKind::Slice, Operator::None, std::move(start), Node{}, bound());
  if (!accept(":")) return start;
  Node stop = bound();
  return make(NodeKind::Slice, Operator::None, std::move(start), std::move(stop),
              accept(":") ? bound() : Node{});
}

void Parser::arguments(Node& node, std::string_view close) {
  if (accept(close)) return;
  do {
    node.operands.push_back(assignment());
  } while (accept(","));
  expect(close);
}

Node Parser::primary() {
  switch (peek().kind) {
    case TokenKind::Number:
      return parse_literal(tokens_[next_++]);
    case TokenKind::Character:
      return dialect_ == Dialect::Python ? quoted() : parse_literal(tokens_[next_++]);
    case TokenKind::String: {
      Node node = parse_literal(tokens_[next_++]);
      while (peek().kind == TokenKind::String) node.text += parse_literal(tokens_[next_++]).text;
      return node;
    }
    case TokenKind::Quoted:
      return quoted();
    case TokenKind::Dollar:
      return dollar();
    case TokenKind::Word:
      return word();
    default:
      break;
  }
  if (at("::")) return word();
  if (accept("{")) {
    Node node{.kind = NodeKind::Braces};
    if (at("}")) fail();
    arguments(node, "}");
    return node;
  }
  expect("(");
  Node node = comma();
  expect(")");
  return node;
}

Node Parser::word() {
  const bool is_python = dialect_ == Dialect::Python;
  if (at("true") || (is_python && at("True"))) return ++next_, boolean_node(true);
  if (at("false") || (is_python && at("False"))) return ++next_, boolean_node(false);
  if (accept("nullptr") || accept("NULL")) return {.kind = NodeKind::Null};
  if (at("static_cast") || at("dynamic_cast") || at("reinterpret_cast") || at("const_cast")) {
    Node node{.kind = NodeKind::Cast, .text = std::string(tokens_[next_++].text)};
    std::optional<Node> type = bracketed_type("<", ">");
    if (!type && at("<") && peek(1).kind == TokenKind::Word)
      throw Error(ErrorKind::NotFound, "No symbol \"{}\" in current context.", peek(1).text);
    if (!type) fail();
    node.operands.push_back(std::move(*type));
    expect("(");
    node.operands.push_back(comma());
    expect(")");
    return node;
  }
  const std::size_t start = next_;
  if (Node type{.kind = NodeKind::Type}; base_type(type)) {
    if (!at("(") && !at("{")) fail();
    Node node = make(NodeKind::Construct, Operator::None, std::move(type));
    arguments(node, tokens_[next_++].text == "(" ? ")" : "}");
    return node;
  }
  next_ = start;
  Node node = name_node(qualified_name(false));
  // `(Unknown *) p` and `Unknown x` are better explained by the name than by the syntax.
  const bool is_used_as_type = peek().kind == TokenKind::Number || peek().kind == TokenKind::Dollar ||
                               ((at("*") || at("&")) && (at(")", 1) || peek(1).kind == TokenKind::End)) ||
                               (at(")") && start > 0 && tokens_[start - 1].text == "(" &&
                                peek(1).kind != TokenKind::Punctuator && peek(1).kind != TokenKind::End);
  if (is_used_as_type && !names_.is_value(node.text))
    throw Error(ErrorKind::NotFound, "No symbol \"{}\" in current context.", node.text);
  return node;
}

Node Parser::quoted() {
  const std::string_view written = tokens_[next_++].text;
  std::string inside(written.substr(1, written.size() - 2));
  if (accept("::")) {
    Node node = make(NodeKind::FileName, Operator::None, name_node(qualified_name(false)));
    node.text = std::move(inside);
    return node;
  }
  if (dialect_ == Dialect::Python) return parse_literal({TokenKind::String, written});
  return name_node(std::move(inside));
}

Node Parser::dollar() {
  const std::string_view name = tokens_[next_++].text.substr(1);
  const bool is_relative = name.empty() || name[0] == '$';
  const std::string_view digits = name.substr(name.starts_with('$') ? 1 : 0);
  if (digits.find_first_not_of("0123456789") != std::string_view::npos)
    return {.kind = NodeKind::Dollar, .text = std::string(name)};
  const std::optional<std::int64_t> number = digits.empty() ? name.size() : parse_integer(digits);
  if (!number) throw Error(ErrorKind::Usage, "Numeric constant too large.");
  return {.kind = is_relative || *number == 0 ? NodeKind::HistoryBack : NodeKind::History,
          .integer = static_cast<std::uint64_t>(*number)};
}

}  // namespace lanedb
