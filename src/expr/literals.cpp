// The values of numbers, characters and strings.
#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <limits>

#include "base/error.h"
#include "base/text.h"
#include "expr/lexer.h"
#include "values/unicode.h"

namespace lanedb {
namespace {

Node literal_node(NodeKind kind, std::string_view type) {
  return {.kind = kind, .type = {TypeName::Tag::Builtin, std::string(type)}};
}

unsigned digit_value(char c) {
  if (c >= '0' && c <= '9') return c - '0';
  const int lower = std::tolower(static_cast<unsigned char>(c));
  return lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : 99;
}

[[noreturn]] void reject_number(std::string_view text) {
  throw Error(ErrorKind::Usage, "Invalid number \"{}\".", text);
}

Node parse_real(std::string digits, std::string_view written) {
  const bool is_imaginary = digits.ends_with('i') || digits.ends_with('j');
  if (is_imaginary) digits.pop_back();
  char* end = nullptr;
  const long double extended = std::strtold(digits.c_str(), &end);
  const std::string_view suffix = end;
  const NodeKind kind = is_imaginary ? NodeKind::Imaginary : NodeKind::Real;
  if (!suffix.empty() && suffix != "f" && suffix != "l" && suffix != "h") reject_number(written);
  Node node = literal_node(kind, suffix == "f"   ? "float"
                                 : suffix == "l" ? "long double"
                                 : suffix == "h" ? "half"
                                                 : "double");
  // Rounding twice, through long double, can differ from the compiler's rounding.
  node.real = suffix == "l"   ? extended
              : suffix == "f" ? std::strtof(digits.c_str(), nullptr)
                              : std::strtod(digits.c_str(), nullptr);
  return node;
}

std::string_view integer_type(std::uint64_t value, std::string_view suffix, bool is_decimal) {
  const bool is_unsigned = contains(suffix, "u");
  const auto longs = std::count(suffix.begin(), suffix.end(), 'l');
  if (longs == 0 && !is_unsigned && value <= std::numeric_limits<std::int32_t>::max()) return "int";
  if (longs == 0 && (is_unsigned || !is_decimal) && value <= std::numeric_limits<std::uint32_t>::max())
    return "unsigned int";
  if (is_unsigned || value > std::numeric_limits<std::int64_t>::max())
    return longs == 2 ? "unsigned long long" : "unsigned long";
  return longs == 2 ? "long long" : "long";
}

Node parse_number(std::string_view written) {
  std::string text;
  for (const char c : written)
    if (c != '\'') text += static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  const bool is_hex = text.starts_with("0x");
  if (text.find_first_of(is_hex ? ".p" : ".eij") != std::string::npos) return parse_real(text, written);

  const unsigned radix = is_hex ? 16 : text.starts_with("0b") ? 2 : text[0] == '0' ? 8 : 10;
  const std::size_t first = radix == 16 || radix == 2 ? 2 : 0;
  std::size_t end = first;
  std::uint64_t value = 0;
  for (; end < text.size() && digit_value(text[end]) < radix; ++end) {
    if (__builtin_mul_overflow(value, radix, &value) ||
        __builtin_add_overflow(value, digit_value(text[end]), &value))
      throw Error(ErrorKind::Usage, "Numeric constant too large.");
  }
  const std::string_view suffix = std::string_view(text).substr(end);
  if (end == first || suffix.size() > 3 || suffix.find_first_not_of("ul") != std::string_view::npos)
    reject_number(written);
  Node node = literal_node(NodeKind::Integer, integer_type(value, suffix, radix == 10));
  node.integer = value;
  return node;
}

std::uint32_t take_digits(std::string_view& text, unsigned radix, int limit) {
  std::uint32_t value = 0;
  for (; limit > 0 && !text.empty() && digit_value(text[0]) < radix; --limit) {
    value = value * radix + digit_value(text[0]);
    text.remove_prefix(1);
  }
  return value;
}

// Consumes the escape that follows a backslash.
std::uint32_t take_escape(std::string_view& text) {
  if (digit_value(text[0]) < 8) return take_digits(text, 8, 3);
  const char letter = text[0];
  text.remove_prefix(1);
  if (letter == 'x' || letter == 'u' || letter == 'U') {
    if (text.empty() || digit_value(text[0]) >= 16)
      throw Error(ErrorKind::Usage, "\\{} escape without a following hex digit", letter);
    return take_digits(text, 16, letter == 'u' ? 4 : 8);
  }
  constexpr std::string_view letters = "abefnrtv", codes = "\a\b\033\f\n\r\t\v";
  const std::size_t found = letters.find(letter);
  return static_cast<unsigned char>(found == std::string_view::npos ? letter : codes[found]);
}

std::string unescape(std::string_view text, bool is_wide) {
  std::string result;
  while (!text.empty()) {
    const char c = text[0];
    text.remove_prefix(1);
    if (c != '\\' || text.empty()) {
      result += c;
    } else if (is_wide || text[0] == 'u' || text[0] == 'U') {
      append_utf8(result, take_escape(text));
    } else {
      result += static_cast<char>(take_escape(text));
    }
  }
  return result;
}

}  // namespace

std::string unescape(std::string_view text) {
  return unescape(text, false);
}

Node parse_literal(const Token& token) {
  if (token.kind == TokenKind::Number) return parse_number(token.text);
  const std::size_t open = token.text.find_first_of("'\"");
  const std::string_view prefix = token.text.substr(0, open);
  const std::string_view type = prefix == "L"   ? "wchar_t"
                                : prefix == "u" ? "char16_t"
                                : prefix == "U" ? "char32_t"
                                                : "char";
  const bool is_wide = type != "char";
  std::string text = unescape(token.text.substr(open + 1, token.text.size() - open - 2), is_wide);
  if (token.kind != TokenKind::Character) {
    Node node = literal_node(NodeKind::String, type);
    node.text = std::move(text);
    return node;
  }
  Node node = literal_node(NodeKind::Integer, type);
  std::string_view rest = text;
  const std::optional<char32_t> code = is_wide ? take_utf8(rest) : std::nullopt;
  if (code ? !rest.empty() : text.size() != 1) throw Error(ErrorKind::Usage, "Invalid character constant.");
  node.integer = code ? *code : static_cast<unsigned char>(text[0]);
  return node;
}

}  // namespace lanedb
