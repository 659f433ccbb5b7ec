#include "frontends/cli/interpreter/command_table.h"

#include <algorithm>
#include <cctype>

#include "base/error.h"
#include "base/text.h"

namespace lanedb::cli {
namespace {
using Node = CommandTable::Node;

std::string_view trim_left(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(" \t"), text.size()));
}

std::string_view last_word(std::string_view name) {
  return name.substr(name.rfind(' ') + 1);
}

std::string_view all_but_last_word(std::string_view name) {
  const std::size_t blank = name.rfind(' ');
  return blank == std::string_view::npos ? "" : name.substr(0, blank);
}

// "set a = 1" assigns to the variable a, though "a" also begins the name of a setting.
bool continues_an_assignment(std::string_view rest) {
  rest = trim_left(rest);
  if (rest.starts_with('=') || rest.starts_with('[') || rest == "++") return true;
  const std::size_t after_operator = rest.find_first_not_of("+-*/%&|^<>");
  return after_operator <= 2 && rest[after_operator] == '=';
}

[[noreturn]] void fail_undefined(const Node& prefix, std::string_view word) {
  const std::string& name = prefix.command.name;
  if (name.empty()) throw Error(ErrorKind::Usage, "Undefined command: \"{}\".  Try \"help\".", word);
  throw Error(ErrorKind::Usage, "Undefined {0} command: \"{1}\".  Try \"help {0}\".", name, word);
}

[[noreturn]] void fail_ambiguous(const Node& prefix, std::string_view word, std::string_view line) {
  std::vector<std::string> names;
  for (const auto& [name, entry] : prefix.children) {
    if (name.starts_with(word)) names.push_back(name);
  }
  const std::string& name = prefix.command.name;
  throw Error(ErrorKind::Usage, "Ambiguous {}command \"{}\": {}.", name.empty() ? "" : name + " ", line,
              join(names, ", "));
}

}  // namespace

void Setting::assign(std::string_view text) const {
  if (!changed) return value.set(text);
  const std::string before = value.get();
  value.set(text);
  try {
    changed();
  } catch (const Error&) {
    value.set(before);
    throw;
  }
}

std::string Setting::description() const {
  if (describe) return describe();
  if (shown.empty()) return fmt::format("{} is {}.", name, value.get());
  return fmt::format(fmt::runtime(shown), value.get());
}

std::string_view take_command_word(std::string_view& line) {
  line = trim_left(line);
  std::size_t length = 0;
  if (line.starts_with('!') || line.starts_with('|')) {
    length = 1;
  } else {
    const auto belongs = [](unsigned char c) { return std::isalnum(c) || c == '-' || c == '_' || c == '.'; };
    length = std::find_if_not(line.begin(), line.end(), belongs) - line.begin();
  }
  const std::string_view word = line.substr(0, length);
  line.remove_prefix(length);
  return word;
}

std::vector<const CommandTable::Entry*> entries_matching(const Node& prefix, std::string_view word) {
  std::vector<const CommandTable::Entry*> found;
  if (word.empty()) return found;
  for (auto it = prefix.children.lower_bound(word); it != prefix.children.end(); ++it) {
    const CommandTable::Entry& entry = it->second;
    if (it->first == word) return {&entry};
    if (!it->first.starts_with(word)) break;
    const auto is_same = [&](const auto* other) {
      return other->node == entry.node && other->default_arguments == entry.default_arguments;
    };
    if (std::none_of(found.begin(), found.end(), is_same)) found.push_back(&entry);
  }
  return found;
}

CommandTable::CommandTable(std::function<void(std::string_view)> print)
    : print_(std::move(print)), root_(std::make_shared<Node>()) {
  add({.name = "info",
       .aliases = {"i", "inf"},
       .topic = Topic::Status,
       .help = "Describe the program being debugged."});
  add({.name = "set", .topic = Topic::Settings, .help = "Change a setting."});
  add({.name = "show", .topic = Topic::Settings, .help = "Show a setting, or all of them."}).command.run =
      [this](std::string_view arguments) {
        if (!arguments.empty()) fail_undefined(*find("show"), arguments);
        show_group(*find("show"));
      };
}

Node& CommandTable::parent_of(std::string_view name) const {
  const std::shared_ptr<Node> parent = find(all_but_last_word(name));
  if (!parent) throw InternalError(fmt::format("the command \"{}\" has no prefix", name));
  return *parent;
}

