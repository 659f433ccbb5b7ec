#include "frontends/cli/interpreter/completion.h"

#include <algorithm>

#include "base/error.h"
#include "base/recursion.h"
#include "base/text.h"
#include "frontends/cli/interpreter/interpreter.h"
#include "frontends/cli/interpreter/paths.h"

namespace lanedb::cli {
namespace {
using Node = CommandTable::Node;
constexpr auto kNone = std::string_view::npos;

// Positions are counted from the start of the whole line.
class Completer {
 public:
  Completer(const Interpreter& interpreter, std::string_view line) : interpreter_(interpreter), line_(line) {}

  Completion command(const Node& prefix, std::size_t position) const {
    check_stack("The command");
    position = skip_blanks(position);
    std::string_view rest = line_.substr(position);
    const std::string_view word = take_command_word(rest);
    if (rest.empty() && word != "!" && word != "|") {
      Completion found = subcommands(prefix, position);
      if (!found.candidates.empty() && prefix.command.keywords.empty()) return found;
      Completion more = arguments(prefix.command, position, !found.candidates.empty());
      more.candidates.insert(more.candidates.end(), found.candidates.begin(), found.candidates.end());
      return more;
    }
    const auto entries = entries_matching(prefix, word);
    if (entries.size() != 1) return arguments(prefix.command, position, false);
    return command(*entries.front()->node, line_.size() - rest.size());
  }

 private:
  std::size_t skip_blanks(std::size_t position) const {
    return std::min(line_.find_first_not_of(" \t", position), line_.size());
  }

  Completion subcommands(const Node& prefix, std::size_t position) const {
    Completion names{position};
    Completion aliases{position};
    for (const auto& [name, entry] : prefix.children) {
      if (!name.starts_with(line_.substr(position))) continue;
      const std::string& full = entry.node->command.name;
      const bool is_short_form = entry.is_alias && (name.size() <= 2 || contains(full, name));
      (is_short_form ? aliases : names).candidates.push_back(name);
    }
    return names.candidates.empty() ? aliases : names;
  }

  // `thread apply 1.2 -q all bt`: the command begins after the ids, flags and keywords.
  Completion nested_command(const Command& outer, std::size_t position) const {
    for (std::size_t end = 0; (end = line_.find(' ', position)) != kNone; position = skip_blanks(end)) {
      const std::string_view word = line_.substr(position, end - position);
      const bool is_keyword = std::count(outer.keywords.begin(), outer.keywords.end(), word) != 0;
      if (!is_keyword && word.find_first_of("0123456789-$:*") != 0) break;
    }
    return command(interpreter_.commands.root(), position);
  }

  Completion by_kind(const Command& outer, std::size_t position, std::size_t last_word) const {
    switch (outer.completes) {
      case Completes::Nothing:
        break;
      case Completes::Command:
        return nested_command(outer, position);
      case Completes::Setting:
        if (const std::size_t dashes = line_.find(" -- ", position); dashes != kNone)
          return command(interpreter_.commands.root(), dashes + 4);
        return command(*interpreter_.commands.find("set"), position);
      case Completes::File:
        position += last_path_start(line_.substr(position));
        return {position, complete_path(line_.substr(position))};
      case Completes::Location:
      case Completes::Expression:
        if (!interpreter_.hooks.complete) break;
        Completion found = interpreter_.hooks.complete(outer.completes, line_.substr(position));
        found.start += position;
        return found;
    }
    return {last_word};
  }

  Completion arguments(const Command& outer, std::size_t position, bool keywords_only) const {
    const std::size_t last_word = std::max(position, line_.find_last_of(" \t") + 1);
    if (outer.suggest && !keywords_only) {
      Suggestions own = outer.suggest(line_.substr(position), line_.substr(last_word));
      if (own.kind == Completes::Nothing) return {last_word, std::move(own.words)};
      return by_kind({.completes = own.kind}, position, last_word);
    }
    Completion keywords{last_word};
    for (const std::string& keyword : outer.keywords) {
      if (keyword.starts_with(line_.substr(last_word))) keywords.candidates.push_back(keyword);
    }
    const bool is_flag = line_.substr(last_word).starts_with('-') && !keywords.candidates.empty();
    if (keywords_only || is_flag) return keywords;
    Completion found = by_kind(outer, position, last_word);
    if (found.candidates.empty()) return keywords;
    if (found.start == last_word) {
      std::erase_if(keywords.candidates, [](const std::string& word) { return word.starts_with('-'); });
      found.candidates.insert(found.candidates.end(), keywords.candidates.begin(), keywords.candidates.end());
    }
    return found;
  }

  const Interpreter& interpreter_;
  std::string_view line_;
};

}  // namespace

Completion complete_line(const Interpreter& interpreter, std::string_view line) {
  constexpr std::size_t kLongestLine = 4096;
  Completion found;
  try {
    if (line.size() <= kLongestLine)
      found = Completer(interpreter, line).command(interpreter.commands.root(), 0);
  } catch (const Error&) {
    // A half-typed expression is often wrong, and Ctrl-C only gives up the search.
    return {};
  }
  auto& words = found.candidates;
  std::sort(words.begin(), words.end());
  words.erase(std::unique(words.begin(), words.end()), words.end());
  return found;
}

}  // namespace lanedb::cli
