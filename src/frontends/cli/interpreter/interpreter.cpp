#include "frontends/cli/interpreter/interpreter.h"

#include <algorithm>
#include <cctype>

#include "base/error.h"
#include "base/input_limits.h"
#include "base/interrupt.h"
#include "base/recursion.h"
#include "base/scope_exit.h"
#include "base/text.h"
#include "frontends/cli/interpreter/help.h"
#include "frontends/cli/interpreter/scripting.h"
#include "frontends/cli/interpreter/signals.h"

namespace lanedb::cli {
namespace {

class ScriptInput : public Input {
 public:
  explicit ScriptInput(const Script& script) : script_(script) {}
  std::optional<std::string> read_line(const std::string&) override {
    if (next_ == script_.size()) return std::nullopt;
    return script_[next_++];
  }

 private:
  const Script& script_;
  std::size_t next_ = 0;
};

bool is_blank_or_comment(std::string_view line) {
  line = trim(line);
  return line.empty() || line.front() == '#';
}

// A blank that a backslash protects stays.
std::string_view trim_line(std::string_view line) {
  const std::string_view trimmed = trim(line);
  const bool is_protected = trimmed.ends_with('\\') && !line.ends_with('\\');
  return {trimmed.data(), trimmed.size() + (is_protected ? 1 : 0)};
}

bool is_keyword(std::string_view line, std::string_view keyword) {
  return take_word(line) == keyword && is_blank_or_comment(line);
}

// Quotes and backslashes group words, and stay in them: an argument is usually part of an expression.
std::vector<std::string> split_user_arguments(std::string_view text) {
  std::vector<std::string> arguments;
  while (!(text = trim(text)).empty()) {
    char quote = 0;
    std::size_t end = 0;
    for (; end < text.size() && (quote != 0 || (text[end] != ' ' && text[end] != '\t')); ++end) {
      if (text[end] == '\\') {
        ++end;
      } else if (text[end] == quote) {
        quote = 0;
      } else if (quote == 0 && (text[end] == '"' || text[end] == '\'')) {
        quote = text[end];
      }
    }
    arguments.emplace_back(text.substr(0, end));
    text.remove_prefix(std::min(end, text.size()));
  }
  return arguments;
}

[[noreturn]] void throw_too_deep() {
  throw Error(ErrorKind::Usage, "Commands are nested more than {} deep (max-command-depth).",
              input_limits.max_command_depth.load());
}

}  // namespace

// Follows the lines of a list into the lists and texts that they open.
class Interpreter::Nesting {
 public:
  explicit Nesting(const CommandTable& commands) : commands_(commands) {}

  void pass(std::string_view line) {
    if (is_keyword(line, "end")) {
      --depth;
      is_in_text = false;
    } else if (!is_in_text) {
      const auto entries = entries_matching(commands_.root(), take_command_word(line));
      if (entries.size() != 1) return;
      const Command& command = entries.front()->node->command;
      is_in_text = command.opens_text && trim(line).empty();
      if (is_in_text || command.opens_block) ++depth;
    }
  }

  int depth = 0;
  bool is_in_text = false;

