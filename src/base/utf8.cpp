#include "base/utf8.h"

#include <array>
#include <bit>

namespace lanedb {

void append_utf8(std::string& text, char32_t code) {
  if (code < 0x80) {
    text += static_cast<char>(code);
    return;
  }
  const int trailing = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  text += static_cast<char>((0xff80 >> trailing) | (code >> (6 * trailing)));
  for (int i = trailing - 1; i >= 0; --i) text += static_cast<char>(0x80 | (code >> (6 * i) & 0x3f));
}

std::optional<char32_t> take_utf8(std::string_view& text) {
  if (text.empty()) return std::nullopt;
  const auto lead = static_cast<unsigned char>(text[0]);
  const std::size_t ones = std::countl_one(lead);
  if (ones == 1 || ones > 4 || ones > text.size()) return std::nullopt;
  char32_t code = lead & (0x7f >> ones);
  for (std::size_t i = 1; i < ones; ++i) {
    if ((text[i] & 0xc0) != 0x80) return std::nullopt;
    code = code << 6 | (text[i] & 0x3f);
  }
  constexpr std::array<char32_t, 5> smallest = {0, 0, 0x80, 0x800, 0x10000};
  if (code < smallest[ones] || code > 0x10ffff || is_surrogate(code)) return std::nullopt;
  text.remove_prefix(ones == 0 ? 1 : ones);
  return code;
}

}  // namespace lanedb
