#include "frontends/cli/session_commands.h"

#include <sys/wait.h>

#include "base/error.h"
#include "debugger/core_files.h"
#include "debugger/debugger.h"
#include "frontends/cli/about.h"
#include "frontends/cli/check/commands.h"
#include "frontends/cli/cuda/commands.h"
#include "frontends/cli/inspect/commands.h"
#include "frontends/cli/interpreter/builtins.h"
#include "frontends/cli/interpreter/help.h"
#include "frontends/cli/job.h"
#include "frontends/cli/run/run_commands.h"
#include "target/target.h"
#include "values/convert.h"

namespace lanedb::cli {
namespace {

void quit(Session& session, std::string_view text) {
  QuitRequest request;
  if (!text.empty()) request.status = static_cast<int>(session.evaluate_integer(text));
  if (session.debugger.is_live() && open_core_file(session.debugger) == nullptr &&
      session.interpreter.from_terminal()) {
    const TargetInfo info = session.debugger.host().target()->info();
    const std::string question = fmt::format(
        "A debugging session is active.\n\n\tInferior 1 [process {}] will be {}.\n\nQuit anyway? ", info.pid,
        info.was_attached ? "detached" : "killed");
    if (!session.console.query(question)) throw Error(ErrorKind::Usage, "Not confirmed.");
  }
  throw request;
}

// Init files for GDB often spell out behaviour that is fixed here. They may, but may not ask for the other.
void add_fixed_settings(CommandTable& table) {
  struct Fixed {
    const char* name;
    bool value;
    const char* reason;
  };
  for (const Fixed fixed : {Fixed{"print demangle", true, "C++ names are always demangled"},
                            {"print asm-demangle", true, "C++ names are always demangled"},
                            {"print sevenbit-strings", false, "text is always shown as UTF-8"},
                            {"non-stop", false, "all threads always stop together"},
                            {"verbose", false, "there are no further messages to show"}}) {
    const auto set = [fixed](bool value) {
      if (value != fixed.value)
        throw Error(ErrorKind::Unsupported, "\"{}\" cannot be changed: {}.", fixed.name, fixed.reason);
    };
    table.add_setting({.name = fixed.name,
                       .help = fmt::format("Can only be {}: {}.", fixed.value ? "on" : "off", fixed.reason),
                       .value = bind_bool([fixed] { return fixed.value; }, set)});
  }
}

void connect_hooks(Session& session) {
  Interpreter::Hooks& hooks = session.interpreter.hooks;
  hooks.is_true = [&](std::string_view text) { return is_true(session.evaluate(text)); };
  hooks.complete = [&](Completes kind, std::string_view text) {
    return complete_argument(session, kind, text);
  };
  hooks.shell_ended = [&](int status) {
    ValueStore& store = session.debugger.store;
    store.set_variable("_shell_exitcode", WIFEXITED(status) ? make_int(WEXITSTATUS(status)) : Value());
    store.set_variable("_shell_exitsignal", WIFSIGNALED(status) ? make_int(WTERMSIG(status)) : Value());
  };
  session.commands.evaluate_integer = [&](std::string_view text) { return session.evaluate_integer(text); };
}

}  // namespace

void add_all_commands(Session& session, const Options& options) {
  CommandTable& table = session.commands;
  add_help_commands(session.interpreter);
  add_script_commands(session.interpreter);
  add_shell_commands(session.interpreter);
  add_console_settings(session.interpreter);
  add_run_commands(session);
  add_inspect_commands(session);
  add_check_commands(session);
  add_cuda_commands(session);
  add_job_settings(session, options);
  add_fixed_settings(table);
  connect_hooks(session);
  table.add(
      {.name = "quit",
       .aliases = {"q", "exit"},
       .usage = "[STATUS]",
       .help =
           "Leave the debugger. A program that it started is killed, and one that it attached to runs on.",
       .repeats = false,
       .run = [&](std::string_view text) { quit(session, text); },
       .is_drastic = true});
  table.add({.name = "show version",
             .topic = Topic::Status,
             .help = "Show lanedb's version.",
             .run = [&](std::string_view) { session.console.write(version_text(options.imitates_gdb)); }});
  table.add({.name = "show configuration",
             .topic = Topic::Status,
             .help = "Show how lanedb was built.",
             .run = [&](std::string_view) { session.console.write(configuration_text()); }});
}

}  // namespace lanedb::cli
