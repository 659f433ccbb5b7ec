// Tasks that come and go: new threads, fork, vfork, exec, kill and detach.
#include <sched.h>
#include <sys/syscall.h>

#include <algorithm>
#include <utility>

#include "backends/linux/process.h"
#include "base/error.h"

namespace lanedb::native {
namespace {

// The kernel's kind of event follows from the exit signal, and does not tell what is shared.
std::uint64_t clone_flags(const GeneralRegisters& registers, const Memory& memory) {
  if (registers.orig_rax == SYS_clone) return registers.rdi;
  if (registers.orig_rax == SYS_clone3) return memory.get(registers.rdi).value_or(0);
  return registers.orig_rax == SYS_vfork ? CLONE_VM | CLONE_VFORK : 0;
}

void wait_for_end(pid_t task) {
  while (wait_for_status(task).kind != Status::Kind::Ended) {
  }
}

const siginfo_t* signal_owed(const ThreadState& state) {
  if (state.signal) return &*state.signal;
  for (const Notice& notice : state.notices)
    if (const auto* signal = std::get_if<SignalArrived>(&notice)) return &signal->info;
  return nullptr;
}

}  // namespace

void Process::on_spawn(Thread& parent) {
  const auto child = static_cast<pid_t>(parent.tracee.event_message());
  const std::uint64_t flags = clone_flags(parent.tracee.registers(), *memory_);
  const bool is_thread = (flags & CLONE_THREAD) != 0, is_vfork = (flags & CLONE_VFORK) != 0;
  const bool is_followed = options_.follow_child && !parent.is_guest && !is_thread;
  const Forked fork{pid_, child, is_vfork, is_followed};

  bool is_alive = true;
  if ((flags & CLONE_VM) == 0) {
    is_alive = clean_child(child, is_followed);
  } else if (Thread* thread = adopt(child, parent.is_guest || !is_thread)) {
    if (is_followed) thread->is_resumed = false;
    // In vfork the parent cannot be interrupted, so it waits here instead.
    if (is_vfork) parent.awaited_child = child;
  } else {
    is_alive = false;
  }

  if (is_followed && is_alive)
    parent.state.notices.emplace_back(ChildToFollow{fork, (flags & CLONE_VM) != 0});
  else if (!is_thread && !parent.is_guest)
    parent.state.notices.emplace_back(Forked{pid_, child, is_vfork});
  if (!is_vfork) finish_system_call(parent);
}

void Process::finish_system_call(Thread& thread) {
  thread.tracee.settle();
  leave_slot(thread);
  if (thread.is_stepping()) advance_step(thread);
}

Thread* Process::adopt(pid_t task, bool is_guest) {
  const Status first = wait_for_status(task);
  if (is_guest) memory_->lift_jumps();
  Thread& thread = add_thread(task, is_guest);
  trampolines_.note_thread(thread.id, *memory_);
  thread.is_resumed = true;
  thread.is_announced = false;
  if (!is_guest) thread.state.notices.emplace_back(ThreadStarted{});
  if (!is_guest && !watchpoints_.empty()) watchpoints_.apply(thread.tracee);
  handle(first);
  Thread* born = find_task(task);
  if (born && born->tracee.is_stopped())
    unless_killed([&] { learn_fault_actions(*born, FaultActions::Look::ForNewHandlers); });
  return born;
}

// For a child with a copy of the memory. False if it has been killed.
bool Process::clean_child(pid_t child, bool is_kept) {
  const Status first = wait_for_status(child);
  if (first.kind == Status::Kind::Exiting) wait_for_end(child);
  if (!first.is_stop()) return false;
  Tracee tracee(child);
  tracee.note_stop(first);
  const bool is_clean = unless_killed([&] {
    Memory copy(child);
    memory_->clean(copy);
    if (prepare_child_) prepare_child_(child);
    if (const auto origin = step_over_.origin_of(tracee.pc())) tracee.edit_registers().rip = origin->pc;
    step_over_.unmap_in(tracee);
    trampolines_.unmap_in(tracee);
    if (!is_kept) tracee.detach(nullptr);
  });
  if (!is_clean) {
    ::kill(child, SIGKILL);
    wait_for_end(child);
  } else if (is_kept) {
    children_to_follow_.emplace(child, std::move(tracee));
  }
  return is_clean;
}

void Process::follow(const ChildToFollow& child) {
  const pid_t task = child.fork.child;
  pause();
  if (has_ended_ || (child.shares_memory && !find_task(task))) return;
  std::optional<Memory> copy;
  if (!child.shares_memory) copy.emplace(task);
  Tracee tracee = child.shares_memory ? find_task(task)->tracee : children_to_follow_.extract(task).mapped();
  std::vector<Thread> parent = take_threads();
  std::erase_if(parent, [&](const Thread& each) { return each.tracee.task() == task; });
  if (copy) {
    memory_->move_traps_to(*copy);
    release(std::move(parent));
    memory_ = std::move(copy);
    step_over_ = step_over_.without_slots();
    trampolines_ = Trampolines(loader_->system_call_instruction());
    for (const auto& [site, filter] : std::exchange(filters_, {})) set_filter(site, filter);
  } else {
    std::move(parent.begin(), parent.end(), std::back_inserter(former_parent_));
  }
  release_children();

  pid_ = task;
  is_leader_traced_ = true;
  Thread& thread = add_thread(task, false);
  thread.tracee = std::move(tracee);
  thread.thread_pointer = thread.tracee.registers().fs_base;
  if (!watchpoints_.empty()) watchpoints_.apply(thread.tracee);
  announcements_.push_back({thread.id, child.fork});
}

void Process::on_guest_gone(pid_t task) {
  for (auto& [id, thread] : threads_) {
    if (thread.awaited_child != task) continue;
    thread.awaited_child = 0;
    schedule(thread);
  }
}

void Process::on_exec(const Status& status) {
  Tracee tracee(status.task);
  tracee.note_stop(status);
  // A thread that is not the leader takes over the leader's id.
  const auto former_task = static_cast<pid_t>(tracee.event_message());
  Thread* caller = find_task(former_task);
  if (status.task != pid_) {
    if (caller) drop_thread(*caller);
    tasks_.erase(former_task);
    tasks_.erase(status.task);
    on_guest_gone(status.task);
    return tracee.detach(nullptr);
  }

  const ThreadId id = caller ? caller->id : ThreadId{++last_thread_};
  const bool is_resumed = !caller || caller->is_resumed;
  tasks_.erase(former_task);
  release_sharers();
  tasks_[pid_] = id;
  is_leader_traced_ = true;
  Thread& thread = threads_.emplace(id, Thread{id, std::move(tracee), false, is_resumed}).first->second;
  thread.tracee.settle();
  load_program(pid_, "");
  thread.state.notices.emplace_back(Executed{loader_->executable(), loader_->modules()});
  schedule(thread);
}

// For when the process has left its memory, by exit or exec. Others may still be using it.
void Process::release_sharers() {
  std::vector<pid_t> guests;
  for (auto thread = threads_.begin(); thread != threads_.end();) {
    Thread& each = (thread++)->second;
    if (each.is_guest)
      guests.push_back(each.tracee.task());
    else
      drop_thread(each);
  }
  for (const pid_t task : guests) {
    for (Thread* guest = nullptr; (guest = find_task(task)) && !guest->tracee.is_stopped();) {
      guest->tracee.interrupt();
      handle(wait_for_status(task));
    }
  }
  std::vector<Thread> sharers = std::exchange(former_parent_, {});
  for (Thread& each : take_threads()) sharers.push_back(std::move(each));
  if (!sharers.empty()) release(std::move(sharers));
  release_children();
}

void Process::release_children() {
  for (auto& child : std::exchange(children_to_follow_, {}))
    unless_killed([&] { child.second.detach(nullptr); });
}

// All must be stopped.
std::vector<Thread> Process::take_threads() {
  std::vector<Thread> taken;
  for (auto& entry : std::exchange(threads_, {})) {
    Thread& thread = entry.second;
    // It could not return from a call that the debugger made.
    if (!thread.calls.empty()) unless_killed([&] { unwind_calls(thread, 0); });
    release_traps(thread);
    tasks_.erase(thread.tracee.task());
    taken.push_back(std::move(thread));
  }
  return taken;
}

// Leaves no trace in the threads, which must be all that use the memory.
void Process::release(std::vector<Thread> threads) {
  memory_->remove_traps();
  // One that owes no signal is best: after a system call it could not be handed that signal with its details.
  std::stable_partition(threads.begin(), threads.end(),
                        [](const Thread& each) { return !signal_owed(each.state); });
  for (Thread& thread : threads) {
    const auto unmap = [&] {
      step_over_.unmap_in(thread.tracee);
      trampolines_.unmap_in(thread.tracee);
    };
    if (thread.awaited_child == 0 && unless_killed(unmap)) break;
  }
  for (Thread& thread : threads) {
    if (!watchpoints_.empty()) Watchpoints::clear(thread.tracee);
    unless_killed([&] { detach_thread(thread.state, thread.tracee); });
  }
}

// Only one signal can be handed over. The others are sent again.
void Process::detach_thread(const ThreadState& state, Tracee& tracee) {
  const siginfo_t* first = signal_owed(state);
  for (const Notice& notice : state.notices)
    if (const auto* signal = std::get_if<SignalArrived>(&notice); signal && &signal->info != first)
      syscall(SYS_tkill, tracee.task(), signal->info.si_signo);
  tracee.detach(first);
}

void Process::finish(std::optional<Exited> how) {
  release_sharers();
  has_ended_ = true;
  terminal_.reset();
  last_resort_.reset();
  if (how)
    announcements_.push_back({std::nullopt, *how});
  else
    announcements_.clear();
}

void Process::kill() {
  const EndDeferral whole;
  if (!has_ended_) ::kill(pid_, SIGKILL);
  while (!has_ended_) handle(wait_for_status([this](pid_t task) { return is_ours(task); }));
  announcements_.clear();
}

void Process::detach() {
  const EndDeferral whole;
  if (!has_ended_) pause();
  if (has_ended_) return announcements_.clear();
  drop_typed_interrupts();
  std::vector<Thread> all = take_threads();
  for (Thread& each : std::exchange(former_parent_, {})) all.push_back(std::move(each));
  release(std::move(all));
  // A thread that was exiting stays a zombie until its tracer has seen its end.
  for (const auto& [task, id] : std::exchange(tasks_, {}))
    if (task != pid_) wait_for_end(task);
  finish(std::nullopt);
}

}  // namespace lanedb::native
