#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace lanedb {

// A regular expression as GDB's commands take it: POSIX basic, with `+` and `?` as operators. An empty one
// matches everything.
class Pattern {
 public:
  // Throws if `text` is malformed.
  explicit Pattern(std::string_view text, bool ignores_case = false);
  bool matches(std::string_view text) const;

 private:
  struct Compiled;
  std::shared_ptr<Compiled> compiled_;
  std::string plain_text_;  // used where the pattern has no special character
};

}  // namespace lanedb
