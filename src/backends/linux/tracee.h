#pragma once

#include <sys/types.h>

#include <array>
#include <csignal>
#include <cstdint>
#include <optional>

#include "backends/linux/register_layout.h"
#include "backends/linux/waiting.h"
#include "base/address.h"
#include "base/error.h"

namespace lanedb::native {

constexpr Pc kSystemCallSize = 2;

// In a mask of signals.
constexpr std::uint64_t bit_of(int signal) {
  return std::uint64_t{1} << (signal - 1);
}

// Whether it is under seccomp rules that the debugger is not under itself. They may kill it for any call that
// it has no need of.
bool forbids_system_calls(pid_t task);

inline bool is_typed_interrupt(const siginfo_t& signal) {
  return signal.si_signo == SIGINT && signal.si_code == SI_KERNEL;
}

// A task can be killed at any moment, and then there is nothing left to do for it.
template <typename Action>
bool unless_killed(const Action& action) {
  try {
    action();
    return true;
  } catch (const Error&) {
    return false;
  }
}

// One traced task. All but task(), is_stopped() and interrupt() need it stopped. It can be killed at any
// moment, and then requests throw Error(System).
class Tracee {
 public:
  enum class Run { Freely, OneInstruction, ToSystemCall };

  explicit Tracee(pid_t task) : task_(task) {}

  pid_t task() const { return task_; }
  bool is_stopped() const { return stop_.has_value(); }
  // Whether it has been killed since it stopped.
  bool has_vanished() const;
  bool is_in_system_call() const { return stop_ == Status::Kind::Spawned; }
  void note_stop(const Status& status);
  void interrupt() const;
  // A signal can be given only where can_take_signal().
  void run(Run how, const siginfo_t* signal = nullptr);
  // With `signal` unless it is null.
  void detach(const siginfo_t* signal);
  // Leaves it so that it runs on properly if the kernel lets go of it, which it does when the debugger dies.
  void make_ready();
  // Gives the kernel these registers for that case. The task gets its own back before it next runs.
  void set_fallback(const GeneralRegisters& general, Bytes& extended);
  // Forgets the stop of a task that has vanished.
  void abandon() { stop_.reset(); }

  // Registers are read once for each stop, and written back when it ends.
  const GeneralRegisters& registers();
  GeneralRegisters& edit_registers();
  // At once, so that a value that the kernel refuses is an error now.
  void set_registers(const GeneralRegisters& registers);
  Pc pc() { return registers().rip; }
  const Bytes& extended_registers();
  void set_extended_registers(Bytes area);
  // Sets them all, without allocating or freeing.
  void put_registers(const GeneralRegisters& general, Bytes& extended);
  // Whether the kernel will move it back to the system call that it was interrupted in.
  bool restarts_system_call();

  std::uint64_t debug_register(int number) const;
  // False if the kernel refuses the value.
  bool set_debug_register(int number, std::uint64_t value) const;

  siginfo_t signal_info();
  std::uint64_t event_message() const;
  bool can_take_signal() const { return stop_ == Status::Kind::Signal && is_delivery_; }
  // Whether it has trapped, and was paused before it could tell.
  bool has_pending_trap(bool or_fault = false) const;
  // Whether it runs, as far as is known, and has this signal pending or has stopped for it.
  bool has_unseen_signal(int signal) const;
  std::uint64_t signal_mask() const;
  void set_signal_mask(std::uint64_t mask) const;
  // Holds back the signals that can wait, until the next stop.
  void shield();

  // Whether a Ctrl-C at its terminal waits for any thread of its process to take it.
  bool has_typed_interrupt() const;

  // These three run the task, though none of its code, and wait for it.
  // Brings it from inside a system call to where its registers are those that its code will see.
  void settle();
  // Takes a signal that is pending, and drops it.
  void discard_signal(int signal);
  // `instruction` is the address of any `syscall`. Gives the result, or minus the error number.
  std::int64_t system_call(Pc instruction, long number, const std::array<std::uint64_t, 6>& arguments);

 private:
  template <typename Test>
  bool has_pending(unsigned queue, const Test& is_wanted) const;
  void flush();
  void put_extended_registers(Bytes& area) const;
  void run_until(Run how, Status::Kind wanted);
  // Gives the mask as it was.
  std::uint64_t block_signals() const;

  pid_t task_;
  std::optional<Status::Kind> stop_;
  bool is_delivery_ = false;
  bool was_stepped_ = false;
  std::optional<GeneralRegisters> registers_;
  bool are_registers_edited_ = false;
  Bytes extended_;
  bool has_fallback_ = false;
  std::optional<std::uint64_t> unshielded_mask_;
};

}  // namespace lanedb::native
