#include "frontends/cli/interpreter/arguments.h"

#include <cctype>

#include "base/error.h"
#include "base/text.h"
#include "frontends/cli/interpreter/binding.h"

namespace lanedb::cli {

std::vector<std::string> split_quoted(std::string_view text) {
  std::vector<std::string> words;
  bool in_word = false;
  char quote = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (quote == 0 && (c == ' ' || c == '\t')) {
      in_word = false;
      continue;
    }
    if (!in_word) words.emplace_back();
    in_word = true;
    if (c == '\\' && quote != '\'' && i + 1 < text.size()) {
      words.back() += text[++i];
    } else if (quote != 0 && c == quote) {
      quote = 0;
    } else if (quote == 0 && (c == '"' || c == '\'')) {
      quote = c;
    } else {
      words.back() += c;
    }
  }
  return words;
}

std::string quote_word(std::string_view word) {
  if (word.empty()) return "''";
  std::string quoted;
  for (const char c : word) {
    if (c == '\n' || c == '\t' || c == '\r') {
      quoted += {'\'', c, '\''};
      continue;
    }
    if (contains("\"!#$&*()\\|[]{}<>?'`~^; ", std::string_view(&c, 1))) quoted += '\\';
    quoted += c;
  }
  // Commands lose their trailing blanks, so the last one cannot be protected by a backslash.
  if (word.back() == ' ') quoted.replace(quoted.size() - 2, 2, "' '");
  return quoted;
}

std::string parse_path(std::string_view text) {
  const std::vector<std::string> words = split_quoted(text);
  return expand_home(words.size() == 1 ? std::string_view(words.front()) : text);
}

std::optional<std::string_view> take_flag(std::string_view& text, const std::vector<std::string>& flags) {
  std::string_view rest = text;
  const std::string_view word = take_word(rest);
  if (word == "--") text = rest;
  if (word.size() < 2 || word[0] != '-' || !std::isalpha(static_cast<unsigned char>(word[1])))
    return std::nullopt;
  std::vector<std::string_view> matches;
  for (const std::string& flag : flags) {
    if (flag == word) {
      matches = {flag};
      break;
    }
    if (flag.starts_with(word)) matches.emplace_back(flag);
  }
  if (matches.empty()) return std::nullopt;
  if (matches.size() > 1) throw Error(ErrorKind::Usage, "Ambiguous option at: {}", text);
  text = rest;
  return matches.front();
}

}  // namespace lanedb::cli
