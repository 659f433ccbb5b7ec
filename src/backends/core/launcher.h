#pragma once

#include <functional>
#include <memory>

#include "target/launcher.h"

namespace lanedb {

// Gets the host of a core file, and gives it back with the devices that are stored in its memory.
using StoredDevices = std::function<std::shared_ptr<Target>(std::shared_ptr<Target>)>;

// Lets `processes` open core files too.
std::unique_ptr<Launcher> add_core_files(std::unique_ptr<Launcher> processes, StoredDevices add_devices);

}  // namespace lanedb
