#pragma once

#include <cstdint>
#include <vector>

namespace lanedb::engine {

struct BlockPlace {
  std::uint32_t block;
  bool is_loop_end;  // not the block itself, but the end of the loop that it heads
};

// Orders the blocks that block 0 reaches so that every loop is contiguous and every edge leads forward, but
// for those to the head of a loop that they are in. A block then precedes its post-dominators outside its
// loops, and follows its dominators. Irreducible loops are fine.
std::vector<BlockPlace> order_blocks(const std::vector<std::vector<std::uint32_t>>& successors);

}  // namespace lanedb::engine
