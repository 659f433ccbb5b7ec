#pragma once

#include <functional>
#include <memory>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "expr/extension.h"
#include "symbols/cubin/locations.h"

// The compilers keep one variable in several registers at once, and two variables in one. So an assignment
// changes all that the program will read the variable from, and is refused where that is not possible.
namespace lanedb::cuda {

// The variables that the user has assigned to: the thread, the lane, the function and the name.
using Altered = std::set<std::tuple<ThreadId, int, const Function*, std::string>>;

struct Assignable {
  const Module* module = nullptr;
  const Function* function = nullptr;
  std::string name;
  std::shared_ptr<Altered> altered;
  // Absent if it has not been followed, and can be assigned to only where it was read.
  std::function<std::optional<std::vector<cubin::Followed::Home>>(Pc)> homes;

  // `value` is the variable's, as read in `frame`. After an assignment, copies that were made before it no
  // longer count.
  Value make(const Value& value, const Frame& frame) const;
};

// The FrameVariable::read of a number or pointer of C++.
struct CxxReader {
  VariableRef source;
  std::shared_ptr<Altered> altered;

  // Whether it is for such a variable.
  static bool fits(const FrameVariable& variable);
  Value operator()(const Frame& frame, const Viewpoint& viewpoint) const;
};

}  // namespace lanedb::cuda
