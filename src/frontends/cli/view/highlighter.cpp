#include "frontends/cli/view/highlighter.h"

#include <algorithm>
#include <cctype>

#include "base/text.h"
#include "symbols/names.h"

namespace lanedb::cli {
namespace {

constexpr std::string_view kCKeywords =
    " __constant __global __kernel __local __private alignas auto bool break case catch char class const "
    "constexpr continue decltype default delete do double else enum explicit extern false float for friend "
    "goto "
    "if inline int long mutable namespace new noexcept nullptr operator private protected public return "
    "short "
    "signed sizeof static struct switch template this throw true try typedef typename union unsigned using "
    "virtual void volatile while ";
constexpr std::string_view kPythonKeywords =
    " False None True and as assert break class continue def del elif else except finally for from global if "
    "import in is lambda nonlocal not or pass raise return try while with yield ";

std::size_t quoted_length(std::string_view text) {
  std::size_t end = 1;
  while (end < text.size() && text[end] != text.front()) end += text[end] == '\\' ? 2 : 1;
  return std::min(end + 1, text.size());
}

}  // namespace

Highlighter::Highlighter(const Console& console, std::string_view file_name)
    : console_(console), is_python_(file_name.ends_with(".py")) {}

Highlighter::Token Highlighter::rest_of_span(std::string_view text, std::size_t from) {
  const Style style = is_python_ ? Style::Literal : Style::Comment;
  const std::size_t end = text.find(closer_, from);
  if (end == std::string_view::npos) return {text.size(), style};
  return {end + std::exchange(closer_, {}).size(), style};
}

Highlighter::Token Highlighter::next_token(std::string_view text) {
  if (!closer_.empty()) return rest_of_span(text, 0);
  if (text.starts_with(is_python_ ? "#" : "//")) return {text.size(), Style::Comment};
  if (!is_python_ && text.starts_with("/*")) closer_ = "*/";
  if (is_python_ && text.starts_with("'''")) closer_ = "'''";
  if (is_python_ && text.starts_with("\"\"\"")) closer_ = "\"\"\"";
  if (!closer_.empty()) return rest_of_span(text, closer_.size());
  if (text.front() == '"' || text.front() == '\'') return {quoted_length(text), Style::Literal};
  if (!is_identifier_char(text.front())) return {};

  const bool is_number = std::isdigit(static_cast<unsigned char>(text.front())) != 0;
  const auto belongs = [&](char c) {
    return is_identifier_char(c) || (is_number && (c == '.' || c == '\''));
  };
  const std::size_t length = std::find_if_not(text.begin(), text.end(), belongs) - text.begin();
  if (is_number) return {length, Style::Literal};
  if (contains(is_python_ ? kPythonKeywords : kCKeywords, fmt::format(" {} ", text.substr(0, length))))
    return {length, Style::Keyword};
  return {length};
}

std::string Highlighter::colour(std::string_view line) {
  std::string text;
  while (!line.empty()) {
    const Token token = next_token(line);
    const std::string_view part = line.substr(0, token.length);
    text += token.style ? console_.styled(*token.style, part) : std::string(part);
    line.remove_prefix(token.length);
  }
  return text;
}

void Highlighter::skip(std::string_view line) {
  if (line.find_first_of(is_python_ ? "'\"" : "*") == std::string_view::npos) return;
  while (!line.empty()) line.remove_prefix(next_token(line).length);
}

}  // namespace lanedb::cli
