#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace lanedb::cubin {

// A C++ file, read just far enough to tell which statements may assign to a local variable.
class CxxSource {
 public:
  struct Statement {
    int first_line = 0;
    int last_line = 0;
    bool assigns_literal = false;

    bool has(int line) const { return first_line <= line && line <= last_line; }
  };
  struct Uses {
    Statement declaration;
    int last_line = 0;                   // of the variable's scope
    std::vector<Statement> assignments;  // after the declaration, in order
  };

  // Null if the file cannot be read. Valid until the next call.
  static const CxxSource* read(const std::string& path);
  explicit CxxSource(std::string_view text);

  // Absent if the line does not have the name. It errs towards more assignments.
  std::optional<Uses> uses_of(std::string_view name, int declaration_line) const;

 private:
  struct Token {
    std::string text;
    int line = 0;
  };

  const std::string& at(std::size_t index) const;
  void add_directive(const std::vector<Token>& words);
  void find_inlined_writers();
  std::size_t closer(std::size_t from) const;
  std::size_t end_of_scope(std::size_t declared) const;
  Statement statement_at(std::size_t index) const;
  bool is_target(std::size_t index) const;
  bool hides_assignment(std::size_t index, std::string_view name) const;

  std::vector<Token> tokens_;
  // Macros that assign, and functions that are always inlined and take a reference. Each may change its
  // arguments, and the variables that are listed for it.
  std::map<std::string, std::set<std::string>> writers_;
};

}  // namespace lanedb::cubin
