#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace lanedb::cli {

// Splits at blanks as a shell does: quotes and backslashes group words, and are removed.
std::vector<std::string> split_quoted(std::string_view text);
// A text that split_quoted, and a shell, read as this one word.
std::string quote_word(std::string_view word);
// A whole argument as a path: quotes are optional even if it has blanks, and "~" is expanded.
std::string parse_path(std::string_view text);
// If `text` begins with a word such as "-asc" that uniquely abbreviates one of `flags`, removes it and
// returns the whole flag. A "--" is removed too, and gives nothing.
std::optional<std::string_view> take_flag(std::string_view& text, const std::vector<std::string>& flags);

}  // namespace lanedb::cli
