#include "frontends/editor/bytes_text.h"

#include <charconv>

#include "base/error.h"

namespace lanedb::editor {
namespace {
constexpr std::string_view kBase64 = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
}

std::string to_hex(ByteView bytes, std::string_view separator) {
  std::string text;
  for (const std::uint8_t byte : bytes) text += fmt::format("{}{:02x}", text.empty() ? "" : separator, byte);
  return text;
}

Bytes from_hex(std::string_view text) {
  if (text.size() % 2 != 0 || text.find_first_not_of("0123456789abcdefABCDEF") != std::string_view::npos)
    throw Error(ErrorKind::Usage, "The data must be pairs of hexadecimal digits.");
  Bytes bytes(text.size() / 2);
  for (std::size_t i = 0; i < bytes.size(); i++)
    std::from_chars(text.data() + 2 * i, text.data() + 2 * i + 2, bytes[i], 16);
  return bytes;
}

std::string to_base64(ByteView bytes) {
  std::string text;
  for (std::size_t bit = 0; bit < 8 * bytes.size(); bit += 6) {
    const std::size_t at = bit / 8;
    const unsigned pair = bytes[at] << 8U | (at + 1 < bytes.size() ? bytes[at + 1] : 0U);
    text += kBase64[pair >> (10 - bit % 8) & 63U];
  }
  return text.append((4 - text.size() % 4) % 4, '=');
}

Bytes from_base64(std::string_view text) {
  while (text.ends_with('=')) text.remove_suffix(1);
  Bytes bytes;
  std::size_t pending = 0;
  unsigned bits = 0;
  for (const char letter : text) {
    const std::size_t digit = kBase64.find(letter);
    if (digit == std::string_view::npos) throw Error(ErrorKind::Usage, "The data is not in base 64.");
    pending = pending << 6U | digit;
    bits += 6;
    if (bits < 8) continue;
    bits -= 8;
    bytes.push_back(static_cast<std::uint8_t>(pending >> bits));
  }
  return bytes;
}

}  // namespace lanedb::editor
