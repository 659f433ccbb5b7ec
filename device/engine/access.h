// Loads and stores through pointers. Each names the pointer's origin, and checks every lane before it carries
// out any.
#pragma once

#include "device/engine/code.h"

namespace lanedb::engine {

Handler load_handler(std::uint64_t size);   // result = the `size` bytes at a + number
Handler store_handler(std::uint64_t size);  // the `size` bytes at a + number = b
// The same for a pointer. Its origin is the result's third plane, or other_origin.
Handler load_pointer_through_handler();
Handler store_pointer_through_handler();

// The pointers with which one access of a trace is known to be within bounds: those of one origin and one
// high half, whose low half in lane 0 is at most `span` above `lowest`.
struct Window {
  std::uint32_t bytes;  // that all lanes together touch
  bool is_local;
  std::uint64_t launch = 0;  // it holds only in that one
  std::uint64_t start = 0;   // where the lowest leads: in the process, or in the work-group's local memory
  Origin origin = no_origin;
  std::uint32_t high = 0;
  std::uint32_t lowest = 0;
  std::uint32_t span = 0;
};

// Moves the window to the array that lane 0 points into, if it can, and runs the operation.
const Op* access_outside_window(Machine& machine, const Op* op, Window& window);
// Carries out a store of 4 or 8 bytes in all lanes, side by side, that has been checked. It needs AVX2.
using RowWriter = void (*)(Machine& machine, const Op* op, std::uint8_t* memory);
RowWriter row_writer(unsigned size, unsigned width, bool is_local);

}  // namespace lanedb::engine
