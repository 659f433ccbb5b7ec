#include "frontends/cli/interpreter/input.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/lines.h"
#include "base/scope_exit.h"

namespace lanedb::cli {
namespace {
constexpr std::size_t kLargestFile = std::size_t{256} << 20;

bool ends_in_lone_backslash(std::string_view line) {
  const std::size_t other = line.find_last_not_of('\\');
  return (line.size() - (other == std::string_view::npos ? 0 : other + 1)) % 2 == 1;
}
}  // namespace

TextInput::TextInput(std::string text) : text_(std::move(text)) {
  position_ = text_.size() - without_byte_order_mark(text_).size();
}

std::optional<std::string> TextInput::read_line(const std::string&) {
  if (position_ >= text_.size()) return std::nullopt;
  std::string_view rest = std::string_view(text_).substr(position_);
  const std::string_view line = take_line(rest);
  position_ = text_.size() - rest.size();
  ++line_number_;
  // As in GDB, a NUL ends the command.
  return std::string(line.substr(0, line.find('\0')));
}

std::optional<std::string> read_joined_line(Input& input, const std::string& prompt) {
  std::optional<std::string> line = input.read_line(prompt);
  while (line && ends_in_lone_backslash(*line)) {
    line->pop_back();
    const std::optional<std::string> next = input.read_line("");
    if (!next) break;
    *line += *next;
  }
  return line;
}

std::string read_text_file(const std::string& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) throw_system_error(path);
  const ScopeExit close_file([&] { close(file); });
  std::string text;
  std::array<char, 8192> buffer;
  while (true) {
    check_interrupt();
    const ssize_t count = read(file, buffer.data(), buffer.size());
    if (count == 0 && (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")))
      throw Error(ErrorKind::BadInput, "{}: The file is in UTF-16; save it as UTF-8.", path);
    if (count == 0) return text;
    if (count < 0 && errno != EINTR) throw_system_error(path);
    if (count > 0) text.append(buffer.data(), count);
    if (text.size() > kLargestFile) throw Error(ErrorKind::BadInput, "{}: File too large.", path);
  }
}

}  // namespace lanedb::cli
