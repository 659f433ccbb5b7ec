#include "symbols/cubin/cxx_source.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <utility>

#include "base/text.h"
#include "symbols/names.h"

namespace lanedb::cubin {
namespace {

using namespace std::string_view_literals;

constexpr std::uintmax_t kLargestSource = 16 << 20;
constexpr std::array kAssigning = {"<<="sv, ">>="sv, "+="sv, "-="sv, "*="sv, "/="sv, "%="sv,
                                   "&="sv,  "|="sv,  "^="sv, "++"sv, "--"sv, "="sv};
constexpr std::array kOtherOperators = {"=="sv, "!="sv, "<="sv, ">="sv, "->"sv, "::"sv, "&&"sv};

bool is_assigning(std::string_view token) {
  return std::find(kAssigning.begin(), kAssigning.end(), token) != kAssigning.end();
}

bool is_step(std::string_view token) {
  return token == "++" || token == "--";
}

bool is_border(std::string_view token) {
  return token == ";" || token == "{" || token == "}";
}

bool is_digit(char letter) {
  return std::isdigit(static_cast<unsigned char>(letter)) != 0;
}

// Of the token, comment or spliced line end that `text` begins with.
std::size_t token_size(std::string_view text) {
  const auto up_to = [&](std::size_t end, std::size_t more) {
    return end == text.npos ? text.size() : end + more;
  };
  if (text.starts_with("//")) return up_to(text.find('\n'), 0);
  if (text.starts_with("/*")) return up_to(text.find("*/", 2), 2);
  if (text.starts_with("\\\n") || text.starts_with("\\\r\n")) return text.find('\n') + 1;
  std::size_t size = 1;
  if (text.front() == '"' || text.front() == '\'') {
    while (size < text.size() && text[size] != text.front() && text[size] != '\n')
      size += text[size] == '\\' ? 2 : 1;
    return std::min(size < text.size() && text[size] == '\n' ? size : size + 1, text.size());
  }
  if (is_identifier_char(text.front())) {
    while (size < text.size() && (is_identifier_char(text[size]) ||
                                  (is_digit(text.front()) && contains(".'", text.substr(size, 1)))))
      ++size;
    return size;
  }
  const auto begins = [&](std::string_view one) { return text.starts_with(one); };
  if (const auto* found = std::find_if(kOtherOperators.begin(), kOtherOperators.end(), begins);
      found != kOtherOperators.end())
    return found->size();
  const auto* found = std::find_if(kAssigning.begin(), kAssigning.end(), begins);
  return found != kAssigning.end() ? found->size() : 1;
}

bool is_blank(std::string_view token) {
  return token.starts_with("//") || token.starts_with("/*") || token.starts_with('\\') ||
         std::isspace(static_cast<unsigned char>(token.front())) != 0;
}

bool looks_like_macro(std::string_view name) {
  return name.size() > 1 && is_identifier_char(name.front()) && !is_digit(name.front()) &&
         std::none_of(name.begin(), name.end(), [](unsigned char letter) { return std::islower(letter); });
}

}  // namespace

const CxxSource* CxxSource::read(const std::string& path) {
  static std::map<std::string, std::pair<std::filesystem::file_time_type, CxxSource>> known;
  std::error_code failure;
  if (std::filesystem::file_size(path, failure) > kLargestSource) return nullptr;
  const std::filesystem::file_time_type time = std::filesystem::last_write_time(path, failure);
  if (const auto found = known.find(path); found != known.end() && found->second.first == time)
    return &found->second.second;
  std::ifstream file(path, std::ios::binary);
  const std::string text(std::istreambuf_iterator<char>(file), {});
  return &known.insert_or_assign(path, std::pair(time, CxxSource(text))).first->second.second;
}

CxxSource::CxxSource(std::string_view text) {
  std::vector<Token> directive;
  for (int line = 1; !text.empty();) {
    const std::string_view token = text.substr(0, token_size(text));
    text.remove_prefix(token.size());
    if (token == "\n") add_directive(std::exchange(directive, {}));
    if (!is_blank(token))
      (token == "#" || !directive.empty() ? directive : tokens_).push_back({std::string(token), line});
    line += static_cast<int>(std::count(token.begin(), token.end(), '\n'));
  }
  find_inlined_writers();
}

const std::string& CxxSource::at(std::size_t index) const {
  static const std::string none;
  return index < tokens_.size() ? tokens_[index].text : none;
}

void CxxSource::add_directive(const std::vector<Token>& words) {
  const auto assigns = [&](const Token& word) {
    return is_assigning(word.text) || writers_.contains(word.text);
  };
  if (words.size() < 4 || words[1].text != "define" || std::none_of(words.begin(), words.end(), assigns))
    return;
  const std::string name = words[2].text;
  std::set<std::string> parameters;
  const auto close =
      std::find_if(words.begin(), words.end(), [](const Token& word) { return word.text == ")"; });
  for (const Token& parameter : std::vector(words.begin(), words[3].text == "(" ? close : words.begin()))
    parameters.insert(parameter.text);
  std::set<std::string> targets;
  for (std::size_t i = 3; i < words.size(); ++i) {
    const bool is_target =
        (i + 1 < words.size() && is_assigning(words[i + 1].text)) || is_step(words[i - 1].text);
    if (is_target && !parameters.contains(words[i].text)) targets.insert(words[i].text);
    if (const auto inner = writers_.find(words[i].text); inner != writers_.end())
      targets.insert(inner->second.begin(), inner->second.end());
  }
  writers_[name] = std::move(targets);
}

// Any other function that takes a reference keeps the variable in memory, where no store is removed.
void CxxSource::find_inlined_writers() {
  for (std::size_t i = 0; i < tokens_.size(); ++i) {
    if (at(i) != "__forceinline__") continue;
    while (i < tokens_.size() && at(i) != "(") ++i;
    const std::string& name = at(i - 1);
    bool is_const = false;
    for (const std::size_t end = closer(i + 1); i < end; ++i) {
      is_const = at(i) == "const" || (is_const && at(i) != ",");
      if (!is_const && (at(i) == "&" || at(i) == "*")) writers_.try_emplace(name);
    }
  }
}

// The bracket that closes the one around `from`.
std::size_t CxxSource::closer(std::size_t from) const {
  for (int depth = 0; from < tokens_.size(); ++from) {
    if (at(from) == "(" || at(from) == "{") ++depth;
    if ((at(from) == ")" || at(from) == "}") && depth-- == 0) break;
  }
  return from;
}

std::size_t CxxSource::end_of_scope(std::size_t declared) const {
  std::size_t end = closer(declared);
  // A parameter, or the variable of a loop. Its body may follow initializers, or have no braces.
  while (at(end) == ")") {
    std::size_t next = end;
    while (next < tokens_.size() && !is_border(at(next))) ++next;
    end = closer(at(next) == "{" ? next + 1 : end + 1);
  }
  return std::min(end, tokens_.size() - 1);
}

CxxSource::Statement CxxSource::statement_at(std::size_t index) const {
  std::size_t first = index;
  std::size_t last = index;
  // What comes before a parenthesis, such as the head of an `if`, is a statement of its own.
  while (first > 0 && !is_border(at(first - 1)) && at(first - 1) != "else" && at(first - 1) != ":" &&
         (at(first - 1) != ")" || first != index))
    --first;
  while (last + 1 < tokens_.size() && !is_border(at(last))) ++last;
  const std::string& value = at(index + 2);
  const bool is_literal = at(index + 1) == "=" && last == index + 3 &&
                          (is_digit(value.front()) || value == "true" || value == "false");
  return {tokens_[first].line, tokens_[last].line, is_literal};
}

bool CxxSource::is_target(std::size_t index) const {
  const std::string& before = at(index - 1);
  const std::string& after = at(index + 1);
  if (before == "." || before == "->" || before == "::") return false;
  // An output of inline assembly.
  if (before == "(" && (at(index - 2).starts_with("\"=") || at(index - 2).starts_with("\"+"))) return true;
  if (is_step(before)) return after != "[" && after != "." && after != "->";
  return is_step(after) || (is_assigning(after) && before != "*");
}

// Whether a macro or an inlined function that is named here may assign to it.
bool CxxSource::hides_assignment(std::size_t index, std::string_view name) const {
  const auto writer = writers_.find(at(index));
  if (writer == writers_.end() && !(looks_like_macro(at(index)) && is_border(at(index - 1)))) return false;
  if (writer != writers_.end() && writer->second.contains(std::string(name))) return true;
  for (std::size_t i = index + 2, end = at(index + 1) == "(" ? closer(i) : i; i < end; ++i) {
    const std::size_t start = at(i - 1) == "&" ? i - 1 : i;
    if (at(i) == name && (start == index + 2 || at(start - 1) == ",") && (i + 1 == end || at(i + 1) == ","))
      return true;
  }
  return false;
}

std::optional<CxxSource::Uses> CxxSource::uses_of(std::string_view name, int declaration_line) const {
  auto token = std::partition_point(tokens_.begin(), tokens_.end(),
                                    [&](const Token& one) { return one.line < declaration_line; });
  while (token != tokens_.end() && token->line == declaration_line && token->text != name) ++token;
  if (token == tokens_.end() || token->line != declaration_line) return std::nullopt;
  const auto declared = static_cast<std::size_t>(token - tokens_.begin());
  const std::size_t end = end_of_scope(declared);
  Uses uses{statement_at(declared), tokens_[end].line};
  for (std::size_t i = declared + 1; i < end; ++i)
    if (at(i) == name ? is_target(i) : hides_assignment(i, name)) uses.assignments.push_back(statement_at(i));
  return uses;
}

}  // namespace lanedb::cubin
