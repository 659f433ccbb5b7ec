#include "base/parallel.h"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <exception>
#include <system_error>
#include <thread>
#include <vector>

#include "base/last_resort.h"

namespace lanedb {
namespace {

// The work is bound by memory long before it runs out of cores.
constexpr int kMostThreads = 16;

std::size_t usable_cores() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) != 0) return kMostThreads;
  return std::clamp(CPU_COUNT(&cores), 1, kMostThreads);
}

// They inherit a full mask, because the debugger's signals must reach the thread that waits for them.
std::vector<std::jthread> start_threads(std::size_t count, const std::function<void()>& body) {
  std::vector<std::jthread> threads;
  threads.reserve(count);
  sigset_t all;
  sigset_t previous;
  sigfillset(&all);
  // A fault that is blocked cannot be handled.
  for (const int fault : {SIGBUS, SIGSEGV}) sigdelset(&all, fault);
  pthread_sigmask(SIG_SETMASK, &all, &previous);
  try {
    while (threads.size() < count)
      threads.emplace_back([body] {
        const CrashStack crash_stack;
        body();
      });
  } catch (const std::system_error&) {
    // Those that did start share the work.
  }
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  return threads;
}

}  // namespace

void parallel_for(std::size_t count, const std::function<void(std::size_t)>& work) {
  if (count == 1) work(0);
  if (count <= 1) return;
  std::atomic<std::size_t> next = 0;
  std::atomic<bool> has_failed = false;
  std::exception_ptr failure;
  const auto take_turns = [&] {
    try {
      for (std::size_t number = next++; number < count && !has_failed; number = next++) work(number);
    } catch (...) {
      if (!has_failed.exchange(true)) failure = std::current_exception();
    }
  };
  {
    const std::vector<std::jthread> others = start_threads(std::min(count, usable_cores()) - 1, take_turns);
    take_turns();
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace lanedb
