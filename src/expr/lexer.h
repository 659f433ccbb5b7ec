#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "expr/syntax.h"

namespace lanedb {

enum class TokenKind { End, Word, Number, Character, String, Quoted, Dollar, Punctuator };

struct Token {
  TokenKind kind = TokenKind::End;
  std::string_view text;  // as written; a view into the expression
};

// The last token is End, an empty view at the end of `text`. Throws Error(Usage).
std::vector<Token> tokenize(std::string_view text);

// The node for a Number, Character or String token.
Node parse_literal(const Token& token);

// The text between quotes with C's escapes replaced.
std::string unescape(std::string_view text);

}  // namespace lanedb
