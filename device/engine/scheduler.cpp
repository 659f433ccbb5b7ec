#include "device/engine/scheduler.h"

#include <utility>

#include "base/lanes.h"
#include "device/engine/built_in_variables.h"
#include "device/engine/checker.h"
#include "device/engine/flow.h"
#include "device/engine/library.h"

namespace lanedb::engine {
namespace {

using abi::Action;
using abi::Stop;
using Status = LaunchResult::Status;

// Only calls and loops spend the budget, and changing threads takes time too.
constexpr std::int64_t least_work_of_turn = 100;
constexpr std::uint64_t gathering_turns_per_thread = 16;

Status status_of(Stop fault) {
  if (fault == Stop::BadAccess) return Status::BadAccess;
  if (fault == Stop::AssertFailed) return Status::AssertFailed;
  return fault == Stop::Trap ? Status::Trapped : Status::OutOfResources;
}

}  // namespace

// NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): a slot's place in the queue is set when it is used
Scheduler::Scheduler(Machine& machine, Grid& grid, DebugPort& port, ReplayMemory& memory)
    : machine_(machine),
      grid_(grid),
      port_(port),
      watches_(port.watches()),
      history_(memory.history),
      replay_(machine, grid, memory, watches_) {}

LaunchResult Scheduler::run() {
  while (!grid_.is_done() && result_.status == Status::Completed) {
    if (must_stop_ || port_.is_interrupted()) {
      stop(false);
    } else if (replay_.is_in_past()) {
      replay_turn();
    } else if (Thread* thread = take_next()) {
      run_turn(*thread);
      settle(*thread);
      if (gathering_turns_ != 0 && --gathering_turns_ == 0 && !release_misses() && !release_ignored_hits())
        must_stop_ = true;
      if (port_.runs_out_of_patience()) must_stop_ = true;
    } else if (has_pulled_hit_ || (!release_misses() && !admit() && !release_ignored_hits())) {
      stop(gathering_turns_ == 0 && !has_pulled_hit_);
    }
  }
  return result_;
}

void Scheduler::enqueue(Thread& thread) {
  QueuePlace& place = queue_[thread.slot];
  if (place.is_queued) return;
  place.next = nullptr;
  place.is_queued = true;
  *ready_end_ = &place;
  ready_end_ = &place.next;
}

// Held threads keep their places, so that stopping in the debugger does not reorder the others.
Thread* Scheduler::take_next() {
  for (QueuePlace** link = &first_ready_; *link;) {
    QueuePlace& place = **link;
    Thread& thread = grid_.threads()[&place - queue_.data()];
    const bool is_ready = thread.stop == Stop::None;
    if (is_ready && port_.command(thread).action == Action::Hold && !thread.group->is_pulled) {
      link = &place.next;
      continue;
    }
    *link = place.next;
    if (!*link) ready_end_ = link;
    place.is_queued = false;
    if (is_ready) return &thread;
  }
  return nullptr;
}

bool Scheduler::admit() {
  if (port_.holds_launch() || gathering_turns_ != 0 || !grid_.can_admit()) return false;
  record(Turn{.thread = static_cast<std::uint32_t>(grid_.next_thread_id()), .kind = Turn::Kind::Admit});
  history_.save_group(grid_.next_place());
  for (Thread& thread : grid_.admit().threads) {
    port_.command(thread) = {};
    queue_[thread.slot] = {};
    enqueue(thread);
  }
  return true;
}

// For what is about to happen, if it is no thread's turn. All that happens during a call by the debugger is
// one change.
void Scheduler::record(const Turn& turn) {
  if (port_.calls().is_any_running()) return history_.prepare_change();
  history_.end_change();
  history_.record(turn);
}

void Scheduler::obey(const Thread& thread) {
  const abi::ThreadCommand& command = port_.command(thread);
  port_.sites().gathers_misses =
      command.action == Action::Continue && !command.leads && !replay_.is_in_past();
  port_.sites().are_ignored =
      thread.debugger_calls != 0 || (machine_.is_replaying && command.action == Action::Hold);
  machine_.watches = !watches_.records().empty() && watches_.select_for(thread) ? &watches_ : nullptr;
}

void Scheduler::run_turn(Thread& thread) {
  history_.set_limit(port_.history_limit());
  port_.calls().is_any_running() ? history_.prepare_change() : history_.prepare_turn();
  history_.save(thread);

  abi::ThreadCommand& command = port_.command(thread);
  Machine& machine = machine_;
  switch_to(machine, thread);
  obey(thread);
  port_.sites().waited_at = std::exchange(queue_[thread.slot].was_gathered, false) ? thread.op : nullptr;
  machine.budget = operations_per_turn;
  machine.journal = history_.journal();
  machine.read_sum = {};
  thread.is_published = false;
  const Op* const first = thread.op;
  const std::uint32_t depth = thread.frame_count;
  const Op* op = thread.op;
  if (command.action == Action::Step || machine.watches) {
    while (op) op = run_one(op, command, depth);
  } else {
    command.has_moved = true;
    if (std::exchange(command.passes_site, false)) op = op->action(machine, op);
    if (op) run_from(machine, op);
  }

  const bool was_cut_short = thread.stop != Stop::None && thread.stop != Stop::Barrier;
  const bool is_empty = was_cut_short && thread.op == first && thread.frame_count == depth &&
                        machine.budget == operations_per_turn;
  if (is_empty || port_.calls().is_any_running()) return;
  history_.record(Turn{.end = was_cut_short ? Turn::place_of(thread.op, thread.frame_count) : 0,
                       .read_sum = digest(machine.read_sum),
                       .thread = static_cast<std::uint32_t>(thread.id),
                       .budget = static_cast<std::uint16_t>(machine.budget),
                       .slot = static_cast<std::uint16_t>(thread.slot)},
                  operations_per_turn - machine.budget + least_work_of_turn);
  grid_.last_move(thread) = {history_.end_turn()};
}

void Scheduler::replay_turn() {
  // The debugger is told that part of history has been passed over.
  must_stop_ = !replay_.verify_ahead();
  if (must_stop_) return;
  const Turn turn = replay_.next_turn();
  if (turn.kind == Turn::Kind::Run) {
    const Thread& thread = grid_.threads()[turn.slot];
    abi::ThreadCommand& command = port_.command(thread);
    const std::uint32_t depth = thread.frame_count;
    obey(thread);
    const Replay::Progress progress = replay_.play([&](const Op* op) { return run_one(op, command, depth); });
    if (progress == Replay::Progress::Paused) news_ = {&thread, replay_.reason()};
    must_stop_ = progress != Replay::Progress::TurnDone;
    if (progress == Replay::Progress::Diverged) return;
    note_news(thread);
  } else {
    const std::uint64_t first_new = grid_.next_thread_id();
    const std::size_t count = turn.kind == Turn::Kind::Admit ? grid_.threads_per_group() : 0;
    const std::size_t first_slot = count != 0 ? grid_.next_place() * count : 0;
    replay_.play([](const Op* op) { return op; });
    for (const Thread& thread : grid_.threads().subspan(first_slot, count))
      if (thread.id >= first_new)
        port_.command(thread) = {.action = port_.holds_launch() ? Action::Hold : Action::Continue};
    news_.has_passed_change = must_stop_ = turn.kind == Turn::Kind::Change && !watches_.records().empty();
  }
  must_stop_ |= !replay_.is_in_past();
}

const Op* Scheduler::run_one(const Op* op, abi::ThreadCommand& command, std::uint32_t depth) {
  if (op->is_stop && watches_.has_noted()) return suspend(machine_, op, Stop::StepDone);
  bool counts = false;
  if (command.action == Action::Step) {
    const Thread& thread = *machine_.thread;
    const Mask followed = command.followed & thread.frames[0].lanes;
    counts = followed == 0 || (followed & machine_.active) != 0;
    const Pc pc = thread.frame().function->module_base + op->pc;
    const bool is_in_range =
        thread.frame_count == depth && command.range_begin <= pc && pc < command.range_end;
    if (counts && op->is_stop && command.has_moved && (!is_in_range || op->run != op->action))
      return suspend(machine_, op, Stop::StepDone);
  }
  const Handler handler = std::exchange(command.passes_site, false) || counts ? op->action : op->run;
  command.has_moved = true;
  return machine_.watches ? watches_.run(machine_, op, handler) : handler(machine_, op);
}

// After a turn, with a finished thread already taken from its group.
void Scheduler::note_news(const Thread& thread) {
  if (thread.is_finished) {
    must_stop_ |= port_.command(thread).leads != 0;
    watches_.note_end(thread);
  }
  if (!watches_.has_noted()) return;
  watches_.publish(thread.id);
  must_stop_ = true;
}

void Scheduler::settle(Thread& thread) {
  Group& group = *thread.group;
  const abi::ThreadCommand& command = port_.command(thread);
  if (thread.is_finished) grid_.finish(thread);
  note_news(thread);
  if (thread.is_finished) return release_if_complete(group);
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
      has_only_misses_ |= gathering_turns_ == 0;
      return gather_at(thread.op);
    case Stop::Site:
      has_only_misses_ = false;
      // It is on its way to the leader's barrier. The debugger hears of such hits together.
      if (command.action == Action::Hold) {
        has_pulled_hit_ = true;
        return;
      }
      if (!command.leads) return gather_at(thread.op);
      break;
    default:
      if (is_fault(thread.stop)) new_fault_ = &thread;
  }
  must_stop_ = true;
}

