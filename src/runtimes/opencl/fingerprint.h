#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "symbols/debug_info.h"

namespace lanedb::opencl {

// What a unit's debug information says about the text of one of its files: which names are declared on which
// lines, and at which columns there is code.
class Fingerprint {
 public:
  Fingerprint(const Unit& unit, const SourceFile& file);

  bool empty() const { return names_.empty(); }
  // A name that the text must have, to search for.
  std::string_view longest_name() const;
  bool matches(std::string_view text) const;

 private:
  struct Name {
    std::string_view name;
    int line = 0;
  };
  struct Position {
    int line = 0;
    int column = 0;
  };

  void add_function(const Function& function, const SourceFile& file);

  std::vector<Name> names_;
  std::vector<Position> positions_;
};

}  // namespace lanedb::opencl
