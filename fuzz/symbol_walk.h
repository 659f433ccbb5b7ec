#pragma once

#include "symbols/debug_info.h"

namespace lanedb::fuzz {

// Runs it, in a world where all memory and the first registers can be read.
void run_location(const LocationProgram& program);
// Reads every part that is otherwise read only when a user asks for it.
void read_all(const DebugInfo& info);

}  // namespace lanedb::fuzz