 private:
  const CommandTable& commands_;
};

void Scripting::source_python(const std::string& /*path*/) {
  throw Error(ErrorKind::Unsupported, "Python scripts are not supported.");
}

Interpreter::Interpreter() : commands([this](std::string_view text) { console.write(text); }) {
  static Scripting none;
  scripting = &none;
}

void Interpreter::execute(std::string_view line) {
  if (termination_requested() || console.is_broken()) throw QuitRequest{};
  check_interrupt();
  if (is_blank_or_comment(line)) return;
  if (trace_commands) console.print("{}{}\n", std::string(call_depth_ + 1, '+'), trim(line));
  if (is_keyword(line, "end")) throw Error(ErrorKind::Usage, "This command cannot be used at the top level.");
  dispatch(commands.resolve(line));
}

void Interpreter::dispatch(const CommandTable::Match& match) {
  check_stack("The command");
  if (nesting_ > input_limits.max_command_depth) throw_too_deep();
  const ScopedValue nested(nesting_, nesting_ + 1);
  const Command& command = match.node->command;
  if (!command.repeats && from_terminal_) repeat_.clear();
  if (!command.run) return list_subcommands(console, *match.node);
  scripting->check_command(command);
  // Copies, since a command may redefine itself.
  const std::string name = command.name;
  const auto run = command.run;
  const std::string_view arguments =
      command.keeps_trailing_blanks ? match.arguments : trim_line(match.arguments);
  run_user_hook("hook-", name);
  run(arguments);
  scripting->after_command();
  run_user_hook("hookpost-", name);
}

void Interpreter::check_call_depth() const {
  if (call_depth_ < max_call_depth) return;
  throw Error(ErrorKind::Usage,
              "Max user call depth exceeded -- command aborted.\nThe limit is {} (max-user-call-depth).",
              max_call_depth);
}

void Interpreter::run_hook(std::string_view name) {
  run_user_hook("hook-", name);
}

void Interpreter::run_user_hook(std::string_view kind, std::string_view name) {
  const std::string hook_name = std::string(name).insert(name.rfind(' ') + 1, kind);
  const auto hook = commands.find(hook_name);
  if (!hook || !hook->definition) return;
  if (std::find(running_hooks_.begin(), running_hooks_.end(), name) != running_hooks_.end()) return;
  running_hooks_.emplace_back(name);
  const ScopeExit finished([&] { running_hooks_.pop_back(); });
  // A hook is part of its command: what follows a command must wait for the whole.
  const ScopedValue no_follow_up(in_after_command_, true);
  const ScopedValue<const std::function<bool()>*> runs_to_its_end(is_over_, nullptr);
  run_user_command(Script(*hook->definition), "");
}

void Interpreter::finish_command() {
  if (in_after_command_ || !hooks.after_command) return;
  const ScopedValue guard(in_after_command_, true);
  hooks.after_command();
}

void Interpreter::run_input(Input& input, bool from_terminal) {
  const ScopedValue current(input_, &input);
  const ScopedValue origin(from_terminal_, from_terminal);
  while (jump_ == Jump::None) {
    const std::optional<std::string> line = read_joined_line(input, "");
    if (!line) break;
    execute(substitute_arguments(*line));
    console.flush();
    finish_command();
    if (is_over_ != nullptr && (*is_over_)()) jump_ = Jump::EndOfList;
  }
}

void Interpreter::run(const Script& script, const std::function<bool()>& is_over) {
  ScriptInput input(script);
  if (!is_over) return run_input(input);
  const ScopedValue watched(is_over_, &is_over);
  const ScopedValue own_jumps(jump_, Jump::None);
  const ScopedValue outside_loops(loop_depth_, 0U);
  const ScopedValue<const std::vector<std::string>*> no_arguments(arguments_, nullptr);
  run_input(input);
}

void Interpreter::run_text(std::string text, bool from_terminal) {
  TextInput input(std::move(text));
  const ScopedValue outside_loops(loop_depth_, 0U);
  const ScopedValue own_jumps(jump_, Jump::None);
  const ScopedValue<const std::function<bool()>*> runs_to_its_end(is_over_, nullptr);
  const ScopedValue<const std::vector<std::string>*> no_arguments(arguments_, nullptr);
  run_input(input, from_terminal);
}

void Interpreter::source(const std::string& path) {
  check_call_depth();
  TextInput input(read_text_file(path));
  const ScopedValue deeper(call_depth_, call_depth_ + 1);
  const ScopedValue own_nesting(nesting_, 1U);
  const ScopedValue outside_loops(loop_depth_, 0U);
  const ScopedValue<const std::vector<std::string>*> no_arguments(arguments_, nullptr);
  constexpr std::string_view kNote = "Error in sourced command file:";
  try {
    run_input(input);
  } catch (const Error& error) {
    const std::string place = fmt::format("{}:{}: {}\n", path, input.line_number(), kNote);
    // A file that sources itself is named once.
    if (error.kind() == ErrorKind::Interrupted || contains(error.what(), place)) throw;
    throw Error(error.kind(), "{}{}", place, error.what());
  }
}

void Interpreter::run_user_command(const Script& script, std::string_view arguments) {
  check_call_depth();
  const std::vector<std::string> words = split_user_arguments(arguments);
  const ScopedValue deeper(call_depth_, call_depth_ + 1);
  const ScopedValue own_nesting(nesting_, 1U);
  const ScopedValue own_arguments(arguments_, &words);
  const ScopedValue outside_loops(loop_depth_, 0U);
  run(script);
}

std::string Interpreter::substitute_arguments(std::string_view line) const {
  std::string result;
  while (arguments_ != nullptr) {
    const std::size_t start = line.find("$arg");
    if (start == std::string_view::npos) break;
    result += line.substr(0, start);
    line.remove_prefix(start + 4);
    const std::string_view digits = line.substr(0, line.find_first_not_of("0123456789"));
    if (line.starts_with('c')) {
      result += std::to_string(arguments_->size());
      line.remove_prefix(1);
    } else if (digits.empty()) {
      result += "$arg";
    } else {
      const auto index = static_cast<std::size_t>(parse_integer(digits).value_or(-1));
      if (index >= arguments_->size())
        throw Error(ErrorKind::Usage, "Missing argument {} in user function.", digits);
      result += (*arguments_)[index];
      // A command that calls itself can double its argument each time.
      if (result.size() > input_limits.max_message_size)
        throw Error(ErrorKind::Usage,
                    "With its arguments the line is longer than {} bytes (max-message-size).",
                    input_limits.max_message_size.load());
      line.remove_prefix(digits.size());
    }
  }
  return result.append(line);
}

bool Interpreter::run_loop_body(const Script& script) {
  check_interrupt();
  const ScopedValue inside(loop_depth_, loop_depth_ + 1);
  run(script);
  const Jump taken = jump_;
  if (taken != Jump::EndOfList) jump_ = Jump::None;
  return taken == Jump::None || taken == Jump::Continue;
}

void Interpreter::jump(Jump kind) {
  if (loop_depth_ == 0) {
    throw Error(ErrorKind::Usage, "\"{}\" is only allowed inside a \"while\".",
                kind == Jump::Break ? "loop_break" : "loop_continue");
  }
  jump_ = kind;
}

std::optional<std::string> Interpreter::read_line(const std::string& own_prompt) {
  return input_ != nullptr ? input_->read_line(own_prompt) : std::nullopt;
}

Script Interpreter::read_lines(std::string_view introduction, bool nests) {
  CHECK(input_ != nullptr);
  if (input_->is_terminal() && from_terminal_ && !introduction.empty())
    console.print("{}{}", introduction, introduction.ends_with('\n') ? "" : "\n");
  Script script;
  Nesting nesting(commands);
  nesting.is_in_text = !nests;
  const int most = static_cast<int>(input_limits.max_command_depth);
  bool is_too_deep = false;
  while (const auto line = read_joined_line(*input_, std::string(std::min(nesting.depth, most), ' ') + ">")) {
    if (is_keyword(*line, "end")) {
      if (nesting.depth == 0) break;
      script.emplace_back("end");
    } else if (nesting.is_in_text) {
      script.push_back(*line);
    } else if (!is_blank_or_comment(*line)) {
      script.emplace_back(trim_line(*line));
    }
    nesting.pass(*line);
    is_too_deep = is_too_deep || nesting.depth >= most;
  }
  // Only now, or the rest of the list would run as commands of their own.
  if (is_too_deep) throw_too_deep();
  script.insert(script.end(), nesting.depth, "end");
  return script;
}

Script Interpreter::read_block(std::string_view introduction) {
  return read_lines(introduction, true);
}

Script Interpreter::read_text(std::string_view introduction) {
  return read_lines(introduction, false);
}

std::pair<Script, Script> Interpreter::split_at_else(const Script& script) const {
  Nesting nesting(commands);
  for (auto line = script.begin(); line != script.end(); ++line) {
    if (nesting.depth == 0 && is_keyword(*line, "else"))
      return {{script.begin(), line}, {line + 1, script.end()}};
    nesting.pass(*line);
  }
  return {script, {}};
}

std::string Interpreter::format(const Script& script, int indent) const {
  std::string text;
  Nesting nesting(commands);
  for (const std::string& line : script) {
    const bool is_text = nesting.is_in_text && line != "end";
    const int depth = nesting.depth - (line == "end" || is_keyword(line, "else") ? 1 : 0);
    text += std::string(is_text ? 0 : std::max(0, indent + 2 * depth), ' ') + line + "\n";
    nesting.pass(line);
  }
  return text;
}

void Interpreter::repeat_as(std::string line) {
  if (nesting_ == 1 && from_terminal_) repeat_ = std::move(line);
}

bool Interpreter::report_errors(const std::function<void()>& action) {
  try {
    action();
    return true;
  } catch (const Error& error) {
    if (termination_requested()) throw QuitRequest{};
    console.error(error.what());
  } catch (const std::bad_alloc&) {
    console.error("Out of memory -- command aborted.");
  } catch (const std::exception& error) {
    console.error(
        fmt::format("Internal error: {}\nThis is a bug in lanedb. The command was abandoned.", error.what()));
  }
  jump_ = Jump::None;
  if (hooks.after_error) hooks.after_error();
  return false;
}

void Interpreter::execute_unreported(std::string_view line, Input& input, bool from_terminal) {
  const ScopedValue current(input_, &input);
  const ScopedValue origin(from_terminal_, from_terminal);
  execute(line);
  finish_command();
}

bool Interpreter::execute_top_level(std::string_view line, Input& input, bool from_terminal) {
  const ScopeExit flush([&] { console.flush(); });
  return report_errors([&] { execute_unreported(line, input, from_terminal); });
}

void Interpreter::interact(Input& input) {
  repeat_.clear();
  while (!termination_requested() && !console.is_broken()) {
    std::optional<std::string> line;
    report_errors([&] { scripting->before_prompt(); });
    if (!report_errors([&] { line = read_joined_line(input, prompt); })) continue;
    console.start_page();
    if (!line) {
      console.write("quit\n");
      execute_top_level("quit", input, true);
      if (input.is_terminal()) continue;
      return;
    }
    previous_ = repeat_;
    if (trim(*line).empty()) line = repeat_;
    repeat_ = *line;
    execute_top_level(*line, input, true);
  }
}

}  // namespace lanedb::cli
