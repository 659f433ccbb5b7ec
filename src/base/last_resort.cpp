#include "base/last_resort.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <string_view>
#include <tuple>
#include <utility>

namespace lanedb {
namespace {

constexpr std::array kCrashes = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS, SIGABRT};
// With the real-time signals, all others that kill and that nothing has claimed at the start.
constexpr std::array kOtherEnds = {SIGALRM,   SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ,
                                   SIGVTALRM, SIGPROF, SIGIO,   SIGPWR,  SIGSTKFLT};
constexpr unsigned kSecondsOfPatience = 10;
constexpr std::size_t kCrashStackSize = std::size_t{256} << 10;

pid_t tracing_thread = 0;  // which is also the process's id
std::atomic<LastResort*> newest = nullptr;
std::atomic<int> deferrals = 0;
std::atomic<int> fatal_signal = 0;
std::atomic<int> overdue_signal = 0;

void unblock(int signal) {
  sigset_t one;
  sigemptyset(&one);
  sigaddset(&one, signal);
  pthread_sigmask(SIG_UNBLOCK, &one, nullptr);
}

void let_kill(int signal) {
  std::signal(signal, SIG_DFL);
  unblock(signal);
}

bool is_crash(int signal) {
  return std::find(kCrashes.begin(), kCrashes.end(), signal) != kCrashes.end();
}

[[noreturn]] void die(int signal) {
  let_kill(signal);
  raise(signal);
  _exit(128 + signal);
}

[[noreturn]] void end_now() {
  const int signal = fatal_signal;
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
  // Neither a thread that does not stop nor a full pipe may keep the debugger alive.
  alarm(kSecondsOfPatience);
  let_kill(SIGALRM);
  const bool has_process = newest != nullptr;
  LastResort::run_all();
  constexpr std::string_view kText =
      "lanedb: a fatal signal ends the debugger; the attached process runs on.\n";
  if (has_process) std::ignore = write(STDERR_FILENO, kText.data(), kText.size());
  die(signal);
}

void on_fatal_signal(int signal, siginfo_t* info, void*) {
  // A child of the debugger traces nothing.
  if (getpid() != tracing_thread) die(signal);
  const bool is_overdue = signal == SIGALRM && info->si_code == SI_KERNEL;
  const bool cannot_go_on = is_crash(signal) && (info->si_code > 0 || info->si_pid == getpid());
  int none = 0;
  fatal_signal.compare_exchange_strong(none, is_overdue && overdue_signal != 0 ? +overdue_signal : signal);
  const bool is_tracing = gettid() == tracing_thread;
  if (is_tracing && (deferrals == 0 || cannot_go_on || is_overdue)) end_now();

  const int saved = errno;
  alarm(kSecondsOfPatience);
  if (!is_tracing) {
    // Only the thread that has attached may make requests.
    tgkill(tracing_thread, tracing_thread, SIGALRM);
    while (cannot_go_on) pause();
  }
  errno = saved;
}

void catch_signal(int signal) {
  struct sigaction action {};
  sigaction(signal, nullptr, &action);
  // It is ignored, or a sanitizer or a profiler has it.
  if (action.sa_handler != SIG_DFL && signal != SIGALRM) return;
  action.sa_sigaction = on_fatal_signal;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART;
  sigfillset(&action.sa_mask);
  sigaction(signal, &action, nullptr);
}

}  // namespace

void catch_fatal_signals() {
  tracing_thread = gettid();
  static const CrashStack stack;
  for (const int signal : kCrashes) catch_signal(signal);
  for (const int signal : kOtherEnds) catch_signal(signal);
  for (int signal = SIGRTMIN; signal <= SIGRTMAX; ++signal) catch_signal(signal);
  unblock(SIGALRM);
  std::atexit([] {
    if (gettid() == tracing_thread) LastResort::run_all();
  });
}

void set_deadline(int signal, unsigned seconds) {
  if (int none = 0; overdue_signal.compare_exchange_strong(none, signal)) alarm(seconds);
}

LastResort::LastResort(std::function<void()> action) : action_(std::move(action)), next_(newest) {
  newest = this;
}

LastResort::~LastResort() {
  const EndDeferral whole;
  if (newest == this) newest = next_;
  for (LastResort* each = newest; each != nullptr; each = each->next_)
    if (each->next_ == this) each->next_ = next_;
}

void LastResort::run_all() {
  for (const LastResort* each = newest.exchange(nullptr); each != nullptr; each = each->next_)
    each->action_();
}

EndDeferral::EndDeferral() {
  ++deferrals;
}

EndDeferral::~EndDeferral() {
  if (--deferrals == 0 && fatal_signal != 0) end_now();
}

CrashStack::CrashStack() {
  for (const int signal : kCrashes) unblock(signal);
  stack_t stack{};
  if (sigaltstack(nullptr, &stack) != 0 || (stack.ss_flags & SS_DISABLE) == 0) return;
  void* memory = mmap(nullptr, kCrashStackSize, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return;
  stack = {memory_ = memory, 0, kCrashStackSize};
  sigaltstack(&stack, nullptr);
}

CrashStack::~CrashStack() {
  const stack_t none = {nullptr, SS_DISABLE, 0};
  if (memory_ != nullptr && sigaltstack(&none, nullptr) == 0) munmap(memory_, kCrashStackSize);
}

}  // namespace lanedb
