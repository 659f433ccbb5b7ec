#include "runtimes/opencl/embedded_text.h"

#include <algorithm>
#include <map>
#include <vector>

#include "base/lines.h"
#include "base/text.h"

namespace lanedb::opencl {
namespace {

// Text, with the line of the file that each character has come from.
struct Extract {
  std::string text;
  std::vector<int> lines;

  void add(char letter, int line) {
    text += letter;
    lines.push_back(line);
  }

  // Where the first thing that the line has given is.
  std::optional<std::size_t> start_of(int line) const {
    const auto [begin, end] = std::equal_range(lines.begin(), lines.end(), line);
    const auto first = static_cast<std::size_t>(begin - lines.begin());
    const std::size_t letter = text.find_first_not_of(" \t\r\n", first);
    if (begin == end) return std::nullopt;
    return letter < static_cast<std::size_t>(end - lines.begin()) ? letter : first;
  }
};

Extract verbatim(std::string_view file) {
  Extract extract;
  int line = 1;
  for (const char letter : file) {
    extract.add(letter, line);
    if (letter == '\n') ++line;
  }
  return extract;
}

// The strings of a C or C++ file. Literals with nothing but blanks, comments and commas between them make
// one.
class StringReader {
 public:
  explicit StringReader(std::string_view file) : rest_(file) {}

  std::vector<Extract> read() {
    std::vector<Extract> strings(1);
    while (!rest_.empty()) {
      if (rest_.starts_with("//")) {
        skip_past("\n");
      } else if (rest_.starts_with("/*")) {
        skip_past("*/");
      } else if (rest_.starts_with("R\"")) {
        read_raw(strings.back());
      } else if (const char letter = take(); letter == '"') {
        read_quoted(strings.back());
      } else if (letter == '\'' && (rest_.starts_with("\"'") || rest_.starts_with("\\\"'"))) {
        skip_past("'");
      } else if (!contains(" \t\r\n,\\", {&letter, 1}) && !strings.back().text.empty()) {
        strings.emplace_back();
      }
    }
    return strings;
  }

 private:
  char take() {
    if (rest_.empty()) return '\0';
    const char letter = rest_.front();
    rest_.remove_prefix(1);
    if (letter == '\n') ++line_;
    return letter;
  }

  void skip_past(std::string_view end) {
    while (!rest_.empty() && !rest_.starts_with(end)) take();
    for (std::size_t n = 0; n < end.size(); ++n) take();
  }

  void read_raw(Extract& string) {
    const std::string end = ")" + std::string(rest_.substr(2, rest_.find('(') - 2)) + "\"";
    skip_past("(");
    while (!rest_.empty() && !rest_.starts_with(end)) {
      const int line = line_;
      string.add(take(), line);
    }
    skip_past(end);
  }

  void read_quoted(Extract& string) {
    for (char letter = take(); letter != '"' && letter != '\n' && letter != '\0'; letter = take()) {
      if (letter == '\\') {
        letter = take();
        if (letter == '\n') continue;
        letter = letter == 'n' ? '\n' : letter == 't' ? '\t' : letter == 'r' ? '\r' : letter;
      }
      string.add(letter, line_);
    }
  }

  std::string_view rest_;
  int line_ = 1;
};

// The offset in `program` of the extract's first character, which is negative if the extract is the larger.
std::optional<std::ptrdiff_t> align(const Extract& extract, std::string_view program) {
  const std::string_view own = trim(extract.text), other = trim(program);
  if (own.empty() || other.empty()) return std::nullopt;
  if (const std::size_t at = program.find(own); at != program.npos && program.rfind(own) == at)
    return static_cast<std::ptrdiff_t>(at) - (own.data() - extract.text.data());
  if (const std::size_t at = extract.text.find(other); at != program.npos)
    return (other.data() - program.data()) - static_cast<std::ptrdiff_t>(at);
  return std::nullopt;
}

std::optional<int> map_line(const Extract& extract, int line, std::string_view program) {
  const std::optional<std::size_t> start = extract.start_of(line);
  const std::optional<std::ptrdiff_t> shift = start ? align(extract, program) : std::nullopt;
  if (!shift) return std::nullopt;
  const auto offset = static_cast<std::size_t>(static_cast<std::ptrdiff_t>(*start) + *shift);
  if (offset >= program.size()) return std::nullopt;
  return 1 + static_cast<int>(std::count(program.begin(), program.begin() + offset, '\n'));
}

// A short string of the host's, such as a kernel's name, can be part of the program's text by chance.
bool is_code(const Extract& string) {
  return contains(string.text, "{") && contains(string.text, "(") && contains(string.text, ";");
}

}  // namespace

std::optional<int> line_in_program(std::string_view file, int line, std::string_view program) {
  if (const std::optional<int> found = map_line(verbatim(file), line, program)) return found;
  for (const Extract& string : StringReader(file).read())
    if (const std::optional<int> found = is_code(string) ? map_line(string, line, program) : std::nullopt)
      return found;
  return std::nullopt;
}

std::string apply_line_directives(std::string_view program, std::string_view name) {
  constexpr std::int64_t kMostLines = 1 << 22;
  std::map<std::string_view, std::vector<std::string>> files;
  std::string_view file;
  std::size_t number = 1;
  bool has_directives = false;
  for (std::string_view unread = program; !unread.empty();) {
    const std::string_view line = take_line(unread);
    std::string_view rest = line;
    const std::string_view first = take_word(rest);
    if (first == "#" && rest.starts_with("line")) take_word(rest);
    const std::int64_t next =
        first == "#line" || first == "#" ? parse_integer(take_word(rest)).value_or(0) : 0;
    if (next > 0 && next < kMostLines) {
      has_directives = true;
      number = static_cast<std::size_t>(next);
      if (rest.starts_with('"')) file = base_name(split(rest, '"')[1]);
      continue;
    }
    std::vector<std::string>& lines = files[file];
    lines.resize(std::max(lines.size(), number));
    lines[number++ - 1] = line;
  }
  if (!has_directives) return std::string(program);
  return join(files[files.contains(base_name(name)) ? base_name(name) : ""], "\n");
}

bool holds_program_text(std::string_view file, std::string_view program) {
  const std::vector<Extract> strings = StringReader(file).read();
  return align(verbatim(file), program) ||
         std::any_of(strings.begin(), strings.end(),
                     [&](const Extract& string) { return is_code(string) && align(string, program); });
}

bool is_in_kernel_string(std::string_view file, int line) {
  const std::vector<Extract> strings = StringReader(file).read();
  return std::any_of(strings.begin(), strings.end(), [&](const Extract& string) {
    return string.start_of(line) && is_code(string) &&
           (contains(string.text, "kernel void") || contains(string.text, "__kernel"));
  });
}

}  // namespace lanedb::opencl