void Scheduler::release_if_complete(Group& group) {
  if (group.at_barrier == 0 || group.at_barrier != group.unfinished) return;
  if (machine_.checker && !machine_.checker->may_release(machine_, group)) {
    must_stop_ = true;
    return;
  }
  record(Turn{.slot = static_cast<std::uint16_t>(group.threads[0].slot), .kind = Turn::Kind::Release});
  history_.save_group(grid_.place_of(group));
  open_barrier(machine_, group);
  for (Thread& thread : group.threads) {
    if (thread.is_finished) continue;
    port_.command(thread).passes_site = false;
    enqueue(thread);
  }
}

void Scheduler::gather_at(const Op* op) {
  if (gathering_turns_ != 0) return;
  while (admit()) continue;
  port_.sites().gathering_point = op;
  gathering_turns_ = grid_.threads().size() * gathering_turns_per_thread;
}

// Ends a gathering at which no thread's condition held, of which the debugger need not hear.
bool Scheduler::release_misses() {
  if (must_stop_ || !std::exchange(has_only_misses_, false)) return false;
  gathering_turns_ = 0;
  port_.sites().gathering_point = nullptr;
  for (Thread& thread : grid_.threads()) {
    if (thread.is_finished || thread.stop != Stop::Gathered) continue;
    thread.stop = Stop::None;
    thread.is_published = false;
    port_.command(thread).passes_site = true;
    enqueue(thread);
  }
  return true;
}

