// The state of a running launch. All of it is plain data, so that a checkpoint is a copy.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "base/work_item.h"
#include "device/abi/addresses.h"
#include "device/engine/code.h"
#include "device/engine/journal.h"

namespace lanedb::engine {

using Mask = std::uint32_t;

// Lanes that wait to run from an operation.
struct Path {
  const Op* op;
  Mask lanes;
};

struct Frame {
  const Function* function;
  const Op* call;  // in the caller; null in the kernel's frame
  std::uint32_t base;
  std::uint32_t caller_top;
  std::uint32_t first_path;  // its paths are those from here on, the lowest operation last
  Mask entered;
  Mask lanes;  // those that have not returned
};

struct Thread;

struct Group {
  Dim3 id;
  Dim3 size;
  std::uint8_t* local_memory;
  std::span<Thread> threads;
  std::uint32_t unfinished;
  std::uint32_t at_barrier;
  bool is_pulled;  // the thread that the user moves waits at a barrier for the others
};

// One sub-group.
struct Thread {
  std::uint64_t id;
  std::uint32_t slot;
  std::uint32_t index;  // within its group
  Group* group;
  bool is_finished;
  bool is_published;  // its record in the arena is up to date
  abi::Stop stop;
  const Op* op;  // where it goes on; not kept up to date while it runs
  Mask active;
  Mask faulting;
  bool has_overrun;  // its fault is an access just outside an array, which hardware would let pass
  std::uint8_t* stack;
  std::uint32_t stack_size;  // in bytes of one lane, like `top` and every private address
  std::uint32_t top;
  std::uint32_t debugger_calls;  // how many calls made by the debugger it is inside
  std::uint32_t path_count;
  std::uint32_t frame_count;
  std::array<Path, abi::max_width + 1> paths;
  std::array<Frame, abi::max_frames> frames;

  Frame& frame() { return frames[frame_count - 1]; }
  const Frame& frame() const { return frames[frame_count - 1]; }
};

// How far above a thread's stack its second copy starts, which keeps the origins of the pointers in it. The
// odd planes keep the two in different cache sets.
constexpr std::size_t origin_distance(std::uint32_t stack_size, unsigned width) {
  return (std::size_t{stack_size} + 4 * 7) * width;
}

class AllocationTable;
class Output;
class Sites;
class Watches;

// What operations work on: the thread that has the processor, with its hottest state to hand.
struct Machine {
  std::array<std::uint8_t*, 4> bases;  // where each Base is, less its own number
  Mask active;
  std::uint32_t width;
  const Op* waiting;  // the lowest operation that other lanes of this frame wait at
  std::int64_t budget;
  Thread* thread;
  std::array<Chunk, abi::max_width / 8> lane_masks;  // all ones in each active lane

  std::size_t origin_distance;  // from a plane of the stack to the origin that is kept for it
  std::uint32_t seal;           // differs from launch to launch, as the meaning of origins does

  std::uint64_t launch;  // its serial number, from 1
  const Code* code;
  std::uint64_t local_size;
  AllocationTable* allocations;
  Output* output;
  Sites* sites;
  // Observers, each null unless it is wanted.
  Checker* checker;
  Journal* journal;
  Watches* watches;
  ReadSum read_sum;  // of use only with a journal
  bool is_replaying;
  std::array<char, 1024> fault_message;

  bool has_all_lanes() const { return active == low_bits(width); }
  std::uint32_t* at(Operand operand) const {
    return reinterpret_cast<std::uint32_t*>(bases[operand & 3] + operand);
  }
  std::uint64_t get(Operand operand, unsigned lane, unsigned bits) const {
    const std::uint32_t* planes = at(operand);
    return bits > 32 ? planes[lane] | std::uint64_t{planes[width + lane]} << 32 : planes[lane];
  }
  void set(Operand operand, unsigned lane, unsigned bits, std::uint64_t value) const {
    std::uint32_t* planes = at(operand);
    planes[lane] = static_cast<std::uint32_t>(value & low_bits(bits));
    if (bits > 32) planes[width + lane] = static_cast<std::uint32_t>((value & low_bits(bits)) >> 32);
  }
  std::uint8_t* frame_of(const Thread& owner) const {
    return owner.stack + std::size_t{owner.frame().base} * width;
  }
};

// Gives up the processor, to go on from `op`.
inline const Op* suspend(Machine& machine, const Op* op, abi::Stop stop) {
  machine.thread->op = op;
  machine.thread->active = machine.active;
  machine.thread->stop = stop;
  return nullptr;
}

template <typename Detail>
const Detail& detail_of(const Op* op) {
  return *static_cast<const Detail*>(op->detail);
}

}  // namespace lanedb::engine
