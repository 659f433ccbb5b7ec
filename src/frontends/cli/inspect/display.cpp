#include <algorithm>

#include "base/error.h"
#include "debugger/debugger.h"
#include "expr/expression.h"
#include "frontends/cli/inspect/commands.h"
#include "frontends/cli/view/displays.h"
#include "frontends/cli/view/frame_text.h"
#include "frontends/cli/view/thread_ids.h"
#include "frontends/cli/view/value_text.h"

namespace lanedb::cli {
namespace {

void add_display(Session& session, std::string_view text) {
  if (text.empty()) return print_displays(session);
  Format format = take_format(text).value_or(Format{});
  if (format.size != 0 && format.letter == 0) format.letter = 'x';
  if (format.size == 0 && (format.letter == 'i' || format.letter == 's')) format.size = 'b';
  const auto context = session.debugger.context(session.debugger.focus());
  const Scope* scope = Expression::parse(text, *context).check_names(*context);
  const Display display{++session.view->last_display_number, std::string(text), format, scope};
  session.view->displays.push_back(display);
  if (session.interpreter.from_terminal()) print_display(session, display);
}

void list_displays(Session& session) {
  if (session.view->displays.empty())
    return session.console.write("There are no auto-display expressions now.\n");
  session.console.write("Auto-display expressions now in effect:\nNum Enb Expression\n");
  for (const Display& display : session.view->displays) {
    const Format& format = display.format;
    std::string slash;
    if (format.size != 0) {
      slash = fmt::format("/{}{}{} ", format.count, format.size, format.letter);
    } else if (format.letter != 0) {
      slash = fmt::format("/{} ", format.letter);
    }
    session.console.print(
        "{}:   {}  {}{}{}\n", display.number, display.is_enabled ? 'y' : 'n', slash, display.expression,
        is_in_scope(session, display) ? "" : " (cannot be evaluated in the current context)");
  }
}

// No numbers mean all.
std::function<bool(const Display&)> parse_selection(Session& session, std::string_view text) {
  const std::vector<NumberRange> ranges = take_number_list(text, variable_reader(session));
  if (!text.empty()) throw Error(ErrorKind::Usage, "Arguments must be display numbers.");
  const std::vector<Display>& displays = session.view->displays;
  for (const NumberRange& range : ranges) {
    if (std::none_of(displays.begin(), displays.end(),
                     [&](const Display& d) { return range.contains(d.number); }))
      session.console.print("No display number {}.\n", range.first);
  }
  return [ranges](const Display& display) {
    return ranges.empty() || std::any_of(ranges.begin(), ranges.end(), [&](const NumberRange& range) {
             return range.contains(display.number);
           });
  };
}

void undisplay(Session& session, std::string_view text) {
  if (text.empty() && session.interpreter.from_terminal() &&
      !session.console.query("Delete all auto-display expressions? "))
    return;
  std::erase_if(session.view->displays, parse_selection(session, text));
}

void enable_displays(Session& session, std::string_view text, bool enabled) {
  const auto is_selected = parse_selection(session, text);
  for (Display& display : session.view->displays) {
    if (is_selected(display)) display.is_enabled = enabled;
  }
}

}  // namespace

void add_display_commands(Session& session) {
  CommandTable& table = session.commands;
  table.add(
      {.name = "display",
       .aliases = {"disp"},
       .topic = Topic::Data,
       .usage = "[/FORMAT] [EXPR]",
       .help =
           "Show an expression at every stop where its variables exist.\n"
           "With a size letter, or the format i or s, it is shown as by \"x\". With no EXPR, show all now.",
       .completes = Completes::Expression,
       .repeats = false,
       .run = [&](std::string_view text) { add_display(session, text); }});
  table.add({.name = "undisplay",
             .aliases = {"delete display"},
             .topic = Topic::Data,
             .usage = "[NUMBER...]",
             .help = "Forget some displays, or all.",
             .repeats = false,
             .run = [&](std::string_view text) { undisplay(session, text); }});
  table.add({.name = "info display",
             .topic = Topic::Data,
             .help = "List the displays.",
             .run = [&](std::string_view) { list_displays(session); }});
  for (const bool enabled : {true, false}) {
    table.add(
        {.name = enabled ? "enable display" : "disable display",
         .topic = Topic::Data,
         .usage = "[NUMBER...]",
         .help =
             enabled ? "Show some displays again, or all." : "Keep some displays, or all, from being shown.",
         .run = [&session, enabled](std::string_view text) { enable_displays(session, text, enabled); }});
  }
}

}  // namespace lanedb::cli
