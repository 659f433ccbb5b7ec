#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/pattern.h"
#include "base/scope_exit.h"
#include "base/text.h"
#include "debugger/debugger.h"
#include "frontends/cli/inspect/commands.h"
#include "frontends/cli/interpreter/arguments.h"
#include "frontends/cli/view/frame_text.h"
#include "frontends/cli/view/table.h"
#include "frontends/cli/view/thread_ids.h"
#include "stack/stack.h"
#include "target/target.h"

namespace lanedb::cli {
namespace {

constexpr std::size_t kLongList = 512;
// A terminal takes a system call for each write, which costs more than a brief row does.
constexpr std::size_t kBytesPerWrite = 16 << 10;

void show_current(Session& session) {
  const Focus& focus = session.debugger.focus();
  if (!focus.thread) throw Error(ErrorKind::Usage, "No thread selected");
  if (!is_alive(session, focus.key()))
    return session.console.print("[Current thread is {} (exited)]\n", thread_id_text(session, focus.key()));
  const bool is_inactive = target_of(session, focus.key()).lanes(*focus.thread).active.empty();
  session.console.print("[Current thread is {}{}]\n", describe_thread(session, focus),
                        is_inactive ? " (inactive)" : "");
}

void select_thread(Session& session, std::string_view text) {
  if (text.empty()) return show_current(session);
  std::string_view rest = text;
  const ThreadChoice choice = take_thread_id(session, rest);
  if (!rest.empty()) throw Error(ErrorKind::Usage, "Invalid thread ID: {}", text);
  Focus focus = session.debugger.focus_on(choice.thread);
  if (choice.lane) {
    if (!target_of(session, choice.thread).lanes(choice.thread.thread).active.contains(*choice.lane)) {
      throw Error(ErrorKind::Usage, "SIMD lane {} is inactive in thread {}.", *choice.lane,
                  thread_id_text(session, choice.thread));
    }
    focus.lane = *choice.lane;
  }
  // Active lanes run together, so a change of lane keeps the frame.
  const Focus& old = session.debugger.focus();
  if (choice.lane && old.key() == focus.key()) focus.level = old.level;
  if (session.debugger.find_frame(focus) == nullptr) focus.level = 0;
  session.debugger.set_focus(focus);
  session.console.print("{}\n", switching_text(session));
  print_selected_frame(session);
}

bool is_listed(const Focus& focus, ThreadKey thread, const std::vector<ThreadItem>& items) {
  return items.empty() || std::any_of(items.begin(), items.end(),
                                      [&](const ThreadItem& item) { return item.includes(thread, focus); });
}

std::string id_cell(const Session& session, ThreadKey thread) {
  const Focus& focus = session.debugger.focus();
  Target& target = target_of(session, thread);
  std::string id = thread_id_text(session, thread);
  if (target.is_running(thread.thread)) return id;
  const LaneState lanes = target.lanes(thread.thread);
  if (!lanes.has_lanes) return id;
  if (lanes.active.empty()) return id + " (inactive)";
  return id + ":" + format_lanes(lanes.active, thread == focus.key() ? focus.lane : -1);
}

std::string frame_cell(Session& session, ThreadKey thread) {
  if (target_of(session, thread).is_running(thread.thread)) return "(running)";
  Debugger& debugger = session.debugger;
  try {
    Focus focus = debugger.focus_on(thread);
    if (thread == debugger.focus().key()) focus.lane = debugger.focus().lane;
    return frame_text(session, debugger.frame(focus), FrameParts::Location, false);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::Interrupted) throw;
    return "(unavailable)";
  }
}

// The rows of a device's stopped threads, without arguments. Reading those is nearly all the cost of a row,
// and without them thousands of threads have few different frames and masks.
class BriefRows {
 public:
  explicit BriefRows(Session& session) : session_(session) {}

  // Leaves the first cell, and that of the global id, alone.
  void fill(Inferior& inferior, ThreadId thread, std::vector<std::string>& row) {
    Target& target = *inferior.target();
    const LaneMask active = target.lanes(thread).active;
    std::string& lanes = masks_[active.bits()];
    if (lanes.empty()) lanes = active.empty() ? " (inactive)" : ":" + format_lanes(active);
    row[1] = fmt::format("{}.{}{}", inferior.number(), raw(thread), lanes);
    row.end()[-2] = named_target_id(inferior, thread);

    const LaneRef lane{thread, active.empty() ? 0 : active.lowest()};
    std::string& frame = frames_[{inferior.number(), target.pc(lane), inferior.stack(lane).hidden_inlined()}];
    if (frame.empty()) {
      const ScopedValue arguments(session_.view->frame_arguments, FrameArguments::Presence);
      frame = frame_cell(session_, {inferior.number(), thread});
    }
    row.back() = frame;
  }
  bool was_used() const { return !frames_.empty(); }

