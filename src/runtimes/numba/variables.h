#pragma once

#include <map>
#include <vector>

#include "expr/extension.h"
#include "runtimes/numba/catalog.h"

namespace lanedb::numba {

// Turns the variables that the compiler made into those of the Python function: each once, under its own
// name, with its current value.
class PythonVariables {
 public:
  explicit PythonVariables(Catalog& catalog) : catalog_(catalog) {}

  // The same as Extension::edit_variables, for a place in one of Numba's functions.
  void edit(const LookupContext& place, std::vector<FrameVariable>& variables);

 private:
  Catalog& catalog_;
  std::map<const Scope*, std::vector<FrameVariable>> by_scope_;
};

}  // namespace lanedb::numba
