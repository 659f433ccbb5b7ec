#pragma once

#include <memory>

#include "runtimes/runtime.h"

namespace lanedb {

std::unique_ptr<Runtime> make_sycl_runtime(const RuntimeOptions& options);

}  // namespace lanedb
