#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "values/value.h"

// OpenCL C's get_global_id and its kin, answered without a call into the program.
namespace lanedb::opencl {

bool is_work_item_function(std::string_view name);
// Absent for any other name.
std::optional<Value> call_work_item_function(std::string_view name, std::span<const Value> arguments,
                                             const Viewpoint& viewpoint);

}  // namespace lanedb::opencl
