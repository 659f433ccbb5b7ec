#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "symbols/module.h"

namespace lanedb::opencl {

// A variable in constant or local memory, to which PoCL's debug information gives no place.
struct PoclStatic {
  const Variable* variable = nullptr;
  bool is_in_kernel = false;              // or else at file level
  std::optional<FileAddress> address;     // of a constant
  std::optional<std::uint64_t> argument;  // of a local one, which has become one more argument of the kernel
};

// `entry` is the function that unpacks the kernel's arguments.
std::vector<PoclStatic> find_statics(const Module& module, const Function& kernel, const Symbol& entry,
                                     std::uint64_t parameter_count);

}  // namespace lanedb::opencl
