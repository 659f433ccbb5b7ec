#pragma once

#include <memory>

namespace lanedb {

class Target;

// The host of a core file, with the virtual GPU if the program had used it. If the device's state cannot be
// read, that is one of the core file's warnings.
std::shared_ptr<Target> add_stored_virtual_gpu(std::shared_ptr<Target> core);

}  // namespace lanedb
