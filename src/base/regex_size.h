#pragma once

#include <string_view>

namespace lanedb {

// Call it before regcomp, which recurses once for each bracket and copies a part for each of its repetitions.
// Throws Error(Usage) for a pattern that would exhaust the stack or the memory.
void check_regex_size(std::string_view pattern, bool is_extended);

}  // namespace lanedb
