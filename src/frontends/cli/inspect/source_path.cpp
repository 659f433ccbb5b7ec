#include <unistd.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "debugger/debugger.h"
#include "debugger/sources.h"
#include "frontends/cli/inspect/commands.h"
#include "frontends/cli/interpreter/arguments.h"
#include "frontends/cli/interpreter/builtins.h"
#include "frontends/cli/view/view_state.h"

namespace lanedb::cli {
namespace {

std::string without_final_slashes(std::string path) {
  while (path.size() > 1 && path.ends_with('/')) path.pop_back();
  return path;
}

std::string search_path(const Sources& sources) {
  std::vector<std::string> folders = sources.directories;
  folders.insert(folders.end(), {"$cdir", "$cwd"});
  return join(folders, ":");
}

void prepend_folders(Session& session, const std::vector<std::string>& words) {
  std::vector<std::string> added;
  for (const std::string& word : words) {
    for (const std::string_view part : split(word, ':')) {
      if (part.empty() || part == "$cdir" || part == "$cwd") continue;
      std::string folder = without_final_slashes(expand_home(part));
      if (!folder.starts_with('/')) folder = working_directory() + (folder == "." ? "" : "/" + folder);
      if (access(folder.c_str(), F_OK) != 0)
        session.console.error(fmt::format("Warning: {}: No such file or directory.", folder));
      std::erase(added, folder);
      added.push_back(std::move(folder));
    }
  }
  std::vector<std::string>& folders = session.debugger.sources().directories;
  for (const std::string& folder : added) std::erase(folders, folder);
  folders.insert(folders.begin(), added.begin(), added.end());
  session.view->last_missing_source.clear();
}

void directory(Session& session, std::string_view text) {
  Sources& sources = session.debugger.sources();
  const bool from_terminal = session.interpreter.from_terminal();
  if (text.empty() && (!from_terminal || session.console.query("Reinitialize source path to empty? ")))
    sources.directories.clear();
  prepend_folders(session, split_quoted(text));
  if (from_terminal) session.console.print("Source directories searched: {}\n", search_path(sources));
}

bool remove_rule(Sources& sources, const std::string& from) {
  return std::erase_if(sources.substitutions, [&](const auto& rule) { return rule.from == from; }) != 0;
}

void set_substitution(Session& session, std::string_view text) {
  const std::vector<std::string> words = split_quoted(text);
  if (words.size() < 2) throw Error(ErrorKind::Usage, "Incorrect usage, missing arguments in command");
  if (words.size() > 2) throw Error(ErrorKind::Usage, "Incorrect usage, too many arguments in command");
  if (words[0].empty()) throw Error(ErrorKind::Usage, "First argument must be at least one character long");
  Sources& sources = session.debugger.sources();
  const std::string from = without_final_slashes(words[0]);
  remove_rule(sources, from);
  sources.substitutions.push_back({from, without_final_slashes(expand_home(words[1]))});
  session.view->last_missing_source.clear();
}

void unset_substitution(Session& session, std::string_view text) {
  Sources& sources = session.debugger.sources();
  if (text.empty()) {
    if (session.interpreter.from_terminal() &&
        !session.console.query("Delete all source path substitution rules? "))
      throw Error(ErrorKind::Usage, "Canceled");
    sources.substitutions.clear();
  } else if (!remove_rule(sources, without_final_slashes(parse_path(text)))) {
    throw Error(ErrorKind::NotFound, "No substitution rule defined for `{}'", text);
  }
}

void show_substitutions(Session& session, std::string_view text) {
  const std::string path = parse_path(text);
  if (path.empty()) {
    session.console.write("List of all source path substitution rules:\n");
  } else {
    session.console.print("Source path substitution rule matching `{}':\n", path);
  }
  for (const Sources::Substitution& rule : session.debugger.sources().substitutions) {
    if (path.empty() || (path + "/").starts_with(rule.from + "/"))
      session.console.print("  `{}' -> `{}'.\n", rule.from, rule.to);
  }
}

}  // namespace

void add_source_path_commands(Session& session) {
  CommandTable& table = session.commands;
  table.add({.name = "directory",
             .aliases = {"dir"},
             .topic = Topic::Files,
             .usage = "[FOLDER...]",
             .help = "Look for source files in these folders first.\nWith none, forget those added before.",
             .completes = Completes::File,
             .repeats = false,
             .run = [&](std::string_view text) { directory(session, text); }});
  const auto replace_folders = [&session](std::string_view text) {
    session.debugger.sources().directories.clear();
    prepend_folders(session, {std::string(text)});
  };
  table.add_setting({.name = "directories",
                     .help = "The folders in which source files are looked for, with colons between them.",
                     .shown = "Source directories searched: {}",
                     .value = {.get = [&session] { return search_path(session.debugger.sources()); },
                               .set = replace_folders,
                               .syntax = "PATH",
                               .is_path = true}});
  table.add({.name = "set substitute-path",
             .topic = Topic::Files,
             .usage = "FROM TO",
             .help = "Look for sources that were compiled below FROM below TO instead.",
             .completes = Completes::File,
             .run = [&](std::string_view text) { set_substitution(session, text); }});
  table.add({.name = "unset substitute-path",
             .topic = Topic::Files,
             .usage = "[FROM]",
             .help = "Forget one rule of \"set substitute-path\", or all.",
             .repeats = false,
             .run = [&](std::string_view text) { unset_substitution(session, text); }});
  table.add({.name = "show substitute-path",
             .topic = Topic::Files,
             .usage = "[PATH]",
             .help = "List the rules of \"set substitute-path\".",
             .run = [&](std::string_view text) { show_substitutions(session, text); }});
}

}  // namespace lanedb::cli
