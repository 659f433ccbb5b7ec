#pragma once

#include "runtimes/numba/compiled_function.h"
#include "runtimes/numba/numba_type.h"
#include "values/value.h"

// Types for which Numba's debug information gives only the machine's view, recovered from what is around
// them.
namespace lanedb::numba {

// None is described as a pointer to bytes, like a function or a dtype.
bool is_dummy(const Type& type);
bool is_none(const Variable& variable, const CompiledFunction& function);

// A record is described as a pointer to bytes. It gets its type back if the arrays of records in this frame
// and its callers leave no doubt. Any other value is returned as it is.
Value with_lost_type(const Value& value, const Frame& frame);

// What the function returns; null for None, and if it cannot be told.
const NumbaType* result_type(const Function& function);

}  // namespace lanedb::numba
