#include "backends/linux/tracee.h"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <cstdlib>
#include <utility>

#include "backends/linux/files.h"
#include "base/error.h"
#include "base/scope_exit.h"

namespace lanedb::native {
namespace {

constexpr std::size_t kLargestSaveArea = 16384;

// The kernel resets the handler of a fault that is blocked.
constexpr std::uint64_t kFaults =
    bit_of(SIGTRAP) | bit_of(SIGSEGV) | bit_of(SIGBUS) | bit_of(SIGILL) | bit_of(SIGFPE) | bit_of(SIGSYS);

// The instruction that has faulted will do so again, and with the details that a handler may need.
bool comes_again(const siginfo_t& signal) {
  const int number = signal.si_signo;
  return signal.si_code > 0 &&
         (number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGFPE);
}

std::size_t debug_register_offset(int number) {
  return offsetof(user, u_debugreg) + sizeof(std::uint64_t) * static_cast<std::size_t>(number);
}

}  // namespace

bool forbids_system_calls(pid_t task) {
  const auto rules = [](pid_t whose) {
    return std::pair(status_field(whose, "Seccomp"), status_field(whose, "Seccomp_filters"));
  };
  return status_field(task, "Seccomp").find_first_of("12") == 0 && rules(task) != rules(getpid());
}

bool Tracee::has_vanished() const {
  // A kill moves it from any stop to the stop at its exit, where requests succeed and mean something else.
  siginfo_t info{};
  if (ptrace(PTRACE_GETSIGINFO, task_, 0, &info) < 0) return errno == ESRCH;
  return info.si_signo == SIGTRAP && info.si_code >> 8 == PTRACE_EVENT_EXIT;
}

void Tracee::note_stop(const Status& status) {
  stop_ = status.kind;
  is_delivery_ = status.kind == Status::Kind::Signal;
  registers_.reset();
  are_registers_edited_ = has_fallback_ = false;
  extended_.clear();
  if (const auto mask = std::exchange(unshielded_mask_, std::nullopt)) set_signal_mask(*mask);
}

void Tracee::interrupt() const {
  ptrace(PTRACE_INTERRUPT, task_, 0, 0);
}

void Tracee::flush() {
  if (std::exchange(has_fallback_, false)) put_extended_registers(extended_);
  if (std::exchange(are_registers_edited_, false) && ptrace(PTRACE_SETREGS, task_, 0, &*registers_) < 0)
    throw_system_error("Couldn't write registers");
}

void Tracee::run(Run how, const siginfo_t* signal) {
  flush();
  if (signal) ptrace(PTRACE_SETSIGINFO, task_, 0, signal);
  const auto request = how == Run::Freely           ? PTRACE_CONT
                       : how == Run::OneInstruction ? PTRACE_SINGLESTEP
                                                    : PTRACE_SYSCALL;
  if (ptrace(request, task_, 0, signal ? signal->si_signo : 0) < 0) throw_system_error("ptrace");
  stop_.reset();
  was_stepped_ = how == Run::OneInstruction;
}

void Tracee::make_ready() {
  // The processor's trap flag stays set until the task is next continued.
  if (was_stepped_ && !is_in_system_call()) run_until(Run::Freely, Status::Kind::Paused);
  flush();
}

void Tracee::set_fallback(const GeneralRegisters& general, Bytes& extended) {
  edit_registers();
  extended_registers();
  has_fallback_ = true;
  put_extended_registers(extended);
  ptrace(PTRACE_SETREGS, task_, 0, &general);
}

void Tracee::detach(const siginfo_t* signal) {
  flush();
  const bool is_handed_over = signal && can_take_signal();
  if (is_handed_over)
    ptrace(PTRACE_SETSIGINFO, task_, 0, signal);
  else if (signal && !comes_again(*signal))
    syscall(SYS_tkill, task_, signal->si_signo);
  if (ptrace(PTRACE_DETACH, task_, 0, is_handed_over ? signal->si_signo : 0) < 0)
    throw_system_error("ptrace");
  stop_.reset();
}

const GeneralRegisters& Tracee::registers() {
  if (!registers_) {
    GeneralRegisters fetched{};
    if (ptrace(PTRACE_GETREGS, task_, 0, &fetched) < 0) throw_system_error("Couldn't get registers");
    registers_ = fetched;
  }
  return *registers_;
}

GeneralRegisters& Tracee::edit_registers() {
  registers();
  are_registers_edited_ = true;
  return *registers_;
}

void Tracee::set_registers(const GeneralRegisters& registers) {
  edit_registers() = registers;
  const ScopeExit read_again([this] { registers_.reset(); });
  flush();
}

const Bytes& Tracee::extended_registers() {
  if (!extended_.empty()) return extended_;
  Bytes area(kLargestSaveArea);
  iovec block{area.data(), area.size()};
  if (ptrace(PTRACE_GETREGSET, task_, NT_X86_XSTATE, &block) < 0 &&
      ptrace(PTRACE_GETREGSET, task_, NT_PRFPREG, &block) < 0)
    throw_system_error("Couldn't get extended state status");
  area.resize(block.iov_len);
  return extended_ = std::move(area);
}

void Tracee::put_extended_registers(Bytes& area) const {
  iovec block{area.data(), area.size()};
  if (ptrace(PTRACE_SETREGSET, task_, area.size() > kFloatingPointSet ? NT_X86_XSTATE : NT_PRFPREG, &block) <
      0)
    throw_system_error("Couldn't write extended state status");
}

void Tracee::put_registers(const GeneralRegisters& general, Bytes& extended) {
  has_fallback_ = false;
  extended_.clear();
  put_extended_registers(extended);
  edit_registers() = general;
}

void Tracee::set_extended_registers(Bytes area) {
  put_extended_registers(area);
  extended_ = std::move(area);
}

bool Tracee::restarts_system_call() {
  // ERESTARTSYS, ERESTARTNOINTR, ERESTARTNOHAND and ERESTART_RESTARTBLOCK, which only a tracer ever sees.
  const std::uint64_t error = 0 - registers().rax;
  return static_cast<std::int64_t>(registers().orig_rax) >= 0 && error >= 512 && error <= 516 && error != 515;
}

std::uint64_t Tracee::debug_register(int number) const {
  errno = 0;
  const long value = ptrace(PTRACE_PEEKUSER, task_, debug_register_offset(number), 0);
  return errno == 0 ? static_cast<std::uint64_t>(value) : 0;
}

bool Tracee::set_debug_register(int number, std::uint64_t value) const {
  return ptrace(PTRACE_POKEUSER, task_, debug_register_offset(number), value) == 0 || errno == ESRCH;
}

siginfo_t Tracee::signal_info() {
  siginfo_t info{};
  if (ptrace(PTRACE_GETSIGINFO, task_, 0, &info) < 0) throw_system_error("Couldn't get signal information");
  if (info.si_signo == SIGTRAP && info.si_code >> 8 == PTRACE_EVENT_EXIT)
    throw Error(ErrorKind::System, "The thread has exited.");
  // A step into a handler is told of with a stop that only looks like a delivery.
  if (info.si_signo == SIGTRAP && info.si_code == SIGTRAP) is_delivery_ = false;
  return info;
}

std::uint64_t Tracee::event_message() const {
  unsigned long message = 0;
  if (ptrace(PTRACE_GETEVENTMSG, task_, 0, &message) < 0 || has_vanished())
    throw Error(ErrorKind::System, "The thread has exited.");
  return message;
}

template <typename Test>
bool Tracee::has_pending(unsigned queue, const Test& is_wanted) const {
  std::array<siginfo_t, 8> pending;
  __ptrace_peeksiginfo_args request{0, queue, static_cast<std::int32_t>(pending.size())};
  for (long count = request.nr; count == request.nr; request.off += pending.size()) {
    count = ptrace(PTRACE_PEEKSIGINFO, task_, &request, pending.data());
    if (std::any_of(pending.begin(), pending.begin() + std::max(count, 0L), is_wanted)) return true;
  }
  return false;
}

bool Tracee::has_pending_trap(bool or_fault) const {
  return has_pending(0, [or_fault](const siginfo_t& each) {
    const bool is_fault = each.si_signo == SIGSEGV || each.si_signo == SIGBUS;
    return (each.si_signo == SIGTRAP || (or_fault && is_fault)) && each.si_code > 0;
  });
}

bool Tracee::has_typed_interrupt() const {
  return has_pending(PTRACE_PEEKSIGINFO_SHARED, is_typed_interrupt);
}

bool Tracee::has_unseen_signal(int signal) const {
  if (is_stopped()) return false;
  if ((std::strtoull(status_field(task_, "SigPnd").c_str(), nullptr, 16) & bit_of(signal)) != 0) return true;
  siginfo_t info{};
  return ptrace(PTRACE_GETSIGINFO, task_, 0, &info) == 0 && info.si_signo == signal;
}

std::uint64_t Tracee::signal_mask() const {
  std::uint64_t mask = 0;
  if (ptrace(PTRACE_GETSIGMASK, task_, sizeof mask, &mask) < 0)
    throw_system_error("Couldn't get signal mask");
  return mask;
}

void Tracee::set_signal_mask(std::uint64_t mask) const {
  ptrace(PTRACE_SETSIGMASK, task_, sizeof mask, &mask);
}

std::uint64_t Tracee::block_signals() const {
  std::uint64_t mask = 0;
  if (ptrace(PTRACE_GETSIGMASK, task_, sizeof mask, &mask) == 0) set_signal_mask(mask | ~kFaults);
  return mask;
}

void Tracee::shield() {
  if (!unshielded_mask_) unshielded_mask_ = block_signals();
}

void Tracee::run_until(Run how, Status::Kind wanted) {
  int postponed = 0;
  for (;;) {
    if (wanted == Status::Kind::Paused) interrupt();
    run(how);
    const Status status = wait_for_status(task_);
    if (!status.is_stop() || status.kind == Status::Kind::Executed) {
      put_back(status);
      throw Error(ErrorKind::System, "The thread has exited.");
    }
    note_stop(status);
    if (status.kind == wanted) break;
    if (status.kind != Status::Kind::Signal) continue;
    if ((bit_of(status.signal) & kFaults) != 0 && signal_info().si_code > 0)
      throw Error(ErrorKind::System, "The program may not make this system call.");
    postponed = status.signal;
  }
  if (postponed != 0) syscall(SYS_tkill, task_, postponed);
}

void Tracee::settle() {
  // A single step would do too, but its trap unblocks SIGTRAP for good.
  if (stop_ != Status::Kind::Paused) run_until(Run::Freely, Status::Kind::Paused);
}

void Tracee::discard_signal(int signal) {
  const std::uint64_t mask = signal_mask();
  set_signal_mask(~bit_of(signal));
  run_until(Run::Freely, Status::Kind::Signal);
  set_signal_mask(mask);
  // SIGSTOP cannot be blocked, and may have come first.
  if (const int taken = signal_info().si_signo; taken != signal) syscall(SYS_tkill, task_, taken);
}

std::int64_t Tracee::system_call(Pc instruction, long number, const std::array<std::uint64_t, 6>& arguments) {
  if (stop_ != Status::Kind::Signal) settle();
  const GeneralRegisters saved = registers();
  const std::uint64_t mask = block_signals();
  GeneralRegisters& call = edit_registers();
  call.rip = instruction;
  call.rax = static_cast<std::uint64_t>(number);
  call.orig_rax = ~0ULL;
  auto argument = arguments.begin();
  for (auto* each : {&call.rdi, &call.rsi, &call.rdx, &call.r10, &call.r8, &call.r9}) *each = *argument++;

  std::int64_t result = -EPERM;
  try {
    run_until(Run::ToSystemCall, Status::Kind::SystemCall);
    run_until(Run::ToSystemCall, Status::Kind::SystemCall);
    result = static_cast<std::int64_t>(registers().rax);
  } catch (const Error&) {
    if (!is_stopped()) throw;
  }
  edit_registers() = saved;
  // Only from a pause does the kernel restart a call that the saved registers say was interrupted.
  settle();
  set_signal_mask(mask);
  return result;
}

}  // namespace lanedb::native
