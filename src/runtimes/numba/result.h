#pragma once

#include "runtimes/numba/compiled_function.h"
#include "runtimes/runtime.h"

namespace lanedb::numba {

// Numba's functions return a status, and write their result through their first argument.
Runtime::ResultReader prepare_result(const CompiledFunction& function, const Frame& frame);

}  // namespace lanedb::numba
