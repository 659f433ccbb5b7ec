#pragma once

#include <functional>
#include <memory>
#include <string>

#include "target/launcher.h"

namespace lanedb {

// Makes the host's targets with the virtual GPU added: programs are offered the driver at `library`, and
// the device appears when one first runs a kernel on it. An attach has no LaunchSpec to say whether the user
// wants the device, so `is_enabled` does.
std::unique_ptr<Launcher> add_virtual_gpu(std::unique_ptr<Launcher> host, std::string library,
                                          std::function<bool()> is_enabled = {});

// By `set vgpu off`, or by the variable that does the same.
bool is_virtual_gpu_disabled(const LaunchSpec& spec);

// The driver that was built or installed with this program.
std::string virtual_gpu_library();

}  // namespace lanedb
