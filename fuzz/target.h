#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"

namespace lanedb::fuzz {

// What an input is made of, which decides how it is changed.
enum class Shape { Bytes, Words, Text };

struct FuzzTarget {
  std::string name;
  Shape shape = Shape::Bytes;
  // May throw Error. Any other exception is a finding.
  std::function<void(const std::string& input)> run;
  std::function<std::vector<std::string>()> seeds;
};

using FuzzTargets = std::vector<FuzzTarget>;
void add_language_targets(FuzzTargets& targets);
void add_editor_targets(FuzzTargets& targets);
void add_dwarf_targets(FuzzTargets& targets);
void add_spirv_targets(FuzzTargets& targets);
void add_numba_targets(FuzzTargets& targets);
void add_arena_target(FuzzTargets& targets);

// Ends the run with a finding unless it holds.
void require(bool holds, std::string_view promise);
// Goes on after an Error, unless the input has used up its time.
void attempt(const std::function<void()>& action);

// Of a program or module that the build has made from samples/.
std::string sample_path(std::string_view name);
std::string sample(std::string_view name);
// The parts of seeds/NAME.txt.
std::vector<std::string> seed_lines(std::string_view name);
std::vector<std::string> seed_paragraphs(std::string_view name);

inline ByteView bytes_in(std::string_view text) {
  return {reinterpret_cast<const std::uint8_t*>(text.data()), text.size()};
}

}  // namespace lanedb::fuzz
