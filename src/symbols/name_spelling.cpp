// One spelling for the names that GCC, Clang, the demangler and users each write in their own way.

#include <algorithm>
#include <cctype>

#include "base/text.h"
#include "symbols/names.h"

namespace lanedb {
namespace {

using Tokens = std::vector<std::string_view>;

bool is_word(std::string_view token) {
  return !token.empty() && is_identifier_char(token.front());
}

bool is_qualifier(std::string_view token) {
  return token == "const" || token == "volatile";
}

bool is_integer_keyword(std::string_view token) {
  return token == "signed" || token == "unsigned" || token == "short" || token == "long" || token == "int" ||
         token == "char" || token == "__int128" || token == "double";
}

Tokens tokenize(std::string_view text) {
  Tokens tokens;
  for (std::size_t i = 0; i < text.size();) {
    std::size_t length = operator_name_length(text, i);
    if (text.substr(i).starts_with(kAnonymousNamespace)) length = kAnonymousNamespace.size();
    if (length == 0) {
      while (i + length < text.size() && is_identifier_char(text[i + length])) ++length;
      if (length == 0) length = text.substr(i).starts_with("::") ? 2 : 1;
    }
    if (text[i] != ' ' && text[i] != '\t') tokens.push_back(text.substr(i, length));
    i += length;
  }
  return tokens;
}

// "long unsigned int" becomes "unsigned long".
Tokens order_integer_keywords(const Tokens& tokens) {
  Tokens result;
  for (auto next = tokens.begin(); next != tokens.end();) {
    const auto end = std::find_if_not(next, tokens.end(), is_integer_keyword);
    if (end == next) {
      result.push_back(*next++);
      continue;
    }
    const auto count = [&](std::string_view word) { return std::count(next, end, word); };
    if (count("unsigned") > 0) result.emplace_back("unsigned");
    if (count("signed") > 0 && count("char") > 0) result.emplace_back("signed");
    const std::size_t before_base = result.size();
    for (const std::string_view word : {"short", "long", "char", "__int128", "double"})
      result.insert(result.end(), count(word), word);
    if (result.size() == before_base) result.emplace_back("int");
    next = end;
  }
  return result;
}

// The end of the type name that starts at `at`, before any `*` or `&`.
std::size_t end_of_specifier(const Tokens& tokens, std::size_t at) {
  for (int depth = 0; at < tokens.size(); ++at) {
    const std::string_view token = tokens[at];
    if (token == "<") {
      ++depth;
    } else if (depth > 0) {
      depth -= token == ">" ? 1 : 0;
    } else if (!is_word(token) && token != "::" && token != kAnonymousNamespace) {
      break;
    }
  }
  return at;
}

// "const T" becomes "T const".
void move_qualifiers_back(Tokens& tokens) {
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    if (i > 0 && tokens[i - 1] != "<" && tokens[i - 1] != "," && tokens[i - 1] != "(") continue;
    const auto first = tokens.begin() + static_cast<std::ptrdiff_t>(i);
    const auto specifier = std::find_if_not(first, tokens.end(), is_qualifier);
    if (specifier == first) continue;
    const std::size_t end = end_of_specifier(tokens, specifier - tokens.begin());
    std::rotate(first, specifier, tokens.begin() + static_cast<std::ptrdiff_t>(end));
  }
}

Tokens standard_tokens(std::string_view name) {
  Tokens tokens = order_integer_keywords(tokenize(name));
  move_qualifiers_back(tokens);
  return tokens;
}

bool needs_blank(std::string_view before, std::string_view token, int template_depth) {
  if (before == "," || (before == ">" && token == ">") || (before.ends_with('<') && token == "<"))
    return true;
  if (is_qualifier(token)) return before != "(" && before != "<";
  const bool after_type = is_word(before) || before == ">" || before == "*" || before == "&";
  if (token == "(" || token == "[") return after_type && template_depth > 0 && before != "decltype";
  return is_word(token) && after_type && before != "&";
}

}  // namespace

std::string standard_spelling(std::string_view name) {
  const bool is_plain = name.find_first_of(" ,(") == std::string_view::npos && !contains(name, ">>");
  // What compilers make up for types without a name is no C++, and nor are the names of Numba's types.
  constexpr std::string_view kForeign[] = {"lambda", "unnamed", "'", "({", "([", "dtype="};
  if (is_plain || std::any_of(std::begin(kForeign), std::end(kForeign),
                              [&](std::string_view mark) { return contains(name, mark); }))
    return std::string(name);
  std::string text;
  std::string_view before;
  int depth = 0;
  for (const std::string_view token : standard_tokens(name)) {
    if (!before.empty() && needs_blank(before, token, depth)) text += ' ';
    text += token;
    depth += token == "<" ? 1 : token == ">" ? -1 : 0;
    before = token;
  }
  return text;
}

std::string canonical_name(std::string_view name) {
  std::string text;
  const Tokens tokens = standard_tokens(name);
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    std::string_view token = tokens[i];
    if (token == "void" && i > 0 && tokens[i - 1] == "(" && i + 1 < tokens.size() && tokens[i + 1] == ")")
      continue;
    if (std::isdigit(static_cast<unsigned char>(token[0])) != 0)
      token = token.substr(0, token.find_last_not_of("uUlL") + 1);
    if (is_word(token) && !text.empty() && is_identifier_char(text.back())) text += ' ';
    for (const char c : token)
      if (c != ' ') text += c;
  }
  return text;
}

}  // namespace lanedb
