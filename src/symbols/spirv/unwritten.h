#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "symbols/spirv/body.h"

namespace lanedb::spirv {

struct ByteRun {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
};

// An optimiser removes the stores to members that nothing reads, and still declares the whole variable.
// Gives the bytes of an OpVariable that its function may write, in order; absent if that may be all of its
// members.
std::optional<std::vector<ByteRun>> written_parts(const Module& module, const Body& body, Id variable);

}  // namespace lanedb::spirv
