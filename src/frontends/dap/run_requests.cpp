// The requests that start, move and end the program.

#include <unistd.h>

#include "base/text.h"
#include "debugger/core_files.h"
#include "debugger/debugger.h"
#include "debugger/execution.h"
#include "frontends/cli/interpreter/arguments.h"
#include "frontends/dap/findings.h"
#include "frontends/dap/server.h"

namespace lanedb::dap {
namespace {

using enum Request::When;

Object capabilities() {
  Object all;
  for (const char* name : {"ConfigurationDoneRequest",
                           "FunctionBreakpoints",
                           "ConditionalBreakpoints",
                           "HitConditionalBreakpoints",
                           "LogPoints",
                           "DataBreakpoints",
                           "InstructionBreakpoints",
                           "EvaluateForHovers",
                           "ClipboardContext",
                           "SetVariable",
                           "SetExpression",
                           "CompletionsRequest",
                           "ModulesRequest",
                           "ValueFormattingOptions",
                           "ExceptionInfoRequest",
                           "DelayedStackTraceLoading",
                           "TerminateRequest",
                           "ReadMemoryRequest",
                           "WriteMemoryRequest",
                           "DisassembleRequest",
                           "StepBack",
                           "SteppingGranularity"})
    all.flag(fmt::format("supports{}", name));
  std::vector<Object> filters = {Object().text("filter", "throw").text("label", "C++: on throw"),
                                 Object().text("filter", "catch").text("label", "C++: on catch")};
  for (const CheckFilter& filter : kCheckFilters)
    filters.push_back(Object().text("filter", check_name(filter.check)).text("label", filter.label));
  return all.flag("supportTerminateDebuggee").list("exceptionBreakpointFilters", filters);
}

// The program starts once the client has both named it and set its breakpoints, in either order.
class Lifetime {
 public:
  explicit Lifetime(Server& server) : server_(server), debugger_(server.debugger) {}

  Object initialize(const Arguments& arguments) {
    server_.first_line = arguments.flag("linesStartAt1", true) ? 1 : 0;
    server_.first_column = arguments.flag("columnsStartAt1", true) ? 1 : 0;
    server_.uses_uris = arguments.text("pathFormat", "path") == "uri";
    server_.takes_invalidation = arguments.flag("supportsInvalidatedEvent");
    server_.respond(capabilities());
    server_.send_event("initialized");
    return {};
  }

  Object launch(const Arguments& arguments) {
    if (arguments.has("coreFile")) return open_core(arguments);
    require_no_process();
    LaunchSpec spec = debugger_.execution().launch_spec;
    spec.directory = arguments.text("cwd", spec.directory);
    if (!spec.directory.empty() && access(spec.directory.c_str(), X_OK) != 0)
      throw_system_error(spec.directory);
    if (arguments.has("args")) spec.arguments = argument_line(arguments);
    const Arguments environment = arguments.object("env");
    for (const std::string& name : environment.names()) {
      spec.environment.erase(name);
      if (environment.has(name)) spec.environment[name] = environment.text(name);
    }
    std::string program = debugger_.program().empty() || arguments.has("program") ? arguments.text("program")
                                                                                  : debugger_.program();
    if (const std::string in_folder = spec.directory + "/" + program;
        !program.starts_with('/') && !spec.directory.empty() && access(in_folder.c_str(), X_OK) == 0)
      program = in_folder;
    server_.execute_quietly("file " + cli::quote_word(program));
    debugger_.execution().launch_spec = spec;
    run_commands(arguments);
    const bool stops_in_main = arguments.flag("stopAtBeginningOfMainSubprogram");
    const bool stops = stops_in_main || arguments.flag("stopOnEntry");
    server_.is_at_entry = stops;
    first_command_ = !stops ? "run" : debugger_.host().modules().main_entry() ? "start" : "starti";
    return start_if_ready();
  }

  Object attach(const Arguments& arguments) {
    if (arguments.has("coreFile")) return open_core(arguments);
    require_no_process();
    const char* key = arguments.has("processId") ? "processId" : "pid";
    const std::string pid =
        arguments.is_text(key) ? arguments.text(key) : std::to_string(arguments.number(key));
    server_.is_at_entry = arguments.flag("stopOnEntry");
    run_commands(arguments);
    server_.execute_quietly("attach " + pid);
    first_command_ = "continue";
    return start_if_ready();
  }

  Object finish_configuration(const Arguments&) {
    server_.is_configured = true;
    if (open_core_file(debugger_) != nullptr) server_.stay_stopped();
    return start_if_ready();
  }

