#include "fuzz/sandbox.h"

#include <set>

#include "arch/x86_registers.h"
#include "base/error.h"
#include "base/input_limits.h"
#include "base/text.h"
#include "debugger/execution.h"
#include "frontends/cli/session_commands.h"
#include "fuzz/still_process.h"
#include "fuzz/target.h"
#include "runtimes/cxx/runtime.h"
#include "runtimes/numba/runtime.h"
#include "symbols/module.h"

namespace lanedb::fuzz {
namespace {

constexpr int kMostCommands = 300;

[[noreturn]] void refuse() {
  throw Error(ErrorKind::Unsupported, "The fuzzer does not allow that.");
}

// Hands out its one process to make_still_debugger().
class RefusingLauncher final : public Launcher {
 public:
  explicit RefusingLauncher(std::shared_ptr<Target> process) : process_(std::move(process)) {}
  std::shared_ptr<Target> launch(const LaunchSpec&) override { refuse(); }
  std::shared_ptr<Target> attach(int) override {
    if (!process_) refuse();
    return std::move(process_);
  }

 private:
  std::shared_ptr<Target> process_;
};

// Every word of the stack points to `node`, but for those that lead from `inspect` back to `main`.
StillProcess make_sample_process() {
  constexpr std::uint64_t kStack = 0x7ffff000, kWords = 128, kFrame = kWords / 2;
  StillProcess process;
  process.image = {ModuleId{1}, ModuleKind::Executable, sample_path("program")};
  const Module module(process.image);
  for (const Section& section : module.sections()) {
    Bytes contents(section.range.end - section.range.begin);
    module.read(section.range.begin, contents);
    process.memory[section.range.begin] = std::move(contents);
  }
  const auto address_of = [&](std::string_view name) { return module.find_symbol(name).value().address; };
  std::array<std::uint64_t, kWords> stack;
  stack.fill(address_of("node"));
  stack[kFrame] = kStack + 8 * (kFrame + 16);
  stack[kFrame + 1] = module.after_prologue(address_of("main")) + 1;
  process.memory[kStack] = bytes_of(stack);
  process.registers = {
      {x86::kRip, bytes_of(module.after_prologue(address_of("_Z7inspectP4NodeiN8geometry5PointEd")))},
      {x86::kRbp, bytes_of(kStack + 8 * kFrame)},
      {x86::kRsp, bytes_of(kStack + 8 * (kFrame - 24))}};
  return process;
}

// Aliases share their commands' nodes. `with` goes straight to a node's setting.
void restrict_commands(const cli::CommandTable::Node& prefix) {
  for (const auto& [word, entry] : prefix.children) {
    if (entry.is_alias) continue;
    restrict_commands(*entry.node);
    if (is_allowed(entry.node->command.name)) continue;
    if (entry.node->command.run) entry.node->command.run = [](std::string_view) { refuse(); };
    entry.node->setting = nullptr;
  }
}

}  // namespace

bool is_allowed(std::string_view name) {
  static const std::set<std::string, std::less<>> allowed = [] {
    std::set<std::string, std::less<>> names;
    for (const std::string& line : seed_lines("../allowed_commands"))
      for (const std::string_view each : split(line, ',')) names.emplace(trim(each));
    return names;
  }();
  return allowed.contains(name) || name.starts_with("show ") || name.starts_with("set print ");
}

std::unique_ptr<Debugger> make_still_debugger() {
  static const StillProcess process = make_sample_process();
  auto debugger =
      std::make_unique<Debugger>(std::make_unique<RefusingLauncher>(std::make_shared<StillProcess>(process)));
  debugger->add_runtime(make_numba_runtime(debugger->runtimes.options));
  debugger->add_runtime(make_cxx_runtime(debugger->runtimes.options));
  debugger->execution().attach(process.info().pid);
  return debugger;
}

Sandbox::Sandbox() {
  std::construct_at(&input_limits);  // the input before may have changed them
  cli::add_all_commands(session, options);
  restrict_commands(interpreter.commands.root());
  interpreter.scripting = this;
  interpreter.console.sink = [](std::string_view, bool) {};
}

void Sandbox::check_command(const cli::Command&) {
  if (++commands_run_ > kMostCommands) throw Error(ErrorKind::Interrupted, "Quit");
}

}  // namespace lanedb::fuzz
