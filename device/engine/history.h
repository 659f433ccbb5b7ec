#pragma once

#include <algorithm>
#include <cstring>
#include <utility>

#include "device/engine/grid.h"
#include "device/engine/journal.h"

namespace lanedb::engine {

// One decision of the scheduler, with all that is needed to repeat it.
struct Turn {
  enum class Kind : std::uint16_t {
    Run,
    Admit,
    Release,  // of the barrier that the thread's work-group waits at
    Change,   // whatever the debugger did, which is never repeated: it has an interval to itself
  };

  // Where a thread stands in its turn. Calls and loops spend the budget, so with that and the depth alike it
  // is in one function, and comes to no operation twice. So the low bits tell budgets and operations apart.
  static std::uint32_t place_of(const Op* op, std::uint32_t depth) {
    return static_cast<std::uint32_t>(reinterpret_cast<std::uint64_t>(op) / sizeof(Op) << 8 | depth);
  }
  bool ends_at(const Machine& machine, const Op* op) const {
    return end != 0 && budget == static_cast<std::uint16_t>(machine.budget) &&
           end == place_of(op, machine.thread->frame_count);
  }

  std::uint32_t end = 0;  // a place, or 0 if the thread gave up the processor by itself
  std::uint32_t read_sum = 0;
  std::uint32_t thread = 0;  // the low half of its id; of the first one for Admit
  std::uint16_t budget = 0;
  std::uint16_t slot : 14 = 0;
  Kind kind : 2 = Kind::Run;
};
// A kernel with many barriers records little else.
static_assert(sizeof(Turn) == 16 && abi::max_threads <= 1 << 14 && abi::max_frames < 1 << 8);

// The turns from one checkpoint to the next, and what they changed.
struct Interval {
  std::uint64_t first_turn = 0;
  Difference difference;
  bool is_verified = false;  // a replay has given what was recorded
  // It was cut from the front of the next one during a replay, and that one still covers both.
  bool is_offcut = false;
};

// The record of a launch. The machine can be put at any checkpoint without running anything, and what it then
// runs is journalled too, so that it can always be put back.
class History {
 public:
  History();

  void begin_launch(Grid& grid);
  // 0 forgets everything and records nothing.
  void set_limit(std::uint64_t bytes) {
    bytes = std::min({bytes, largest_limit, pool_.ceiling()});
    if (bytes != limit_ && !is_in_past()) change_limit(bytes);
  }
  Journal* journal() { return limit_ != 0 ? &journal_ : nullptr; }

  // Each must be called before that is changed, in a replay too.
  void save(const Thread& thread) {
    if (is_unsaved(thread_epochs_[thread.slot])) save_anew(thread);
  }
  void save_group(std::size_t place);  // with its threads

  // Recording. `work` is roughly a count of operations.
  void prepare_turn();
  [[gnu::always_inline]] inline void record(const Turn& turn, std::uint64_t work = 0);
  void prepare_change();
  void end_change() {
    if (is_changing_) checkpoint();
  }
  void note_stop();

  std::uint64_t first_turn() const { return count_ != 0 ? intervals_[0].first_turn : open_turn_; }
  std::uint64_t end_turn() const { return end_turn_; }
  Turn& turn(std::uint64_t number) const {
    JournalPage& page = *turn_pages_[number / turns_per_page % most_turn_pages];
    return reinterpret_cast<Turn*>(page.bytes.data())[number % turns_per_page];
  }
  std::uint64_t bytes() const { return pool_.bytes_in_use(); }
  bool has_outgrown_limit() const { return has_outgrown_limit_; }
  // Memory has run out since the latest checkpoint, so there is no way back to it.
  bool has_gap() const { return journal_.has_gap(); }

  // Going back. Checkpoint N is the start of interval N, and the last one is the present.
  void leave_present();
  bool is_in_past() const { return place_ != count_; }
  std::size_t place() const { return place_; }
  Interval& interval(std::size_t index) const { return intervals_[index]; }
  std::uint64_t turn_at(std::size_t checkpoint) const {
    return checkpoint < count_ ? intervals_[checkpoint].first_turn : open_turn_;
  }
  std::size_t interval_of(std::uint64_t turn) const;
  void go_to(std::size_t checkpoint);
  // Makes a checkpoint where a replay stands, if there is room.
  void cut_at(std::uint64_t turn);
  void forget_before(std::size_t checkpoint);
  // Makes the present of where a replay stands.
  void forget_from(std::uint64_t turn);

 private:
  static constexpr std::size_t turns_per_page = JournalPage::room / sizeof(Turn);
  static constexpr std::size_t most_turn_pages = 1 << 20;
  static constexpr std::uint64_t largest_limit = most_turn_pages * sizeof(JournalPage) / 2;
  // A few milliseconds. Going back replays an interval, so this decides how long a reverse step takes.
  static constexpr std::uint64_t work_per_interval = 1'000'000;

  void change_limit(std::uint64_t bytes);
  void save_anew(const Thread& thread);
  bool add_turn_page();
  void start_afresh();
  Difference take_difference();
  void checkpoint();
  void trim();
  void drop_offcuts();
  void release_turn_pages();
  void forget_all();
  bool is_unsaved(std::uint64_t& epoch) const {
    return limit_ != 0 && std::exchange(epoch, epoch_) != epoch_;
  }

  Grid* grid_ = nullptr;
  std::uint64_t limit_ = 0;
  PagePool pool_;
  Journal journal_{pool_};

  MappedArray<Interval> intervals_;
  std::size_t count_ = 0;
  std::size_t place_ = 0;
  MappedArray<JournalPage*> turn_pages_;  // a ring
  std::uint64_t first_page_ = 0;
  std::uint64_t end_page_ = 0;
  std::uint64_t open_turn_ = 0;  // the first since the latest checkpoint
  std::uint64_t end_turn_ = 0;
  bool has_outgrown_limit_ = false;

  // Since the latest checkpoint.
  std::uint64_t work_ = 0;
  std::uint64_t state_bytes_ = 0;
  std::uint64_t bytes_before_ = 0;
  bool is_changing_ = false;

  // When each was last saved.
  std::uint64_t epoch_ = 1;
  std::uint64_t grid_epoch_ = 0;
  MappedArray<std::uint64_t> thread_epochs_;
  MappedArray<std::uint64_t> group_epochs_;
};

// Each interval saves again the threads that it runs. Making it as many operations long as that takes bytes
// keeps the saving to a few per cent of the time.
inline void History::prepare_turn() {
  if (limit_ != 0 && (is_changing_ || has_gap() || work_ >= std::max(work_per_interval, state_bytes_) ||
                      bytes() > std::min(bytes_before_ + limit_ / 4, limit_)))
    checkpoint();
}

void History::record(const Turn& turn, std::uint64_t work) {
  // So history begins with the first work-group in place.
  if (limit_ == 0 && turn.kind != Turn::Kind::Run) return;
  const std::uint64_t number = end_turn_++;
  if (limit_ == 0 || (number >= end_page_ * turns_per_page && !add_turn_page())) return;
  // All at once, since setting bit-fields would first read memory that is in no cache.
  std::memcpy(&this->turn(number), &turn, sizeof turn);
  work_ += work;
}

}  // namespace lanedb::engine
