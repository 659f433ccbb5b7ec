// Paths among a command's other arguments, where blanks in them need quotes or backslashes.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace lanedb::cli {

// Removes the first word and returns the path that it spells.
std::string take_path(std::string_view& text);
// Where the word that `text` ends in begins. Its quote may still be open.
std::size_t last_path_start(std::string_view text);
// The files that such a word could go on to, each spelled as it was begun.
std::vector<std::string> complete_path(std::string_view word);

}  // namespace lanedb::cli
