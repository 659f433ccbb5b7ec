#pragma once

namespace lanedb {
class Module;
}

namespace lanedb::cuda {

// numba-cuda begins a block of code with copies that have the lines of later statements, so that a breakpoint
// there would stop before the statements above it have run. This gives them the line that really comes first.
// It does nothing to other modules.
void correct_numba_lines(const Module& module);

}  // namespace lanedb::cuda
