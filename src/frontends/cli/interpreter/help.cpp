#include "frontends/cli/interpreter/help.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/pattern.h"
#include "base/text.h"

namespace lanedb::cli {
namespace {
using Node = CommandTable::Node;

struct TopicText {
  Topic topic;
  std::string_view name;
  std::string_view summary;
};

constexpr std::array<TopicText, 10> kTopics{{
    {Topic::Running, "running", "Starting, moving and stopping the program"},
    {Topic::Breakpoints, "breakpoints", "Breakpoints and watchpoints"},
    {Topic::Stack, "stack", "The call stack"},
    {Topic::Data, "data", "Values, types and memory"},
    {Topic::Threads, "threads", "Threads, SIMD lanes and devices"},
    {Topic::Files, "files", "Programs, sources and symbols"},
    {Topic::Status, "status", "The state of the session"},
    {Topic::Support, "support", "Scripts, the shell and help"},
    {Topic::Settings, "settings", "Settings"},
    {Topic::UserDefined, "user-defined", "Your own commands"},
}};

void collect(const Node& prefix, std::vector<const Node*>& nodes) {
  for (const auto& [word, entry] : prefix.children) {
    if (entry.is_alias) continue;
    nodes.push_back(entry.node.get());
    collect(*entry.node, nodes);
  }
}

// Leaves out each `show` that merely mirrors a `set`.
std::vector<const Node*> all_commands(const CommandTable& table) {
  std::vector<const Node*> nodes;
  collect(table.root(), nodes);
  std::erase_if(nodes, [&](const Node* node) {
    const std::string& name = node->command.name;
    if (!name.starts_with("show ")) return false;
    const auto twin = table.find("set " + name.substr(5));
    return twin && twin->command.help == node->command.help;
  });
  return nodes;
}

std::string_view summary(const Command& command) {
  return std::string_view(command.help).substr(0, command.help.find('\n'));
}

std::string synopsis(const Command& command) {
  return command.usage.empty() ? command.name : command.name + " " + command.usage;
}

std::string names(const Console& console, const Command& command) {
  std::string text = console.styled(Style::Title, command.name);
  for (const std::string& alias : command.aliases) text += ", " + console.styled(Style::Title, alias);
  return text;
}

void print_summary(Console& console, const Command& command) {
  console.print("{} -- {}\n", names(console, command), summary(command));
}

void print_topics(Console& console) {
  console.write("List of classes of commands:\n\n");
  for (const TopicText& topic : kTopics)
    console.print("{} -- {}.\n", console.styled(Style::Title, topic.name), topic.summary);
  console.write(
      "\n\"help CLASS\" lists the commands of one class, and \"help all\" those of every class.\n"
      "\"help COMMAND\" explains a command, and \"apropos WORD\" searches the explanations.\n"
      "Any start of a command's name will do, if no other command shares it.\n");
}

void print_topic(Interpreter& interpreter, const TopicText& topic) {
  interpreter.console.print("{}.\n\nList of commands:\n\n", topic.summary);
  for (const Node* node : all_commands(interpreter.commands)) {
    if (node->command.topic == topic.topic) print_summary(interpreter.console, node->command);
  }
}

void print_aliases(Console& console, const Node& prefix) {
  for (const auto& [word, entry] : prefix.children) {
    const Command& target = entry.node->command;
    const std::string name = prefix.command.name.empty() ? word : prefix.command.name + " " + word;
    if (!entry.is_alias) {
      print_aliases(console, *entry.node);
    } else if (std::count(target.aliases.begin(), target.aliases.end(), name) == 0) {
      console.print("{} = {}\n", name, trim(target.name + " " + entry.default_arguments));
    }
  }
}

void print_command(Console& console, const Node& node) {
  const Command& command = node.command;
  if (!command.aliases.empty()) console.print("{}\n", names(console, command));
  console.print("{}\n", command.help);
  if (command.run && !node.definition) console.print("Usage: {}\n", synopsis(command));
  if (node.children.empty()) return;
  console.write("\n");
  list_subcommands(console, node);
}

void help(Interpreter& interpreter, std::string_view subject) {
  Console& console = interpreter.console;
  if (subject.empty()) return print_topics(console);
  if (subject == "-markdown") return console.write(command_reference(interpreter.commands));
  if (subject == "aliases") return print_aliases(console, interpreter.commands.root());
  for (const TopicText& topic : kTopics) {
    if (subject != topic.name && subject != "all") continue;
    print_topic(interpreter, topic);
    if (subject != "all") return;
    console.write("\n");
  }
  if (subject != "all") print_command(console, *interpreter.commands.resolve(subject).node);
}

void apropos(Interpreter& interpreter, std::string_view text) {
  const bool is_verbose = text == "-v" || text.starts_with("-v ");
  if (is_verbose) take_word(text);
  if (text.empty()) throw Error(ErrorKind::Usage, "REGEXP string is empty");
  const Pattern pattern(text, true);
  for (const Node* node : all_commands(interpreter.commands)) {
    const Command& command = node->command;
    if (!pattern.matches(command.name) && !pattern.matches(command.help)) continue;
    if (is_verbose) {
      interpreter.console.print("{}\n{}\n\n", interpreter.console.styled(Style::Title, synopsis(command)),
                                command.help);
    } else {
      print_summary(interpreter.console, command);
    }
  }
}

void complete(Interpreter& interpreter, std::string_view line) {
  const Completion found = complete_line(interpreter, line);
  const std::size_t shown = std::min<std::size_t>(found.candidates.size(), interpreter.max_completions);
  for (std::size_t i = 0; i < shown; ++i)
    interpreter.console.print("{}{}\n", line.substr(0, found.start), found.candidates[i]);
  if (shown < found.candidates.size())
    interpreter.console.print("{} *** List may be truncated, max-completions reached. ***\n", line);
}

// Help texts quote commands with double quotes, and hold characters that Markdown would act on.
std::string as_markdown(std::string_view help) {
  std::string text;
  bool in_code = false;
  const bool quotes_pair_up = std::count(help.begin(), help.end(), '"') % 2 == 0 && !contains(help, "`");
  for (std::size_t i = 0; i < help.size(); ++i) {
    const char c = help[i];
    if (c == '`' || (c == '"' && quotes_pair_up)) {
      text += '`';
      in_code = !in_code;
    } else if (c == '\n' && help.substr(i + 1).starts_with("  ")) {
      text += "\n  - ";
      i = help.find_first_not_of(' ', i + 1) - 1;
    } else if (c == '\n') {
      text += text.rfind("\n  - ") == text.rfind('\n') && contains(text, "\n") ? "\n\n  " : "\n  ";
    } else {
      if (!in_code && contains("*<_\\", std::string_view(&c, 1))) text += '\\';
      text += c;
    }
  }
  return text;
}

std::string reference_entry(const Node& node) {
  const Command& command = node.command;
  std::string text = fmt::format("- **`{}`**", synopsis(command));
  if (!command.aliases.empty()) text += fmt::format(" (`{}`)", join(command.aliases, "`, `"));
  text += ": " + as_markdown(command.help);
  if (node.setting && node.setting->gdb_preset)
    text += fmt::format("\n  With `--gdb` it starts as `{}`.", trim(*node.setting->gdb_preset));
  return text + "\n";
}

}  // namespace

void list_subcommands(Console& console, const Node& prefix) {
  console.print("List of {} subcommands:\n\n", prefix.command.name);
  for (const auto& [word, entry] : prefix.children) {
    if (!entry.is_alias) print_summary(console, entry.node->command);
  }
  console.print("\n\"help {} NAME\" explains one of them.\n", prefix.command.name);
}

std::string command_reference(const CommandTable& table) {
  std::string text =
      "# Commands\n"
      "<!-- Generated: lanedb -batch -nx -ex 'help -markdown' > docs/commands.md -->\n"
      "Any unique start of a name works, and short forms are in brackets. Each `set` has a matching "
      "`show`.\n";
  const std::vector<const Node*> nodes = all_commands(table);
  for (const TopicText& topic : kTopics) {
    if (topic.topic == Topic::UserDefined) continue;
    text += fmt::format("\n## {}\n", topic.summary);
    for (const Node* node : nodes) {
      if (node->command.topic == topic.topic && node->command.run) text += reference_entry(*node);
    }
  }
  return text;
}

void add_help_commands(Interpreter& interpreter) {
  CommandTable& table = interpreter.commands;
  table.add({.name = "help",
             .aliases = {"h"},
             .usage = "[COMMAND | CLASS | all | aliases | -markdown]",
             .help = "Explain a command, or list a class of commands.\n"
                     "\"-markdown\" prints the whole reference.",
             .completes = Completes::Command,
             .run = [&](std::string_view subject) { help(interpreter, subject); }});
  table.add({.name = "apropos",
             .usage = "[-v] REGEXP",
             .help = "List the commands whose name or help matches.\n\"-v\" shows their whole help.",
             .run = [&](std::string_view text) { apropos(interpreter, text); }});
  table.add({.name = "complete",
             .usage = "TEXT",
             .help = "List the ways to finish a command line, as Tab would offer them.",
             .repeats = false,
             .keeps_trailing_blanks = true,
             .run = [&](std::string_view line) { complete(interpreter, line); }});
  table.add_setting({.name = "max-completions",
                     .help = "The most completions that are listed at once.",
                     .shown = "Maximum number of completion candidates is {}.",
                     .value = bind_limit(interpreter.max_completions, -1)});
}

}  // namespace lanedb::cli
