#include "expr/lexer.h"

#include <array>
#include <cctype>
#include <map>

#include "base/error.h"
#include "base/text.h"

namespace lanedb {
namespace {

// Longest first. `>>` is two tokens, since it may close two templates; the parser joins them.
constexpr std::array<std::string_view, 22> kLongPunctuators = {
    "->*", "<<=", "...", "->", "++", "--", "<<", "<=", ">=", "==", "!=",
    "&&",  "||",  "+=",  "-=", "*=", "/=", "%=", "&=", "|=", "^=", "::"};
constexpr std::string_view kShortPunctuators = "+-*/%&|^~!<>=?:,.()[]{}@";

bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

bool is_word_character(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return std::isalnum(byte) != 0 || c == '_' || c == '$' || byte >= 0x80;
}

std::size_t word_length(std::string_view text) {
  std::size_t length = 0;
  while (length < text.size() && is_word_character(text[length])) ++length;
  return length;
}

std::size_t number_length(std::string_view text) {
  const bool is_hex = text.starts_with("0x") || text.starts_with("0X");
  std::size_t length = 1;
  for (; length < text.size(); ++length) {
    const char c = text[length];
    const int previous = std::tolower(static_cast<unsigned char>(text[length - 1]));
    const bool is_exponent_sign = (c == '+' || c == '-') && previous == (is_hex ? 'p' : 'e');
    const bool is_separator = c == '\'' && length + 1 < text.size() && std::isxdigit(text[length + 1] & 0x7f);
    if (!is_word_character(c) && c != '.' && !is_exponent_sign && !is_separator) break;
  }
  return length;
}

// The position after the quote that closes the one at `open`, or npos.
std::size_t quoted_end(std::string_view text, std::size_t open) {
  for (std::size_t i = open + 1; i < text.size(); ++i) {
    if (text[i] == '\\')
      ++i;
    else if (text[i] == text[open])
      return i + 1;
  }
  return std::string_view::npos;
}

Token quoted_token(std::string_view text, std::size_t open) {
  const std::size_t end = quoted_end(text, open);
  if (text[open] == '"') {
    if (end == std::string_view::npos) throw Error(ErrorKind::Usage, "Unterminated string in expression.");
    return {TokenKind::String, text.substr(0, end)};
  }
  if (end == std::string_view::npos) throw Error(ErrorKind::Usage, "Unmatched single quote.");
  const std::string_view inside = text.substr(open + 1, end - open - 2);
  if (inside.empty()) throw Error(ErrorKind::Usage, "A character constant must not be empty.");
  const bool is_character = open > 0 || inside.size() == 1 || inside[0] == '\\';
  return {is_character ? TokenKind::Character : TokenKind::Quoted, text.substr(0, end)};
}

Token next_token(std::string_view text) {
  const char first = text[0];
  if (is_digit(first) || (first == '.' && text.size() > 1 && is_digit(text[1])))
    return {TokenKind::Number, text.substr(0, number_length(text))};
  if (first == '"' || first == '\'') return quoted_token(text, 0);
  if (const std::size_t length = word_length(text); length > 0) {
    const std::string_view word = text.substr(0, length);
    const bool is_prefix = word == "L" || word == "u" || word == "U" || word == "u8";
    if (is_prefix && length < text.size() && (text[length] == '"' || text[length] == '\''))
      return quoted_token(text, length);
    return {first == '$' ? TokenKind::Dollar : TokenKind::Word, word};
  }
  for (const std::string_view punctuator : kLongPunctuators)
    if (text.starts_with(punctuator)) return {TokenKind::Punctuator, text.substr(0, punctuator.size())};
  if (kShortPunctuators.find(first) == std::string_view::npos)
    throw Error(ErrorKind::Usage, "Invalid character '{}' in expression.", first);
  return {TokenKind::Punctuator, text.substr(0, 1)};
}

// From each `<` that directly follows a name to its `>`, where a name's tail follows that.
std::map<std::size_t, std::size_t> template_ends(std::string_view text) {
  std::map<std::size_t, std::size_t> ends;
  std::vector<std::size_t> opens;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '<') opens.push_back(i);
    if (text[i] != '>' || opens.empty()) continue;
    const bool has_tail = text.substr(i + 1).starts_with("::") || text.substr(i + 1).starts_with("(");
    if (has_tail && opens.back() > 0 && is_word_character(text[opens.back() - 1])) ends[opens.back()] = i;
    opens.pop_back();
  }
  return ends;
}

}  // namespace

std::vector<Token> tokenize(std::string_view text) {
  std::vector<Token> tokens;
  while (true) {
    while (!text.empty() && std::isspace(static_cast<unsigned char>(text[0])) != 0) text.remove_prefix(1);
    if (text.empty()) break;
    tokens.push_back(next_token(text));
    text.remove_prefix(tokens.back().text.size());
  }
  tokens.push_back({TokenKind::End, text});
  return tokens;
}

std::vector<std::string_view> split_expressions(std::string_view text) {
  const std::map<std::size_t, std::size_t> templates = template_ends(text);
  std::vector<std::string_view> parts;
  std::size_t start = 0;
  int depth = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '"' || c == '\'') {
      if (const std::size_t end = quoted_end(text, i); end != std::string_view::npos) i = end - 1;
    } else if (c == '<') {
      if (const auto end = templates.find(i); end != templates.end()) i = end->second;
    } else if (c == '(' || c == '[' || c == '{') {
      ++depth;
    } else if (c == ')' || c == ']' || c == '}') {
      --depth;
    } else if (c == ',' && depth == 0) {
      parts.push_back(trim(text.substr(start, i - start)));
      start = i + 1;
    }
  }
  if (!parts.empty() || !trim(text).empty()) parts.push_back(trim(text.substr(start)));
  return parts;
}

}  // namespace lanedb
