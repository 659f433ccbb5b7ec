// Usage: lanedb-describe TEMPLATE OUTPUT. Replaces each @NAME@ with a list made from the table of flags.
#include <fmt/core.h>

#include <cstdio>
#include <fstream>
#include <functional>
#include <map>

#include "base/text.h"
#include "frontends/cli/flags/flags.h"

namespace lanedb::cli {
namespace {

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size())
    text.replace(at, from.size(), to);
  return text;
}

std::string summary_of(const Flag& flag) {
  return std::string(flag.help.substr(0, flag.help.find(". ")));
}

std::string for_each_name(const std::function<std::string(const Flag&, std::string_view)>& describe) {
  std::string text;
  for (const FlagGroup& group : flag_groups())
    for (const Flag& flag : group.flags)
      for (const char* name : flag.names) text += describe(flag, name);
  return std::string(trim(text));
}

std::string_view undashed(std::string_view name) {
  return name.substr(name.find_first_not_of('-'));
}

std::string roff(std::string_view text) {
  return replaced(replaced(std::string(text), "\\", "\\e"), "-", "\\-");
}

std::string man_synopsis() {
  std::vector<std::string> forms;
  for (const std::string_view form : usage_forms()) forms.push_back(".B lanedb\n" + roff(form));
  return join(forms, "\n.br\n");
}

std::string man_options() {
  std::string text;
  for (const FlagGroup& group : flag_groups()) {
    text += fmt::format(".SS \"{}\"\n", group.title);
    for (const Flag& flag : group.flags) {
      text +=
          fmt::format(".TP\n\\fB{}\\fR{}\n{}.\n", roff(join({flag.names.begin(), flag.names.end()}, ", ")),
                      flag.value.empty() ? "" : fmt::format(" \\fI{}\\fR", flag.value), roff(flag.help));
    }
  }
  return std::string(trim(text));
}

std::string bash_name(const Flag& /*flag*/, std::string_view name) {
  return fmt::format("{} ", name);
}

std::string bash_value(const Flag& flag, std::string_view name) {
  if (flag.value.empty()) return "";
  return fmt::format("    [{}]='{}'\n", undashed(name),
                     flag.choices.empty() ? std::string(flag.value) : "CHOICE " + join(flag.choices, " "));
}

std::string zsh_spec(const Flag& flag, std::string_view name) {
  static const std::map<std::string_view, std::string> actions{{"FILE", "_files"},
                                                               {"DEVICE", "_files"},
                                                               {"PROGRAM", "_lanedb_programs"},
                                                               {"FOLDER", "_files -/"},
                                                               {"PID", "_pids"}};
  std::string value;
  if (!flag.value.empty()) {
    const std::string action = !flag.choices.empty()          ? "(" + join(flag.choices, " ") + ")"
                               : actions.contains(flag.value) ? actions.at(flag.value)
                                                              : " ";
    value = fmt::format(":{}:{}", flag.value, action);
  }
  const std::string help = replaced(replaced(summary_of(flag), "'", "'\\''"), ":", "\\:");
  return fmt::format("    '*{}{}[{}]{}'\n", name, flag.value.empty() ? "" : "=", help, value);
}

std::string fish_line(const Flag& flag, std::string_view name) {
  static const std::map<std::string_view, std::string> actions{
      {"", ""},
      {"FILE", " -rF"},
      {"DEVICE", " -rF"},
      {"PROGRAM", " -rF"},
      {"FOLDER", " -xa '(__fish_complete_directories)'"},
      {"PID", " -xa '(__fish_complete_pids)'"}};
  const std::string value = !flag.choices.empty()          ? " -xa '" + join(flag.choices, " ") + "'"
                            : actions.contains(flag.value) ? actions.at(flag.value)
                                                           : " -x";
  return fmt::format("    complete -c $name -n __lanedb_takes_flags -{} {}{} -d '{}'\n",
                     name.starts_with("--") ? 'l' : 'o', undashed(name), value,
                     replaced(summary_of(flag), "'", "\\'"));
}

std::string fill_in(std::string text) {
  const std::map<std::string_view, std::string> lists{{"@VERSION@", LANEDB_VERSION},
                                                      {"@MAN_SYNOPSIS@", man_synopsis()},
                                                      {"@MAN_OPTIONS@", man_options()},
                                                      {"@BASH_NAMES@", for_each_name(bash_name)},
                                                      {"@BASH_VALUES@", for_each_name(bash_value)},
                                                      {"@ZSH_SPECS@", for_each_name(zsh_spec)},
                                                      {"@FISH_LINES@", for_each_name(fish_line)}};
  for (const auto& [name, list] : lists) text = replaced(text, name, list);
  return text;
}

}  // namespace
}  // namespace lanedb::cli

int main(int argc, char** argv) {
  std::string text;
  if (argc == 3 && std::getline(std::ifstream(argv[1]), text, '\0') &&
      std::ofstream(argv[2]) << lanedb::cli::fill_in(text) << std::flush)
    return 0;
  std::fputs("Usage: lanedb-describe TEMPLATE OUTPUT\n", stderr);
  return 1;
}
