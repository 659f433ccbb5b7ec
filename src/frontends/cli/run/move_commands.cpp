// The commands that resume a stopped program.

#include <algorithm>

#include "base/error.h"
#include "base/scope_exit.h"
#include "base/text.h"
#include "debugger/debugger.h"
#include "debugger/execution.h"
#include "frontends/cli/run/breakpoint_text.h"
#include "frontends/cli/run/reporter.h"
#include "frontends/cli/run/run_commands.h"
#include "frontends/cli/view/frame_text.h"
#include "frontends/cli/view/source_text.h"

namespace lanedb::cli {
namespace {

class Mover {
 public:
  Mover(Session& session, std::shared_ptr<Reporter> reporter)
      : session_(session),
        debugger_(session.debugger),
        execution_(debugger_.execution()),
        reporter_(std::move(reporter)) {}

  void resume(std::string_view count);
  void step(std::string_view count) { step_lines(count, StepLine::Kind::Into); }
  void next(std::string_view count) { step_lines(count, StepLine::Kind::Over); }
  void stepi(std::string_view count) {
    repeat(count, [&] { return execution_.step_instruction(false); });
  }
  void nexti(std::string_view count) {
    repeat(count, [&] { return execution_.step_instruction(true); });
  }
  void finish(std::string_view arguments);
  void until(std::string_view location);
  void advance(std::string_view location);
  void jump(std::string_view location);
  void force_return(std::string_view expression);
  void signal(std::string_view name);
  void backwards(void (Mover::*action)(std::string_view), std::string_view name, std::string_view arguments);
  void queue_signal(std::string_view name) { execution_.set_signal(parse_signal(name)); }

 private:
  Stop report(const std::function<Stop()>& action, bool is_last = true);
  void step_lines(std::string_view count, StepLine::Kind kind);
  void repeat(std::string_view count, const std::function<Stop()>& action);
  void ignore_current_hits(std::int64_t count);
  std::vector<CodeLocation> resolve(std::string_view location);
  int parse_signal(std::string_view name);
  void say(const std::string& text) {
    if (session_.interpreter.from_terminal()) session_.console.write(text);
  }

