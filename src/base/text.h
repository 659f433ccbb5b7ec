#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace lanedb {

std::string_view trim(std::string_view text);
bool contains(std::string_view text, std::string_view part);
// Keeps empty parts.
std::vector<std::string_view> split(std::string_view text, char separator);
std::vector<std::string_view> split_words(std::string_view text);
// Removes the first blank-separated word from `text`, with the blanks around it, and returns it.
std::string_view take_word(std::string_view& text);
std::string join(const std::vector<std::string>& parts, std::string_view separator);
// The whole text as a decimal or 0x number, with an optional minus sign.
std::optional<std::int64_t> parse_integer(std::string_view text);
// The part of a path after its last slash.
std::string_view base_name(std::string_view path);

}  // namespace lanedb
