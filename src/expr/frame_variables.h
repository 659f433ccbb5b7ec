#pragma once

#include <span>
#include <vector>

#include "expr/extension.h"

namespace lanedb {

using Extensions = std::span<const Extension* const>;

// The locals and arguments that can be named at `place`, as the extensions have edited them.
std::vector<FrameVariable> visible_variables(const LookupContext& place, Extensions extensions);
Value read_variable(const FrameVariable& variable, const Frame& frame, const Viewpoint& viewpoint);

// For `info args` and a frame's line, and for `info locals`. One that cannot be located is a Value::failed.
std::vector<NamedValue> frame_arguments(const Frame& frame, const Viewpoint& viewpoint,
                                        Extensions extensions);
std::vector<NamedValue> frame_locals(const Frame& frame, const Viewpoint& viewpoint, Extensions extensions);

}  // namespace lanedb