  Session& session_;
  Debugger& debugger_;
  Execution& execution_;
  std::shared_ptr<Reporter> reporter_;
  bool is_reversed_ = false;  // for this one command
};

void Mover::backwards(void (Mover::*action)(std::string_view), std::string_view name,
                      std::string_view arguments) {
  if (execution_.runs_backwards)
    throw Error(ErrorKind::Usage, "Already in reverse mode. Use '{}' or 'set exec-dir forward'.", name);
  execution_.require_history();
  const ScopedValue turned(is_reversed_, true);
  (this->*action)(arguments);
}

// A stop's hook and command lists must not find the direction turned.
Stop Mover::report(const std::function<Stop()>& action, bool is_last) {
  const bool is_reversed = is_reversed_;
  const ScopedValue usual(is_reversed_, false);
  return reporter_->report(
      [&] {
        if (!is_reversed) return action();
        const ScopedValue turned(execution_.runs_backwards, true);
        return action();
      },
      is_last);
}

void Mover::resume(std::string_view count) {
  if (execution_.runs_backwards) execution_.require_history();
  execution_.require_process();
  if (!count.empty()) ignore_current_hits(session_.evaluate_integer(count) - 1);
  say("Continuing.\n");
  report([&] { return execution_.resume(); });
}

void Mover::ignore_current_hits(std::int64_t count) {
  const std::optional<Stop>& stop = execution_.last_stop();
  if (!stop || stop->hits.empty()) return say("Not stopped at any breakpoint; argument ignored.\n");
  for (const Hit& hit : stop->hits) {
    if (Breakpoint* breakpoint = debugger_.breakpoints().find(hit.number))
      say(set_ignore_count(*breakpoint, count) + "  ");
  }
}

void Mover::step_lines(std::string_view count, StepLine::Kind kind) {
  repeat(count, [&] {
    Focus top = debugger_.focus();
    top.level = 0;
    const Frame& frame = debugger_.frame(top);
    if (!execution_.runs_backwards && !frame.place().line && !frame.name().empty() &&
        frame.kind() != FrameKind::Signal) {
      session_.console.print(
          "Single stepping until exit from function {},\nwhich has no line number information.\n",
          debugger_.runtimes.frame_name(frame));
    }
    return execution_.step(kind);
  });
}

void Mover::repeat(std::string_view count, const std::function<Stop()>& action) {
  execution_.require_thread();
  for (std::int64_t left = count.empty() ? 1 : session_.evaluate_integer(count); left > 0; left--) {
    if (report(action, left == 1).reason != Stop::Reason::PlanDone) break;
  }
}

void Mover::finish(std::string_view arguments) {
  execution_.require_thread();
  if (!arguments.empty())
    throw Error(ErrorKind::Usage, "The \"finish\" command does not take any arguments.");
  const Frame& frame = debugger_.frame(debugger_.focus());
  if (shown_caller(session_, frame) == nullptr)
    throw Error(ErrorKind::Usage, "\"finish\" not meaningful in the outermost frame.");
  say((is_reversed_ || execution_.runs_backwards ? "Run back to call of " : "Run till exit from ") +
      frame_text(session_, frame, FrameParts::Location, true));
  report([&] { return execution_.finish(); });
}

std::vector<CodeLocation> Mover::resolve(std::string_view location) {
  execution_.require_thread();
  if (location.empty()) throw Error(ErrorKind::Usage, "Argument required (a location).");
  const LocationSpec spec = parse_location_spec(location);
  if (!trim(location).empty()) throw Error(ErrorKind::Usage, "Junk at end of arguments.");
  const std::optional<LineInfo>& line = debugger_.frame(debugger_.focus()).place().line;
  return debugger_.resolve(spec, line ? SourceLine{line->file, line->line} : current_source_line(session_),
                           debugger_.focus());
}

void Mover::until(std::string_view location) {
  if (location.empty()) return step_lines("", StepLine::Kind::Forward);
  const std::vector<CodeLocation> places = resolve(location);
  reporter_->report([&] { return execution_.run_until(places, true); });
}

void Mover::advance(std::string_view location) {
  const std::vector<CodeLocation> places = resolve(location);
  reporter_->report([&] { return execution_.run_until(places, false); });
}

void Mover::jump(std::string_view location) {
  std::vector<CodeLocation> places = resolve(location);
  const Frame& frame = debugger_.frame(debugger_.focus());
  const auto is_elsewhere = [&](const CodeLocation& place) {
    return place.function != frame.place().function;
  };
  if (!std::all_of(places.begin(), places.end(), is_elsewhere)) std::erase_if(places, is_elsewhere);
  if (places.size() > 1) throw Error(ErrorKind::Usage, "Unreasonable jump request");
  if (is_elsewhere(places[0]) && !session_.console.query(fmt::format("Line {} is not in `{}'.  Jump anyway? ",
                                                                     places[0].line.line, frame.name())))
    throw Error(ErrorKind::Usage, "Not confirmed.");
  say(fmt::format("Continuing at {:#x}.\n", places[0].pc));
  reporter_->report([&] { return execution_.jump(places[0].pc); });
}

void Mover::force_return(std::string_view expression) {
  if (!debugger_.is_live()) throw Error(ErrorKind::Usage, "No stack.");
  execution_.require_process();
  std::optional<Value> result;
  if (!expression.empty()) result = debugger_.evaluate(expression, debugger_.focus()).snapshot();
  const Frame& frame = debugger_.frame(debugger_.focus());
  if (frame.kind() == FrameKind::Inlined)
    throw Error(ErrorKind::Usage, "Can not force return from an inlined function.");
  const std::string whose =
      frame.function() != nullptr ? debugger_.runtimes.frame_name(frame) : "selected stack frame";
  if (session_.interpreter.from_terminal() &&
      !session_.console.query(fmt::format("Make {} return now? ", whose)))
    throw Error(ErrorKind::Usage, "Not confirmed");
  const auto& runtimes = debugger_.runtimes.all();
  const bool is_hook = std::any_of(runtimes.begin(), runtimes.end(), [&](const auto& runtime) {
    return runtime->is_breakpoint_hook(frame.place());
  });
  execution_.force_return(result);
  // Not reported as a move, which would drop the rest of a breakpoint's commands.
  const std::optional<Stop> stop = is_hook ? execution_.leave_library() : std::nullopt;
  if (stop && stop->reason != Stop::Reason::PlanDone) {
    reporter_->report([&] { return *stop; });
    return;
  }
  if (is_hook || session_.interpreter.from_terminal()) print_selected_frame(session_);
}

int Mover::parse_signal(std::string_view name) {
  execution_.require_thread();
  if (name.empty()) throw Error(ErrorKind::Usage, "Argument required (signal number).");
  if (const std::optional<int> known = find_signal(name)) return *known;
  const std::int64_t signal = session_.evaluate_integer(name);
  if (signal < 0 || signal > kLastSignal)
    throw Error(ErrorKind::Usage, "No signal has the number {}.", signal);
  return static_cast<int>(signal);
}

void Mover::signal(std::string_view name) {
  const int signal = parse_signal(name);
  execution_.set_signal(signal);
  say(signal == 0 ? "Continuing with no signal.\n"
                  : fmt::format("Continuing with signal {}.\n", signal_name(signal)));
  reporter_->report([&] { return execution_.resume(); });
}

void add_reverse_commands(Session& session, const std::shared_ptr<Mover>& mover) {
  const auto add = [&](Command command, void (Mover::*action)(std::string_view)) {
    command.topic = Topic::Running;
    command.run = [mover, action, name = command.name](std::string_view arguments) {
      mover->backwards(action, name.substr(name.find('-') + 1), arguments);
    };
    session.commands.add(std::move(command));
  };
  add({.name = "reverse-continue",
       .aliases = {"rc"},
       .usage = "[N]",
       .help =
           "Run a kernel backwards to a breakpoint, a watchpoint or the start of its launch.\n"
           "It works on the virtual GPU, with no `record` first. All work-items and their memory go back\n"
           "together, and the host stays where it is."},
      &Mover::resume);
  add({.name = "reverse-step",
       .aliases = {"rs"},
       .usage = "[N]",
       .help = "Go back to the start of the work-item's previous line, entering calls from their end."},
      &Mover::step);
  add({.name = "reverse-next",
       .aliases = {"rn"},
       .usage = "[N]",
       .help = "Go back to the start of the work-item's previous line, over calls."},
      &Mover::next);
  add({.name = "reverse-stepi", .aliases = {"rsi"}, .usage = "[N]", .help = "Go back one instruction."},
      &Mover::stepi);
  add({.name = "reverse-nexti",
       .aliases = {"rni"},
       .usage = "[N]",
       .help = "Go back one instruction, or one whole call."},
      &Mover::nexti);
  add({.name = "reverse-finish", .help = "Go back to just before the selected frame was called."},
      &Mover::finish);
}

}  // namespace

void add_move_commands(Session& session, const std::shared_ptr<Reporter>& reporter) {
  const auto mover = std::make_shared<Mover>(session, reporter);
  const auto add = [&](Command command, void (Mover::*action)(std::string_view)) {
    command.topic = Topic::Running;
    command.run = [mover, action](std::string_view arguments) { ((*mover).*action)(arguments); };
    session.commands.add(std::move(command));
  };
  add({.name = "continue",
       .aliases = {"c", "fg"},
       .usage = "[N]",
       .help = "Run on to the next stop.\nHits that other threads met during a step are reported first. With "
               "N, the\n"
               "breakpoint that has just been hit stops only at its Nth hit from now."},
      &Mover::resume);
  add({.name = "step",
       .aliases = {"s"},
       .usage = "[N]",
       .help = "Run to the next source line, entering calls.\nIt stays in its work-item, also across "
               "barriers, and passes through SYCL and standard\n"
               "headers (see `set skip-libraries`). Another thread's hit waits for the next `continue`."},
      &Mover::step);
  add({.name = "next",
       .aliases = {"n"},
       .usage = "[N]",
       .help = "Run to the next source line, over calls.\nIt stays in its work-item, as `step` does."},
      &Mover::next);
  add({.name = "stepi", .aliases = {"si"}, .usage = "[N]", .help = "Run one instruction."}, &Mover::stepi);
  add({.name = "nexti", .aliases = {"ni"}, .usage = "[N]", .help = "Run one instruction, or one whole call."},
      &Mover::nexti);
  add({.name = "finish",
       .aliases = {"fin"},
       .help = "Run until the selected frame returns, and show its result."},
      &Mover::finish);
  add({.name = "until",
       .aliases = {"u"},
       .usage = "[LOCATION]",
       .help = "Run to a later line of this frame, which leaves a loop.\nWith a location, run until this "
               "frame reaches it or returns.",
       .completes = Completes::Location},
      &Mover::until);
  add({.name = "advance",
       .usage = "LOCATION",
       .help = "Run to a location, or until the selected frame returns.",
       .completes = Completes::Location},
      &Mover::advance);
  add({.name = "jump",
       .aliases = {"j"},
       .usage = "LOCATION",
       .help = "Go on from another place, without running what lies between.",
       .completes = Completes::Location,
       .repeats = false,
       .is_drastic = true},
      &Mover::jump);
  add({.name = "return",
       .usage = "[EXPRESSION]",
       .help = "Leave the selected frame at once, with that result.",
       .completes = Completes::Expression,
       .repeats = false,
       .is_drastic = true},
      &Mover::force_return);
  add({.name = "signal",
       .usage = "SIGNAL",
       .help = "Continue, giving the selected thread a signal; 0 gives it none.",
       .repeats = false},
      &Mover::signal);
  add({.name = "queue-signal",
       .usage = "SIGNAL",
       .help = "Choose the signal that the selected thread gets when it next runs.",
       .repeats = false},
      &Mover::queue_signal);
  add_reverse_commands(session, mover);
}

}  // namespace lanedb::cli
