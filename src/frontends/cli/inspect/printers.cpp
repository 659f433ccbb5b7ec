#include <algorithm>

#include "base/error.h"
#include "base/pattern.h"
#include "base/text.h"
#include "debugger/debugger.h"
#include "frontends/cli/inspect/commands.h"
#include "frontends/cli/interpreter/arguments.h"

namespace lanedb::cli {
namespace {

// `[OBJECT [GROUP[;PRINTER]]]`. Each is a regular expression for the start of a name, and the one object is
// "global".
struct Selection {
  explicit Selection(std::string_view text) {
    const std::vector<std::string> words = split_quoted(text);
    if (words.size() > 2) throw Error(ErrorKind::Usage, "Too many arguments.");
    const auto anchored = [](std::string_view part) {
      return Pattern(fmt::format("{}{}", part.starts_with('^') ? "" : "^", part));
    };
    is_global = words.empty() || anchored(words[0]).matches("global");
    if (words.size() < 2) return;
    const std::string_view names = words[1];
    const std::size_t semicolon = names.find(';');
    group = anchored(names.substr(0, semicolon));
    if (semicolon != std::string_view::npos) printer = anchored(names.substr(semicolon + 1));
  }

  bool has(const PrinterGroup& candidate) const { return is_global && group.matches(candidate.name); }

  bool is_global = true;
  Pattern group{""};
  std::optional<Pattern> printer;
};

void list_printers(Session& session, const Selection& selection) {
  const auto mark = [](bool is_enabled) { return is_enabled ? "" : " [disabled]"; };
  std::vector<std::string> groups;
  for (const PrinterGroup& group : session.debugger.printers.groups()) {
    if (!selection.has(group)) continue;
    std::vector<std::string> lines;
    for (const PrinterGroup::Entry& entry : group.entries) {
      if (!selection.printer || selection.printer->matches(entry.name))
        lines.push_back(fmt::format("    {}{}\n", entry.name, mark(entry.is_enabled || !group.is_enabled)));
    }
    std::sort(lines.begin(), lines.end());
    groups.push_back(fmt::format("  {}{}\n{}", group.name, mark(group.is_enabled), join(lines, "")));
  }
  std::sort(groups.begin(), groups.end());
  if (!groups.empty()) session.console.print("global pretty-printers:\n{}", join(groups, ""));
}

std::size_t count_printers(const PrinterRegistry& registry, bool enabled_only) {
  std::size_t count = 0;
  for (const PrinterGroup& group : registry.groups()) {
    for (const PrinterGroup::Entry& entry : group.entries)
      count += !enabled_only || (group.is_enabled && entry.is_enabled) ? 1 : 0;
  }
  return count;
}

void enable_printers(Session& session, const Selection& selection, bool enabled) {
  PrinterRegistry& registry = session.debugger.printers;
  const std::size_t before = count_printers(registry, true);
  for (PrinterGroup& group : registry.groups()) {
    if (!selection.has(group)) continue;
    if (!selection.printer) group.is_enabled = enabled;
    for (PrinterGroup::Entry& entry : group.entries) {
      if (selection.printer && selection.printer->matches(entry.name)) entry.is_enabled = enabled;
    }
  }
  const std::size_t after = count_printers(registry, true);
  const std::size_t changed = enabled ? after - before : before - after;
  session.console.print("{} printer{} {}\n{} of {} printers enabled\n", changed, changed == 1 ? "" : "s",
                        enabled ? "enabled" : "disabled", after, count_printers(registry, false));
}

}  // namespace

void add_printer_commands(Session& session) {
  const std::string usage = "[global [GROUP-REGEXP[;NAME-REGEXP]]]";
  session.commands.add({.name = "info pretty-printer",
                        .topic = Topic::Data,
                        .usage = usage,
                        .help = "List the pretty-printers, by group.",
                        .run = [&](std::string_view text) { list_printers(session, Selection(text)); }});
  for (const bool enabled : {true, false}) {
    session.commands.add({.name = enabled ? "enable pretty-printer" : "disable pretty-printer",
                          .topic = Topic::Data,
                          .usage = usage,
                          .help = enabled ? "Use pretty-printers again."
                                          : "Stop using pretty-printers: all, a group, or some of a group.",
                          .run = [&session, enabled](std::string_view text) {
                            enable_printers(session, Selection(text), enabled);
                          }});
  }
}

}  // namespace lanedb::cli
