#include "frontends/cli/run/reporter.h"

#include <algorithm>

#include "base/error.h"
#include "base/scope_exit.h"
#include "control/signals.h"
#include "debugger/debugger.h"
#include "frontends/cli/check/commands.h"
#include "frontends/cli/interpreter/rank.h"
#include "frontends/cli/interpreter/scripting.h"
#include "frontends/cli/interpreter/signals.h"
#include "frontends/cli/run/breakpoint_text.h"
#include "frontends/cli/run/run_listener.h"
#include "frontends/cli/view/frame_text.h"
#include "frontends/cli/view/thread_ids.h"
#include "frontends/cli/view/value_text.h"
#include "target/timeline.h"
#include "values/convert.h"

namespace lanedb::cli {
namespace {

bool is_silent(const Hit& hit) {
  return hit.problem.empty() && !hit.commands.lines.empty() && hit.commands.lines.front() == "silent";
}

std::string lanes_text(LaneMask lanes) {
  return fmt::format("with SIMD lane{} {}", lanes.count() == 1 ? "" : "s", format_lanes(lanes));
}

std::string catch_text(const Hit& hit) {
  if (hit.kind == BreakpointKind::Throw) return "exception thrown";
  if (hit.kind == BreakpointKind::Rethrow) return "exception rethrown";
  return hit.kind == BreakpointKind::Catch ? "exception caught" : hit.detail;
}

}  // namespace

Reporter::Reporter(Session& session) : session_(session), debugger_(session.debugger) {
  debugger_.set_observer(this);
}

Reporter::~Reporter() {
  debugger_.set_observer(nullptr);
}

void Reporter::begin_process() {
  Target& host = *debugger_.host().target();
  if (const TargetInfo info = host.info(); info.core_file.empty() && !info.was_attached)
    pass_job_signals_to(info.pid);
  has_had_threads_ = host.threads().size() > 1;
  last_work_item_.reset();
}

Stop Reporter::report(const std::function<Stop()>& action, bool is_last) {
  const Focus before = debugger_.focus();
  Stop stop = [&] {
    const ScopedValue moving(is_moving_, true);
    return action();
  }();
  RunListener* listener = session_.listener;
  const bool is_shown = listener == nullptr || listener->on_arrival(stop);
  moves_++;
  lists_.clear();
  queue_lists(stop);
  const unsigned moves = moves_;
  const bool ends_command = is_last || stop.reason != Stop::Reason::PlanDone;
  if (ends_command) session_.interpreter.run_hook("stop");
  if (moves != moves_) return stop;
  if (is_shown) print_stop(stop, before, is_last);
  if (listener != nullptr && ends_command) listener->on_stop(stop);
  if (ends_command) session_.interpreter.scripting->on_stop(stop);
  return stop;
}

void Reporter::queue_lists(const Stop& stop) {
  if (stop.hits.empty()) return;
  debugger_.store.set_variable("_hit_bpnum", make_int(stop.hits[0].number));
  debugger_.store.set_variable("_hit_locno", make_int(std::max(stop.hits[0].location, 1)));
  for (const Hit& hit : stop.hits) {
    Script script = hit.commands.lines;
    if (!script.empty() && script.front() == "silent") script.erase(script.begin());
    if (script.empty()) continue;
    for (int lane : hit.commands.in_all_lanes ? hit.lanes : LaneMask::only(hit.lanes.lowest())) {
      lists_.push_back({script, stop.focus});
      lists_.back().focus.lane = lane;
    }
  }
}

void Reporter::run_command_lists() {
  while (!lists_.empty()) {
    const List list = std::move(lists_.front());
    lists_.pop_front();
    const unsigned moves = moves_;
    const Focus shown = debugger_.focus();
    if (!debugger_.is_live()) continue;
    const bool borrows_lane = shown.key() == list.focus.key() && shown.lane != list.focus.lane;
    if (borrows_lane) debugger_.set_focus(list.focus);
    session_.interpreter.run(list.script, [&] { return moves != moves_; });
    if (borrows_lane && moves == moves_ && debugger_.is_live()) debugger_.set_focus(shown);
  }
}

void Reporter::print_stop(const Stop& stop, const Focus& before, bool is_last) {
  if (stop.reason == Stop::Reason::Interrupted && termination_requested())
    return session_.console.notice("\n[lanedb has been told to end]");
  print_step_notes(stop);
  if (stop.reason == Stop::Reason::Exited) return print_exit(stop);
  if (stop.reason == Stop::Reason::CallReturned) return;
  if (stop.reason == Stop::Reason::Hit && std::all_of(stop.hits.begin(), stop.hits.end(), is_silent)) return;
  if (stop.reason == Stop::Reason::ThreadExited && before.inferior != 1)
    session_.console.print("[Thread {}.{} exited]\n", before.inferior, raw(before.key().thread));
  if (stop.reason == Stop::Reason::EndOfHistory) print_end_of_history(stop);
  if (!stop.focus.thread) return;

  if (stop.reason == Stop::Reason::Signal) print_signal(stop.focus.key(), stop.signal, stop.signal.lanes);
  if (stop.reason == Stop::Reason::Interrupted)
    print_signal(stop.focus.key(), {.signal = *find_signal("SIGINT")}, {});
  print_switch(stop, before);
  print_work_item(stop);
  if (stop.reason == Stop::Reason::Hit) print_hits(stop);
  if (stop.reason == Stop::Reason::Finding) print_finding_stop(session_, stop, thread_text(stop.focus.key()));
  if (stop.focus.level != 0)
    print_selected_frame(session_);
  else
    print_stop_frame(session_, stop.is_in_new_frame ? FrameParts::SourceAndLocation : FrameParts::SourceLine);
  if (is_last || stop.reason == Stop::Reason::PlanDone) print_displays(session_);
  print_result(stop);
}

void Reporter::print_exit(const Stop& stop) {
  Console& console = session_.console;
  if (stop.exit.signal != 0) {
    console.print("\nProgram terminated with signal {}, {}.\nThe program no longer exists.\n",
                  signal_name(stop.exit.signal), signal_description(stop.exit.signal));
  } else if (stop.exit.code == 0) {
    console.print("[Inferior 1 (process {}) exited normally]\n", stop.pid);
  } else {
    console.print("[Inferior 1 (process {}) exited with code 0{:o}]\n", stop.pid, stop.exit.code);
  }
}

void Reporter::print_end_of_history(const Stop& stop) {
  session_.console.write("\nNo more reverse-execution history.\n");
  if (debugger_.inferior(stop.focus).target()->timeline()->state().begins_at == HistoryState::Start::Limit)
    session_.console.write("[What the launch did earlier was not kept: see \"show record size\"]\n");
}

void Reporter::print_step_notes(const Stop& stop) {
  for (const auto& [number, count] : stop.passed) {
    session_.console.print("[Other work-items{} went past breakpoint {} during the step, {} time{}]\n",
                           stop.focus.inferior == 1 ? " of this thread" : "", number, count,
                           count == 1 ? "" : "s");
  }
  if (!stop.finished_work_item.empty())
    session_.console.print("[Work-item {} finished]\n", stop.finished_work_item);
  if (!stop.unknown_work_item.empty())
    session_.console.warning(fmt::format("cannot tell which work-item this is: {}.", stop.unknown_work_item));
}

void Reporter::print_switch(const Stop& stop, const Focus& before) {
  const Inferior& inferior = debugger_.inferior(stop.focus);
  if (stop.focus.key() == before.key()) {
    if (stop.focus.lane != before.lane)
      session_.console.print("[Switching to SIMD lane {}]\n", stop.focus.lane);
  } else if (inferior.is_device()) {
    session_.console.print("{}\n", switching_text(session_));
  } else {
    session_.console.print("[Switching to {}]\n", inferior.target()->describe(*stop.focus.thread).target_id);
  }
}

// A host thread runs many work-items in turn, so its number does not say which one this is.
void Reporter::print_work_item(const Stop& stop) {
  const bool was_asked_for = std::any_of(stop.hits.begin(), stop.hits.end(), [](const Hit& hit) {
    return hit.is_for_work_item || (hit.watch && !hit.watch->has_left_scope);
  });
  if (stop.focus.inferior != 1 && !was_asked_for) return;
  const Frame& frame = debugger_.frame(stop.focus);
  const std::optional<WorkItem> item = debugger_.runtimes.work_item(frame).item;
  const std::optional<Dim3> last =
      std::exchange(last_work_item_, item ? std::optional(item->global_id) : std::nullopt);
  if (item && (last != item->global_id || !stop.hits.empty()))
    session_.console.print("[Work-item {}]\n", debugger_.runtimes.describe(frame, *item));
}

void Reporter::print_hits(const Stop& stop) {
  Console& console = session_.console;
  const std::string thread = thread_text(stop.focus.key());
  const std::string lead = thread.empty() ? "\n" : "\n" + thread + " hit ";
  const bool has_lanes = debugger_.inferior(stop.focus).target()->lanes(*stop.focus.thread).has_lanes;
  const Hit* shown = nullptr;
  for (const Hit& hit : stop.hits) {
    if (!hit.problem.empty())
      console.error(
          fmt::format("Error in testing condition for breakpoint {}:\n{}", hit.number, hit.problem));
    if (is_silent(hit)) continue;
    if (hit.watch) {
      print_watch(hit, lead);
    } else if (shown == nullptr) {
      shown = &hit;
    } else if ((hit.lanes & shown->lanes) != hit.lanes) {
      console.print("[{} {} is hit too, {}]\n", breakpoint_title(hit.kind, hit.is_temporary), hit.number,
                    lanes_text(hit.lanes));
    }
  }
  if (shown == nullptr) return;
  console.print("{}{} {}", lead, breakpoint_title(shown->kind, shown->is_temporary), shown->number);
  if (is_catchpoint(shown->kind)) {
    console.print(" ({})", catch_text(*shown));
  } else if (shown->location != 0 && !has_lanes) {
    console.print(".{}", shown->location);
  }
  console.write(has_lanes ? ", " + lanes_text(shown->lanes) + ", " : ", ");
}

void Reporter::print_watch(const Hit& hit, const std::string& lead) {
  Console& console = session_.console;
  const WatchReport& watch = *hit.watch;
  if (watch.has_left_scope) {
    console.print(
        "\nWatchpoint {} deleted because the program has left the block in\nwhich its expression is valid.\n",
        hit.number);
    return;
  }
  const auto text = [&](const std::optional<Value>& value) {
    if (!value) return std::string("<unreadable>");
    return format_value(value->seen_from(debugger_.viewpoint(debugger_.focus())), print_options(session_));
  };
  console.print("{}{} {}: {}\n\n", lead, breakpoint_title(hit.kind, false, watch.is_hardware), hit.number,
                watch.expression);
  if (watch.has_changed) {
    console.print("Old value = {}\nNew value = {}\n", text(watch.old_value), text(watch.new_value));
  } else {
    console.print("Value = {}\n", text(watch.new_value));
  }
  if (hit.lanes.count() > 1) console.print("[Accessed by SIMD lanes {}]\n", format_lanes(hit.lanes));
}

void Reporter::print_signal(ThreadKey thread, const SignalReceived& signal, LaneMask lanes) {
  const std::string who = thread_text(thread);
  const bool names_lanes = thread.inferior != 1 && !lanes.empty() && signal_name(signal.signal) != "SIGINT";
  session_.console.print("\n{} received signal {}, {}{}.\n", who.empty() ? "Program" : who,
                         signal.signal != 0 ? signal_name(signal.signal) : signal.name,
                         signal.description.empty() ? signal_description(signal.signal) : signal.description,
                         names_lanes ? ", " + lanes_text(lanes) : "");
  if (!signal.detail.empty()) session_.console.print("{}\n", signal.detail);
}

void Reporter::print_result(const Stop& stop) {
  if (stop.result && prints_finish) {
    session_.console.print("Value returned is {}\n", record_value(session_, *stop.result));
  } else if (stop.result) {
    session_.console.print("Value returned is ${} = <not displayed>\n", debugger_.store.record(*stop.result));
  } else if (stop.unknown_result != nullptr) {
    session_.console.print("Value returned has type: {}. Cannot determine contents\n",
                           type_name(*stop.unknown_result));
  }
}

std::string Reporter::thread_text(ThreadKey thread) const {
  if (!has_had_threads_ && !has_several_inferiors(session_)) return "";
  const std::string name = debugger_.find_inferior(thread.inferior)->thread_name(thread.thread);
  return fmt::format("Thread {}{}", thread_id_text(session_, thread),
                     name.empty() ? "" : " \"" + name + "\"");
}

// The program is running and has the terminal, so there is no stopping at the pager, nor holding text back.
void Reporter::say(const std::string& text) {
  session_.console.start_page();
  session_.console.write(text);
  session_.console.flush();
}

void Reporter::on_resume() {
  session_.interpreter.scripting->on_resume(!is_moving_);
  session_.console.flush();
  if (session_.listener != nullptr) session_.listener->on_resume(!is_moving_);
}

void Reporter::on_thread_started(ThreadKey thread, const std::string& target_id) {
  session_.interpreter.scripting->on_thread(thread, true);
  has_had_threads_ = true;
  if (prints_thread_events) session_.console.notice(fmt::format("[New {}]", target_id));
}

void Reporter::on_thread_exited(ThreadKey thread, const std::string& target_id) {
  session_.interpreter.scripting->on_thread(thread, false);
  if (prints_thread_events) session_.console.notice(fmt::format("[{} exited]", target_id));
}

void Reporter::on_fork(const Forked& fork) {
  if (!prints_inferior_events) return;
  const char* call = fork.is_vfork ? "vfork" : "fork";
  if (fork.followed_child) {
    session_.console.notice(
        fmt::format("[Attaching after process {0} {1} to child process {2}]\n"
                    "[Detaching after {1} from parent process {0}]",
                    fork.parent, call, fork.child));
  } else {
    session_.console.notice(fmt::format("[Detaching after {} from child process {}]", call, fork.child));
  }
}

void Reporter::on_exec(int pid, const std::string& path) {
  session_.console.notice(fmt::format("process {} is executing new program: {}", pid, path));
}

void Reporter::on_device(int /*inferior*/, const std::string& notice) {
  if (!notice.empty()) session_.console.notice(notice);
}

void Reporter::on_signal(ThreadKey thread, const SignalReceived& signal) {
  session_.console.start_page();
  print_signal(thread, signal, signal.lanes);
  session_.console.flush();
}

void Reporter::on_call_stopped(const Stop& stop, const Focus& before) {
  moves_++;
  print_stop(stop, before, true);
  if (session_.listener != nullptr) session_.listener->on_stop(stop);
}

void Reporter::on_dprintf(const std::string& text) {
  session_.console.start_page();
  session_.console.write_raw(text);
  session_.console.flush();
}

void Reporter::on_notice(const std::string& line) {
  session_.console.notice(line);
}

void Reporter::on_warning(const std::string& message) {
  session_.console.warning(message);
}

void Reporter::on_trace(const std::string& line) {
  session_.console.notice(fmt::format("[run] {}", line));
}

}  // namespace lanedb::cli
