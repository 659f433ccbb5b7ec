#pragma once

#include <optional>
#include <string>

#include "runtimes/runtime.h"

namespace lanedb::sycl {

// Why a breakpoint that was meant for a SYCL kernel cannot be hit.
std::optional<std::string> explain_breakpoint(const BreakpointReview& review);

}  // namespace lanedb::sycl
