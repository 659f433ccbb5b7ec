#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "device/engine/device.h"

namespace lanedb::engine {

// A kernel in SPIR-V assembly, for the instructions and shapes that compilers seldom emit.
//
// The body starts in the kernel's first block, with the global id as %id, and ends by making %result, a %u32
// that goes to out[id]. Types %bool, %u8, %u16, %u32, %u64, %f32 and %f64 are there, and `%7` and `%7l` stand
// for constants of %u32 and %u64.
struct Kernel {
  std::string body;
  std::string declarations;
  std::string functions;
  std::string annotations;
  unsigned width = 8;
  std::uint64_t items = 8;
  std::uint64_t group_size = 8;
};

struct Outcome {
  LaunchResult result;
  std::vector<std::uint32_t> out;
};

Bytes assemble(const Kernel& kernel);
Outcome run_kernel(const Kernel& kernel);

}  // namespace lanedb::engine
