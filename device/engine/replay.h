#pragma once

#include <bit>

#include "device/engine/flow.h"
#include "device/engine/history.h"
#include "device/engine/library.h"
#include "device/engine/watches.h"

namespace lanedb::engine {

constexpr std::int64_t operations_per_turn = 20'000;
static_assert(operations_per_turn <= UINT16_MAX, "a Turn keeps the low bits of a budget");

// Lets a work-group go on from its barrier.
void open_barrier(Machine& machine, Group& group);

// What lasts from one launch to the next, so that a launch need not map it.
struct ReplayMemory {
  ReplayMemory() { trace.make_room(abi::max_traced); }

  History history;
  Output silence;
  MappedArray<abi::TraceRecord> trace;
};

// Moves a launch through its history by repeating its turns. The kernel's output and the checks stay in the
// present.
class Replay {
 public:
  enum class Progress {
    Paused,  // before an operation, for the reason that reason() gives
    TurnDone,
    Diverged,  // the machine now stands after the part that cannot be repeated, and history starts there
  };

  Replay(Machine& machine, Grid& grid, ReplayMemory& memory, Watches& watches);

  History& history() const { return history_; }
  bool is_in_past() const { return history_.is_in_past(); }
  abi::Moment now() const { return is_in_past() ? now_ : abi::Moment{history_.end_turn()}; }
  void describe(abi::HistoryRecord& record) const;

  // The debugger's requests.
  void go_back(const abi::Search& search, abi::HistoryRecord& answer);
  void trace(const abi::Search& search, abi::HistoryRecord& answer);
  void go_to(abi::Moment moment);
  // The debugger is about to change these, which has no future that is recorded.
  void prepare_change(const Thread& thread);
  void prepare_change(std::uint64_t address, std::uint64_t size);
  // Whether the future has been forgotten since this was last asked.
  bool take_new_present() { return std::exchange(has_new_present_, false); }

  // Going forwards in the past. False if the turns ahead turn out not to be repeatable.
  bool verify_ahead();
  const Turn& next_turn() const { return history_.turn(now_.turn); }
  // Plays the rest of that turn. `run` carries out one operation, or suspends the thread before it with
  // Stop::Site or Stop::StepDone.
  template <typename Run>
  Progress play(Run run);
  abi::Stop reason() const { return reason_; }

 private:
  struct Sighting {
    abi::Moment moment;
    abi::Moment after;
    std::uint64_t thread = 0;  // 0 for none
    bool is_at_site = false;
  };

  void leave_present();
  void forget_future();
  void go_to_checkpoint(std::size_t checkpoint);
  void set_replaying(bool is_replaying);
  const Op* begin_turn(const Turn& turn);
  Progress end_turn(const Turn& turn, bool was_cut_short);
  Progress pause();
  Progress pass_over_interval();
  // From the checkpoint before `from` up to `until`, which are in one interval. False if it has diverged.
  template <typename Play>
  bool play_span(std::uint64_t from, abi::Moment until, Play play_turn);
  Progress play_quietly(abi::Moment until);
  Progress play_searching(const abi::Search& search, abi::Moment until, Sighting& latest);
  bool has_turn_of(std::uint64_t thread, std::size_t interval) const;
  bool may_hold_sighting(const abi::Search& search, std::size_t interval) const;

  Machine& machine_;
  Grid& grid_;
  ReplayMemory& memory_;
  History& history_;
  Watches& watches_;
  Output* const output_;
  abi::Moment now_{};
  // Where a turn has been paused.
  std::int64_t budget_ = 0;
  ReadSum read_sum_;
  abi::Stop reason_ = abi::Stop::None;
  bool is_replaying_ = false;
  bool has_lost_input_ = false;
  bool has_new_present_ = false;
};

inline std::uint32_t digest(const ReadSum& reads) {
  std::uint64_t all = reads.sum;
  for (const std::uint64_t pair : reads.lanes) all = (std::rotl(all, 29) + pair) * 0x9e3779b97f4a7c15;
  return static_cast<std::uint32_t>(all ^ all >> 32);
}

template <typename Run>
Replay::Progress Replay::play(Run run) {
  const Turn turn = next_turn();
  const Op* op = begin_turn(turn);
  for (; op; ++now_.operation) {
    if (turn.ends_at(machine_, op)) {
      suspend(machine_, op, abi::Stop::None);
      return end_turn(turn, true);
    }
    op = run(op);
    if (!op && (machine_.thread->stop == abi::Stop::Site || machine_.thread->stop == abi::Stop::StepDone))
      return pause();
  }
  return end_turn(turn, false);
}

}  // namespace lanedb::engine
