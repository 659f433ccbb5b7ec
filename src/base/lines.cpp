#include "base/lines.h"

#include "base/utf8.h"

namespace lanedb {

std::string_view without_byte_order_mark(std::string_view text) {
  constexpr std::string_view kMark = "\xEF\xBB\xBF";
  return text.substr(text.starts_with(kMark) ? kMark.size() : 0);
}

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  text.remove_prefix(line.size());
  if (!text.empty()) text.remove_prefix(text.starts_with("\r\n") ? 2 : 1);
  return line;
}

std::string as_utf8(std::string_view line) {
  std::string_view rest = line;
  while (take_utf8(rest)) continue;
  if (rest.empty()) return std::string(line);
  std::string text;
  for (const char byte : line) append_utf8(text, static_cast<unsigned char>(byte));
  return text;
}

}  // namespace lanedb