Node& CommandTable::add(Command command) {
  Entry& entry = parent_of(command.name).children[std::string(last_word(command.name))];
  if (!entry.node || entry.is_alias) entry = {std::make_shared<Node>()};
  const std::shared_ptr<Node> node = entry.node;
  node->command = std::move(command);
  node->setting = nullptr;
  node->definition.reset();
  for (const std::string& alias : node->command.aliases) add_alias(alias, node);
  return *node;
}

void CommandTable::add_alias(std::string_view alias, std::shared_ptr<Node> target,
                             std::string default_arguments) {
  parent_of(alias).children[std::string(last_word(alias))] = {std::move(target), true,
                                                              std::move(default_arguments)};
}

void CommandTable::add_setting_group(const std::string& name, const std::string& help) {
  add({.name = "set " + name, .topic = Topic::Settings, .help = help});
  Node& group = add({.name = "show " + name, .topic = Topic::Settings, .help = help});
  group.command.run = [this, &group](std::string_view arguments) {
    if (!arguments.empty()) fail_undefined(group, arguments);
    show_group(group);
  };
}

void CommandTable::add_setting(Setting declared) {
  const auto setting = std::make_shared<const Setting>(std::move(declared));
  const std::string& name = setting->name;
  for (std::size_t blank = name.find(' '); blank != std::string::npos; blank = name.find(' ', blank + 1)) {
    const std::string group = name.substr(0, blank);
    if (!find("set " + group) || !find("show " + group))
      add_setting_group(group, fmt::format("Settings for \"{}\".", group));
  }
  const Binding& value = setting->value;
  add({.name = "set " + name,
       .topic = Topic::Settings,
       .usage = value.syntax,
       .help = setting->help,
       .completes = value.is_path ? Completes::File : Completes::Nothing,
       .keywords = value.choices,
       .keeps_trailing_blanks = value.keeps_trailing_blanks,
       .run = [this, setting](std::string_view text) { assign(*setting, text); }})
      .setting = setting;
  add({.name = "show " + name,
       .topic = Topic::Settings,
       .help = setting->help,
       .run = [this, setting](std::string_view) { print_(setting->description() + "\n"); }})
      .setting = setting;
  std::erase_if(settings_, [&](const auto& other) { return other->name == name; });
  settings_.push_back(setting);
}

void CommandTable::assign(const Setting& setting, std::string_view text) const {
  const bool is_expression = setting.value.is_number && evaluate_integer && !parse_integer(text) &&
                             !std::string_view("unlimited").starts_with(text);
  setting.assign(is_expression ? std::to_string(evaluate_integer(text)) : std::string(text));
}

void CommandTable::show_group(const Node& group) const {
  for (const auto& [word, entry] : group.children) {
    if (entry.is_alias) continue;
    if (const auto& setting = entry.node->setting) {
      print_(fmt::format("{}:  {}\n", setting->name, setting->description()));
    } else {
      show_group(*entry.node);
    }
  }
}

std::shared_ptr<Node> CommandTable::find(std::string_view name) const {
  std::shared_ptr<Node> node = root_;
  for (const std::string_view word : split_words(name)) {
    const auto child = node->children.find(word);
    if (child == node->children.end()) return nullptr;
    node = child->second.node;
  }
  return node;
}

CommandTable::Match CommandTable::resolve(std::string_view line) const {
  std::shared_ptr<Node> node = root_;
  std::string_view defaults;
  line = trim_left(line);
  while (!line.empty() && !node->children.empty() && defaults.empty()) {
    std::string_view rest = line;
    const std::string_view word = take_command_word(rest);
    const std::vector<const Entry*> entries = entries_matching(*node, word);
    if (node->command.name == "set" && !node->children.contains(word) && continues_an_assignment(rest)) break;
    if (entries.size() > 1) fail_ambiguous(*node, word, line);
    if (entries.empty()) {
      if (node->command.run) break;
      fail_undefined(*node, node == root_ && !word.empty() ? word : trim(line));
    }
    node = entries.front()->node;
    defaults = entries.front()->default_arguments;
    line = trim_left(rest);
  }
  if (defaults.empty()) return {node, std::string(line)};
  return {node, fmt::format("{} {}", defaults, line)};
}

}  // namespace lanedb::cli
