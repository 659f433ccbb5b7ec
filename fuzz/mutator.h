#pragma once

#include <random>
#include <string>
#include <vector>

#include "fuzz/target.h"

namespace lanedb::fuzz {

// Changes that keep an input well formed enough to get past its parser's first checks. libFuzzer's own
// changes to bytes do the rest. For text, the seeds are the dictionary.
class Mutator {
 public:
  explicit Mutator(const FuzzTarget& target);
  // False if libFuzzer should make this change.
  bool mutate(std::string& input, unsigned seed);

 private:
  std::size_t below(std::size_t count) { return random_() % count; }
  void mutate_text(std::string& input);
  void mutate_word(std::string& input);

  Shape shape_;
  std::vector<std::string> tokens_;
  std::vector<std::string> lines_;
  std::minstd_rand random_;
};

}  // namespace lanedb::fuzz
