#pragma once

#include <span>

#include "symbols/scope.h"
#include "symbols/spirv/body.h"

namespace lanedb::spirv {

// Where a local variable is, throughout its function.
Location locate_variable(const Module& module, const Body& body, std::span<const Body::Binding> bindings,
                         const Variable& variable);

}  // namespace lanedb::spirv
