// In a kernel, memory that holds no value of this work-item can usually be read all the same, and what is
// there looks right: it is a neighbouring buffer, or what an earlier work-item has left.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "control/focus.h"
#include "values/value.h"

namespace lanedb {

class Debugger;

struct DoubtedValue {
  Value value;
  std::vector<std::string> doubts;  // warnings for the user
};

// Debugger::evaluate(), with any reasons not to trust the result.
DoubtedValue evaluate_with_doubts(Debugger& debugger, std::string_view text, const Focus& focus);
// The warning for a read that leaves a buffer of the focus's device; empty if it does not.
std::string doubt_about(const Debugger& debugger, const Focus& focus, MemoryRange read);
// The locals of a kernel's frame whose declarations it has yet to complete. Of those with one name, the
// innermost counts.
std::vector<std::string> unassigned_locals(const Debugger& debugger, const Frame& frame);

}  // namespace lanedb
