// Starting and ending the program, and what it is started with.

#include <limits>

#include "base/error.h"
#include "base/text.h"
#include "debugger/core_files.h"
#include "debugger/debugger.h"
#include "debugger/execution.h"
#include "frontends/cli/run/core_commands.h"
#include "frontends/cli/run/reporter.h"
#include "frontends/cli/run/run_commands.h"
#include "frontends/cli/view/frame_text.h"

namespace lanedb::cli {
namespace {

enum class StartAt { Nowhere, Main, FirstInstruction };

bool has_process(const Debugger& debugger) {
  return debugger.is_live() && open_core_file(debugger) == nullptr;
}

int pid_of(const Session& session) {
  session.debugger.execution().require_process();
  return session.debugger.host().target()->info().pid;
}

void start_program(Session& session, Reporter& reporter, std::string_view arguments, StartAt where) {
  Debugger& debugger = session.debugger;
  Execution& execution = debugger.execution();
  const bool is_talkative = session.interpreter.from_terminal();
  if (has_process(debugger) && is_talkative &&
      !session.console.query(
          "The program being debugged has been started already.\nStart it from the beginning? "))
    throw Error(ErrorKind::Usage, "Program not restarted.");
  if (!has_process(debugger) && !debugger.program().empty()) execution.kill();
  if (where == StartAt::Main && !debugger.host().modules().main_entry())
    throw Error(ErrorKind::Usage, "No symbol table loaded.  Use the \"file\" command.");
  execution.kill();
  if (where == StartAt::Main) session.interpreter.execute("tbreak -qualified main");
  if (!arguments.empty()) execution.launch_spec.arguments = arguments;
  if (is_talkative && !debugger.program().empty()) {
    session.console.print("Starting program: {} {}\n",
                          session.console.styled(Style::File, debugger.program()),
                          execution.launch_spec.arguments);
  }
  session.console.flush();
  execution.launch();
  reporter.begin_process();
  if (where == StartAt::FirstInstruction) {
    session.console.write("\nProgram stopped.\n");
    print_stop_frame(session, FrameParts::SourceAndLocation);
  } else {
    reporter.report([&] { return execution.run(); });
  }
}

void attach(Session& session, Reporter& reporter, std::string_view arguments) {
  Debugger& debugger = session.debugger;
  if (arguments.empty()) throw Error(ErrorKind::Usage, "Argument required (process-id to attach).");
  const std::optional<std::int64_t> pid = parse_integer(arguments);
  if (!pid || *pid <= 0 || *pid > std::numeric_limits<int>::max())
    throw Error(ErrorKind::Usage, "Illegal process-id: {}.", arguments);
  if (has_process(debugger) && !session.console.query("A program is being debugged already.  Kill it? "))
    throw Error(ErrorKind::Usage, "Not killed.");
  if (session.interpreter.from_terminal()) {
    const std::string program = debugger.program().empty() ? "" : "program: " + debugger.program() + ", ";
    session.console.print("Attaching to {}process {}\n", program, *pid);
  }
  debugger.execution().attach(static_cast<int>(*pid));
  reporter.begin_process();
  print_stop_frame(session, FrameParts::SourceAndLocation);
}

void detach(Session& session) {
  if (open_core_file(session.debugger) != nullptr) return close_core(session);
  const int pid = pid_of(session);
  if (session.interpreter.from_terminal())
    session.console.print("Detaching from program: {}, process {}\n", session.debugger.program(), pid);
  session.console.flush();
  session.debugger.execution().detach();
  session.console.print("[Inferior 1 (process {}) detached]\n", pid);
}

void kill_program(Session& session) {
  const int pid = pid_of(session);
  if (!session.console.query("Kill the program being debugged? "))
    throw Error(ErrorKind::Usage, "Not confirmed.");
  session.debugger.execution().kill();
  session.console.print("[Inferior 1 (process {}) killed]\n", pid);
}

void describe_program(Session& session) {
  Debugger& debugger = session.debugger;
  Console& console = session.console;
  if (!has_process(debugger)) return console.write("The program being debugged is not being run.\n");
  console.print("\tUsing the running image of {} process {}.\n",
                debugger.host().target()->info().was_attached ? "attached" : "child", pid_of(session));
  const std::optional<Stop>& stop = debugger.execution().last_stop();
  Focus focus = stop ? stop->focus : debugger.focus();
  focus.level = 0;
  console.print("Program stopped at {:#x}.\n", debugger.frame(focus).pc());
  if (!stop) return;
  if (stop->reason == Stop::Reason::PlanDone) console.write("It stopped after being stepped.\n");
  if (stop->reason == Stop::Reason::Signal && stop->signal.signal != 0)
    console.print("It stopped at signal {}, {}.\n", signal_name(stop->signal.signal),
                  signal_description(stop->signal.signal));
  for (const Hit& hit : stop->hits) {
    if (debugger.breakpoints().find(hit.number) == nullptr) {
      console.write("It stopped at a breakpoint that has since been deleted.\n");
    } else {
      console.print("It stopped at breakpoint {}.\n", hit.number);
    }
  }
}

void set_environment(Session& session, std::string_view arguments) {
  if (arguments.empty()) throw Error(ErrorKind::Usage, "Argument required (environment variable and value).");
  const std::string name(arguments.substr(0, arguments.find_first_of("= \t")));
  if (name.empty()) throw Error(ErrorKind::Usage, "Argument required (environment variable to set).");
  std::string_view value = trim(arguments.substr(name.size()));
  if (value.starts_with('=')) value = trim(value.substr(1));
  if (value.empty()) session.console.print("Setting environment variable \"{}\" to null value.\n", name);
  session.debugger.execution().launch_spec.environment[name] = value;
}

void show_environment(Session& session, std::string_view wanted) {
  const Environment& environment = session.debugger.execution().launch_spec.environment;
  if (wanted.empty()) {
    for (const auto& [name, value] : environment) session.console.print("{}={}\n", name, value);
  } else if (const auto found = environment.find(std::string(wanted)); found != environment.end()) {
    session.console.print("{} = {}\n", wanted, found->second);
  } else {
    session.console.print("Environment variable \"{}\" not defined.\n", wanted);
  }
}

void unset_environment(Session& session, std::string_view name) {
  Environment& environment = session.debugger.execution().launch_spec.environment;
  if (!name.empty()) {
    environment.erase(std::string(name));
  } else if (!session.interpreter.from_terminal() ||
             session.console.query("Delete all environment variables? ")) {
    environment.clear();
  }
}

void add_environment_commands(Session& session) {
  CommandTable& commands = session.commands;
  LaunchSpec& launch = session.debugger.execution().launch_spec;
  commands.add({.name = "set environment",
                .topic = Topic::Running,
                .usage = "NAME [=] VALUE",
                .help = "Give the program an environment variable, from its next start.",
                .run = [&](std::string_view arguments) { set_environment(session, arguments); }});
  commands.add({.name = "show environment",
                .topic = Topic::Running,
                .usage = "[NAME]",
                .help = "Show the environment that the program will start with.",
                .run = [&](std::string_view arguments) { show_environment(session, arguments); }});
  if (!commands.find("unset")) commands.add({.name = "unset", .help = "Undo a `set` command."});
  commands.add({.name = "unset environment",
                .topic = Topic::Running,
                .usage = "[NAME]",
                .help = "Take a variable, or all of them, out of the program's environment.",
                .run = [&](std::string_view arguments) { unset_environment(session, arguments); }});
  commands.add_setting(
      {.name = "args",
       .help = "The program's arguments.\nA shell reads them, so quotes, patterns and redirections work.",
       .shown = "Argument list to give program being debugged when it is started is \"{}\".",
       .value = bind_string(launch.arguments)});
  commands.add_setting(
      {.name = "cwd",
       .help = "The folder that the program starts in; empty for lanedb's own.",
       .shown = "Current working directory that will be used when starting the inferior is \"{}\".",
       .value = bind_path(launch.directory)});
  commands.add_setting({.name = "inferior-tty",
                        .help = "The terminal for the program's input and output; empty for lanedb's own.",
                        .shown = "Terminal for future runs of program being debugged is \"{}\".",
                        .value = bind_path(launch.terminal)});
  commands.add_alias("tty", commands.find("set inferior-tty"));
  commands.add_setting({.name = "disable-randomization",
                        .help = "Whether the program gets the same addresses in every run.",
                        .shown = "Disabling randomization of debuggee's virtual address space is {}.",
                        .value = bind_bool(launch.disable_randomization)});
}

}  // namespace

void add_process_commands(Session& session, const std::shared_ptr<Reporter>& reporter) {
  const auto add_start = [&](std::string name, std::vector<std::string> aliases, std::string help,
                             StartAt where) {
    session.commands.add(
        {.name = std::move(name),
         .aliases = std::move(aliases),
         .topic = Topic::Running,
         .usage = "[ARGUMENTS]",
         .help = std::move(help),
         .completes = Completes::File,
         .repeats = false,
         .run = [&session, reporter,
                 where](std::string_view arguments) { start_program(session, *reporter, arguments, where); },
         .is_drastic = true});
  };
  add_start("run", {"r"},
            "Start the program.\nA shell reads the arguments, so quotes, patterns and redirections work. "
            "Without any,\n"
            "the last ones are used again; `set args` clears them.",
            StartAt::Nowhere);
  add_start("start", {}, "Start the program, and stop at the beginning of `main`.", StartAt::Main);
  add_start("starti", {}, "Start the program, and stop before its first instruction.",
            StartAt::FirstInstruction);
  session.commands.add(
      {.name = "attach",
       .aliases = {"at"},
       .topic = Topic::Running,
       .usage = "PID",
       .help = "Stop a running process and debug it.",
       .repeats = false,
       .run = [&session, reporter](std::string_view arguments) { attach(session, *reporter, arguments); }});
  session.commands.add({.name = "detach",
                        .topic = Topic::Running,
                        .help = "Let the process run on by itself, with no trace of the debugger.",
                        .repeats = false,
                        .run = [&](std::string_view) { detach(session); },
                        .is_drastic = true});
  session.commands.add({.name = "kill",
                        .aliases = {"k"},
                        .topic = Topic::Running,
                        .help = "End the program, whichever inferior has the focus.",
                        .repeats = false,
                        .run = [&](std::string_view) { kill_program(session); },
                        .is_drastic = true});
  session.commands.add({.name = "info program",
                        .topic = Topic::Status,
                        .help = "Say whether the program is running, and why it last stopped.",
                        .run = [&](std::string_view) { describe_program(session); }});
  add_environment_commands(session);
  add_core_commands(session, reporter);
  add_debuginfod_commands(session);
}

}  // namespace lanedb::cli
