#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace lanedb::cli {

class Interpreter;

// The ways to finish a text: each candidate replaces everything from `start` on.
struct Completion {
  std::size_t start = 0;
  std::vector<std::string> candidates;
};

// The candidates are sorted and distinct. A folder ends in a slash. Never throws an Error.
Completion complete_line(const Interpreter& interpreter, std::string_view line);

}  // namespace lanedb::cli
