#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "stack/stack.h"

// Where a variable is now.
namespace lanedb {

// A run of a value's bits.
struct Piece {
  enum class Kind {
    Memory,           // at `address`
    Register,         // in the frame's register `id`; `bytes` holds all of that register
    Computed,         // `bytes`, which cannot be assigned to
    ImplicitPointer,  // points `pointee_offset` bytes into `pointee`, which has no address: <synthetic
                      // pointer>
    OptimizedOut,
  };

  Kind kind = Kind::OptimizedOut;
  std::uint64_t bit_size = 0;
  std::uint64_t bit_offset = 0;  // where it starts within the memory or `bytes`, which are always long enough
  Address address;
  Register id{};
  Bytes bytes;
  VariableRef pointee;  // locate it in the same frame
  std::int64_t pointee_offset = 0;
};

struct Located {
  const Type* type = nullptr;  // the variable's, with the bounds of variable-length arrays filled in
  // From the lowest bit up, covering the type exactly. Never empty. The usual case is one Memory piece.
  std::vector<Piece> pieces;
};

// `frame` must be the one whose scope holds the variable; for a global, any frame of the lane. What cannot be
// recovered is OptimizedOut. Throws Error(Memory) if a pointer on the way cannot be read, and
// Error(Unavailable) for thread-local storage that the thread has not allocated.
Located locate(const VariableRef& variable, const Frame& frame);
// With no frame. `target` is null if the program is not running; memory then comes from `modules`. Throws
// Error(Usage) if the variable needs a frame or a thread.
Located locate(const VariableRef& variable, const ModuleList& modules, Target* target, LaneRef lane = {});

// `parameter@entry`: what it held when the function was entered. Absent if that cannot be recovered.
std::optional<Located> locate_at_entry(const VariableRef& parameter, const Frame& frame);

// The innermost frame, from `start` outward, that is running in `scope`: for `function::variable`.
const Frame* find_frame_of(const Scope& scope, const Frame& start);

}  // namespace lanedb
