// Keeping a process from harm: by the debugger's own signals, and by the debugger's sudden end.
#include <fcntl.h>

#include <algorithm>
#include <charconv>
#include <cstring>

#include "backends/linux/process.h"
#include "base/error.h"

namespace lanedb::native {
namespace {

// Without allocating.
FileDescriptor open_memory(pid_t task) {
  constexpr std::string_view kFolder = "/proc/", kFile = "/mem";
  std::array<char, 32> path{};
  char* number = std::copy(kFolder.begin(), kFolder.end(), path.begin());
  std::copy(kFile.begin(), kFile.end(), std::to_chars(number, path.end() - kFile.size() - 1, task).ptr);
  return FileDescriptor(open(path.data(), O_RDWR | O_CLOEXEC));
}

}  // namespace

FaultActions::IsRaisedElsewhere Process::raised_outside(const Thread& thread) const {
  return [this, id = thread.id](int signal) {
    return std::any_of(threads_.begin(), threads_.end(), [&](const auto& each) {
      return each.first != id && each.second.tracee.has_unseen_signal(signal);
    });
  };
}

void Process::learn_fault_actions(Thread& thread, FaultActions::Look look) {
  if (!thread.is_guest && !thread.tracee.is_in_system_call() && !thread.state.signal)
    fault_actions_.learn(thread.tracee, *memory_, look, raised_outside(thread));
}

void Process::mend_after(int signal, Thread& thread) {
  if (thread.is_guest) {
    FaultActions::mend_mask(thread.tracee, signal, std::nullopt);
    return;
  }
  if (fault_actions_.mend(thread.tracee, signal, thread.faults, *memory_, raised_outside(thread))) return;
  announcements_.push_back(
      {std::nullopt,
       lanedb::Notice{
           fmt::format("warning: Linux has reset the program's handler of SIG{}, because a breakpoint raised "
                       "that signal in a thread that blocks it.",
                       sigabbrev_np(signal))}});
}

// A process that has summoned the debugger, or was started by the same script, gets its Ctrl-C too.
void Process::drop_typed_interrupts() {
  if (!was_attached_ || has_ended_ || getpgid(pid_) != getpgrp()) return;
  Thread* taker = nullptr;
  for (auto& [id, thread] : threads_) {
    if (thread.is_guest) continue;
    if (!thread.tracee.is_stopped()) return;
    std::erase_if(thread.state.notices, [](const Notice& notice) {
      const auto* signal = std::get_if<SignalArrived>(&notice);
      return signal && is_typed_interrupt(signal->info);
    });
    if (!thread.tracee.is_in_system_call() && (!taker || taker->state.signal)) taker = &thread;
  }
  if (taker && taker->tracee.has_typed_interrupt())
    unless_killed([&] { taker->tracee.discard_signal(SIGINT); });
}

void Process::park() {
  const auto stays = [](const auto& each) {
    const Thread& thread = each.second;
    return !thread.is_resumed && !thread.is_guest && thread.tracee.is_stopped();
  };
  if (!was_attached_ || !is_at_prompt_ || has_ended_ || memory_->are_traps_withdrawn() ||
      !former_parent_.empty() || !std::all_of(threads_.begin(), threads_.end(), stays))
    return;
  memory_->withdraw_traps();
  if (!watchpoints_.empty()) apply_watchpoints();
  for (auto& entry : threads_) {
    Thread& thread = entry.second;
    unless_killed([&] {
      thread.tracee.make_ready();
      // It could not return from a call that the debugger has made.
      if (!thread.calls.empty())
        thread.tracee.set_fallback(thread.calls.front().registers, thread.calls.front().extended_registers);
    });
  }
}

void Process::unpark() {
  if (!memory_->are_traps_withdrawn()) return;
  memory_->return_traps();
  if (!watchpoints_.empty()) apply_watchpoints();
}

// From here on nothing may allocate, unless the process has been killed. The state is that between two calls
// of the debugger, or else as good as the crash has left it. Slots and trampolines stay mapped, so a thread
// that is in one finds its own way out.
void Process::rescue() {
  if (has_ended_ || !memory_) return;
  const Emergency emergency;
  for (const auto& [id, thread] : threads_)
    if (!thread.tracee.is_stopped()) thread.tracee.interrupt();
  memory_->undo_patches();
  const auto let_go = [this](Thread& thread) { unless_killed([&] { rescue(thread); }); };
  for (auto& [id, thread] : threads_) let_go(thread);
  for (Thread& thread : former_parent_) let_go(thread);
  for (auto& child : children_to_follow_) unless_killed([&] { child.second.detach(nullptr); });
  has_ended_ = true;
}

void Process::rescue(Thread& thread) {
  Tracee& tracee = thread.tracee;
  while (!tracee.is_stopped()) {
    const Status status = wait_for_status(tracee.task());
    if (!status.is_stop()) return;
    tracee.note_stop(status);
    if (status.kind == Status::Kind::Executed) return tracee.detach(nullptr);
    if (status.kind == Status::Kind::Spawned) rescue_child(tracee);
    if (status.kind == Status::Kind::Signal) rescue_from_signal(thread);
    if (status.kind == Status::Kind::Paused && tracee.has_pending_trap(trampolines_.is_testing(tracee.pc())))
      tracee.run(Tracee::Run::Freely);
  }
  if (!thread.calls.empty()) {
    Call& call = thread.calls.front();
    tracee.put_registers(call.registers, call.extended_registers);
  } else if (trampolines_.is_testing(tracee.pc())) {
    trampolines_.skip_test(tracee, *memory_);
  }
  Watchpoints::clear(tracee);
  detach_thread(thread.calls.empty() ? thread.state : thread.calls.front().state, tracee);
}

void Process::rescue_from_signal(Thread& thread) {
  Tracee& tracee = thread.tracee;
  const siginfo_t info = tracee.signal_info();
  const bool is_trap = info.si_signo == SIGTRAP && info.si_code > 0;
  bool is_ours = trampolines_.is_testing(tracee.pc()) && is_from_test(info);
  if (!is_ours && is_trap && info.si_code == SI_KERNEL && memory_->explains_trap(tracee.pc() - 1)) {
    --tracee.edit_registers().rip;
    is_ours = true;
  } else if (is_trap && info.si_code != SI_KERNEL) {
    is_ours = is_ours || thread.runs_one_instruction || info.si_code == TRAP_HWBKPT;
  }
  if (!is_ours) {
    thread.state.signal = info;
  } else if (FaultActions::mend_mask(tracee, info.si_signo, thread.faults.known_mask) || !is_trap) {
    if (!thread.is_guest) fault_actions_.restore(tracee, *memory_, info.si_signo);
  }
}

void Process::rescue_child(Tracee& parent) {
  Tracee child(static_cast<pid_t>(parent.event_message()));
  const Status first = wait_for_status(child.task());
  if (!first.is_stop()) return;
  child.note_stop(first);
  // Memory that it shares is clean already, and this changes nothing there.
  memory_->clean(Memory(open_memory(child.task())));
  child.detach(nullptr);
}

}  // namespace lanedb::native
