#pragma once

#include <functional>

#include "symbols/debug_info.h"

namespace lanedb {

// A runtime's correction of what its compiler wrote in a line table.
struct LineAmendment {
  const SourceFile* file = nullptr;  // a further file that the new rows name; it must last for ever
  // Called when the lines are next needed. While it runs, the unit has the old ones.
  std::function<LineTable(const LineTable&)> edit;
};

// Only for a unit of a JIT module, which no other run shares.
void amend_lines(const Unit& unit, LineAmendment amendment);

}  // namespace lanedb
