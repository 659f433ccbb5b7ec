#pragma once

#include "device/engine/debug_port.h"
#include "device/engine/grid.h"

namespace lanedb::engine {

// Runs the threads of one launch, in an order that depends only on the launch and the debugger's commands.
//
// A thread runs until it ends, waits at a barrier or has spent its budget. A further work-group starts when
// nothing else can run, or when a budget runs out, since that thread may be spinning on one yet to come.
class Scheduler {
 public:
  Scheduler(Machine& machine, Grid& grid, DebugPort& port) : machine_(machine), grid_(grid), port_(port) {}

  // The status is that of the fault that ended the launch. If none did, the message tells of the first
  // overrun that no debugger has seen.
  LaunchResult run();

 private:
  void enqueue(Thread& thread);
  Thread* take_next();
  bool admit();
  void run_slice(Thread& thread);
  void step(const Op* op, abi::ThreadCommand& command);
  void settle(Thread& thread);
  void release_if_complete(Group& group);
  void gather_at(const Op* op);
  void pass_fault(Thread& thread);
  void stop(bool is_stalled);
  void take_commands(Group& group);

  Machine& machine_;
  Grid& grid_;
  DebugPort& port_;
  Thread* first_ready_ = nullptr;
  Thread** ready_end_ = &first_ready_;
  bool must_stop_ = false;
  std::uint64_t gathering_slices_ = 0;  // how many more the others may take to reach a site that was hit
  Thread* new_fault_ = nullptr;
  LaunchResult result_;
};

}  // namespace lanedb::engine
