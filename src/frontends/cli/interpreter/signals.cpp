#include "frontends/cli/interpreter/signals.h"

#include <poll.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>

#include "base/interrupt.h"
#include "base/last_resort.h"

namespace lanedb::cli {
namespace {
std::atomic<bool> terminating = false;
std::atomic<void (*)()> interrupt_listener = nullptr;

// After which the debugger ends wherever it is stuck: in a write to a full pipe, or in a script's endless
// loop.
constexpr unsigned kSecondsToEnd = 20;

bool is_output_closed() {
  pollfd output = {STDOUT_FILENO, 0, 0};
  return poll(&output, 1, 0) == 1 && (output.revents & (POLLERR | POLLHUP)) != 0;
}

bool asks_to_end(int signal, const siginfo_t& info) {
  // The kernel sends SIGQUIT for a key, which only interrupts.
  if (signal == SIGQUIT) return info.si_code != SI_KERNEL;
  return signal == SIGPIPE ? is_output_closed() : signal != SIGINT;
}

void on_signal(int signal, siginfo_t* info, void*) {
  const int saved_errno = errno;
  const bool ends = asks_to_end(signal, *info);
  // Another interrupt could cut short the ending, which itself writes.
  const bool is_news = signal != SIGPIPE || (ends && !terminating);
  if (ends) {
    terminating = true;
    set_deadline(signal, kSecondsToEnd);
  }
  if (is_news) request_interrupt();
  if (const auto listener = interrupt_listener.load(); listener != nullptr && is_news) listener();
  errno = saved_errno;
}
}  // namespace

void install_signal_handlers() {
  catch_fatal_signals();
  // SIGPIPE is handled rather than ignored, because a program that we start would inherit being ignored.
  for (const int signal : {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGPIPE}) {
    struct sigaction action {};
    sigaction(signal, nullptr, &action);
    if (signal == SIGHUP && action.sa_handler == SIG_IGN) continue;  // under nohup
    action.sa_sigaction = on_signal;
    action.sa_flags = SA_RESTART | SA_SIGINFO;
    sigaction(signal, &action, nullptr);
  }
}

void set_interrupt_listener(void (*listener)()) {
  interrupt_listener = listener;
}

bool termination_requested() {
  return terminating;
}

}  // namespace lanedb::cli
