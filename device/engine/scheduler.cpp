#include "device/engine/scheduler.h"

#include <utility>

#include "base/lanes.h"
#include "device/engine/built_in_variables.h"
#include "device/engine/collectives.h"
#include "device/engine/flow.h"
#include "device/engine/library.h"

namespace lanedb::engine {
namespace {

using abi::Action;
using abi::Stop;
using Status = LaunchResult::Status;

constexpr std::int64_t operations_per_slice = 20'000;
constexpr std::uint64_t gathering_slices_per_thread = 16;

Status status_of(Stop fault) {
  if (fault == Stop::BadAccess) return Status::BadAccess;
  if (fault == Stop::AssertFailed) return Status::AssertFailed;
  return fault == Stop::Trap ? Status::Trapped : Status::OutOfResources;
}

}  // namespace

LaunchResult Scheduler::run() {
  while (!grid_.is_done() && result_.status == Status::Completed) {
    if (must_stop_ || port_.is_interrupted()) {
      stop(false);
    } else if (Thread* thread = take_next()) {
      run_slice(*thread);
      settle(*thread);
      if (gathering_slices_ != 0 && --gathering_slices_ == 0) must_stop_ = true;
      if (port_.runs_out_of_patience()) must_stop_ = true;
    } else if (!admit()) {
      stop(gathering_slices_ == 0);
    }
  }
  return result_;
}

void Scheduler::enqueue(Thread& thread) {
  if (std::exchange(thread.is_queued, true)) return;
  thread.next_ready = nullptr;
  *ready_end_ = &thread;
  ready_end_ = &thread.next_ready;
}

// Held threads keep their places, so that stopping in the debugger does not reorder the others.
Thread* Scheduler::take_next() {
  for (Thread** link = &first_ready_; *link;) {
    Thread& thread = **link;
    const bool is_ready = thread.stop == Stop::None;
    if (is_ready && port_.command(thread).action == Action::Hold && !thread.group->is_pulled) {
      link = &thread.next_ready;
      continue;
    }
    *link = thread.next_ready;
    if (!*link) ready_end_ = link;
    thread.is_queued = false;
    if (is_ready) return &thread;
  }
  return nullptr;
}

bool Scheduler::admit() {
  Group* group = port_.holds_launch() || gathering_slices_ != 0 ? nullptr : grid_.admit();
  if (!group) return false;
  for (Thread& thread : group->threads) {
    port_.command(thread) = {};
    enqueue(thread);
  }
  return true;
}

void Scheduler::run_slice(Thread& thread) {
  abi::ThreadCommand& command = port_.command(thread);
  Machine& machine = machine_;
  switch_to(machine, thread);
  machine.budget = operations_per_slice;
  thread.is_published = false;
  port_.sites().are_ignored = command.action == Action::Hold || thread.debugger_calls != 0;
  const Op* op = thread.op;
  if (command.action == Action::Step) return step(op, command);
  command.has_moved = true;
  if (std::exchange(command.passes_site, false)) op = op->action(machine, op);
  while (op) op = op->run(machine, op);
}

void Scheduler::step(const Op* op, abi::ThreadCommand& command) {
  const Thread& thread = *machine_.thread;
  const std::uint32_t depth = thread.frame_count;
  const bool is_in_wrapped_kernel =
      depth == 2 && !thread.frames[0].function->has_lines && thread.frames[1].function->has_lines;
  while (op) {
    const Mask followed = command.followed & thread.frames[0].lanes;
    const bool counts = followed == 0 || (followed & machine_.active) != 0;
    const Pc pc = thread.frame().function->module_base + op->pc;
    const bool is_in_range =
        thread.frame_count == depth && command.range_begin <= pc && pc < command.range_end;
    // Back in a kernel's wrapper there is nothing left to see.
    const bool is_leaving = command.range_end != 0 && thread.frame_count == 1 && is_in_wrapped_kernel;
    if (counts && !is_leaving && op->is_stop && command.has_moved &&
        (!is_in_range || op->run != op->action)) {
      suspend(machine_, op, Stop::StepDone);
      return;
    }
    const bool passes_site = std::exchange(command.passes_site, false) || counts;
    command.has_moved = true;
    op = passes_site ? op->action(machine_, op) : op->run(machine_, op);
  }
}

void Scheduler::settle(Thread& thread) {
  Group& group = *thread.group;
  const abi::ThreadCommand& command = port_.command(thread);
  if (thread.is_finished) {
    must_stop_ |= command.leads != 0;
    if (--group.unfinished == 0) return grid_.retire(group);
    return release_if_complete(group);
  }
  switch (thread.stop) {
    case Stop::None:
      machine_.output->flush();
      admit();
      return enqueue(thread);
    case Stop::Barrier:
      ++group.at_barrier;
      group.is_pulled |= command.leads != 0;
      return release_if_complete(group);
    case Stop::Gathered:
      return;
    case Stop::Site:
      if (!command.leads) return gather_at(thread.op);
      break;
    default:
      if (is_fault(thread.stop)) new_fault_ = &thread;
  }
  must_stop_ = true;
}

void Scheduler::release_if_complete(Group& group) {
  if (group.at_barrier == 0 || group.at_barrier != group.unfinished) return;
  complete_collectives(machine_, group);
  group.at_barrier = 0;
  group.is_pulled = false;
  for (Thread& thread : group.threads) {
    if (thread.is_finished) continue;
    thread.stop = Stop::None;
    ++thread.op;
    thread.is_published = false;
    port_.command(thread).passes_site = false;
    enqueue(thread);
  }
}

void Scheduler::gather_at(const Op* op) {
  if (gathering_slices_ != 0) return;
  while (admit()) continue;
  port_.sites().gathering_point = op;
  gathering_slices_ = grid_.threads().size() * gathering_slices_per_thread;
}

// Goes on after an overrun, and ends the launch after any other fault.
void Scheduler::pass_fault(Thread& thread) {
  if (!thread.has_overrun || (result_.message.empty() && !port_.is_attached())) {
    const Dim3 item = global_id(grid_.launch(), thread, LaneMask(thread.faulting).lowest());
    result_.message =
        fmt::format("work-item ({}, {}, {}): {}", item[0], item[1], item[2], machine_.fault_message.data());
  }
  if (!thread.has_overrun) {
    result_.status = status_of(thread.stop);
    return;
  }
  thread.op->may_overrun = true;
  thread.stop = Stop::None;
  thread.is_published = false;
  enqueue(thread);
}

void Scheduler::stop(bool is_stalled) {
  must_stop_ = false;
  gathering_slices_ = 0;
  port_.sites().gathering_point = nullptr;
  Thread* fault = std::exchange(new_fault_, nullptr);
  if (fault && !port_.is_attached()) return pass_fault(*fault);
  machine_.output->flush();
  port_.stop(fault ? machine_.fault_message.data() : "", is_stalled);
  for (Group& group : grid_.groups()) take_commands(group);
}

void Scheduler::take_commands(Group& group) {
  group.at_barrier = 0;
  group.is_pulled = false;
  for (Thread& thread : group.threads) {
    if (thread.is_finished) continue;
    const abi::ThreadCommand& command = port_.command(thread);
    const bool is_held = command.action == Action::Hold;
    if (thread.stop == Stop::CallReturned && !is_held) port_.calls().end(thread);
    if (thread.stop == Stop::Barrier) {
      ++group.at_barrier;
      group.is_pulled |= command.leads && !is_held;
    } else if (is_fault(thread.stop) && !is_held && !command.retries) {
      pass_fault(thread);
    } else if (!is_held || !(is_fault(thread.stop) || thread.stop == Stop::CallReturned)) {
      if (std::exchange(thread.stop, Stop::None) != Stop::None) thread.is_published = false;
      enqueue(thread);
    }
  }
  release_if_complete(group);
}

}  // namespace lanedb::engine
