#pragma once

#include <optional>
#include <string>
#include <vector>

#include "expr/lexer.h"
#include "expr/syntax.h"

namespace lanedb {

// Recursive descent over one expression. Private to this folder: use parse_syntax.
class Parser {
 public:
  Parser(std::string_view text, Dialect dialect, NameClassifier& names)
      : tokens_(tokenize(text)), dialect_(dialect), names_(names) {}

  Node parse();

 private:
  struct BinaryToken {
    Operator op = Operator::None;
    int precedence = 0;
    std::size_t length = 1;  // in tokens
  };

  const Token& peek(std::size_t ahead = 0) const;
  bool at(std::string_view text, std::size_t ahead = 0) const { return peek(ahead).text == text; }
  // Whether the next two tokens are these, with nothing between them.
  bool at_joined(std::string_view first, std::string_view second) const;
  bool accept(std::string_view text);
  void expect(std::string_view text);
  [[noreturn]] void fail() const;
  // Going back to try another reading, and looking ahead, must not take for ever.
  void count_work();
  Node copy_of(const Node& node);

  // Parses one part of the tree. Bounds its height, and so the stack that every walk over it needs.
  class Subtree {
   public:
    explicit Subtree(Parser& parser);
    Subtree(const Subtree&) = delete;
    ~Subtree();
    // What is parsed from now on lies one level lower.
    void descend();
    // What has been parsed so far does: it becomes an operand.
    void wrap();

   private:
    void reach(unsigned depth);

    Parser& parser_;
    unsigned outer_depth_;
    unsigned outer_reach_;
  };

  // parser.cpp
  Node comma();
  Node assignment();
  Node binary(int lowest_precedence);
  BinaryToken peek_binary() const;
  Node unary();
  Node size_query(NodeKind kind);
  std::optional<Node> bracketed_type(std::string_view open, std::string_view close);
  Node postfix(Node node, Subtree& tree);
  Node subscript();
  void arguments(Node& node, std::string_view close);
  Node primary();
  Node word();
  Node quoted();
  Node dollar();

  // type_parser.cpp
  std::optional<Node> type_name();
  bool base_type(Node& node);
  bool builtin_type(TypeName& type);
  void qualifiers(std::vector<TypeStep>& steps);
  bool declarator(Node& node, std::vector<TypeStep>& steps);
  bool parameters(Node& node, TypeStep& step);
  std::string qualified_name(bool is_member);
  std::string name_part();
  std::optional<std::size_t> template_arguments_end(bool is_member);
  std::string spell(std::size_t end);

  std::vector<Token> tokens_;
  std::size_t next_ = 0;
  unsigned depth_ = 0;
  unsigned reach_ = 0;  // the depth of the lowest node in the innermost Subtree
  std::size_t work_ = 0;
  Dialect dialect_;
  NameClassifier& names_;
};

}  // namespace lanedb
