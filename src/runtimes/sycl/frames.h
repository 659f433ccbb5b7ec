#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "runtimes/runtime.h"

// Whose code a frame of a SYCL program is, and what to call it.
namespace lanedb::sycl {

// Whether the module holds kernels that DPC++ compiled, for a CPU or a device.
bool has_kernels(const Module& module);
std::optional<CodeRole> role_of(const CodePlace& place);
// Absent if the function's own name will do.
std::optional<std::string> short_name(const CodePlace& place);

// A demangled name without parameters or long template arguments, and with its lambdas as one `$_N`. The
// lambdas of a function count 0, 2, 4..., and the kernel within each is the next number: their order in a
// typical source.
std::string shorten(std::string_view demangled);

}  // namespace lanedb::sycl
