#pragma once

#include "backends/cuda/images.h"
#include "backends/cuda/warps.h"

namespace lanedb::cuda {

// What has happened to a warp with a fault, and to which of its lanes.
SignalReceived explain_fault(Gpu& gpu, const Images& images, const Warp& warp);

// One line on a fault whose warp has finished.
std::string describe_orphan(const Images& images, const DeviceFault& fault);

// Also those that the hardware takes for breakpoints: a failed assertion, and the program's own trap.
Fault fault_of(const Images& images, const Warp& warp);

// The host's signal that is closest.
int signal_for(Fault fault);

}  // namespace lanedb::cuda
