#include <memory>

#include "base/error.h"
#include "base/input_limits.h"
#include "base/scope_exit.h"
#include "base/text.h"
#include "frontends/cli/interpreter/arguments.h"
#include "frontends/cli/interpreter/builtins.h"
#include "frontends/cli/interpreter/scripting.h"

namespace lanedb::cli {
namespace {
using Node = CommandTable::Node;

constexpr std::string_view kHowToEnd = "End with a line saying just \"end\".\n";

// The whole name of a command that may not exist yet: its prefix may be abbreviated, its last word is not.
std::string new_command_name(const CommandTable& table, std::string_view text) {
  if (text.empty()) throw Error(ErrorKind::Usage, "Argument required (name of command to define).");
  const std::size_t last = text.find_last_of(" \t") + 1;
  std::string_view rest = text.substr(last);
  const std::string word(take_command_word(rest));
  if (!rest.empty()) throw Error(ErrorKind::Usage, "Junk in argument list: \"{}\"", rest);
  if (last == 0) return word;
  const CommandTable::Match prefix = table.resolve(text.substr(0, last));
  if (!prefix.arguments.empty() || (prefix.node->children.empty() && !prefix.node->is_user_prefix))
    throw Error(ErrorKind::Usage, "\"{}\" is not a prefix command.", trim(text.substr(0, last)));
  return prefix.node->command.name + " " + word;
}

void define(Interpreter& interpreter, std::string_view text) {
  const std::string name = new_command_name(interpreter.commands, text);
  Command command{.name = name, .topic = Topic::UserDefined, .help = "User-defined."};
  if (const auto old = interpreter.commands.find(name)) {
    const bool is_users = old->command.topic == Topic::UserDefined;
    if (!is_users && !old->children.empty() && old->command.name == name)
      throw Error(ErrorKind::Usage, "Can't redefine built-in prefix command \"{}\".", name);
    const std::string question =
        fmt::format("{} command \"{}\"? ", is_users ? "Redefine" : "Really redefine built-in", name);
    if (interpreter.from_terminal() && old->command.run && !interpreter.console.query(question))
      throw Error(ErrorKind::Usage, "{} \"{}\" not redefined.", is_users ? "Command" : "Built-in command",
                  name);
    if (is_users) command.help = old->command.help;
  }
  const auto script = std::make_shared<const Script>(
      interpreter.read_block(fmt::format("Type commands for definition of \"{}\".\n{}", name, kHowToEnd)));
  command.completes = Completes::Expression;
  command.run = [&interpreter, script](std::string_view arguments) {
    interpreter.run_user_command(*script, arguments);
  };
  interpreter.commands.add(std::move(command)).definition = *script;
}

void define_prefix(CommandTable& table, std::string_view text) {
  const std::string name = new_command_name(table, text);
  if (!table.find(name)) table.add({.name = name, .topic = Topic::UserDefined, .help = "User-defined."});
  Node& node = *table.find(name);
  if (node.command.topic != Topic::UserDefined)
    throw Error(ErrorKind::Usage, "Command \"{}\" is built-in.", name);
  node.is_user_prefix = true;
}

void document(Interpreter& interpreter, std::string_view text) {
  const std::string name = new_command_name(interpreter.commands, text);
  const auto node = interpreter.commands.find(name);
  if (!node) throw Error(ErrorKind::Usage, "Undefined command: \"{}\".", name);
  if (node->command.topic != Topic::UserDefined)
    throw Error(ErrorKind::Usage, "Command \"{}\" is built-in.", name);
  const std::string introduction = fmt::format("Type documentation for \"{}\".\n{}", name, kHowToEnd);
  node->command.help = join(interpreter.read_text(introduction), "\n");
}

void show_definitions(Interpreter& interpreter, const Node& node) {
  if (node.definition) {
    interpreter.console.print("User command \"{}\":\n{}\n", node.command.name,
                              interpreter.format(*node.definition, 2));
  }
  for (const auto& [word, entry] : node.children) {
    if (!entry.is_alias) show_definitions(interpreter, *entry.node);
  }
}

void show_user(Interpreter& interpreter, std::string_view name) {
  if (name.empty()) return show_definitions(interpreter, interpreter.commands.root());
  const auto node = interpreter.commands.resolve(name).node;
  if (node->command.topic != Topic::UserDefined) throw Error(ErrorKind::Usage, "Not a user command.");
  show_definitions(interpreter, *node);
}

void alias(CommandTable& table, std::string_view text) {
  while (take_flag(text, {"-a"})) continue;
  const std::size_t equals = text.find('=');
  if (equals == std::string_view::npos || equals == 0 || trim(text.substr(equals + 1)).empty())
    throw Error(ErrorKind::Usage, "Usage: alias [-a] [--] ALIAS = COMMAND [DEFAULT-ARGS...]");
  const std::string name = new_command_name(table, trim(text.substr(0, equals)));
  const CommandTable::Match target = table.resolve(text.substr(equals + 1));
  if (const auto old = table.find(name)) {
    if (old->command.name != name) throw Error(ErrorKind::Usage, "Alias already exists: {}", name);
    throw Error(ErrorKind::Usage, "Alias {} is the name of an existing command", name);
  }
  table.add_alias(name, target.node, std::string(trim(target.arguments)));
}

void run_if(Interpreter& interpreter, std::string_view condition) {
  if (condition.empty()) throw Error(ErrorKind::Usage, "if command requires an argument.");
  const auto [then_part, else_part] = interpreter.split_at_else(interpreter.read_block());
  interpreter.run(interpreter.hooks.is_true(condition) ? then_part : else_part);
}

void run_while(Interpreter& interpreter, std::string_view condition) {
  if (condition.empty()) throw Error(ErrorKind::Usage, "while command requires an argument.");
  const Script body = interpreter.read_block();
  while (interpreter.hooks.is_true(condition) && interpreter.run_loop_body(body)) continue;
}

void source(Interpreter& interpreter, std::string_view text) {
  const bool was_tracing = interpreter.trace_commands;
  bool traces = false;
  while (const auto flag = take_flag(text, {"-s", "-v"})) traces = traces || flag == "-v";
  if (text.empty()) throw Error(ErrorKind::Usage, "source command requires file name of file to source.");
  const std::string path = parse_path(text);
  if (path.ends_with(".py")) return interpreter.scripting->source_python(path);
  interpreter.trace_commands = was_tracing || traces;
  const ScopeExit restore([&] {
    if (traces) interpreter.trace_commands = was_tracing;
  });
  interpreter.source(path);
}

void with(Interpreter& interpreter, std::string_view text) {
  if (text.empty()) throw Error(ErrorKind::Usage, "Missing arguments.");
  if (text.starts_with("--")) throw Error(ErrorKind::Usage, "Missing setting before '--' delimiter");
  const std::string padded = std::string(text) + " ";
  const std::size_t dashes = padded.find(" -- ");
  std::string command(dashes == std::string::npos ? "" : trim(std::string_view(padded).substr(dashes + 4)));
  if (command.empty()) {
    command = interpreter.previous_command();
    if (command.empty()) throw Error(ErrorKind::Usage, "No previous command to relaunch");
    interpreter.repeat_as(fmt::format("with {} -- {}", text.substr(0, dashes), command));
  }
  const CommandTable::Match match = interpreter.commands.resolve("set " + padded.substr(0, dashes));
  if (match.node->command.name == "set")
    throw Error(ErrorKind::Usage, "Undefined set command: \"{}\".  Try \"help set\".", take_word(text));
  const std::shared_ptr<const Setting> setting = match.node->setting;
  if (!setting) throw Error(ErrorKind::Usage, "Cannot use this setting with the \"with\" command");
  const std::string before = setting->value.get();
  interpreter.commands.assign(*setting, trim(match.arguments));
  try {
    interpreter.execute(command);
  } catch (...) {
    setting->assign(before);
    throw;
  }
  setting->assign(before);
}

void add_definition_commands(Interpreter& interpreter) {
  CommandTable& table = interpreter.commands;
  table.add({.name = "define",
             .usage = "NAME",
             .help =
                 "Make a command of the lines that follow, up to \"end\".\n"
                 "In them, $arg0, $arg1 and so on are its arguments, and $argc is how many there are.\n"
                 "\"hook-NAME\" runs before the command NAME, \"hookpost-NAME\" after it, and \"hook-stop\" "
                 "at each stop.",
             .completes = Completes::Command,
             .repeats = false,
             .opens_block = true,
             .run = [&](std::string_view text) { define(interpreter, text); }});
  table.add({.name = "define-prefix",
             .usage = "NAME",
             .help = "Make a command of your own that can have subcommands.",
             .run = [&](std::string_view text) { define_prefix(table, text); }});
  table.add({.name = "document",
             .usage = "NAME",
             .help = "Give one of your commands the help that follows, up to \"end\".",
             .completes = Completes::Command,
             .repeats = false,
             .opens_block = true,
             .run = [&](std::string_view text) { document(interpreter, text); }});
  table.add({.name = "show user",
             .usage = "[NAME]",
             .help = "Show the definitions of your commands.",
             .completes = Completes::Command,
             .run = [&](std::string_view name) { show_user(interpreter, name); }});
  table.add({.name = "alias",
             .usage = "ALIAS = COMMAND [ARGUMENTS...]",
             .help = "Give a command another name.\nARGUMENTS go before those typed after the alias.",
             .repeats = false,
             .run = [&](std::string_view text) { alias(table, text); }});
  table.add({.name = "dont-repeat",
             .help = "Keep Enter from repeating the command of your own that this is part of.",
             .run = [&](std::string_view) { interpreter.forget_repeat(); }});
  table.add_setting({.name = "max-user-call-depth",
                     .help = "How deeply your own commands, hooks and command files may call each other.",
                     .shown = "The max call depth for user-defined commands is {}.",
                     .value = bind_limit(interpreter.max_call_depth)});
}

void add_control_commands(Interpreter& interpreter) {
  CommandTable& table = interpreter.commands;
  table.add({.name = "if",
             .usage = "EXPR",
             .help = "Run the lines that follow, up to \"end\", if EXPR is true.\n"
                     "Those after an \"else\" run if it is false.",
             .completes = Completes::Expression,
             .repeats = false,
             .opens_block = true,
             .run = [&](std::string_view condition) { run_if(interpreter, condition); }});
  table.add({.name = "while",
             .usage = "EXPR",
             .help = "Run the lines that follow, up to \"end\", for as long as EXPR is true.",
             .completes = Completes::Expression,
             .repeats = false,
             .opens_block = true,
             .run = [&](std::string_view condition) { run_while(interpreter, condition); }});
  table.add({.name = "loop_break", .help = "Leave the innermost \"while\".", .run = [&](std::string_view) {
               interpreter.jump(Interpreter::Jump::Break);
             }});
  table.add({.name = "loop_continue",
             .help = "Go on with the next round of the innermost \"while\".",
             .run = [&](std::string_view) { interpreter.jump(Interpreter::Jump::Continue); }});
}

void add_input_limits(CommandTable& table) {
  const auto add = [&](const char* name, std::atomic<unsigned>& limit, NumberRules rules, const char* help) {
    table.add_setting(
        {.name = name,
         .help = help,
         .value = bind_number([&limit] { return std::int64_t{limit}; },
                              [&limit](auto number) { limit = static_cast<unsigned>(*number); }, rules)});
  };
  // The least values still let `set` be typed, or sent, to raise them again.
  add("max-expression-depth", input_limits.max_expression_depth, {16, 10'000},
      "How many levels an expression may have.\nEach bracket and each operator around a part is one.");
  add("max-command-depth", input_limits.max_command_depth, {4, 10'000},
      "How deeply \"if\", \"while\", \"with\" and other commands that run commands may be nested.");
  add("max-message-depth", input_limits.max_message_depth, {8, 10'000},
      "How deeply the JSON of a DAP message may be nested.");
  add("max-message-size", input_limits.max_message_size, {1024, 1 << 30},
      "How many bytes an MI command or a DAP message may have.\nIt also limits the memory that one of them "
      "reads, "
      "and a line of your own command with its arguments filled in.");
}

}  // namespace

void add_script_commands(Interpreter& interpreter) {
  add_input_limits(interpreter.commands);
  add_definition_commands(interpreter);
  add_control_commands(interpreter);
  CommandTable& table = interpreter.commands;
  table.add({.name = "source",
             .usage = "[-v] FILE",
             .help = "Run the commands in a file, up to the first error.\n\"-v\" shows each before it runs. "
                     "A FILE that ends in \".py\" is Python.",
             .completes = Completes::File,
             .run = [&](std::string_view text) { source(interpreter, text); }});
  table.add({.name = "with",
             .aliases = {"w"},
             .usage = "SETTING [VALUE] [-- COMMAND]",
             .help = "Run one command with a setting changed.\nWith no COMMAND, run the previous one again.",
             .completes = Completes::Setting,
             .run = [&](std::string_view text) { with(interpreter, text); }});
  table.add({.name = "echo",
             .usage = "TEXT",
             .help = "Print a text, with C's escapes and no newline of its own.",
             .run = [&](std::string_view text) { interpreter.console.write_raw(unescape(text)); }});
  table.add_setting({.name = "trace-commands",
                     .help = "Whether each command is shown before it runs.",
                     .shown = "State of command tracing is {}.",
                     .value = bind_bool(interpreter.trace_commands)});
}

}  // namespace lanedb::cli
