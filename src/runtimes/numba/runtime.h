#pragma once

#include <memory>

#include "runtimes/runtime.h"

namespace lanedb {

// Numba's functions on the CPU, and numba-dpex's kernels on a device.
std::unique_ptr<Runtime> make_numba_runtime(const RuntimeOptions& options);

}  // namespace lanedb
