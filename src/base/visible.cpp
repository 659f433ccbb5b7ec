#include "base/visible.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/utf8.h"

namespace lanedb {
namespace {

// `kept` gives the length of the control sequence that its argument begins with, if that may stay.
template <typename Kept>
std::string escape_controls(std::string_view text, Kept kept) {
  std::string result;
  while (true) {
    const std::size_t plain =
        std::find_if(text.begin(), text.end(), [](char c) { return c < ' ' || c > '~'; }) - text.begin();
    const std::size_t length = plain + kept(text.substr(plain));
    result += text.substr(0, length);
    text.remove_prefix(length);
    if (text.empty()) return result;
    if (length > 0) continue;

    // A byte that is not UTF-8 is judged as Latin-1, as a terminal of that kind would.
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
}

}  // namespace

bool is_control(char32_t code) {
  if (code < 0xa0) return code < 0x20 || code >= 0x7f;
  return code == 0x61c || code == 0x200e || code == 0x200f || (code >= 0x2028 && code <= 0x202e) ||
         (code >= 0x2066 && code <= 0x2069);
}

std::string visible(std::string_view text) {
  return escape_controls(text, [](std::string_view) { return std::size_t{0}; });
}

std::string visible_output(std::string_view text, bool keeps_colour) {
  return escape_controls(text, [keeps_colour](std::string_view rest) -> std::size_t {
    if (rest.starts_with('\n') || rest.starts_with('\t')) return 1;
    return keeps_colour ? colour_length(rest) : 0;
  });
}

std::size_t colour_length(std::string_view text) {
  if (!text.starts_with("\033[")) return 0;
  const std::size_t end = text.find_first_not_of("0123456789;", 2);
  return end != std::string_view::npos && text[end] == 'm' ? end + 1 : 0;
}

}  // namespace lanedb
