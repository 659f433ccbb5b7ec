#pragma once

#include <unordered_set>

#include "symbols/spirv/record.h"

namespace lanedb::spirv {

// Where paths meet, Numba copies one version of a variable to another, and gives that code the line of some
// other statement. These are the instructions of those copies, and of the wiping that follows them.
std::unordered_set<Offset> find_version_copies(const Module& module, const Function& function);

}  // namespace lanedb::spirv
