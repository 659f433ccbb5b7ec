#pragma once

#include "backends/cuda/images.h"
#include "backends/cuda/warps.h"

namespace lanedb::cuda {

// What has happened to a warp with a fault, and to which of its lanes.
SignalReceived explain_fault(Gpu& gpu, const Images& images, const Warp& warp);

// Whether it stands at a trap instruction of the program, or just after one.
bool follows_trap(const Images& images, const Warp& warp);

// The host's signal that is closest.
int signal_for(Fault fault);

}  // namespace lanedb::cuda
