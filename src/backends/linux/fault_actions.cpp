#include "backends/linux/fault_actions.h"

#include <sys/syscall.h>

#include <cstdlib>

#include "backends/linux/files.h"

namespace lanedb::native {
namespace {

constexpr std::uint64_t kDefault = 0, kIgnore = 1;
constexpr std::uint64_t kBelowRedZone = 256;
constexpr std::uint64_t kAllFaults =
    bit_of(SIGTRAP) | bit_of(SIGSEGV) | bit_of(SIGBUS) | bit_of(SIGILL) | bit_of(SIGFPE);

// Those that are caught or ignored.
std::uint64_t signals_with_actions(pid_t task) {
  const std::string status = read_file(proc_path(task, "status"));
  std::uint64_t signals = 0;
  for (const std::string_view field : {"\nSigCgt:", "\nSigIgn:"})
    if (const std::size_t at = status.find(field); at != std::string::npos)
      signals |= std::strtoull(status.c_str() + at + field.size(), nullptr, 16);
  return signals;
}

// Nobody blocks every fault but one by accident, and worker threads often block all.
bool has_blocked_all(std::uint64_t mask, int signal, std::optional<std::uint64_t> known_mask) {
  return ((mask | bit_of(signal)) & kAllFaults) == kAllFaults && known_mask != mask;
}

bool seems_to_have_blocked(std::uint64_t mask, int signal, std::optional<std::uint64_t> known_mask) {
  return known_mask == (mask | bit_of(signal)) || has_blocked_all(mask, signal, known_mask);
}

}  // namespace

std::optional<FaultActions::Action> FaultActions::transfer(Tracee& tracee, Memory& memory, int signal,
                                                           std::optional<Action> wanted) const {
  if (!system_call_) return std::nullopt;
  const std::uint64_t room = tracee.registers().rsp - kBelowRedZone;
  const std::optional<Action> before = memory.get<Action>(room);
  if (!before || (wanted && memory.write(room, view_of(*wanted)) != sizeof *wanted)) return std::nullopt;
  const std::int64_t result = tracee.system_call(
      *system_call_, SYS_rt_sigaction,
      {static_cast<std::uint64_t>(signal), wanted ? room : 0, wanted ? 0 : room, sizeof before->mask});
  const std::optional<Action> action = result == 0 ? memory.get<Action>(room) : std::nullopt;
  memory.write(room, view_of(*before));
  return action;
}

void FaultActions::learn(Tracee& tracee, Memory& memory, Look look,
                         const IsRaisedElsewhere& is_raised_elsewhere) {
  const std::uint64_t present = signals_with_actions(tracee.task());
  for (const int signal : {SIGTRAP, SIGSEGV, SIGBUS}) {
    const bool is_known = actions_.contains(signal);
    if ((present & bit_of(signal)) == 0) {
      if (is_known && !is_raised_elsewhere(signal)) actions_.erase(signal);
    } else if ((!is_known || look == Look::AtAllHandlers) && !forbids_system_calls(tracee.task())) {
      if (const auto action = transfer(tracee, memory, signal); action && action->handler != kDefault)
        actions_[signal] = *action;
    }
  }
}

bool FaultActions::mend_mask(const Tracee& tracee, int signal, std::optional<std::uint64_t> known_mask) {
  const std::uint64_t mask = tracee.signal_mask();
  if (!seems_to_have_blocked(mask, signal, known_mask)) return false;
  tracee.set_signal_mask(mask | bit_of(signal));
  return true;
}

// The kernel resets only the handler, so the rest tells whether the action is still the one that is known.
bool FaultActions::restore(Tracee& tracee, Memory& memory, int signal) const {
  const auto known = actions_.find(signal);
  if (known == actions_.end() || (known->second.flags & SA_RESETHAND) != 0) return false;
  Action reset = known->second;
  reset.handler = kDefault;
  return transfer(tracee, memory, signal) == reset && transfer(tracee, memory, signal, known->second);
}

bool FaultActions::mend(Tracee& tracee, int signal, LastLook& last, Memory& memory,
                        const IsRaisedElsewhere& is_raised_elsewhere) {
  const std::uint64_t mask = tracee.signal_mask();
  const bool is_trap = signal == SIGTRAP, is_known = actions_.contains(signal);
  const bool was_ignored = is_known && actions_.at(signal).handler == kIgnore;
  bool was_blocked = seems_to_have_blocked(mask, signal, last.known_mask);
  bool is_whole = true;

  if ((is_trap && !(is_known && (was_blocked || was_ignored))) || forbids_system_calls(tracee.task())) {
    // The usual hit, which must stay cheap.
  } else if ((signals_with_actions(tracee.task()) & bit_of(signal)) != 0) {
    // Another thread's turn may have put the handler back. A real fault would kill if it were wrongly
    // blocked.
    was_blocked =
        is_trap && last.restorations != restorations_ && has_blocked_all(mask, signal, last.known_mask);
  } else if (restore(tracee, memory, signal)) {
    restorations_ += is_trap ? 1 : 0;
    was_blocked = was_blocked || (!was_ignored && !is_raised_elsewhere(signal));
  } else {
    actions_.erase(signal);
    is_whole = !was_blocked || transfer(tracee, memory, signal).value_or(Action{}) == Action{};
  }
  last.known_mask = was_blocked ? mask | bit_of(signal) : mask;
  if (last.known_mask != mask) tracee.set_signal_mask(*last.known_mask);
  last.restorations = restorations_;
  return is_whole;
}

}  // namespace lanedb::native
