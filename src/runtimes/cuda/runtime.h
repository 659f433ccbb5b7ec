#pragma once

#include <memory>

#include "runtimes/runtime.h"

namespace lanedb {

// `has_back_end` says whether this build can reach NVIDIA GPUs.
std::unique_ptr<Runtime> make_cuda_runtime(const RuntimeOptions& options, bool has_back_end);

}  // namespace lanedb
