// The commands that change or remove breakpoints.

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "control/breakpoints.h"
#include "debugger/debugger.h"
#include "frontends/cli/run/breakpoint_text.h"
#include "frontends/cli/run/run_commands.h"
#include "frontends/cli/view/thread_ids.h"
#include "stack/stack.h"
#include "values/convert.h"

namespace lanedb::cli {
namespace {

Breakpoints& table_of(const Session& session) {
  return session.debugger.breakpoints();
}

// Those listed, or all if none is.
std::vector<int> chosen(Session& session, std::string_view list) {
  if (!list.empty()) return existing_breakpoints(session, list);
  std::vector<int> numbers;
  for (const auto& [number, breakpoint] : table_of(session).all()) {
    if (number > 0) numbers.push_back(number);
  }
  return numbers;
}

Breakpoint& take_breakpoint(Session& session, std::string_view& text, const char* missing) {
  if (text.empty()) throw Error(ErrorKind::Usage, "Argument required ({}).", missing);
  const std::string_view word = take_word(text);
  const std::optional<std::int64_t> number =
      word.starts_with('$') ? variable_reader(session)(word) : parse_integer(word);
  if (!number) throw Error(ErrorKind::Usage, "Bad breakpoint argument: '{}'", word);
  Breakpoint* breakpoint = *number <= table_of(session).last_number()
                               ? table_of(session).find(static_cast<int>(*number))
                               : nullptr;
  if (breakpoint == nullptr) throw Error(ErrorKind::Usage, "No breakpoint number {}.", *number);
  return *breakpoint;
}

void remove_listed(Session& session, std::string_view list) {
  if (list.empty() && !table_of(session).all().empty() && session.interpreter.from_terminal() &&
      !session.console.query("Delete all breakpoints? "))
    return;
  for (int number : chosen(session, list)) table_of(session).remove(number);
}

void clear(Session& session, std::string_view location) {
  Debugger& debugger = session.debugger;
  std::vector<CodeLocation> places;
  std::string_view rest = location;
  const LocationSpec spec = parse_location_spec(rest);
  if (spec.kind != LocationSpec::Kind::Default) {
    places = debugger.resolve(spec, origin_of(session, spec), debugger.focus());
  } else if (const Frame* frame = debugger.find_frame(debugger.focus());
             frame != nullptr && frame->place().line) {
    places.push_back({.pc = frame->pc(), .line = {frame->place().line->file, frame->place().line->line}});
  } else {
    throw Error(ErrorKind::Usage, "No source file specified.");
  }
  const auto is_there = [&](const BreakpointLocation& set, const CodeLocation& place) {
    const SourceLine& line = set.code.line;
    return set.code.pc == place.pc ||
           (spec.kind != LocationSpec::Kind::Address && line.file && place.line.file &&
            line.line == place.line.line && line.file->path == place.line.file->path);
  };
  std::vector<int> numbers;
  for (const auto& [number, breakpoint] : table_of(session).all()) {
    const std::vector<BreakpointLocation>& set = breakpoint.locations;
    if (std::find_first_of(set.begin(), set.end(), places.begin(), places.end(), is_there) != set.end() &&
        number > 0)
      numbers.push_back(number);
  }
  if (numbers.empty())
    throw Error(ErrorKind::Usage, "No breakpoint at {}.", location.empty() ? "this line" : location);
  std::string text = numbers.size() > 1 ? "Deleted breakpoints " : "Deleted breakpoint ";
  for (int number : numbers) {
    table_of(session).remove(number);
    text += fmt::format("{} ", number);
  }
  if (session.interpreter.from_terminal() || numbers.size() > 1) session.console.print("{}\n", text);
}

// `word` is "1.2" or "1.2-4".
void set_locations_enabled(Session& session, std::string_view word, bool is_enabled) {
  std::string_view number = word.substr(0, word.find('.'));
  std::string_view list = word.substr(number.size() + 1);
  Breakpoint& breakpoint = take_breakpoint(session, number, "breakpoint number");
  const std::vector<NumberRange> ranges = take_number_list(list, variable_reader(session));
  if (ranges.size() != 1 || !list.empty())
    throw Error(ErrorKind::Usage, "Bad breakpoint location number at or near: '{}'", word);
  for (std::int64_t index : {ranges[0].first, ranges[0].last}) {
    if (index < 1 || index > std::ssize(breakpoint.locations))
      throw Error(ErrorKind::Usage, "Bad breakpoint location number '{}'", index);
  }
  for (std::int64_t index = ranges[0].first; index <= ranges[0].last; index++) {
    BreakpointLocation& location = breakpoint.locations.at(index - 1);
    if (is_enabled && !location.condition_problem.empty())
      throw Error(ErrorKind::Usage, "Breakpoint {}'s condition is invalid at location {}, cannot enable.",
                  breakpoint.number, index);
    table_of(session).set_enabled(breakpoint, location, is_enabled);
  }
}

void set_enabled(Session& session, std::string_view list, bool is_enabled) {
  std::vector<std::string_view> words = split_words(list);
  if (words.empty()) words.emplace_back();
  for (std::string_view word : words) {
    if (contains(word, ".")) {
      set_locations_enabled(session, word, is_enabled);
      continue;
    }
    for (int number : chosen(session, word))
      table_of(session).set_enabled(*table_of(session).find(number), is_enabled);
  }
}

// Absent `hits` means that the next one deletes the breakpoint.
void enable_for(Session& session, std::string_view list, std::optional<int> hits) {
  if (list.empty()) throw Error(ErrorKind::Usage, "Argument required (one or more breakpoint numbers).");
  for (int number : existing_breakpoints(session, list)) {
    Breakpoint& breakpoint = *table_of(session).find(number);
    table_of(session).set_enabled(breakpoint, true);
    breakpoint.enabled_hits = hits;
    breakpoint.is_temporary = !hits;
  }
}

void enable_for_count(Session& session, std::string_view arguments) {
  const std::optional<std::int64_t> count = parse_integer(take_word(arguments));
  if (!count || *count < 1 || *count > std::numeric_limits<int>::max())
    throw Error(ErrorKind::Usage, "Argument required (hit count).");
  enable_for(session, arguments, static_cast<int>(*count));
}

void set_condition(Session& session, std::string_view arguments) {
  const bool is_forced = arguments.starts_with("-f");
  if (is_forced) take_word(arguments);
  Breakpoint& breakpoint = take_breakpoint(session, arguments, "breakpoint number");
  table_of(session).set_condition(breakpoint, std::string(arguments), is_forced);
  if (arguments.empty() && session.interpreter.from_terminal())
    session.console.print("Breakpoint {} now unconditional.\n", breakpoint.number);
}

void ignore(Session& session, std::string_view arguments) {
  Breakpoint& breakpoint = take_breakpoint(session, arguments, "a breakpoint number");
  if (arguments.empty())
    throw Error(ErrorKind::Usage, "Second argument (specified ignore-count) is missing.");
  const std::int64_t count = to_integer(session.debugger.evaluate(arguments, session.debugger.focus()));
  const std::string confirmation = set_ignore_count(breakpoint, count);
  if (session.interpreter.from_terminal()) session.console.print("{}\n", confirmation);
}

void set_commands(Session& session, std::string_view arguments) {
  const bool in_all_lanes = arguments.starts_with("/a");
  if (in_all_lanes) take_word(arguments);
  const std::string list =
      arguments.empty() ? std::to_string(table_of(session).last_number()) : std::string(arguments);
  if (list == "0" && arguments.empty())
    throw Error(ErrorKind::Usage, "Argument required (one or more breakpoint numbers).");
  const std::vector<int> numbers = existing_breakpoints(session, list);
  // Read even for no breakpoint, unless a person is typing: a file's list must not run as commands.
  if (numbers.empty() && session.interpreter.from_terminal()) return;
  const Script script = session.interpreter.read_block(
      fmt::format("Type commands for breakpoint(s) {}, one per line.\n{}End with a line saying just \"end\".",
                  list, in_all_lanes ? "Commands will be applied to all hit SIMD lanes.\n" : ""));
  for (int number : numbers) table_of(session).find(number)->commands = {script, in_all_lanes};
}

}  // namespace

void add_breakpoint_edit_commands(Session& session) {
  const auto add = [&](Command command, std::function<void(Session&, std::string_view)> action) {
    command.topic = Topic::Breakpoints;
    command.repeats = false;
    command.run = [&session, action = std::move(action)](std::string_view arguments) {
      action(session, arguments);
    };
    session.commands.add(std::move(command));
  };
  const auto enable = [](Session& own, std::string_view list) { set_enabled(own, list, true); };
  const auto disable = [](Session& own, std::string_view list) { set_enabled(own, list, false); };
  add({.name = "delete",
       .aliases = {"d", "del"},
       .usage = "[NUMBER...]",
       .help = "Delete breakpoints; with no number, all.",
       .is_drastic = true},
      remove_listed);
  add({.name = "delete breakpoints",
       .usage = "[NUMBER...]",
       .help = "The same as `delete`.",
       .is_drastic = true},
      remove_listed);
  add({.name = "clear",
       .aliases = {"cl"},
       .usage = "[LOCATION]",
       .help = "Delete the breakpoints at a location, or at the current line.",
       .completes = Completes::Location,
       .is_drastic = true},
      clear);
  add({.name = "enable",
       .aliases = {"en"},
       .usage = "[NUMBER[.LOCATION]...]",
       .help = "Turn breakpoints back on; with no number, all."},
      enable);
  add({.name = "enable breakpoints", .usage = "[NUMBER[.LOCATION]...]", .help = "The same as `enable`."},
      enable);
  add({.name = "enable once", .usage = "NUMBER...", .help = "Turn breakpoints on for one stop."},
      [](Session& own, std::string_view list) { enable_for(own, list, 1); });
  add({.name = "enable count",
       .usage = "COUNT NUMBER...",
       .help = "Turn breakpoints on for that many stops."},
      enable_for_count);
  add({.name = "enable delete",
       .usage = "NUMBER...",
       .help = "Turn breakpoints on, to be deleted at their next stop."},
      [](Session& own, std::string_view list) { enable_for(own, list, std::nullopt); });
  add({.name = "disable",
       .aliases = {"dis", "disa"},
       .usage = "[NUMBER[.LOCATION]...]",
       .help = "Turn breakpoints off without forgetting them; with no number, all."},
      disable);
  add({.name = "disable breakpoints", .usage = "[NUMBER[.LOCATION]...]", .help = "The same as `disable`."},
      disable);
  add({.name = "condition",
       .usage = "[-force] NUMBER [CONDITION]",
       .help = "Make a breakpoint stop only where a condition holds; with none, always.\n"
               "-force keeps a condition that means nothing yet at any of its locations.",
       .completes = Completes::Expression},
      set_condition);
  add({.name = "ignore",
       .usage = "NUMBER COUNT",
       .help = "Let a breakpoint's next hits pass without a stop."},
      ignore);
  add({.name = "commands",
       .usage = "[/a] [NUMBER...]",
       .help = "Give breakpoints commands to run at each stop; by default the last one set.\n"
               "The list ends with `end`. A first line of `silent` hides the stop, and a command that\n"
               "resumes the program ends the list. With /a it runs in each SIMD lane that hit.",
       .opens_block = true},
      set_commands);
}

}  // namespace lanedb::cli
