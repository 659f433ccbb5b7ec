#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "values/value.h"

namespace lanedb {

// The elements that OpenCL's `x`, `wzy`, `rgb`, `s1`, `s0F`, `lo`, `hi`, `even` or `odd` picks from a vector
// of `count`. Absent if `name` is none of those; throws if it reaches past the end.
std::optional<std::vector<std::int64_t>> parse_swizzle(std::string_view name, std::uint64_t count);

// One element, or a vector of several. It can be assigned to if `vector` can.
Value pick_elements(const Value& vector, std::span<const std::int64_t> indices);

}  // namespace lanedb
