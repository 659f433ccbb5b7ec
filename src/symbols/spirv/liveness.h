#pragma once

#include <span>

#include "symbols/scope.h"
#include "symbols/spirv/body.h"

namespace lanedb::spirv {

// Where a variable is throughout its function. A binding holds wherever every path from the function's start
// has passed it, or one like it, last; where the paths disagree the variable is optimised out.
Location locate_variable(const Module& module, const Body& body, std::span<const Body::Binding> bindings,
                         const Variable& variable);

}  // namespace lanedb::spirv
