#include "device/engine/device.h"

#include <cxxabi.h>
#include <pthread.h>

#include <algorithm>
#include <cfenv>
#include <condition_variable>
#include <csignal>
#include <cstdlib>
#include <mutex>

#include "base/scope_exit.h"
#include "base/text.h"
#include "device/engine/allocations.h"
#include "device/engine/checker.h"
#include "device/engine/library.h"
#include "device/engine/live_launch.h"
#include "device/engine/scheduler.h"

namespace lanedb::engine {
namespace {

using Status = LaunchResult::Status;

// A SYCL kernel is named by the mangled name of a type.
std::string readable_name(const std::string& kernel) {
  if (!kernel.starts_with("_ZTS")) return kernel;
  const std::unique_ptr<char, void (*)(void*)> type(
      __cxxabiv1::__cxa_demangle(kernel.c_str() + 4, nullptr, nullptr, nullptr), std::free);
  return type ? type.get() : kernel;
}

// Everything that belongs to the engine's thread.
class Engine {
 public:
  LaunchResult run(const Launch& launch) {
    Code& code = launch.program->code(launch.kernel, simd_width(launch.program->kernel(launch.kernel)),
                                      launch.checker ? launch.checker->instrumentation() : Instrumentation{});
    grid_.begin(launch, code);
    allocations_.open_launch(grid_.argument_arrays());
    const ScopeExit clean_up([&] {
      allocations_.close_launch();
      grid_.end();
    });
    output_.direct_to(&launch.print);
    Machine machine{.width = code.width,
                    .launch = grid_.launch().serial,
                    .code = &code,
                    .local_size = grid_.launch().local_memory_size,
                    .allocations = &allocations_,
                    .output = &output_,
                    .sites = &port_.sites()};
    machine.checker = launch.checker;
    if (launch.checker) launch.checker->begin_launch(machine, grid_);
    port_.begin_launch(launch.program, code, grid_);
    live_launch.running_thread = reinterpret_cast<std::uint64_t>(&machine.thread);
    tell_core_file(live_launch.state, abi::LiveLaunch::State::Running);
    LaunchResult result = Scheduler(machine, grid_, port_, replay_memory_).run();
    note_end(result);
    if (launch.checker) launch.checker->end_launch();
    output_.flush();
    port_.end_launch();
    if (!result.message.empty())
      result.message = fmt::format("kernel {}, {}", readable_name(launch.kernel), result.message);
    return result;
  }

 private:
  // The program may abort next, and its core file should show the fault.
  void note_end(const LaunchResult& result) const {
    using State = abi::LiveLaunch::State;
    live_launch.failed_groups = grid_.groups().size();
    live_launch.failure[result.message.copy(live_launch.failure.data(), live_launch.failure.size() - 1)] =
        '\0';
    tell_core_file(live_launch.state, result.status == Status::Completed ? State::None : State::Failed);
  }

  Grid grid_;
  AllocationTable allocations_;
  Output output_;
  DebugPort port_;
  ReplayMemory replay_memory_;
};

LaunchResult failure_to_launch(const Launch& launch, std::string_view reason) {
  return {Status::OutOfResources,
          fmt::format("kernel {} cannot be launched: {}", readable_name(launch.kernel), reason)};
}

void start_thread(pthread_t& thread, void* (*body)(void*), void* argument) {
  // Blocking the signals that a fault or a trap raises would reset the program's handlers for them.
  sigset_t blocked;
  sigset_t before;
  sigfillset(&blocked);
  for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP}) sigdelset(&blocked, signal);
  pthread_sigmask(SIG_SETMASK, &blocked, &before);
  const int status = pthread_create(&thread, nullptr, body, argument);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  errno = status;
  if (status != 0) throw_system_error("cannot start a thread");
}

// Kernels have a thread to themselves, so that the debugger can hide it and hold it apart from the host's.
class EngineThread {
 public:
  EngineThread() {
    start_thread(
        lanedb_vgpu_arena.engine_thread,
        [](void* self) -> void* { static_cast<EngineThread*>(self)->serve(); }, this);
  }

  LaunchResult run(const Launch& launch) {
    const std::lock_guard turn(turn_);
    std::unique_lock lock(mutex_);
    launch_ = &launch;
    changed_.notify_all();
    changed_.wait(lock, [&] { return launch_ == nullptr; });
    return std::move(result_);
  }

 private:
  [[noreturn]] void serve() {
    pthread_setname_np(pthread_self(), "lanedb-engine");
    std::fesetenv(FE_DFL_ENV);
    std::unique_lock lock(mutex_);
    while (true) {
      changed_.wait(lock, [&] { return launch_ != nullptr; });
      try {
        result_ = engine_.run(*launch_);
      } catch (const std::exception& error) {
        result_ = failure_to_launch(*launch_, error.what());
      }
      launch_ = nullptr;
      changed_.notify_all();
    }
  }

  Engine engine_;
  std::mutex turn_;
  std::mutex mutex_;
  std::condition_variable changed_;
  const Launch* launch_ = nullptr;
  LaunchResult result_;
};

}  // namespace

void start_queue_thread(void* (*body)(void*), void* argument) {
  start_thread(lanedb_vgpu_arena.queue_thread, body, argument);
}

unsigned default_simd_width() {
  const char* text = std::getenv(abi::simd_width_variable);
  const std::int64_t given = text ? parse_integer(text).value_or(0) : 0;
  const auto* found = std::find(std::begin(simd_widths), std::end(simd_widths), given);
  return found != std::end(simd_widths) ? *found : 16;
}

unsigned simd_width(const KernelInfo& kernel) {
  return kernel.required_simd_width != 0 ? kernel.required_simd_width : default_simd_width();
}

LaunchResult run(const Launch& launch) {
  try {
    // Never destroyed: the process may exit while a kernel runs.
    static EngineThread& thread = *new EngineThread;
    return thread.run(launch);
  } catch (const std::exception& error) {
    return failure_to_launch(launch, error.what());
  }
}

}  // namespace lanedb::engine
