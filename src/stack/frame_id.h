#pragma once

#include <cstdint>

#include "base/address.h"

namespace lanedb {

// Names one activation of a function in one lane, for as long as it has not returned.
struct FrameId {
  // The canonical frame address. On a device that keeps its own stack, a number that falls with each call.
  std::uint64_t cfa = 0;
  Pc function = 0;       // the entry of the physical function; 0 if unknown
  int inline_depth = 0;  // 0 for a physical frame; negative for a frame that a tail call has replaced
  Pc inlined_entry = 0;  // tells apart two inlined calls at one depth

  bool operator==(const FrameId&) const = default;

  // Whether this one was called, directly or not, by `other`, supposing that both are on one stack. A
  // function and the one that it jumps to in a tail call differ, but neither is inner.
  bool is_inner_than(const FrameId& other) const {
    return cfa != other.cfa ? cfa < other.cfa : inline_depth > other.inline_depth;
  }
  // The frame that this one is inlined in, or itself.
  FrameId physical() const { return {cfa, function}; }
};

}  // namespace lanedb
