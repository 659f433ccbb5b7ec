#pragma once

#include "device/engine/debug_port.h"
#include "device/engine/grid.h"
#include "device/engine/replay.h"

namespace lanedb::engine {

// Runs the threads of one launch, in an order that depends only on the launch and the debugger's commands.
//
// A thread runs until it ends, waits at a barrier or has spent its budget. A further work-group starts when
// nothing else can run, or when a budget runs out, since that thread may be spinning on one yet to come.
// While the launch is in its past, history decides what runs, and the commands only where to stop.
class Scheduler {
 public:
  Scheduler(Machine& machine, Grid& grid, DebugPort& port, ReplayMemory& memory);

  // The status is that of the fault that ended the launch. If none did, the message tells of the first
  // overrun that no debugger has seen.
  LaunchResult run();

 private:
  // The queue is kept apart from the threads, so that it waits unchanged while they are in the past.
  struct QueuePlace {
    QueuePlace* next;
    bool is_queued;
    bool was_gathered;  // at the site where it stands
  };

  void enqueue(Thread& thread);
  Thread* take_next();
  bool admit();
  void record(const Turn& turn);
  void run_turn(Thread& thread);
  void replay_turn();
  void obey(const Thread& thread);
  // `depth` is the thread's at the start of its turn.
  const Op* run_one(const Op* op, abi::ThreadCommand& command, std::uint32_t depth);
  void note_news(const Thread& thread);
  void settle(Thread& thread);
  void release_if_complete(Group& group);
  void gather_at(const Op* op);
  bool release_misses();
  bool release_ignored_hits();
  void pass_fault(Thread& thread);
  void stop(bool is_stalled);
  void take_commands(Group& group);

  Machine& machine_;
  Grid& grid_;
  DebugPort& port_;
  Watches& watches_;
  History& history_;
  Replay replay_;
  std::array<QueuePlace, abi::max_threads> queue_;  // by slot
  QueuePlace* first_ready_ = nullptr;
  QueuePlace** ready_end_ = &first_ready_;
  bool must_stop_ = false;
  bool has_pulled_hit_ = false;
  std::uint64_t gathering_turns_ = 0;  // how many more the others may take to reach a site that was hit
  bool has_only_misses_ = false;       // all that have gathered have a false condition
  Thread* new_fault_ = nullptr;
  DebugPort::News news_;
  LaunchResult result_;
};

}  // namespace lanedb::engine
