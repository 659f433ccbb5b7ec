#pragma once

#include <string>

namespace lanedb {

// Sets this process's environment so that `program`, which it is about to exec, finds the virtual GPU as it
// would under the debugger. What that takes on disk is removed when the process ends.
void offer_virtual_gpu_without_debugger(const std::string& program);

}  // namespace lanedb
