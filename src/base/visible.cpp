#include "base/visible.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>

#include "base/utf8.h"

namespace lanedb {
namespace {

// Begins our own colour sequences, which the program's text must not be able to imitate.
const std::string& colour_start() {
  static const std::string start =
      fmt::format("\033[{};", std::chrono::steady_clock::now().time_since_epoch().count());
  return start;
}

// Moves the first character of `text` to `result`. A byte that is not UTF-8 is judged as Latin-1, as a
// terminal of that kind would.
void move_character(std::string_view& text, std::string& result) {
  std::string_view rest = text;
  const std::optional<char32_t> code = take_utf8(rest);
  const std::string_view bytes = text.substr(0, code ? text.size() - rest.size() : 1);
  if (is_control(code.value_or(static_cast<unsigned char>(text.front())))) {
    for (const char byte : bytes) result += fmt::format("\\{:03o}", static_cast<unsigned char>(byte));
  } else {
    result += bytes;
  }
  text.remove_prefix(bytes.size());
}

}  // namespace

bool is_control(char32_t code) {
  if (code < 0xa0) return code < 0x20 || code >= 0x7f;
  return code == 0x61c || code == 0x200e || code == 0x200f || (code >= 0x2028 && code <= 0x202e) ||
         (code >= 0x2066 && code <= 0x2069);
}

std::string visible(std::string_view text) {
  std::string result;
  while (!text.empty()) move_character(text, result);
  return result;
}

std::string visible_output(std::string_view text) {
  const auto is_plain = [](char c) { return (c >= ' ' && c <= '~') || c == '\n' || c == '\t'; };
  std::string result;
  while (!text.empty()) {
    if (const std::size_t plain = std::find_if_not(text.begin(), text.end(), is_plain) - text.begin()) {
      result += text.substr(0, plain);
      text.remove_prefix(plain);
    } else if (text.starts_with(colour_start())) {
      result += "\033[";
      text.remove_prefix(colour_start().size());
    } else {
      move_character(text, result);
    }
  }
  return result;
}

std::string coloured(std::string_view code, std::string_view text) {
  return fmt::format("{0}{1}m{2}{0}m", colour_start(), code, text);
}

std::size_t colour_length(std::string_view text) {
  if (!text.starts_with("\033[")) return 0;
  const std::size_t end = text.find_first_not_of("0123456789;", 2);
  return end != std::string_view::npos && text[end] == 'm' ? end + 1 : 0;
}

}  // namespace lanedb
