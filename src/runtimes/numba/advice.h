#pragma once

#include <optional>
#include <string>

#include "runtimes/numba/catalog.h"
#include "runtimes/runtime.h"

namespace lanedb::numba {

// Why a breakpoint in a .py file will not be hit, or will not show much. `pid` is the Python process's, or 0.
std::optional<std::string> advise(const BreakpointReview& review, Catalog& catalog, int pid);

}  // namespace lanedb::numba
