#include "control/signals.h"

#include <csignal>
#include <cstring>

namespace lanedb {
namespace {

// The C library keeps the first two real-time signals for thread cancellation and setuid.
constexpr int kFirstRealTime = 32;

}  // namespace

std::string signal_name(int signal) {
  if (signal == SIGIO) return "SIGIO";
  const char* name = signal < kFirstRealTime ? sigabbrev_np(signal) : nullptr;
  return "SIG" + (name != nullptr ? name : std::to_string(signal));
}

std::string signal_description(int signal) {
  switch (signal) {
    case SIGFPE:
      return "Arithmetic exception";
    case SIGCHLD:
      return "Child status changed";
    case SIGTSTP:
      return "Stopped (user)";
    case SIGWINCH:
      return "Window size changed";
    case SIGPWR:
      return "Power fail/restart";
    default:
      const char* description = signal < kFirstRealTime ? sigdescr_np(signal) : nullptr;
      return description != nullptr ? description : "Real-time event " + std::to_string(signal);
  }
}

std::optional<int> find_signal(std::string_view name) {
  for (int signal = 1; signal <= kLastSignal; signal++) {
    if (signal_name(signal) == name) return signal;
  }
  return std::nullopt;
}

SignalActions::SignalActions() {
  for (int signal :
       {SIGALRM, SIGURG, SIGIO, SIGVTALRM, SIGPROF, SIGCHLD, SIGWINCH, kFirstRealTime, kFirstRealTime + 1})
    actions_.at(signal) = {.stops = false, .prints = false};
  for (int signal : {SIGINT, SIGTRAP}) actions_.at(signal).passes = false;
}

SignalSet SignalActions::quiet() const {
  SignalSet quiet;
  for (int signal = 1; signal <= kLastSignal; signal++) {
    const SignalAction& action = actions_.at(signal);
    quiet[signal] = action.passes && !action.stops && !action.prints;
  }
  return quiet;
}

}  // namespace lanedb
