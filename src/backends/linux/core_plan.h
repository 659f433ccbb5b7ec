#pragma once

#include <sys/types.h>

#include <cstdint>
#include <vector>

#include "backends/linux/memory.h"
#include "target/core_file.h"

namespace lanedb::native {

struct CorePiece {
  PcRange range;
  std::uint32_t flags = 0;  // PF_R and so on
  bool is_stored = false;   // or else it is still as it was mapped
};

struct CorePlan {
  std::vector<CorePiece> pieces;  // ascending
  std::vector<CoreMapping> files;
};

// Decides what of a stopped process's memory goes in its core file. It follows coredump_filter and
// MADV_DONTDUMP, and finds untouched pages without touching them. `excluded` is the debugger's own.
CorePlan plan_core(pid_t task, const Memory& memory, std::vector<PcRange> excluded);

}  // namespace lanedb::native
