#pragma once

#include <string>
#include <string_view>

#include "frontends/cli/interpreter/console.h"

namespace lanedb::cli {

// Colours the keywords, literals and comments of Python and of the C family. Give it a file's lines in order.
class Highlighter {
 public:
  Highlighter(const Console& console, std::string_view file_name);

  std::string colour(std::string_view line);
  // For a line that is not shown, but may open a comment or a string.
  void skip(std::string_view line);

 private:
  struct Token {
    std::size_t length = 1;
    std::optional<Style> style;
  };
  Token next_token(std::string_view text);
  Token rest_of_span(std::string_view text, std::size_t from);

  const Console& console_;
  bool is_python_;
  std::string_view closer_;  // what ends the comment or string that is open
};

}  // namespace lanedb::cli
