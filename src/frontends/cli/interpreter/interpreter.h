#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "frontends/cli/interpreter/command_table.h"
#include "frontends/cli/interpreter/completion.h"
#include "frontends/cli/interpreter/console.h"
#include "frontends/cli/interpreter/input.h"

namespace lanedb::cli {

class Scripting;

// Thrown to end the debugger. It is no std::exception, so it passes every handler of errors.
struct QuitRequest {
  std::optional<int> status;
};

// Runs command lines, wherever they come from.
class Interpreter {
 public:
  // What the command language needs from the layers that it does not know.
  struct Hooks {
    // Called after each command that succeeds, in files and user commands too, but never for commands that
    // it runs itself. So it can run breakpoints' lists in a loop, however many stops they lead to.
    std::function<void()> after_command;
    // Called when an error has reached the top level.
    std::function<void()> after_error;
    // The truth of the expression of an `if` or `while`.
    std::function<bool(std::string_view)> is_true;
    // Completes the end of a location or an expression.
    std::function<Completion(Completes, std::string_view)> complete;
    // Told how a shell command ended, as waitpid gives it.
    std::function<void(int status)> shell_ended;
  };

  Interpreter();

  // Runs one line for another command. Errors are thrown.
  void execute(std::string_view line);
  // Runs a stored list, up to its first error. `is_over` is asked after each command at any depth, and ends
  // the whole list.
  void run(const Script& script, const std::function<bool()>& is_over = {});
  // Runs the lines of a text, as a file's are.
  void run_text(std::string text, bool from_terminal);
  // Runs `hook-NAME`, if the user has defined it: for "stop", which is no command.
  void run_hook(std::string_view name);
  void source(const std::string& path);
  // Reads the lines up to the matching `end` from wherever the running command came from. `introduction` is
  // shown first to a person who is typing. The command must be declared with `opens_block`.
  Script read_block(std::string_view introduction = {});
  // Lines for showing a list, with nested lists indented further.
  std::string format(const Script& script, int indent) const;

  // Whether the user gave the running command directly, at the prompt or by -ex outside batch mode. GDB is
  // more talkative then, and asks before it destroys something.
  bool from_terminal() const { return from_terminal_; }
  // Changes what Enter runs after the command that the user has just typed; empty for nothing.
  void repeat_as(std::string line);

  // Runs a line of the user's, reports its error, and returns whether it succeeded. Blocks are read from
  // `input`.
  bool execute_top_level(std::string_view line, Input& input, bool from_terminal);
  // The same, but its error is thrown, for report_errors() to catch in the end.
  void execute_unreported(std::string_view line, Input& input, bool from_terminal);
  // Runs `action`, reports its error, and returns whether it succeeded.
  bool report_errors(const std::function<void()>& action);
  // Reads and runs the user's commands until the input ends.
  void interact(Input& input);

  // For the commands of the language itself.
  const std::string& previous_command() const { return previous_; }
  void forget_repeat() { repeat_.clear(); }
  enum class Jump { None, Break, Continue, EndOfList };
  void run_user_command(const Script& script, std::string_view arguments);
  // Runs the body of a `while` once, and returns whether the loop goes on.
  bool run_loop_body(const Script& script);
  void jump(Jump kind);
  // The lines before and after the list's own `else`.
  std::pair<Script, Script> split_at_else(const Script& script) const;
  // As read_block, for lines that are not commands.
  Script read_text(std::string_view introduction);
  // One more line from wherever the running command came from.
  std::optional<std::string> read_line(const std::string& own_prompt);
  // Replaces $argc and $arg0, $arg1 and so on.
  std::string substitute_arguments(std::string_view line) const;

  Console console;
  CommandTable commands;
  Hooks hooks;
  Scripting* scripting;  // never null
  std::string prompt = "(lanedb) ";
  bool trace_commands = false;
  unsigned max_call_depth = 1024;
  unsigned max_completions = 200;

 private:
  class Nesting;

  void run_input(Input& input, bool from_terminal = false);
  void dispatch(const CommandTable::Match& match);
  void run_user_hook(std::string_view kind, std::string_view name);
  void finish_command();
  void check_call_depth() const;
  Script read_lines(std::string_view introduction, bool nests);

  Input* input_ = nullptr;
  bool from_terminal_ = false;
  bool in_after_command_ = false;
  std::string repeat_;
  std::string previous_;
  const std::function<bool()>* is_over_ = nullptr;
  const std::vector<std::string>* arguments_ = nullptr;
  std::vector<std::string> running_hooks_;
  Jump jump_ = Jump::None;
  unsigned call_depth_ = 0;
  unsigned nesting_ = 0;  // of the running commands, since the innermost user command or file
  unsigned loop_depth_ = 0;
};

}  // namespace lanedb::cli
