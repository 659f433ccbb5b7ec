#pragma once

#include <optional>
#include <string>

#include "runtimes/runtime.h"

// Whose code a frame of a SYCL program is, and what to call it.
namespace lanedb::sycl {

// Whether the module holds kernels that DPC++ compiled, for a CPU or a device.
bool has_kernels(const Module& module);
std::optional<CodeRole> role_of(const CodePlace& place);
// Absent if the function's own name will do.
std::optional<std::string> short_name(const CodePlace& place);

}  // namespace lanedb::sycl
