#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "base/address.h"

namespace lanedb::cuda {

// What a forked child inherits of the driver's session with the debugger, and would hang on.
struct Inheritance {
  // The variables of the handshake, with the values that they had before it.
  std::vector<std::pair<Address, std::uint32_t>> old_values;
  // From then on the child cannot use CUDA, and the driver starts no children of its own.
  bool has_context = false;

  // The child must be stopped, and have a copy of the memory.
  void undo_in(int child) const;
};

}  // namespace lanedb::cuda
