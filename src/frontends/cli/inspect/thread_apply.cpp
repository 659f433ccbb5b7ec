#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/scope_exit.h"
#include "base/text.h"
#include "debugger/debugger.h"
#include "expr/expression.h"
#include "frontends/cli/inspect/commands.h"
#include "frontends/cli/inspect/flags.h"
#include "frontends/cli/interpreter/arguments.h"
#include "frontends/cli/view/thread_ids.h"
#include "stack/stack.h"
#include "target/target.h"

namespace lanedb::cli {
namespace {

// The threads and lanes that a command names, and the flags after them.
struct Selection {
  std::string name;               // "thread apply all", for messages
  std::vector<ThreadItem> items;  // empty for `all` and `all-lanes`
  bool all_lanes = false;
  bool is_ascending = false;
  ApplyFlags flags;
  std::string location;
};

// An expression may begin as a thread id does: in "1-3 $n > 2", "$n" is no item.
bool begins_an_expression(std::string_view text) {
  take_word(text);
  const std::string_view next = take_word(text);
  return !next.empty() &&
         (next == "-" || next == "*" || next.find_first_of("=<>&|+/%^?") == 0 || next.starts_with("!="));
}

Selection take_selection(Session& session, std::string_view& text, const std::string& command) {
  if (text.empty()) throw Error(ErrorKind::Usage, "Please specify a thread ID list");
  Selection selection{.name = command};
  std::vector<std::string> flags{"-q", "-c", "-s", "-unavailable"};
  const bool is_filter = command == "thread filter";
  if (is_filter) flags.emplace_back("-location");
  std::string_view rest = text;
  const std::string_view word = take_word(rest);
  if (word == "all" || word == "all-lanes") {
    selection.name += fmt::format(" {}", word);
    selection.all_lanes = word == "all-lanes";
    flags.emplace_back("-ascending");
    text = rest;
  } else {
    do {
      selection.items.push_back(take_thread_item(text, variable_reader(session)));
    } while (begins_with_thread_item(text) && !(is_filter && begins_an_expression(text)));
  }
  while (const std::optional<std::string_view> flag = take_flag(text, flags)) {
    selection.flags.note(*flag, selection.name);
    selection.is_ascending = selection.is_ascending || flag == "-ascending";
    if (flag == "-location" && (selection.location = take_word(text)).empty())
      throw Error(ErrorKind::Usage, "-location requires an argument");
  }
  if (!selection.items.empty() && take_flag(text, {"-ascending"}))
    throw Error(ErrorKind::Usage, "-ascending is only valid with \"all\" and \"all-lanes\".");
  return selection;
}

// Calls `visit` for each thread or lane of a selection. The visits may run the program, so a thread or lane
// is checked just before its turn.
class Tour {
 public:
  using Visit = std::function<void(const Focus& focus, bool names_lane)>;

  Tour(Session& session, Visit visit)
      : session_(session), visit_(std::move(visit)), home_(session.debugger.focus()) {}

  void run(const Selection& selection) {
    for (const ThreadItem& item : selection.items) visit_item(item);
    if (!selection.items.empty()) return;
    std::vector<ThreadKey> threads = all_threads(session_);
    if (!selection.is_ascending) std::reverse(threads.begin(), threads.end());
    for (const ThreadKey thread : threads) {
      if (!is_alive(session_, thread)) continue;
      selection.all_lanes ? visit_active_lanes(thread, selection.is_ascending) : visit_lane(thread, {});
    }
  }

 private:
  void warn(const std::string& message) { session_.console.warning(message); }
  LaneState lanes_of(ThreadKey thread) const { return target_of(session_, thread).lanes(thread.thread); }

  void visit_lane(ThreadKey thread, std::optional<int> lane) {
    check_interrupt();
    Focus focus = session_.debugger.focus_on(thread);
    const LaneRef remembered = focus.lane_ref();
    const ScopeExit restore([&] { session_.debugger.inferior(focus).remember_lane(remembered); });
    if (lane) focus.lane = *lane;
    focus.level = level_;
    if (focus.level != 0 && session_.debugger.find_frame(focus) == nullptr) focus.level = 0;
    visit_(focus, lane.has_value());
  }

  bool is_active(ThreadKey thread, int lane) const {
    return is_alive(session_, thread) && lanes_of(thread).active.contains(lane);
  }

