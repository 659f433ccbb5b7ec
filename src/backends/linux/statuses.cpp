// What the kernel's statuses mean for their threads. Nothing here starts a thread.
#include <sys/syscall.h>

#include <algorithm>
#include <utility>

#include "backends/linux/process.h"
#include "base/error.h"

namespace lanedb::native {

bool Process::is_ours(pid_t task) const {
  return !has_ended_ && (task == pid_ || tasks_.contains(task));
}

// Takes all that are there, or the threads that the kernel lists first would starve the rest.
bool Process::collect_statuses() {
  bool has_any = false;
  while (const auto status = poll_status([this](pid_t task) { return is_ours(task); })) {
    handle(*status);
    has_any = true;
    if (tasks_.size() <= 1) break;
  }
  return has_any;
}

void Process::pause() {
  const EndDeferral whole;
  std::vector<ThreadId> awaited;
  for (const auto& [id, thread] : threads_) {
    if (thread.tracee.is_stopped()) continue;
    thread.tracee.interrupt();
    awaited.push_back(id);
  }
  const auto is_settled = [&] {
    for (; !awaited.empty(); awaited.pop_back())
      if (const Thread* thread = find(awaited.back()); thread && !thread->tracee.is_stopped()) return false;
    // With no thread left, the process is about to end or to run another program.
    return has_ended_ || (!threads_.empty() && !threads_.begin()->second.is_guest);
  };
  while (!is_settled()) handle(wait_for_status([this](pid_t task) { return is_ours(task); }));
  memory_->forget_removed_traps();
  reclaim_trampolines();
}

void Process::handle(const Status& status) {
  if (!status.is_stop()) return on_end(status);
  try {
    if (status.kind == Status::Kind::Executed)
      on_exec(status);
    else if (Thread* thread = find_task(status.task))
      on_stop(*thread, status);
  } catch (const Error&) {
    // If it was killed meanwhile, the status that says so is on its way.
    Thread* thread = find_task(status.task);
    if (thread && thread->tracee.is_stopped() && !thread->tracee.has_vanished()) throw;
    if (thread) thread->tracee.abandon();
  }
}

void Process::leave_slot(Thread& thread) {
  leave_trampoline(thread);
  const auto origin = step_over_.origin_of(thread.tracee.pc());
  if (!origin) return;
  thread.tracee.edit_registers().rip = origin->pc;
  if (origin->is_before) thread.state.cleared_pc = origin->pc;
}

void Process::on_stop(Thread& thread, const Status& status) {
  Tracee& tracee = thread.tracee;
  tracee.note_stop(status);
  // Its PC would be past the trap, and the signal would kill it after a detach. It stops again at once.
  if (status.kind == Status::Kind::Paused && tracee.has_pending_trap(trampolines_.is_testing(tracee.pc())))
    return tracee.run(thread.runs_one_instruction ? Tracee::Run::OneInstruction : Tracee::Run::Freely);

  thread.thread_pointer = tracee.registers().fs_base;
  if (tracee.restarts_system_call() && tracee.registers().orig_rax != SYS_restart_syscall)
    thread.interrupted_call = static_cast<long>(tracee.registers().orig_rax);
  const bool is_own_signal = status.kind == Status::Kind::Signal && on_signal(thread);
  if (status.kind == Status::Kind::Spawned) on_spawn(thread);
  leave_slot(thread);
  if (is_own_signal) mend_after(status.signal, thread);

  if (thread.step && thread.step->is_fenced) {
    take_down_fence(thread);
    if (!thread.step->range.contains(tracee.pc())) advance_step(thread);
  }
  thread.runs_one_instruction = false;
  schedule(thread);
}

// Whether the signal is of the debugger's making.
bool Process::on_signal(Thread& thread) {
  const Pc stopped_at = thread.tracee.pc();
  if (trampolines_.is_testing(stopped_at) && on_signal_in_test(thread)) return true;
  siginfo_t info = thread.tracee.signal_info();
  if (info.si_signo == SIGTRAP && info.si_code == SI_KERNEL &&
      memory_->explains_trap(thread.tracee.pc() - 1)) {
    on_trap(thread);
    return true;
  }
  leave_slot(thread);
  if (info.si_signo == SIGTRAP && info.si_code > 0 && info.si_code != SI_KERNEL && on_debug_exception(thread))
    return true;

  if ((info.si_signo == SIGILL || info.si_signo == SIGFPE) && info.si_code > 0 &&
      reinterpret_cast<Pc>(info.si_addr) == stopped_at)
    info.si_addr = reinterpret_cast<void*>(thread.tracee.pc());

  auto& resent = thread.resent_signals;
  const auto original = std::find_if(resent.begin(), resent.end(),
                                     [&](const siginfo_t& each) { return each.si_signo == info.si_signo; });
  if (original != resent.end()) {
    if (info.si_code == SI_TKILL && info.si_pid == getpid()) info = *original;
    resent.erase(original);
  } else if (!thread.is_guest && !options_.quiet_signals[static_cast<std::size_t>(info.si_signo)]) {
    thread.state.notices.emplace_back(SignalArrived{info});
    return false;
  }
  thread.state.signal = info;
  thread.state.is_signal_quiet = true;
  return false;
}

void Process::on_trap(Thread& thread) {
  const Pc pc = --thread.tracee.edit_registers().rip;
  if (thread.step && thread.step->is_fenced) {
    take_down_fence(thread);
    return advance_step(thread);
  }
  const std::optional<Detour> detour = end_detour(thread);
  if (detour && detour->suspends_step && thread.step) {
    thread.step->is_suspended = false;
    if (detour->finishes_system_call) return advance_step(thread);
  }
  thread.wants_shield = detour.has_value();
  if (detour && detour->was_cleared) {
    thread.state.cleared_pc = pc;
  } else if (!notice_call_return(thread)) {
    arrive(thread);
    if (site_at_.contains(pc) && !thread.is_guest) thread.state.notices.emplace_back(TrapReached{});
    if (!site_at_.contains(pc)) trampolines_.note_stray_trap(pc, *memory_);
  }
}

// False if the exception is the program's own.
bool Process::on_debug_exception(Thread& thread) {
  std::vector<SiteId> sites = watchpoints_.take_hits(thread.tracee, *memory_);
  std::erase_if(sites, [&](SiteId site) { return !passes_filter(site, thread); });
  if (!sites.empty()) {
    end_step(thread);
    arrive(thread);
    thread.state.notices.emplace_back(WatchHit{std::move(sites)});
    return true;
  }
  // A system call that was interrupted has not been stepped over yet.
  if (thread.runs_one_instruction && thread.is_stepping() && !thread.tracee.restarts_system_call())
    advance_step(thread);
  return thread.runs_one_instruction || thread.tracee.signal_info().si_code == TRAP_HWBKPT;
}

void Process::on_end(const Status& status) {
  const bool is_leader = status.task == pid_;
  if (Thread* thread = find_task(status.task)) {
    const bool is_guest = thread->is_guest;
    if (!is_guest && thread->is_announced && (!is_leader || status.exits_alone))
      announcements_.push_back({thread->id, ThreadExited{}});
    drop_thread(*thread);
    if (is_guest) on_guest_gone(status.task);
  }
  if (status.kind != Status::Kind::Ended) return;
  tasks_.erase(status.task);
  if (is_leader || (!is_leader_traced_ && tasks_.empty())) finish(Exited{status.exit_code, status.signal});
}

}  // namespace lanedb::native
