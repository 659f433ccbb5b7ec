#pragma once

#include <csignal>
#include <cstdint>
#include <deque>
#include <optional>
#include <variant>
#include <vector>

#include "backends/linux/fault_actions.h"
#include "backends/linux/tracee.h"
#include "target/target.h"

namespace lanedb::native {

using Happening = decltype(Event::what);

// These become events only when their turn comes, since sites and options can change while they wait.
struct HookReached {};
struct TrapReached {};
struct SignalArrived {
  siginfo_t info;
};
struct ChildToFollow {
  Forked fork;
  bool shares_memory = false;
};
using Notice = std::variant<Happening, HookReached, TrapReached, SignalArrived, ChildToFollow>;

struct Step {
  ResumeMode mode = ResumeMode::Instruction;
  PcRange range;
  Bytes code;  // of the range
  // About the instruction that is being run alone.
  bool changes_frame = false;
  std::optional<Pc> repeats_at;
  unsigned instructions_run = 0;
  // Traps at every way out of the range, while the thread runs in it at full speed.
  std::vector<Pc> fence;
  bool is_fenced = false;
  bool is_suspended = false;  // by a detour
};

// A signal handler that runs between a thread's arrival at an instruction and its running it. The detour
// holds a trap there, and the thread's return to it is not a new hit.
struct Detour {
  GeneralRegisters registers{};
  bool was_cleared = false;
  bool suspends_step = false;
  bool finishes_system_call = false;
};

// All that a call into the program must put back.
struct ThreadState {
  // Where the thread stands, if whatever is at that address has been noticed: it must not trap there again.
  std::optional<Pc> cleared_pc;
  std::deque<Notice> notices;
  std::optional<siginfo_t> signal;  // to deliver when it next runs
  bool is_signal_quiet = false;
};

struct Call {
  std::uint64_t number = 0;
  std::uint64_t returned_sp = 0;
  GeneralRegisters registers{};
  Bytes extended_registers;
  ThreadState state;
  bool is_abandoned = false;  // nobody is left to restore it
};

struct Thread {
  ThreadId id{};
  Tracee tracee;
  // A guest is a task of another process that shares this memory, as after vfork. It is traced only to get it
  // past the traps, and is never mentioned.
  bool is_guest = false;
  bool is_resumed = false;  // as the caller sees it; the task may be stopped all the same
  bool is_announced = true;
  pid_t awaited_child = 0;  // it is kept from running until this vfork child lets go of the memory
  bool runs_one_instruction = false;
  bool wants_shield = false;  // from signals, for one instruction, so that a storm cannot hold it in place
  ThreadState state;
  std::optional<Step> step;
  std::vector<Detour> detours;
  std::vector<Call> calls;
  std::vector<siginfo_t> resent_signals;
  std::vector<std::uint64_t> kept;  // x86::kKeptRegisters at the last trap that keeps them
  // As of its last stop.
  std::uint64_t thread_pointer = 0;
  long interrupted_call = -1;
  FaultActions::LastLook faults;

  bool is_stepping() const { return step && !step->is_suspended; }
};

}  // namespace lanedb::native
