#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace lanedb {

void append_utf8(std::string& text, char32_t code);
// Removes one well-formed character from the front of `text`; leaves anything else where it is.
std::optional<char32_t> take_utf8(std::string_view& text);

inline bool is_surrogate(char32_t code) {
  return code >= 0xd800 && code <= 0xdfff;
}

}  // namespace lanedb
