#include <algorithm>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "debugger/debugger.h"
#include "frontends/cli/inspect/commands.h"
#include "frontends/cli/inspect/flags.h"
#include "frontends/cli/inspect/variables.h"
#include "frontends/cli/interpreter/scripting.h"
#include "frontends/cli/lanes/commands.h"
#include "frontends/cli/view/filtered_stack.h"
#include "frontends/cli/view/frame_text.h"
#include "frontends/cli/view/view_state.h"
#include "stack/stack.h"

namespace lanedb::cli {
namespace {

const std::vector<std::string> kFlagSettings{"print entry-values", "print frame-arguments",
                                             "print frame-info", "print raw-frame-arguments",
                                             "backtrace past-main"};
const std::vector<std::string> kOwnFlags{"-full", "-no-filters", "-hide", "-all"};

struct Request {
  bool is_full = false;
  bool is_merged = false;
  bool folds = true;
  bool hides_folds = false;
  bool uses_filters = true;
  std::optional<std::int64_t> count;
  std::size_t first = 0;
  std::size_t end = std::numeric_limits<std::size_t>::max();
};

Request parse_request(Session& session, std::string_view text, SettingFlags& settings) {
  Request request{.folds = session.view->folds_runtime_frames};
  const auto take_option = [&](std::string_view word) {
    if (word.starts_with('-')) word.remove_prefix(1);
    const auto means = [&](std::string_view option) { return word.size() > 1 && option.starts_with(word); };
    request.is_full = request.is_full || means("full") || word == "f";
    request.uses_filters = request.uses_filters && !means("no-filters");
    request.folds = request.folds && request.uses_filters;
    request.hides_folds = request.hides_folds || means("hide");
    request.is_merged = request.is_merged || means("all");
    return means("all") || means("full") || word == "f" || means("no-filters") || means("hide");
  };
  std::vector<std::string> count_words;
  while (!text.empty()) {
    for (const std::string& flag : settings.take(text, kOwnFlags)) take_option(flag);
    const std::string_view word = take_word(text);
    if (!word.empty() && !take_option(word)) count_words.emplace_back(word);
  }
  if (count_words.empty()) return request;
  const std::int64_t count = session.evaluate_integer(join(count_words, " "));
  request.count = count;
  if (count >= 0) {
    request.end = count;
    return request;
  }
  std::size_t depth = 0;
  for (const Frame* frame = &session.frame().stack().top(); frame; frame = shown_caller(session, *frame)) {
    check_interrupt();
    ++depth;
  }
  request.first = depth - std::min(depth, -static_cast<std::size_t>(count));
  return request;
}

// The frames from `start` outward that are not the user's. They fold only if some belong to a kernel runtime:
// the way into a crash in the C library is worth reading.
struct Run {
  const Frame* last = nullptr;
  bool folds = false;
};

Run run_from(Session& session, const Frame& start, const Request& request) {
  Run run{&start};
  bool has_runtime = false;
  const Frame* frame = &start;
  for (; frame != nullptr && frame->level() < request.end; frame = shown_caller(session, *frame)) {
    const bool must_show = frame->level() == 0 || frame->level() == session.debugger.focus().level;
    if (must_show || frame->kind() == FrameKind::Signal) break;
    const CodeRole role = session.debugger.runtimes.role(frame->place());
    // A library with no debug information, such as a driver's loader, may stand between a runtime's frames.
    if (role == CodeRole::User && (frame == &start || frame->function() != nullptr)) break;
    if (role == CodeRole::User) continue;
    has_runtime = has_runtime || role != CodeRole::Library;
    run.last = frame;
  }
  // The function that the user's code has called says what the thread is doing.
  const bool is_called_by_user =
      frame != nullptr && frame->level() == run.last->level() + 1 && frame->function() != nullptr;
  if (has_runtime && is_called_by_user && run.last != &start)
    run.last = start.stack().frame(run.last->level() - 1);
  run.folds = has_runtime && run.last != &start;
  return run;
}

void print_fold(Session& session, const Frame& first, const Frame& last) {
  const std::string note = fmt::format("<{} frames of the runtime; \"backtrace -no-filters\" shows them>",
                                       last.level() - first.level() + 1);
  session.console.print("#{}-{} {}\n", first.level(), last.level(),
                        session.console.styled(Style::Metadata, note));
}

void note_more_frames(Session& session) {
  if (session.interpreter.from_terminal()) session.console.write("(More stack frames follow...)\n");
}

// The user's frame filters take the place of folding. False if there are none.
bool print_filtered(Session& session, const Request& request) {
  FilteredStack stack{.wants_locals = request.is_full};
  if (request.count) (*request.count < 0 ? stack.first : stack.end) = *request.count;
  if (!session.interpreter.scripting->filter_frames(session.debugger.focus(), stack)) return false;
  for (const FilteredFrame& frame : stack.frames) print_filtered_frame(session, frame, !request.hides_folds);
  if (stack.has_more) note_more_frames(session);
  return true;
}

void backtrace(Session& session, std::string_view text) {
  session.frame();
  SettingFlags settings(session, kFlagSettings);
  const Request request = parse_request(session, text, settings);
  if (request.is_merged) return print_merged_stacks(session, request.folds);
  if (request.uses_filters && print_filtered(session, request)) return;
  Stack& stack = session.frame().stack();
  const Frame* frame = stack.frame(request.first);
  const Frame* last = nullptr;
  while (frame != nullptr && frame->level() < request.end) {
    const Run run = request.folds ? run_from(session, *frame, request) : Run{frame};
    last = run.last;
    if (run.folds && !request.hides_folds) print_fold(session, *frame, *last);
    for (; !run.folds; frame = frame->caller()) {
      check_interrupt();
      session.console.write(frame_text(session, *frame, FrameParts::Location, true));
      if (request.is_full) print_indented_locals(session, *frame);
      if (frame == last) break;
    }
    frame = shown_caller(session, *last);
  }
  if (frame != nullptr) {
    note_more_frames(session);
  } else if (last != nullptr && last->level() + 1 == session.view->backtrace_limit &&
             last->caller() != nullptr) {
    if (session.interpreter.from_terminal())
      session.console.write("(More stack frames follow; \"set backtrace limit\" hides them.)\n");
  } else if (last != nullptr && last->caller() == nullptr && !stack.stop_reason().empty()) {
    session.console.print("Backtrace stopped: {}\n", stack.stop_reason());
  }
}

}  // namespace

void add_backtrace_commands(Session& session) {
  CommandTable& table = session.commands;
  ViewState& view = *session.view;
  std::vector<std::string> keywords = SettingFlags::names(kFlagSettings);
  keywords.insert(keywords.end(), kOwnFlags.begin(), kOwnFlags.end());
  keywords.emplace_back("full");
  table.add({.name = "backtrace",
             .aliases = {"bt", "where", "info stack", "info s"},
             .topic = Topic::Stack,
             .usage = "[full] [OPTION...] [COUNT | -COUNT]",
             .help =
                 "Show the selected lane's call stack, or its innermost or outermost COUNT frames.\n"
                 "  \"full\" adds each frame's locals.\n"
                 "  \"-all\" merges the stacks of all threads and lanes into one tree, with counts.\n"
                 "  \"-no-filters\" unfolds the frames of kernel runtimes and ignores frame filters.\n"
                 "  \"-hide\" leaves out the frames that are folded or elided.\n"
                 "  \"-frame-arguments\", \"-frame-info\", \"-entry-values\", \"-raw-frame-arguments\" and "
                 "\"-past-main\" override the settings of those names.",
             .keywords = keywords,
             .run = [&](std::string_view text) { backtrace(session, text); }});
  table.add_setting_group("backtrace", "What a backtrace shows.");
  table.add_setting({.name = "backtrace fold",
                     .help = "Whether a backtrace shows a kernel runtime's run of frames as one line.",
                     .shown = "Folding of runtime frames is {}.",
                     .value = bind_bool(view.folds_runtime_frames),
                     .gdb_preset = "off"});
  table.add_setting({.name = "backtrace past-main",
                     .help = "Whether the stack goes on past \"main\".",
                     .shown = "Whether backtraces should continue past \"main\" is {}.",
                     .value = bind_bool(view.past_main)});
  table.add_setting({.name = "backtrace limit",
                     .help = "The most frames that a stack shows.",
                     .shown = "An upper bound on the number of backtrace levels is {}.",
                     .value = bind_limit(view.backtrace_limit)});
}

}  // namespace lanedb::cli