  Object terminate(const Arguments&) {
    debugger_.execution().kill();
    server_.respond();
    server_.terminate();
    return {};
  }

  Object disconnect(const Arguments& arguments) {
    if (debugger_.is_live()) {
      const bool kills = arguments.flag("terminateDebuggee", !debugger_.host().target()->info().was_attached);
      kills ? debugger_.execution().kill() : debugger_.execution().detach();
    }
    throw cli::QuitRequest{};
  }

 private:
  // A string is for the shell, as after `run`; the items of a list reach the program unchanged.
  static std::string argument_line(const Arguments& arguments) {
    if (arguments.is_text("args")) return arguments.text("args");
    std::vector<std::string> words = arguments.texts("args");
    for (std::string& word : words) word = cli::quote_word(word);
    return join(words, " ");
  }

  Object open_core(const Arguments& arguments) {
    require_no_process();
    run_commands(arguments);
    if (arguments.has("program"))
      server_.execute_quietly("file " + cli::quote_word(arguments.text("program")));
    server_.execute("core-file " + cli::quote_word(arguments.text("coreFile")));
    return {};
  }

  void require_no_process() const {
    if (debugger_.is_live()) throw Error(ErrorKind::Usage, "A program is being debugged already.");
  }

  void run_commands(const Arguments& arguments) {
    server_.session.interpreter.run(arguments.texts("initCommands"));
  }

  Object start_if_ready() {
    if (!server_.is_configured || first_command_.empty()) return {};
    const std::string command = std::exchange(first_command_, "");
    if (command == "continue" && server_.is_at_entry) {
      server_.stay_stopped();
      return {};
    }
    try {
      if (command == "start") server_.execute_quietly("tbreak -qualified main");
      command == "starti" ? server_.execute(command)
                          : server_.run_freely(command == "start" ? "run" : command);
    } catch (const Error& error) {
      // Editors show nothing of a failed configurationDone, and would wait for a program that never comes.
      if (!debugger_.is_live()) {
        server_.session.console.error(error.what());
        server_.terminate();
      }
      throw;
    }
    return {};
  }

  Server& server_;
  Debugger& debugger_;
  std::string first_command_;
};

void select_thread(Server& server, const Arguments& arguments) {
  if (!server.debugger.is_live()) throw Error(ErrorKind::Usage, "The program is not being run.");
  server.debugger.set_focus(server.debugger.focus_on(server.thread_numbered(arguments.number("threadId"))));
}

void add_move_requests(Server& server) {
  const auto add_step = [&](const char* name, const char* by_line, const char* by_instruction) {
    server.requests[name] = {
        Stopped, [&server, by_line, by_instruction](const Arguments& arguments) {
          select_thread(server, arguments);
          server.execute(arguments.text("granularity", "") == "instruction" ? by_instruction : by_line);
          return Object();
        }};
  };
  add_step("next", "next", "nexti");
  add_step("stepIn", "step", "stepi");
  add_step("stepOut", "finish", "finish");
  add_step("stepBack", "reverse-next", "reverse-nexti");
  add_step("reverseContinue", "reverse-continue", "reverse-continue");
  server.requests["continue"] = {Stopped, [&](const Arguments& arguments) {
                                   // Some clients name no particular thread, since all of them run.
                                   if (arguments.number("threadId", 0) > 0) select_thread(server, arguments);
                                   server.running_body.flag("allThreadsContinued");
                                   server.run_freely("continue");
                                   return Object();
                                 }};
  // Its arrival has stopped the program already.
  server.requests["pause"] = {Always, [](const Arguments&) { return Object(); }};
  server.requests["exceptionInfo"] = {Stopped, [&](const Arguments&) {
                                        if (!server.exception)
                                          throw Error(ErrorKind::Usage,
                                                      "The program has not stopped at an exception.");
                                        return *server.exception;
                                      }};
}

}  // namespace

void add_run_requests(Server& server) {
  const auto lifetime = std::make_shared<Lifetime>(server);
  server.add("initialize", Stopped, lifetime, &Lifetime::initialize);
  server.add("launch", Stopped, lifetime, &Lifetime::launch);
  server.add("attach", Stopped, lifetime, &Lifetime::attach);
  server.add("configurationDone", Always, lifetime, &Lifetime::finish_configuration);
  server.add("terminate", Always, lifetime, &Lifetime::terminate);
  server.add("disconnect", Always, lifetime, &Lifetime::disconnect);
  add_move_requests(server);
}

}  // namespace lanedb::dap
