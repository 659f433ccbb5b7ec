#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "runtimes/cuda/assigning.h"

namespace lanedb::cuda {

class NumbaFunction;

// The FrameVariable::read of such a function's variable.
struct NumbaReader {
  std::shared_ptr<NumbaFunction> function;
  const Module* module = nullptr;
  const Scope* scope = nullptr;
  std::string name;
  const Type* type = nullptr;
  std::shared_ptr<Altered> altered;

  // With the type and the location that it has there.
  VariableRef at(Pc pc) const;
  Value operator()(const Frame& frame, const Viewpoint& viewpoint) const;
};

// numba-cuda's debug information leaves out assignments, gives all targets of `x, y = ...` the first one's
// value, does not say which type a variable has now, and goes on describing what has been cleared. So its
// variables are followed through the PTX, with the source as a guide to where each is assigned.
class NumbaVariables {
 public:
  // Does nothing outside a function that numba-cuda has compiled.
  void edit(const LookupContext& place, std::vector<FrameVariable>& variables,
            const std::shared_ptr<Altered>& altered);

 private:
  std::shared_ptr<NumbaFunction> function_at(const LookupContext& place);

  std::map<const Function*, std::shared_ptr<NumbaFunction>> functions_;
};

}  // namespace lanedb::cuda
