#include "runtimes/numba/python_source.h"

#include <sys/stat.h>

#include <algorithm>
#include <fstream>
#include <iterator>

#include "base/lines.h"
#include "base/text.h"
#include "symbols/names.h"

namespace lanedb::numba {
namespace {

// Follows strings and brackets from one line to the next.
class Scanner {
 public:
  bool is_between_statements() const { return quote_.empty() && depth_ == 0 && !is_continued_; }

  std::string strip(std::string_view line) {
    std::string code;
    for (std::size_t i = 0; i < line.size(); ++i) {
      const std::string_view rest = line.substr(i);
      if (!quote_.empty()) {
        if (rest.starts_with(quote_)) {
          i += quote_.size() - 1;
          quote_.clear();
        } else if (rest[0] == '\\') {
          ++i;
        }
        continue;
      }
      if (rest[0] == '#') break;
      if (rest[0] == '"' || rest[0] == '\'') {
        quote_.assign(rest.starts_with(std::string(3, rest[0])) ? 3 : 1, rest[0]);
        i += quote_.size() - 1;
      }
      if (contains("([{", rest.substr(0, 1))) ++depth_;
      if (contains(")]}", rest.substr(0, 1))) depth_ = std::max(depth_ - 1, 0);
      code += rest[0];
    }
    is_continued_ = trim(line).ends_with('\\') && (!quote_.empty() || trim(code).ends_with('\\'));
    if (quote_.size() == 1 && !is_continued_) quote_.clear();
    return code;
  }

 private:
  std::string quote_;
  int depth_ = 0;
  bool is_continued_ = false;
};

std::string_view leading_identifier(std::string_view text) {
  text = trim(text);
  return text.substr(0, std::find_if_not(text.begin(), text.end(), is_identifier_char) - text.begin());
}

}  // namespace

std::optional<PythonSource> PythonSource::read(const std::string& path) {
  constexpr off_t kLargest = 16 << 20;
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode) || status.st_size > kLargest)
    return std::nullopt;
  std::ifstream file(path, std::ios::binary);
  if (!file) return std::nullopt;
  return PythonSource(std::string(std::istreambuf_iterator<char>(file), {}));
}

PythonSource::PythonSource(std::string_view text) {
  text = without_byte_order_mark(text);
  Scanner scanner;
  while (!text.empty()) {
    std::string_view line = take_line(text);
    // A form feed, which some editors put between sections, is no indentation.
    while (line.starts_with('\f')) line.remove_prefix(1);
    const bool begins_statement = scanner.is_between_statements();
    Line& added = lines_.emplace_back(Line{scanner.strip(as_utf8(line))});
    if (begins_statement && !trim(added.code).empty())
      added.indent = static_cast<int>(added.code.find_first_not_of(" \t"));
  }
  find_definitions();
}

int PythonSource::block_end(int line) const {
  int last = line;
  for (int next = line + 1; line >= 1 && next <= line_count(); ++next) {
    if (lines_[next - 1].indent >= 0 && lines_[next - 1].indent <= lines_[line - 1].indent) break;
    if (!trim(code(next)).empty()) last = next;
  }
  return last;
}

void PythonSource::find_definitions() {
  int decorated_from = 0;
  for (int number = 1; number <= line_count(); ++number) {
    const int indent = lines_[number - 1].indent;
    if (indent < 0) continue;
    std::string_view text = trim(code(number));
    const bool is_decorator = text.starts_with('@');
    if (decorated_from == 0) decorated_from = number;
    if (take_word(text) == "def") {
      definitions_.push_back(
          {std::string(leading_identifier(text)), decorated_from, number, block_end(number)});
    }
    if (!is_decorator) decorated_from = 0;
  }
}

std::string_view PythonSource::code(int line) const {
  return line >= 1 && line <= line_count() ? std::string_view(lines_[line - 1].code) : "";
}

int PythonSource::statement_end(int line) const {
  while (line >= 1 && line < line_count() && lines_[line].indent < 0) ++line;
  return line;
}

const PythonSource::Definition* PythonSource::definition_at(int line) const {
  for (auto next = definitions_.rbegin(); next != definitions_.rend(); ++next)
    if (next->first_line <= line && line <= next->last_line) return &*next;
  return nullptr;
}

bool PythonSource::mentions(std::string_view word, int first_line, int last_line) const {
  for (int line = first_line; line <= last_line && !word.empty(); ++line) {
    const std::string_view text = code(line);
    for (std::size_t at = 0; (at = text.find(word, at)) != std::string_view::npos; ++at)
      if ((at == 0 || !is_identifier_char(text[at - 1])) && leading_identifier(text.substr(at)) == word)
        return true;
  }
  return false;
}

std::map<std::string, bool> PythonSource::variables(int first_line, int last_line) const {
  constexpr std::string_view kKeywords =
      " and as break continue def elif else except for if in is not or pass raise return try while with "
      "yield True False None ";
  std::map<std::string, bool> names;
  for (int line = std::max(first_line, 1); line <= std::min(last_line, line_count()); ++line) {
    const std::string_view text = trim(code(line));
    const std::size_t targets_end = text.starts_with("for ") ? text.find(" in ") : text.find(" = ");
    const bool assigns = lines_[line - 1].indent >= 0 && targets_end != std::string_view::npos &&
                         text.find_first_of("[.:") > targets_end;
    for (std::size_t at = 0; at < text.size();) {
      const std::string word(is_identifier_char(text[at]) ? leading_identifier(text.substr(at)) : "");
      const std::string_view rest = text.substr(at + word.size());
      const bool is_value = !word.empty() && (word[0] < '0' || word[0] > '9') &&
                            (at == 0 || text[at - 1] != '.') && !rest.starts_with('(');
      if (is_value && !contains(kKeywords, " " + word + " ")) names[word] |= assigns && at < targets_end;
      at += std::max<std::size_t>(word.size(), 1);
    }
  }
  return names;
}

std::string PythonSource::parallel_index(int line) const {
  const std::vector<std::string_view> words = split_words(code(line));
  return words.size() >= 4 && words[0] == "for" && words[2] == "in" && contains(words[3], "prange")
             ? std::string(words[1])
             : "";
}

std::optional<PythonSource::ParallelLoop> PythonSource::parallel_loop_around(int line) const {
  std::optional<ParallelLoop> loop;
  const Definition* definition = definition_at(line);
  std::optional<int> indent;
  for (int number = line; definition && number > definition->def_line; --number) {
    const int own = lines_[number - 1].indent;
    if (own < 0 || (indent && own >= *indent)) continue;
    indent = own;
    const std::vector<std::string_view> words = split_words(code(number));
    if (words.size() < 4 || words[0] != "for" ||
        !(contains(code(number), "prange") || contains(code(number), "pndindex")))
      continue;
    loop = {number, parallel_index(number)};
  }
  return loop;
}

}  // namespace lanedb::numba
