#pragma once

#include <optional>
#include <vector>

#include "base/address.h"
#include "base/bytes.h"

namespace lanedb::native {

// Where traps must stand so that a thread at `pc` can run freely in `range`, whose bytes are `code`: at each
// address outside that it can reach, and on each instruction inside that calls, returns or jumps to an
// unknown place. Absent if the code cannot be followed, or if `pc` is on such an instruction.
std::optional<std::vector<Pc>> plan_fence(PcRange range, ByteView code, Pc pc);

}  // namespace lanedb::native
