#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "runtimes/numba/frame_traffic.h"

// Numba gives each assignment to a variable a stack slot of its own (total, total$1, ...), and clears a slot
// once the program no longer needs it. The debug information says neither which slot is current nor which
// have been cleared, so both are worked out from the stores in the unoptimised code.
namespace lanedb::numba {

struct Slot {
  Extent extent;
  const void* type = nullptr;  // only compared
  int line = 0;                // of its first assignment
  bool is_argument = false;
  bool has_pointers = false;
  bool is_bool = false;
};

// Where the bytes of a value that has left its slot can still be had.
struct Remnant {
  struct Part {
    std::int64_t offset = 0;
    std::int64_t size = 0;
    std::optional<std::uint64_t> constant;
    std::vector<Place> copies;
    bool is_low_bit = false;  // of the copies

    bool operator==(const Part&) const = default;
  };

  std::size_t slot = 0;  // which has its type
  std::vector<Part> parts;

  bool operator==(const Remnant&) const = default;
};

struct Whereabouts {
  std::vector<std::size_t> holders;  // hold the current value on every path
  // Each holds either that or zeros, depending on the path. If all have zeros, `if_all_zero` is the one to
  // show.
  std::vector<std::size_t> candidates;
  std::optional<std::size_t> if_all_zero;
  std::optional<Remnant> remnant;
  bool is_unassigned = false;
};

// The slots of one variable.
class SlotFlow {
 public:
  static constexpr std::size_t kMaxSlots = 64;

  // The graph and its traffic must outlive this.
  SlotFlow(const CodeGraph& graph, const FrameTraffic& traffic, std::vector<Slot> slots,
           const std::function<int(Pc)>& line_at);

  // Before the instruction at `pc`, or during it if that is a call.
  Whereabouts at(Pc pc) const;

 private:
  using Mask = std::uint64_t;

  // The stores that together fill one slot.
  struct Write {
    enum class Effect { None, Assign, Clear };

    std::size_t slot = 0;
    std::size_t last = 0;  // the index of its last access
    bool is_zero = true;
    Mask equals = 0;  // the slots that are known to hold the same
    std::vector<Remnant::Part> parts;
    Effect effect = Effect::Assign;
  };

  // What the slots may hold, over all paths.
  struct State {
    Mask current = 0;
    Mask stale = 0;
    Mask cleared = ~Mask{0};
    bool may_be_assigned = false;
    std::optional<Remnant> remnant;

    Mask holders() const { return current & ~stale & ~cleared; }
    void join(const State& other);
    bool operator==(const State&) const = default;
  };

  std::vector<Write> find_writes(const std::vector<StackAccess>& accesses) const;
  void add_store(Write& write, const StackAccess& store) const;
  Mask live_before(std::size_t block, std::size_t access) const;
  void find_liveness();
  void classify_zeros(const std::function<int(Pc)>& line_at);
  void apply(const Write& write, State& state) const;
  State run(std::size_t block, Pc until) const;

  const CodeGraph& graph_;
  const FrameTraffic& traffic_;
  std::vector<Slot> slots_;
  std::vector<std::vector<Write>> writes_;  // for each block
  std::vector<Mask> live_in_;
  std::vector<std::optional<State>> entering_;
};

}  // namespace lanedb::numba
