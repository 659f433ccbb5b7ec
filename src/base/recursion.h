#pragma once

#include <string_view>

namespace lanedb {

// Call it in every recursion whose depth the input decides. Once the thread has used half of its stack, it
// throws Error(BadInput): "WHAT is nested too deeply for the stack (see "ulimit -s")."
void check_stack(std::string_view what);

}  // namespace lanedb
