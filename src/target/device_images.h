#pragma once

#include <vector>

#include "symbols/module_image.h"

namespace lanedb {

// What a host's Target can also be, if its reads and writes reach the global memory of its devices.
class DeviceImages {
 public:
  virtual ~DeviceImages() = default;

  // What all of them have loaded now.
  virtual std::vector<ModuleImage> device_images() = 0;
};

}  // namespace lanedb
