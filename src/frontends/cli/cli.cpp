#include "frontends/cli/cli.h"

#include <unistd.h>

#include <cstdio>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "debugger/debugger.h"
#include "frontends/cli/about.h"
#include "frontends/cli/check/unattended.h"
#include "frontends/cli/interpreter/arguments.h"
#include "frontends/cli/interpreter/keyboard.h"
#include "frontends/cli/interpreter/scripting.h"
#include "frontends/cli/interpreter/signals.h"
#include "frontends/cli/job.h"
#include "frontends/cli/session_commands.h"
#include "target/target.h"

namespace lanedb::cli {
namespace {

// One run of the debugger, from its init file to its exit status.
class CommandLine {
 public:
  CommandLine(const Options& options, Debugger& debugger, const Protocols& protocols,
              const SessionAddition& addition)
      : options_(options), keyboard_(interpreter_), session_(debugger, interpreter_) {
    add_all_commands(session_, options);
    if (addition) addition_ = addition(session_);
    if (protocols.contains(options.interpreter)) protocol_ = protocols.at(options.interpreter)(session_);
  }

  int run() {
    QuitRequest request;
    try {
      configure();
      start();
      if (!options_.is_batch) protocol_ ? protocol_->serve() : interpreter_.interact(keyboard_);
      if (options_.is_batch && !last_succeeded_) request.status = 1;
      if (options_.is_check)
        request.status = has_failed_ ? kNotChecked : run_unattended(session_, options_.report);
    } catch (const QuitRequest& asked) {
      request = asked;
    }
    interpreter_.scripting->before_exit(request.status.value_or(0));
    wait_for_other_ranks(session_, request.status.value_or(0));
    finish();
    if (options_.returns_child_result && !options_.is_check)
      return session_.debugger.exit_code().value_or(request.status.value_or(255));
    return request.status.value_or(0);
  }

 private:
  void execute(const std::string& line, bool from_terminal = false) {
    last_succeeded_ = interpreter_.execute_top_level(line, keyboard_, from_terminal);
    has_failed_ = has_failed_ || !last_succeeded_;
  }

  void run_steps(const std::vector<StartupStep>& steps) {
    for (const StartupStep& step : steps) {
      step.is_file ? execute("source -- " + quote_word(step.text)) : execute(step.text, !options_.is_batch);
    }
  }

  void configure() {
    Console& console = interpreter_.console;
    console.options.silent = options_.is_silent;
    if (options_.is_batch) console.options.height = console.options.width = std::nullopt;
    if (!options_.is_batch && !protocol_ && keyboard_.is_terminal())
      console.set_asker([this](const std::string& prompt) { return keyboard_.ask(prompt); });
    for (const auto& setting : interpreter_.commands.settings()) {
      if (options_.imitates_gdb && setting->gdb_preset) setting->assign(*setting->gdb_preset);
    }
    if (options_.is_check) choose_unattended_checks(session_);
    if (!options_.is_quiet && !options_.is_batch)
      console.print("{}Type \"help\" for a list of commands.\n", version_text(options_.imitates_gdb));
  }

  void start() {
    const std::string init_file = expand_home("~/.lanedbinit");
    if (options_.reads_init_file && init_file.starts_with('/') && access(init_file.c_str(), F_OK) == 0)
      run_steps({{true, init_file}});
    run_steps(options_.early_steps);
    if (!options_.working_directory.empty()) execute("cd " + quote_word(options_.working_directory));
    for (const std::string& folder : options_.source_directories) execute("directory " + quote_word(folder));
    if (!options_.terminal.empty()) execute("set inferior-tty " + options_.terminal);
    std::vector<std::string> arguments;
    for (const std::string& argument : options_.program_arguments) arguments.push_back(quote_word(argument));
    if (!arguments.empty()) execute("set args " + join(arguments, " "));
    if (!options_.program.empty()) execute("file " + quote_word(options_.program), !options_.is_batch);
    if (!options_.core_file.empty())
      execute("core-file " + quote_word(options_.core_file), !options_.is_batch);
    if (!options_.pid.empty()) execute("attach " + options_.pid, !options_.is_batch);
    if (options_.reads_init_file)
      interpreter_.report_errors([&] { interpreter_.scripting->source_local_init_file(); });
    run_steps(options_.steps);
    if (!options_.is_batch) interpreter_.report_errors([&] { keyboard_.load_history(); });
  }

  // Nothing here may keep the program from being let go, which destroying the debugger does.
  void finish() {
    take_interrupt();
    Console& console = interpreter_.console;
    const Target* target = session_.debugger.host().target();
    if (target != nullptr && target->info().was_attached)
      console.notice(fmt::format("[Inferior 1 (process {}) detached]", target->info().pid));
    try {
      keyboard_.save_history();
    } catch (const Error& error) {
      console.warning(error.what());
    }
  }

  const Options& options_;
  Interpreter interpreter_;
  Keyboard keyboard_;
  Session session_;
  std::unique_ptr<Protocol> protocol_;
  std::shared_ptr<void> addition_;
  bool last_succeeded_ = true;
  bool has_failed_ = false;
};

}  // namespace
}  // namespace lanedb::cli

namespace lanedb {

int run_command_line(int argc, char** argv, Debugger& debugger, const cli::Protocols& protocols,
                     const SessionAddition& addition) {
  using namespace cli;
  Options options;
  try {
    options = parse_options({argv, argv + argc});
    if (options.interpreter != "console" && !protocols.contains(options.interpreter))
      throw Error(ErrorKind::Usage, "Interpreter `{}' unrecognized", options.interpreter);
  } catch (const Error& error) {
    fmt::print(stderr, "lanedb: {}\nUse `lanedb --help' for a complete list of options.\n", error.what());
    return 1;
  }
  switch (options.action) {
    case Options::Action::Help:
      fmt::print("{}", usage_text());
      return 0;
    case Options::Action::Version:
      fmt::print("{}", version_text(options.imitates_gdb));
      return 0;
    case Options::Action::Configuration:
      fmt::print("{}", configuration_text());
      return 0;
    default:
      break;
  }
  install_signal_handlers();
  return CommandLine(options, debugger, protocols, addition).run();
}

}  // namespace lanedb
