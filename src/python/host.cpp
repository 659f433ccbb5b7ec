#include "python/host.h"

#include <dlfcn.h>
#include <unistd.h>

#include "base/error.h"
#include "base/installation.h"
#include "base/interrupt.h"
#include "base/scope_exit.h"
#include "debugger/debugger.h"
#include "debugger/execution.h"
#include "frontends/cli/interpreter/signals.h"

namespace lanedb::python {
namespace {

using Failure = Outcome::Failure;

// Scripts and commands can call each other without end, and each round takes much of the stack.
constexpr int kDeepest = 100;

}  // namespace

Host::Host(cli::Session& owner) : Codec(owner.debugger), session(owner) {}

Host::~Host() {
  if (!plugin_) return;
  cli::set_interrupt_listener(nullptr);
  // Not reset(): what Python runs as it ends must still find it started.
  delete plugin_.get();
  static_cast<void>(plugin_.release());
  session.console.flush();
}

void Host::open_plugin() {
  const std::string folder = folder_of_own_library("liblanedb-python.so");
  const std::string path = folder + "/liblanedb-python.so";
  if (access(path.c_str(), F_OK) != 0) {
    problem_ = fmt::format("there is no {}", path);
    return;
  }
  // Extension modules, such as NumPy's, expect to find libpython's symbols.
  void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_GLOBAL);
  void* start = library != nullptr ? dlsym(library, kStartPlugin) : nullptr;
  if (start == nullptr) {
    problem_ = dlerror();
    return;
  }
  for (const auto add_group : {add_value_primitives, add_type_primitives, add_symbol_primitives,
                               add_process_primitives, add_command_primitives, add_breakpoint_primitives})
    add_group(*this);
  plugin_.reset(reinterpret_cast<StartPlugin*>(start)(*this, folder + "/lanedb-python", problem_));
  if (!plugin_) return;
  cli::set_interrupt_listener(plugin_->nudge);
  on_start();
}

bool Host::try_to_start() {
  if (!plugin_ && problem_.empty()) open_plugin();
  return is_started();
}

void Host::start() {
  if (!try_to_start())
    throw Error(ErrorKind::Unsupported, "Python scripting is not available: {}.", problem_);
}

Datum Host::call_with(const char* function, const std::vector<Datum>& arguments) {
  start();
  if (depth_ >= kDeepest) throw Error(ErrorKind::Usage, "Python calls are nested too deeply.");
  const ScopedValue deeper(depth_, depth_ + 1);
  Outcome outcome = plugin_->call(function, arguments);
  if (quit_) throw *std::exchange(quit_, std::nullopt);
  if (outcome.failure == Failure::None) return std::move(outcome.value);
  if (outcome.failure == Failure::Interrupt) throw Error(ErrorKind::Interrupted, "Quit");
  throw Error(outcome.failure == Failure::Memory ? ErrorKind::Memory : ErrorKind::Usage, "{}",
              outcome.value.text);
}

Datum Host::call_holding_program(const char* function, const std::vector<Datum>& arguments) {
  const ScopedValue holding(holds_program_, true);
  const std::vector<Inferior*> inferiors = debugger.inferiors();
  const bool kept = debugger.host().keeps_forgotten_stacks;
  const auto keep_stacks = [&](bool keeps) {
    for (Inferior* inferior : inferiors) inferior->keeps_forgotten_stacks = keeps;
  };
  keep_stacks(true);
  const ScopeExit restore([&] { keep_stacks(kept); });
  const std::uint64_t before = process;
  // Only an interruption gets past the callers that go on after an error, and they hold frames.
  const auto check_process = [&] {
    if (process != before)
      throw Error(ErrorKind::Interrupted, "The program has ended in a call from a script.");
  };
  try {
    Datum result = call_with(function, arguments);
    check_process();
    return result;
  } catch (const Error&) {
    check_process();
    throw;
  }
}

void Host::source_in_place(const std::string& commands_file) {
  const ScopedValue holding(holds_program_, true);
  session.interpreter.source(commands_file);
}

bool Host::holds_program() const {
  return holds_program_ || debugger.execution().control().is_running();
}

void Host::add_entry(const char* name, std::size_t count, Primitive run) {
  primitives_.push_back({name, count, std::move(run)});
}

std::vector<std::string> Host::names() const {
  std::vector<std::string> all;
  for (const Entry& entry : primitives_) all.push_back(entry.name);
  return all;
}

Outcome Host::run(std::size_t index, const std::vector<Datum>& arguments) noexcept {
  try {
    const Entry& entry = primitives_.at(index);
    CHECK(arguments.size() == entry.count);
    return {entry.run(arguments.data())};
  } catch (const Error& error) {
    return {encode(error.what()), error.kind() == ErrorKind::Interrupted ? Failure::Interrupt
                                  : error.kind() == ErrorKind::Memory    ? Failure::Memory
                                                                         : Failure::Error};
  } catch (const std::bad_alloc&) {
    return {encode("Out of memory."), Failure::Error};
  } catch (const std::exception& error) {
    return {encode(fmt::format("Internal error: {}", error.what())), Failure::Error};
  } catch (const cli::QuitRequest& request) {
    quit_ = request;
    return {encode(request.status.value_or(0)), Failure::Quit};
  }
}

// Even where run control defers interrupts: a script may never return. Those who call one there catch the
// Error.
bool Host::is_interrupted() noexcept {
  return take_interrupt();
}

}  // namespace lanedb::python