  void visit_active_lanes(ThreadKey thread, bool is_ascending) {
    const LaneState lanes = lanes_of(thread);
    if (!lanes.has_lanes) return visit_lane(thread, {});
    for (int index = 0; index < lanes.width; ++index) {
      const int lane = is_ascending ? index : lanes.width - 1 - index;
      if (is_active(thread, lane)) visit_lane(thread, lane);
    }
  }

  void visit_lanes(ThreadKey thread, NumberRange range) {
    const std::string id = thread_id_text(session_, thread);
    const int width = lanes_of(thread).width;
    int lane = static_cast<int>(range.first);
    for (; lane <= range.last && lane < width; ++lane) {
      is_active(thread, lane) ? visit_lane(thread, lane)
                              : warn(fmt::format("SIMD lane {} is inactive in thread {}", lane, id));
    }
    if (lane > range.last) return;
    const std::string subject = lane == range.last ? fmt::format("lane {} is", lane)
                                                   : fmt::format("lanes [{}-{}] are", lane, range.last);
    warn(fmt::format("SIMD {} outside of SIMD width range {} in thread {}", subject, width, id));
  }

  void visit_thread(ThreadKey thread, const ThreadItem& item) {
    if (!is_alive(session_, thread)) return;
    if (item.all_lanes) return visit_active_lanes(thread, true);
    if (item.lanes.empty()) return visit_lane(thread, {});
    if (!lanes_of(thread).has_lanes) {
      return warn(fmt::format("Thread {} does not have SIMD lanes: Cannot specify SIMD lane",
                              thread_id_text(session_, thread)));
    }
    for (const NumberRange& range : item.lanes) {
      if (is_alive(session_, thread)) visit_lanes(thread, range);
    }
  }

  void visit_item(const ThreadItem& item) {
    if (item.is_current_thread) {
      if (!home_.thread) throw Error(ErrorKind::Usage, "No thread selected.");
      // Lanes of the selected thread share its selected frame. Any other item starts from the innermost.
      const ScopedValue in_selected_frame(level_, home_.level);
      return visit_thread(home_.key(), item);
    }
    const int inferior = item.inferior.value_or(home_.inferior);
    if (!item.threads && session_.debugger.find_inferior(inferior) == nullptr)
      return warn(fmt::format("Unknown inferior {}", inferior));
    // A run of unknown threads gets one warning, however long it is.
    std::int64_t next = item.threads ? item.threads->first : 0;
    const auto warn_of_gap = [&](std::int64_t last) {
      if (!item.threads || next > last) return;
      const std::string prefix =
          item.inferior || has_several_inferiors(session_) ? fmt::format("{}.", inferior) : "";
      warn(next == last ? fmt::format("Unknown thread {}{}", prefix, next)
                        : fmt::format("Unknown threads {}{}-{}", prefix, next, last));
    };
    for (const ThreadKey thread : all_threads(session_)) {
      const auto number = static_cast<std::int64_t>(raw(thread.thread));
      if (thread.inferior != inferior || (item.threads && !item.threads->contains(number))) continue;
      warn_of_gap(number - 1);
      next = number + 1;
      visit_thread(thread, item);
    }
    if (item.threads) warn_of_gap(item.threads->last);
  }