// Ends a gathering whose hits are all to be ignored. It does just what the debugger would have it do, so that
// the order of hits is the same whoever counts them.
bool Scheduler::release_ignored_hits() {
  if (must_stop_ || has_pulled_hit_ || !port_.sites().ignore_hits(machine_, grid_.threads())) return false;
  port_.note_ignored_hits();
  gathering_turns_ = 0;
  port_.sites().gathering_point = nullptr;
  machine_.output->flush();
  for (const Thread& thread : grid_.threads())
    if (!thread.is_finished && thread.stop == Stop::Site) port_.command(thread).passes_site = true;
  for (Group& group : grid_.groups()) take_commands(group);
  return true;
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
  must_stop_ = has_only_misses_ = has_pulled_hit_ = false;
  gathering_turns_ = 0;
  port_.sites().gathering_point = nullptr;
  Thread* fault = std::exchange(new_fault_, nullptr);
  if (fault && !port_.is_attached()) return pass_fault(*fault);
  machine_.output->flush();
  if (!replay_.is_in_past()) history_.note_stop();
  news_.is_stalled = is_stalled;
  port_.stop(fault ? machine_.fault_message.data() : "", std::exchange(news_, {}), replay_);
  if (!port_.is_attached()) replay_.go_to({history_.end_turn()});
  if (replay_.take_new_present()) {
    for (; first_ready_; first_ready_ = first_ready_->next) first_ready_->is_queued = false;
    ready_end_ = &first_ready_;
  }
  if (replay_.is_in_past()) return;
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
    } else if (!is_held || thread.stop < Stop::CallReturned) {
      queue_[thread.slot].was_gathered |= thread.stop == Stop::Gathered;
      if (std::exchange(thread.stop, Stop::None) != Stop::None) thread.is_published = false;
      enqueue(thread);
    }
  }
  release_if_complete(group);
}

}  // namespace lanedb::engine
