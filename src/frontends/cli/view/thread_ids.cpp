#include "frontends/cli/view/thread_ids.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "base/visible.h"
#include "debugger/debugger.h"
#include "target/target.h"
#include "values/convert.h"

namespace lanedb::cli {

Target& target_of(const Session& session, ThreadKey thread) {
  return *session.debugger.find_inferior(thread.inferior)->target();
}

std::vector<ThreadKey> all_threads(const Session& session) {
  std::vector<ThreadKey> threads;
  for (const Inferior* inferior : session.debugger.inferiors()) {
    if (inferior->target() == nullptr) continue;
    for (const ThreadId thread : inferior->target()->threads())
      threads.push_back({inferior->number(), thread});
  }
  return threads;
}

VariableReader variable_reader(const Session& session) {
  return [&session](std::string_view name) {
    const Value value = session.evaluate(name);
    if (!value.layout().is_integral())
      throw Error(ErrorKind::Usage, "Convenience variable must have integer value.");
    return to_integer(value);
  };
}

bool is_alive(const Session& session, ThreadKey thread) {
  const Inferior* inferior = session.debugger.find_inferior(thread.inferior);
  return inferior != nullptr && inferior->target() != nullptr && inferior->target()->is_alive(thread.thread);
}

bool has_several_inferiors(const Session& session) {
  return session.debugger.inferiors().size() > 1;
}

ThreadChoice take_thread_id(const Session& session, std::string_view& text) {
  const std::string_view before = text;
  const ThreadItem item = take_thread_item(text, variable_reader(session));
  const bool is_one_thread =
      item.is_current_thread || (item.threads && item.threads->first == item.threads->last);
  const bool is_one_lane = item.lanes.size() == 1 && item.lanes.front().first == item.lanes.front().last;
  if (!is_one_thread || (item.names_lanes() && !is_one_lane))
    throw Error(ErrorKind::Usage, "Invalid thread ID: {}",
                trim(before.substr(0, before.size() - text.size())));

  const Focus& focus = session.debugger.focus();
  if (item.is_current_thread && !focus.thread) throw Error(ErrorKind::Usage, "No thread selected.");
  ThreadChoice choice{focus.key()};
  if (item.threads)
    choice.thread = {item.inferior.value_or(focus.inferior), static_cast<ThreadId>(item.threads->first)};
  if (session.debugger.find_inferior(choice.thread.inferior) == nullptr)
    throw Error(ErrorKind::NotFound, "No inferior number '{}'", choice.thread.inferior);
  const std::string id = thread_id_text(session, choice.thread);
  if (!is_alive(session, choice.thread)) {
    throw Error(ErrorKind::NotFound, "Unknown thread {}.",
                item.inferior ? fmt::format("{}.{}", *item.inferior, item.threads->first) : id);
  }
  if (!is_one_lane) return choice;

  choice.lane = static_cast<int>(item.lanes.front().first);
  const LaneState lanes = target_of(session, choice.thread).lanes(choice.thread.thread);
  if (!lanes.has_lanes)
    throw Error(ErrorKind::Usage, "Thread {} does not have SIMD lanes: Cannot specify SIMD lane", id);
  constexpr int kWidestIntelThread = 32;
  if (*choice.lane >= std::max(lanes.width, kWidestIntelThread))
    throw Error(ErrorKind::Usage, "Incorrect SIMD lane number: {}.", *choice.lane);
  if (*choice.lane >= lanes.width) {
    throw Error(ErrorKind::Usage, "SIMD lane {} is outside of SIMD width range {} in thread {}.",
                *choice.lane, lanes.width, id);
  }
  return choice;
}

std::string thread_id_text(const Session& session, ThreadKey thread, std::optional<int> lane) {
  std::string text = std::to_string(raw(thread.thread));
  if (thread.inferior != 1 || has_several_inferiors(session))
    text = fmt::format("{}.{}", thread.inferior, text);
  return lane ? fmt::format("{}:{}", text, *lane) : text;
}

std::string named_target_id(const Session& session, ThreadKey thread) {
  return named_target_id(*session.debugger.find_inferior(thread.inferior), thread.thread);
}

std::string named_target_id(const Inferior& inferior, ThreadId thread) {
  const std::string id = inferior.target()->describe(thread).target_id;
  const std::string name = inferior.thread_name(thread);
  return name.empty() ? id : fmt::format("{} \"{}\"", id, visible(name));
}

std::string describe_thread(const Session& session, const Focus& focus, bool with_name) {
  const ThreadKey thread = focus.key();
  Target& target = target_of(session, thread);
  const std::string target_id =
      with_name ? named_target_id(session, thread) : target.describe(thread.thread).target_id;
  const LaneState lanes = target.lanes(thread.thread);
  if (!lanes.has_lanes || lanes.active.empty())
    return fmt::format("{} ({})", thread_id_text(session, thread), target_id);
  return fmt::format("{} ({} lane {})", thread_id_text(session, thread, focus.lane), target_id, focus.lane);
}

std::string switching_text(const Session& session) {
  const Focus& focus = session.debugger.focus();
  const bool is_inactive = target_of(session, focus.key()).lanes(focus.key().thread).active.empty();
  return fmt::format("[Switching to thread {}{}]", describe_thread(session, focus),
                     is_inactive ? " inactive" : "");
}

FocusKeeper::FocusKeeper(Session& session)
    : session_(session), focus_(session.debugger.focus()), source_(session.view->source) {}

FocusKeeper::~FocusKeeper() {
  Debugger& debugger = session_.debugger;
  try {
    if (focus_.thread ? !is_alive(session_, focus_.key())
                      : debugger.find_inferior(focus_.inferior) == nullptr)
      return;
    if (focus_.thread && debugger.find_frame(focus_) == nullptr) focus_.level = 0;
    debugger.set_focus(focus_);
    session_.view->source = source_;
  } catch (const std::exception& error) {
    session_.console.warning(fmt::format("Unable to restore the selected frame: {}", error.what()));
  }
}

}  // namespace lanedb::cli
