// -exec-* and -target-*.

#include "base/scope_exit.h"
#include "debugger/debugger.h"
#include "debugger/execution.h"
#include "frontends/cli/interpreter/arguments.h"
#include "frontends/mi/records.h"

namespace lanedb::mi {
namespace {

// What turns a command of the command line round.
std::string direction(Arguments& arguments) {
  return arguments.take_if("--reverse") ? "reverse-" : "";
}

// A command that is the command line's, under another name.
Command moves_by(std::string command, std::string reason) {
  return {Command::Kind::Changes, [command, reason](Server& server, Arguments& arguments) {
            const std::string prefix = direction(arguments);
            const std::string rest = arguments.joined();
            const ScopedValue why(server.arrival_reason,
                                  command == "until" && rest.empty() ? server.arrival_reason : reason);
            server.execute(prefix + command + " " + rest);
            return Fields();
          }};
}

Fields run(Server& server, Arguments& arguments) {
  const bool stops_in_main = arguments.take_options({"--start"}).contains("--start");
  arguments.expect(0, 0, "[--start]");
  if (stops_in_main) server.execute_quietly("with breakpoint pending off -- tbreak -qualified main");
  server.run_freely("run");
  return {};
}

Fields resume(Server& server, Arguments& arguments) {
  const std::string prefix = direction(arguments);
  const std::string line = prefix + "continue " + arguments.joined();
  prefix.empty() ? server.run_freely(line) : server.execute(line);
  return {};
}

Fields force_return(Server& server, Arguments& arguments) {
  server.execute("return " + arguments.joined());
  return Fields().tuple("frame", frame_fields(server, server.session.frame()));
}

Fields set_arguments(Server& server, Arguments& arguments) {
  server.debugger.execution().launch_spec.arguments = arguments.text();
  return {};
}

Fields select_target(Server& server, Arguments& arguments) {
  arguments.expect(2, 2, "core FILE");
  server.execute("target " + arguments.word(0) + " " + cli::quote_word(arguments.word(1)));
  server.report_connected(Fields().tuple("frame", frame_fields(server, server.session.frame())));
  return {};
}

Command ends_by(std::string command) {
  return {Command::Kind::Changes, [command](Server& server, Arguments&) {
            server.execute(command);
            return Fields();
          }};
}

}  // namespace

void add_run_commands(Commands& commands) {
  using enum Command::Kind;
  const std::string stepped = "end-stepping-range";
  commands["-exec-run"] = {Changes, run};
  commands["-exec-continue"] = {Changes, resume};
  commands["-exec-next"] = moves_by("next", stepped);
  commands["-exec-step"] = moves_by("step", stepped);
  commands["-exec-next-instruction"] = moves_by("nexti", stepped);
  commands["-exec-step-instruction"] = moves_by("stepi", stepped);
  commands["-exec-finish"] = moves_by("finish", "function-finished");
  commands["-exec-until"] = moves_by("until", "location-reached");
  commands["-exec-jump"] = moves_by("jump", stepped);
  commands["-exec-return"] = {Changes, force_return};
  commands["-exec-arguments"] = {Always, set_arguments};
  // One that finds the program running is answered at the stop that it causes.
  commands["-exec-interrupt"] = {Always, [](Server&, Arguments&) { return Fields(); }};
  commands["-exec-abort"] = ends_by("kill");
  commands["-target-attach"] = moves_by("attach", stepped);
  commands["-target-select"] = {Changes, select_target};
  commands["-target-detach"] = ends_by("detach");
}

}  // namespace lanedb::mi
