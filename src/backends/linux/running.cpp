// Starting threads: past traps, through steps, and into signal handlers.
#include <sys/syscall.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "arch/x86_operation.h"
#include "backends/linux/fence.h"
#include "backends/linux/process.h"
#include "base/error.h"
#include "base/scope_exit.h"

namespace lanedb::native {
namespace {

// A few single steps cost less than putting up a fence and taking it down.
constexpr unsigned kStepsBeforeFence = 2;
constexpr std::uint64_t kLongestRange = 1 << 16;
constexpr std::uint64_t kLongestInstruction = 15;
// A handler that leaves by longjmp never ends its detour.
constexpr std::size_t kMostDetours = 16;

bool is_system_call(const Memory& memory, Pc pc) {
  const std::uint16_t opcode = memory.get<std::uint16_t>(pc).value_or(0);
  return opcode == 0x050f || opcode == 0x80cd;
}

// Whether they are those that a signal handler's return would have put back.
bool are_same_registers(const Detour& detour, const GeneralRegisters& now) {
  const auto lasting = [](const GeneralRegisters& r) {
    return std::tie(r.rbx, r.rbp, r.rdx, r.rsi, r.rdi, r.r8, r.r9, r.r10, r.r12, r.r13, r.r14, r.r15);
  };
  const auto changed_by_calls = [](const GeneralRegisters& r) { return std::tie(r.rax, r.rcx, r.r11); };
  const bool was_in_call = static_cast<std::int64_t>(detour.registers.orig_rax) >= 0;
  return lasting(detour.registers) == lasting(now) &&
         (was_in_call || changed_by_calls(detour.registers) == changed_by_calls(now));
}

}  // namespace

bool Process::start_runnable() {
  if (runnable_.empty()) return false;
  for (const ThreadId id : std::exchange(runnable_, {})) {
    Thread* thread = find(id);
    if (!thread || !thread->is_resumed || !thread->tracee.is_stopped() || !thread->state.notices.empty() ||
        thread->awaited_child != 0)
      continue;
    unpark();
    try {
      start(*thread);
    } catch (const Error&) {
      thread = find(id);
      if (thread && thread->tracee.is_stopped() && !thread->tracee.has_vanished()) throw;
      if (thread) thread->tracee.abandon();
    }
  }
  return true;
}

void Process::run(Thread& thread, bool one_instruction, const siginfo_t* signal) {
  if (one_instruction) memory_->lift_jump(thread.tracee.pc());
  thread.state.cleared_pc.reset();
  thread.runs_one_instruction = one_instruction;
  thread.tracee.run(one_instruction ? Tracee::Run::OneInstruction : Tracee::Run::Freely, signal);
}

void Process::start(Thread& thread) {
  Tracee& tracee = thread.tracee;
  const Pc pc = tracee.pc();
  const bool wants_shield = std::exchange(thread.wants_shield, false);
  const auto is_at_trap = [&] { return thread.state.cleared_pc == pc && memory_->has_trap(pc); };

  if (thread.state.signal && tracee.can_take_signal()) return deliver_signal(thread, is_at_trap());
  if (const auto signal = std::exchange(thread.state.signal, std::nullopt)) {
    // The kernel takes a signal only from a thread that stopped for one, so it must arrive anew.
    thread.resent_signals.push_back(*signal);
    syscall(SYS_tkill, tracee.task(), signal->si_signo);
  }

  if (tracee.restarts_system_call()) {
    if (is_at_trap()) begin_detour(thread, false);
    if (memory_->has_trap(pc - kSystemCallSize) && !step_over_.restart_in_slot(tracee, *memory_)) {
      Detour back{tracee.registers(), true};
      back.registers.rip -= kSystemCallSize;
      add_detour(thread, back);
    }
    return run(thread, thread.is_stepping());
  }

  if (is_at_trap()) speed_up(thread);
  const bool is_shielded = wants_shield && !is_system_call(*memory_, pc);
  const bool one_instruction = (thread.is_stepping() && prepare_step(thread, !is_shielded)) || is_shielded;
  const auto outcome = !is_at_trap() ? std::nullopt
                       : fast_paths_.displaced_stepping
                           ? std::optional(step_over_.pass(tracee, *memory_, watchpoints_))
                           : StepOver::Outcome::Refused;
  if (outcome == StepOver::Outcome::Refused) return step_in_place(thread.id);
  if (outcome == StepOver::Outcome::Emulated) {
    thread.state.cleared_pc.reset();
    if (!thread.is_stepping() || !one_instruction) return run(thread, false);
    advance_step(thread);
    return schedule(thread);
  }
  if (is_shielded) tracee.shield();
  run(thread, one_instruction);
}

void Process::deliver_signal(Thread& thread, bool is_at_trap) {
  const siginfo_t signal = *std::exchange(thread.state.signal, std::nullopt);
  const bool is_unseen = std::exchange(thread.state.is_signal_quiet, false) && thread.is_stepping();
  if (is_at_trap || is_unseen) begin_detour(thread, is_unseen);
  run(thread, thread.is_stepping(), &signal);
}

// The last resort: the trap is lifted for one instruction, while no other thread runs.
void Process::step_in_place(ThreadId id) {
  pause();
  Thread* thread = find(id);
  if (!thread || !thread->tracee.is_stopped()) return;
  Tracee& tracee = thread->tracee;
  const Pc pc = tracee.pc();
  take_down_fence(*thread);
  if (thread->is_stepping()) prepare_step(*thread, false);
  // A system call may wait for the other threads, so they are held only until it has begun.
  const bool may_block = is_system_call(*memory_, pc);
  if (!may_block) tracee.shield();
  thread->state.cleared_pc.reset();
  thread->runs_one_instruction = !may_block;

  memory_->arm_trap(pc, false);
  Status status;
  {
    const ScopeExit rearm([&] { memory_->arm_trap(pc, true); });
    tracee.run(may_block ? Tracee::Run::ToSystemCall : Tracee::Run::OneInstruction);
    status = wait_for_status(tracee.task());
  }
  if (status.kind == Status::Kind::SystemCall) {
    tracee.note_stop(status);
    return run(*thread, thread->is_stepping());
  }
  // Where a signal or an earlier interrupt came first, the instruction has yet to run.
  thread->state.cleared_pc = pc;
  const bool was_own_trap = status.signal == SIGTRAP && memory_->get<std::uint8_t>(pc) == 0xcc;
  if (!was_own_trap) return handle(status);
  tracee.note_stop(status);
  thread->state.notices.emplace_back(SignalArrived{tracee.signal_info()});
  schedule(*thread);
}

// False if a fence now stands, and the thread may run freely.
bool Process::prepare_step(Thread& thread, bool may_fence) {
  Step& step = *thread.step;
  const Pc pc = thread.tracee.pc();
  step.changes_frame = false;
  step.repeats_at.reset();
  if (step.mode != ResumeMode::Range || !step.range.contains(pc)) return true;
  if (step.code.empty())
    step.code = memory_->read_some(
        step.range.begin, std::min(step.range.end - step.range.begin, kLongestRange) + kLongestInstruction);

  // A site under a thread that has not reported it is a hit, and the fence would take it for the step's end.
  if (may_fence && fast_paths_.range_traps && step.instructions_run >= kStepsBeforeFence &&
      thread.state.cleared_pc == pc) {
    if (const auto posts = plan_fence(step.range, step.code, pc)) {
      step.is_fenced = true;
      for (const Pc post : *posts) {
        step_over_.invalidate({post, post + 1});
        if (memory_->hold_trap(post)) step.fence.push_back(post);
      }
      if (step.fence.size() == posts->size()) return false;
      take_down_fence(thread);
    }
  }
  const ByteView rest =
      ByteView(step.code).subspan(std::min<std::size_t>(pc - step.range.begin, step.code.size()));
  if (const auto operation = x86::decode_operation(pc, rest)) {
    const InstructionKind kind = operation->instruction.kind;
    step.changes_frame = kind == InstructionKind::Call || kind == InstructionKind::Return;
    if (operation->repeats) step.repeats_at = pc;
  }
  return true;
}

void Process::take_down_fence(Thread& thread) {
  if (!thread.step) return;
  for (const Pc post : std::exchange(thread.step->fence, {})) memory_->release_trap(post);
  thread.step->is_fenced = false;
}

void Process::end_step(Thread& thread) {
  take_down_fence(thread);
  thread.step.reset();
  for (Detour& detour : thread.detours) detour.suspends_step = false;
}

void Process::arrive(Thread& thread) {
  const Pc pc = thread.tracee.pc();
  thread.state.cleared_pc = pc;
  end_detour(thread);
  keep_arguments(thread);
  if (loader_->has_hook(pc) && !thread.is_guest) thread.state.notices.emplace_back(HookReached{});
}

// For a stepping thread that has run at least one instruction.
void Process::advance_step(Thread& thread) {
  if (notice_call_return(thread)) return;
  arrive(thread);
  Step& step = *thread.step;
  const Pc pc = thread.tracee.pc();
  ++step.instructions_run;
  const bool is_at_site = site_at_.contains(pc) && step.repeats_at != pc;
  if (step.mode == ResumeMode::Range && step.range.contains(pc) && !step.changes_frame && !is_at_site) return;
  end_step(thread);
  thread.state.notices.emplace_back(StepDone{});
}

void Process::begin_detour(Thread& thread, bool suspends_step) {
  const GeneralRegisters& now = thread.tracee.registers();
  add_detour(thread,
             {now, thread.state.cleared_pc == now.rip, suspends_step, thread.tracee.restarts_system_call()});
}

void Process::add_detour(Thread& thread, const Detour& detour) {
  const Pc pc = detour.registers.rip;
  step_over_.invalidate({pc, pc + 1});
  if (!memory_->hold_trap(pc)) return;
  if (thread.detours.size() == kMostDetours) {
    memory_->release_trap(thread.detours.front().registers.rip);
    thread.detours.erase(thread.detours.begin());
  }
  thread.detours.push_back(detour);
  if (detour.suspends_step) thread.step->is_suspended = true;
}

std::optional<Detour> Process::end_detour(Thread& thread) {
  const GeneralRegisters& now = thread.tracee.registers();
  const auto found = std::find_if(thread.detours.begin(), thread.detours.end(), [&](const Detour& each) {
    return each.registers.rip == now.rip && each.registers.rsp == now.rsp;
  });
  if (found == thread.detours.end()) return std::nullopt;
  Detour detour = *found;
  thread.detours.erase(found);
  memory_->release_trap(now.rip);
  // With other registers it has come round again, after a longjmp out of the handler.
  if (!are_same_registers(detour, now)) detour.was_cleared = false;
  return detour;
}

void Process::release_traps(Thread& thread) {
  end_step(thread);
  for (const Detour& detour : std::exchange(thread.detours, {})) memory_->release_trap(detour.registers.rip);
  for (; !thread.calls.empty(); thread.calls.pop_back()) memory_->release_trap(call_return_address());
}

}  // namespace lanedb::native
