#pragma once

#include <functional>

// What the debugger does when it cannot end in order: on a crash, on a signal that kills, or in exit().
namespace lanedb {

// Call it once, from the thread that will trace, before other threads start.
void catch_fatal_signals();
// Ends the debugger with `signal` after so many seconds, if it is still there. Safe in a signal handler.
void set_deadline(int signal, unsigned seconds);

// While one exists, its action runs before such an end. That is in a signal handler on the tracing thread,
// when the heap may be locked or damaged: the action must not allocate.
class LastResort {
 public:
  explicit LastResort(std::function<void()> action);
  LastResort(const LastResort&) = delete;
  LastResort& operator=(const LastResort&) = delete;
  ~LastResort();

  static void run_all();

 private:
  std::function<void()> action_;
  LastResort* next_ = nullptr;
};

// Makes an end that comes from elsewhere wait, for a few seconds at most: the tracing thread is changing what
// the last resorts read.
class EndDeferral {
 public:
  EndDeferral();
  EndDeferral(const EndDeferral&) = delete;
  EndDeferral& operator=(const EndDeferral&) = delete;
  ~EndDeferral();
};

// Lets the last resorts run if this thread crashes, even by overflowing its stack, and whatever it blocks.
class CrashStack {
 public:
  CrashStack();
  CrashStack(const CrashStack&) = delete;
  CrashStack& operator=(const CrashStack&) = delete;
  ~CrashStack();

 private:
  void* memory_ = nullptr;
};

}  // namespace lanedb