  Session& session_;
  Visit visit_;
  Focus home_;
  std::size_t level_ = 0;
};

void apply_to_threads(Session& session, std::string_view text) {
  const Selection selection = take_selection(session, text, "thread apply");
  if (text.empty() && selection.items.empty())
    throw Error(ErrorKind::Usage, "Please specify a command at the end of '{}'", selection.name);
  if (text.empty()) throw Error(ErrorKind::Usage, "Please specify a command following the thread ID list");
  const FocusKeeper keeper(session);
  Tour(session, [&](const Focus& focus, bool) {
    session.debugger.set_focus(focus);
    selection.flags.run(session, fmt::format("\nThread {}:\n", describe_thread(session, focus, true)), text);
  }).run(selection);
}

// FILE:LINE, either of which may be missing.
bool is_at(std::string_view location, const std::optional<LineInfo>& line) {
  const std::size_t colon = location.rfind(':');
  const std::string_view tail = location.substr(colon + 1);
  const std::optional<std::int64_t> number = parse_integer(tail);
  std::string_view file = location;
  if (number || tail.empty()) file = colon == std::string_view::npos ? "" : location.substr(0, colon);
  return line && (!number || *number == line->line) && (file.empty() || line->file->matches(file));
}

// How a text parses depends on which names are types, and so on the scope. Thousands of lanes share a few.
using ParsedByScope = std::map<const Scope*, Expression>;

bool passes(Session& session, Focus focus, const Selection& selection, std::string_view expression,
            ParsedByScope& parsed) {
  Debugger& debugger = session.debugger;
  if (!selection.location.empty() && !is_at(selection.location, debugger.frame(focus).place().line))
    return false;
  if (expression.empty()) return true;

  try {
    const auto context = debugger.context(focus);
    const Scope* scope = context->place().scope;
    if (!parsed.contains(scope)) parsed.emplace(scope, Expression::parse(expression, *context));
    return parsed.at(scope).holds(*context);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::Interrupted) throw;
    // Most threads are outside the kernel, and so lack its variables.
    if (selection.flags.is_silent) return false;
    if (!selection.flags.continues) throw;
    session.console.print("Thread {}: {}\n", describe_thread(session, focus), error.what());
    return false;
  }
}

void filter(Session& session, std::string_view text) {
  const Selection selection = take_selection(session, text, "thread filter");
  if (text.empty() && selection.location.empty() && !selection.items.empty())
    throw Error(ErrorKind::Usage, "Please specify an expression following the thread ID list");
  if (text.starts_with('"') && text.ends_with('"'))
    throw Error(ErrorKind::Usage, "Filter expressions enclosed in '\"' are not supported.");
  std::map<ThreadKey, LaneMask> matches;
  ParsedByScope parsed;
  Tour(session, [&](const Focus& focus, bool names_lane) {
    if (!passes(session, focus, selection, text, parsed)) return;
    LaneMask& lanes = matches[focus.key()];
    if (names_lane) lanes.add(focus.lane);
  }).run(selection);
  std::vector<ThreadLanes> threads;
  for (const auto& [thread, lanes] : matches) threads.push_back({thread, lanes});
  session.console.print("Filtered Threads: \"{}\"\n",
                        format_thread_list(threads, has_several_inferiors(session)));
}

}  // namespace

void add_thread_apply_commands(Session& session) {
  CommandTable& table = session.commands;
  table.add(
      {.name = "thread apply",
       .topic = Topic::Threads,
       .usage = "LIST | all | all-lanes [-ascending] [-q] [-c] [-s] COMMAND",
       .help =
           "Run a command in each of several threads or SIMD lanes.\n"
           "  LIST has items such as \"2.3\", \"2.1-4\", \"2.*\", \"2.3:5\", \":0-3\", \"2.3:*\" (the active "
           "lanes) and \"2.3:[1 4-6]\".\n"
           "  \"all\" visits each thread in its selected lane, and \"all-lanes\" each active lane. Both go "
           "from last to first, unless \"-ascending\".\n"
           "  \"-q\" leaves out the headings, \"-c\" goes on after an error, and \"-s\" passes silently "
           "over errors and empty output.",
       .completes = Completes::Command,
       .keywords = {"all", "all-lanes", "-ascending"},
       .run = [&](std::string_view text) { apply_to_threads(session, text); }});
  table.add(
      {.name = "thread filter",
       .topic = Topic::Threads,
       .usage = "LIST | all | all-lanes [-c] [-s] [-location FILE:LINE] [EXPR]",
       .help =
           "List the threads or lanes in which an expression is true, in a form that \"thread apply\" "
           "takes.\n"
           "\"-location\" keeps those at a line, in a file, or both. EXPR may use $_location_filename and "
           "$_location_linenum.\n\"-c\" reports errors and goes on, and \"-s\" passes over them.",
       .completes = Completes::Expression,
       .keywords = {"all", "all-lanes", "-location"},
       .run = [&](std::string_view text) { filter(session, text); }});
  table.add(
      {.name = "taas",
       .topic = Topic::Threads,
       .usage = "COMMAND",
       .help = "Short for \"thread apply all -s\".",
       .completes = Completes::Command,
       .run = [&](std::string_view text) { apply_to_threads(session, fmt::format("all -s {}", text)); }});
  table.add({.name = "tfaas",
             .topic = Topic::Threads,
             .usage = "COMMAND",
             .help = "Short for \"thread apply all -s frame apply all -s\".",
             .completes = Completes::Command,
             .run = [&](std::string_view text) {
               if (text.empty()) throw Error(ErrorKind::Usage, "Please specify a command to apply");
               apply_to_threads(session, fmt::format("all -s frame apply all -s {}", text));
             }});
}

}  // namespace lanedb::cli
