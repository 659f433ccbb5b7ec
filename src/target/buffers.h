#pragma once

#include <cstdint>
#include <vector>

namespace lanedb {

struct Buffer {
  std::uint64_t address = 0;  // in Space::Generic
  std::uint64_t size = 0;
};

// A device that knows which memory its kernels may touch implements this beside Target.
class Buffers {
 public:
  virtual ~Buffers() = default;

  // In any order. Some may lie within others, or be empty.
  virtual std::vector<Buffer> buffers() = 0;
};

}  // namespace lanedb
