#pragma once

#include <optional>
#include <string_view>

#include "values/value.h"

// The values of variables and registers. For a frame's variables as the user sees them, with what runtimes
// change, use expr/frame_variables.h.
namespace lanedb {

struct Located;
struct RegisterInfo;
struct VariableRef;

// `viewpoint` is of the frame's lane. The result does not refer to `frame`, so it survives a new Stack.
// Throws as locate() does.
Value read_variable(const VariableRef& variable, const Frame& frame, const Viewpoint& viewpoint);
// One that needs no frame.
Value read_variable(const VariableRef& variable, const Viewpoint& viewpoint);
// `parameter@entry`; optimised out if it cannot be recovered.
Value read_entry_value(const VariableRef& parameter, const Frame& frame, const Viewpoint& viewpoint);
// `frame` may be null if no piece is in a register.
Value located_value(const Located& located, const Frame* frame, const Viewpoint& viewpoint);

// As in GDB: `$pc` is a `void (*)()`, `$eflags` prints as `[ ZF IF ]`, and `$xmm0` is a union of vectors.
const Type& register_type(const RegisterInfo& info);
// Assignable. Prints as <not saved> if the frame does not have it.
Value register_value(const RegisterInfo& info, const Frame& frame, const Viewpoint& viewpoint);

}  // namespace lanedb