 private:
  Session& session_;
  std::map<std::uint64_t, std::string> masks_;
  std::map<std::tuple<int, Pc, int>, std::string> frames_;
};

std::vector<std::string> row_without_frame(Session& session, ThreadKey thread, bool with_global_id) {
  std::vector<std::string> row{thread == session.debugger.focus().key() ? "*" : "", id_cell(session, thread),
                               named_target_id(session, thread), ""};
  if (with_global_id) row.insert(row.begin() + 2, std::to_string(session.debugger.global_number(thread)));
  return row;
}

// Of thousands of threads only a sample sets the widths, so that the first screen comes at once.
Table table_for(Session& session, const std::vector<ThreadKey>& threads, bool with_global_id) {
  constexpr std::size_t kSample = 40;
  std::vector<Table::Column> columns{{" "}, {"Id", 4}, {"Target Id", 17}, {"Frame", 5}};
  if (with_global_id) columns.insert(columns.begin() + 2, {"GId", 4});
  Table table(std::move(columns));
  for (std::size_t i = 0; i < threads.size(); ++i) {
    const bool is_sampled =
        i < kSample || i + 1 == threads.size() || threads[i] == session.debugger.focus().key();
    if (is_sampled || threads.size() <= kLongList)
      table.fit(row_without_frame(session, threads[i], with_global_id));
  }
  return table;
}

void list_threads(Session& session, std::string_view text) {
  bool with_global_id = false;
  bool stopped_only = false;
  const std::vector<std::string> flags{"-gid", "-stopped"};
  while (const auto flag = take_flag(text, flags)) (flag == "-gid" ? with_global_id : stopped_only) = true;
  std::vector<ThreadItem> items;
  for (std::string_view rest = text; !rest.empty();)
    items.push_back(take_thread_item(rest, variable_reader(session)));

  const Focus focus = session.debugger.focus();
  std::vector<ThreadKey> threads = all_threads(session);
  std::erase_if(threads, [&](ThreadKey thread) { return !is_listed(focus, thread, items); });
  const Table table = table_for(session, threads, with_global_id);
  const bool is_brief =
      threads.size() > kLongList && session.view->frame_arguments == FrameArguments::Scalars;
  BriefRows brief_rows(session);
  Inferior* inferior = nullptr;
  std::vector<std::string> row(with_global_id ? 5 : 4);
  bool has_rows = false;
  std::string unwritten;
  const auto write_rows = [&] {
    if (!unwritten.empty()) session.console.write(std::exchange(unwritten, {}));
  };
  for (const ThreadKey thread : threads) {
    check_interrupt();
    if (inferior == nullptr || inferior->number() != thread.inferior)
      inferior = session.debugger.find_inferior(thread.inferior);
    if (is_brief && inferior->is_device() && thread != focus.key() &&
        !inferior->target()->is_running(thread.thread)) {
      row[0].clear();
      if (with_global_id) row[2] = std::to_string(session.debugger.global_number(thread));
      brief_rows.fill(*inferior, thread.thread, row);
    } else {
      write_rows();
      row = row_without_frame(session, thread, with_global_id);
      row.back() = frame_cell(session, thread);
    }
    if (stopped_only && (row.back() == "(running)" || row.back() == "(unavailable)")) continue;
    if (!std::exchange(has_rows, true)) unwritten = table.heading();
    unwritten += table.line(row);
    if (unwritten.size() >= kBytesPerWrite) write_rows();
  }
  write_rows();
  if (!has_rows) {
    return session.console.print("No {}threads{}.\n", stopped_only ? "stopped " : "",
                                 text.empty() ? "" : fmt::format(" match '{}'", text));
  }
  if (brief_rows.was_used())
    session.console.print(
        "To see their arguments, list at most {} threads, or \"set print frame-arguments all\".\n",
        kLongList);
  if (text.empty() && !(focus.thread && is_alive(session, focus.key())))
    session.console.write("\nNo selected thread.  See `help thread'.\n");
}

void name_thread(Session& session, std::string_view name) {
  const Focus& focus = session.debugger.focus();
  if (!focus.thread) throw Error(ErrorKind::Usage, "No thread selected");
  session.inferior().name_thread(*focus.thread, std::string(name));
}

void find_threads(Session& session, std::string_view text) {
  if (text.empty()) throw Error(ErrorKind::Usage, "Command requires an argument.");
  const Pattern pattern(text);
  std::string lines;
  for (const ThreadKey thread : all_threads(session)) {
    const auto check = [&](std::string_view what, const std::string& value) {
      if (!value.empty() && pattern.matches(value))
        lines += fmt::format("Thread {} has {} '{}'\n", thread_id_text(session, thread), what, value);
    };
    const ThreadInfo info = target_of(session, thread).describe(thread.thread);
    const std::string name = session.debugger.find_inferior(thread.inferior)->thread_name(thread.thread);
    if (name != info.name) check("name", name);
    check("target name", info.name);
    check("target id", info.target_id);
  }
  session.console.write(lines.empty() ? fmt::format("No threads match '{}'\n", text) : lines);
}

}  // namespace

void add_thread_commands(Session& session) {
  CommandTable& table = session.commands;
  table.add({.name = "thread",
             .aliases = {"t"},
             .topic = Topic::Threads,
             .usage = "[[INFERIOR.]THREAD[:LANE] | :LANE]",
             .help = "Select a thread or one of its SIMD lanes, or say which is selected.\n"
                     "Each thread remembers its lane. An inactive lane cannot be selected.",
             .run = [&](std::string_view text) { select_thread(session, text); }});
  table.add(
      {.name = "info threads",
       .topic = Topic::Threads,
       .usage = "[-gid] [-stopped] [ID...]",
       .help = "List threads, with their active SIMD lanes and where they are.\n"
               "\"-gid\" adds numbers that are unique across inferiors, and \"-stopped\" leaves out threads "
               "that have no frame to show.",
       .keywords = {"-gid", "-stopped"},
       .run = [&](std::string_view text) { list_threads(session, text); }});
  table.add({.name = "thread name",
             .topic = Topic::Threads,
             .usage = "[NAME]",
             .help = "Name the selected thread, or give it back its own name.",
             .run = [&](std::string_view name) { name_thread(session, name); }});
  table.add({.name = "thread find",
             .topic = Topic::Threads,
             .usage = "REGEXP",
             .help = "List the threads whose name or target id matches.",
             .run = [&](std::string_view text) { find_threads(session, text); }});
}

}  // namespace lanedb::cli
