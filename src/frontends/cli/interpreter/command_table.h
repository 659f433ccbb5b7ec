#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "frontends/cli/interpreter/binding.h"

namespace lanedb::cli {

// The sections of `help` and of the reference.
enum class Topic {
  Running,
  Breakpoints,
  Stack,
  Data,
  Threads,
  Files,
  Status,
  Support,
  Settings,
  UserDefined
};

// What Tab offers in a command's arguments.
enum class Completes { Nothing, Command, Setting, File, Location, Expression };

// What a command's own completer answers: these words, and what `kind` offers.
struct Suggestions {
  Completes kind = Completes::Nothing;
  std::vector<std::string> words;
};

// The lines of a command list, trimmed but for those of a text. Nested lists keep their own `end`.
using Script = std::vector<std::string>;

// Write one with designated initialisers:
//   table.add({.name = "info breakpoints", .aliases = {"info b"}, .topic = Topic::Breakpoints,
//              .usage = "[NUMBER...]", .help = "List breakpoints.\nMore lines may follow.",
//              .run = [&](std::string_view arguments) { ... }});
struct Command {
  std::string name;                  // every word of it; its prefix must have been added already
  std::vector<std::string> aliases;  // likewise whole. Any unique prefix works without being listed
  Topic topic = Topic::Support;
  std::string usage;  // the arguments alone
  std::string help;   // the first line is a sentence that stands alone
  Completes completes = Completes::Nothing;
  std::vector<std::string> keywords;  // further words that Tab offers
  bool repeats = true;                // whether Enter runs it again
  bool opens_block = false;           // whether it calls Interpreter::read_block
  bool keeps_trailing_blanks = false;
  // Gets the rest of the line, trimmed. A prefix command that has one also gets unknown subcommands; one that
  // has none lists its subcommands.
  std::function<void(std::string_view arguments)> run;
  bool opens_text = false;  // whether, with no arguments, it calls Interpreter::read_text
  // Replaces `completes` and `keywords`. Gets all of the arguments, and the word that they end in.
  std::function<Suggestions(std::string_view arguments, std::string_view word)> suggest;
  // Whether it drops the program, its place or its breakpoints: not for an editor to guess from a short form,
  // nor for a script to run in the middle of a stop.
  bool is_drastic = false;
};

// Becomes both `set NAME` and `show NAME`.
struct Setting {
  std::string name;  // "print elements"
  std::string help;
  // What `show` prints, with {} for the value. If empty, "NAME is VALUE."
  std::string shown;
  Binding value;
  std::optional<std::string> gdb_preset;  // the value that --gdb gives it
  std::function<void()> changed;          // if this throws, the old value is put back
  std::function<std::string()> describe;  // replaces `shown`, for text that depends on more than the value

  void assign(std::string_view text) const;
  std::string description() const;
};

// Every command and setting. Lookup, help, completion and the reference all read it.
class CommandTable {
 public:
  struct Node;
  // One name for a node: its own, or an alias.
  struct Entry {
    std::shared_ptr<Node> node;
    bool is_alias = false;
    std::string default_arguments;
  };
  struct Node {
    Command command;
    std::shared_ptr<const Setting> setting;  // for both its `set` and its `show`
    std::optional<Script> definition;        // of a user's command
    bool is_user_prefix = false;
    std::map<std::string, Entry, std::less<>> children;
  };
  struct Match {
    std::shared_ptr<Node> node;
    std::string arguments;
  };

  // Starts with the prefixes `info`, `set` and `show`. `show` sends its text to `print`.
  explicit CommandTable(std::function<void(std::string_view)> print);

  // Adding a name again replaces that command, and keeps its subcommands.
  Node& add(Command command);
  void add_setting(Setting setting);
  // The prefixes `set NAME` and `show NAME`. One that is missing is made by add_setting, with plain help.
  void add_setting_group(const std::string& name, const std::string& help);
  void add_alias(std::string_view alias, std::shared_ptr<Node> target, std::string default_arguments = {});

  // The command that a line begins with. Throws if it is unknown or ambiguous.
  Match resolve(std::string_view line) const;
  // The command with exactly these words, or null.
  std::shared_ptr<Node> find(std::string_view name) const;
  const Node& root() const { return *root_; }
  const std::vector<std::shared_ptr<const Setting>>& settings() const { return settings_; }
  // Gives a setting the value that the user typed, which for a number may be an expression.
  void assign(const Setting& setting, std::string_view text) const;

  std::function<std::int64_t(std::string_view)> evaluate_integer;

 private:
  void show_group(const Node& group) const;
  Node& parent_of(std::string_view name) const;

  std::function<void(std::string_view)> print_;
  std::shared_ptr<Node> root_;
  std::vector<std::shared_ptr<const Setting>> settings_;
};

// The entries of `prefix` that `word` may mean: one for each command, and only the exact one if there is one.
std::vector<const CommandTable::Entry*> entries_matching(const CommandTable::Node& prefix,
                                                         std::string_view word);
// Removes the command word that `line` begins with, and returns it: "p" of "p/x y", or "!" of "!ls".
std::string_view take_command_word(std::string_view& line);

}  // namespace lanedb::cli
