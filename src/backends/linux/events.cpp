// The caller's view of running: resuming, stopping, and turning notices into events.
#include <algorithm>
#include <unordered_set>
#include <utility>

#include "backends/linux/process.h"
#include "base/error.h"

namespace lanedb::native {
namespace {

// A program can keep the back end busy for good without an event, and the caller has Ctrl-C to look for.
constexpr int kRoundsPerPoll = 256;

bool is_step_done(const Notice& notice) {
  const auto* what = std::get_if<Happening>(&notice);
  return what && std::holds_alternative<StepDone>(*what);
}

// Whoever asked for the step is gone, so a site that it landed on has yet to be reported.
void cancel_finished_step(Thread& thread) {
  std::replace_if(thread.state.notices.begin(), thread.state.notices.end(), is_step_done,
                  Notice(TrapReached{}));
}

}  // namespace

void Process::schedule(Thread& thread) {
  if (!thread.is_resumed || !thread.tracee.is_stopped()) return;
  if (thread.state.notices.empty())
    runnable_.push_back(thread.id);
  else
    ready_.push_back(thread.id);
}

void Process::mark_resumed(Thread& thread, const Resume& how) {
  end_step(thread);
  if (how.mode == ResumeMode::Continue)
    cancel_finished_step(thread);
  else
    thread.step = Step{how.mode, how.range};
  thread.is_resumed = true;
  schedule(thread);
}

// While an event waits, starting is put off: the caller is likely to stop everything again when it sees it.
void Process::resume(std::span<const Resume> threads) {
  const EndDeferral whole;
  for (const Resume& each : threads)
    if (Thread* thread = find(each.thread); thread && !thread->is_resumed) mark_resumed(*thread, each);
  if (ready_.empty()) start_runnable();
  if (!ready_.empty()) wake_status_fd();
}

void Process::resume_all(std::span<const ThreadId> held) {
  const EndDeferral whole;
  const std::unordered_set<ThreadId> excepted(held.begin(), held.end());
  for (auto& [id, thread] : threads_)
    if (!thread.is_resumed && !thread.is_guest && !excepted.contains(id)) mark_resumed(thread, {id});
  resume({});
}

void Process::stop_all() {
  const EndDeferral whole;
  if (has_ended_) return;
  pause();
  for (auto& [id, thread] : threads_) {
    if (thread.is_guest) continue;
    thread.is_resumed = false;
    end_step(thread);
    cancel_finished_step(thread);
  }
  ready_.clear();
  start_runnable();
  if (!announcements_.empty()) wake_status_fd();
}

std::optional<Happening> Process::run_hook(Thread& thread) {
  LoaderChanges changes =
      loader_->run_hook(thread.state.cleared_pc.value_or(0), thread.tracee.task(), *memory_);
  for (const PcRange range : changes.vacated) drop_sites(range);
  if (changes.loaded.empty() && changes.unloaded.empty()) return std::nullopt;
  return ModulesChanged{std::move(changes.loaded), std::move(changes.unloaded)};
}

std::optional<Happening> Process::deliver(Thread& thread, Notice notice) {
  if (std::holds_alternative<HookReached>(notice)) return run_hook(thread);
  if (std::holds_alternative<TrapReached>(notice)) {
    const auto site = site_at_.find(thread.state.cleared_pc.value_or(0));
    if (site == site_at_.end() || !passes_filter(site->second, thread)) return std::nullopt;
    return SiteHit{site->second};
  }
  if (const auto* signal = std::get_if<SignalArrived>(&notice)) {
    thread.state.signal = signal->info;
    thread.state.is_signal_quiet = false;
    return SignalReceived{signal->info.si_signo};
  }
  Happening& what = std::get<Happening>(notice);
  if (std::holds_alternative<ThreadStarted>(what)) thread.is_announced = true;
  if (auto* hit = std::get_if<WatchHit>(&what)) {
    std::erase_if(hit->sites, [&](SiteId site) { return !watchpoints_.contains(site); });
    if (hit->sites.empty()) return deliver(thread, TrapReached{});
  }
  return std::move(what);
}

std::optional<Event> Process::next_event() {
  while (announcements_.empty() && !ready_.empty()) {
    Thread* thread = find(ready_.front());
    ready_.pop_front();
    if (!thread || !thread->is_resumed || thread->state.notices.empty()) continue;
    Notice notice = std::move(thread->state.notices.front());
    thread->state.notices.pop_front();
    if (const auto* child = std::get_if<ChildToFollow>(&notice)) {
      follow(*child);
    } else if (std::optional<Happening> what = deliver(*thread, std::move(notice))) {
      thread->is_resumed = false;
      end_step(*thread);
      return Event{thread->id, std::move(*what)};
    } else {
      schedule(*thread);
    }
  }
  if (announcements_.empty()) return std::nullopt;
  Event event = std::move(announcements_.front());
  announcements_.pop_front();
  return event;
}

std::optional<Event> Process::poll() {
  const EndDeferral whole;
  for (int round = 0; round < kRoundsPerPoll; ++round) {
    if (std::optional<Event> event = next_event()) {
      park();
      return event;
    }
    if (!start_runnable() && !collect_statuses()) return std::nullopt;
  }
  wake_status_fd();
  return std::nullopt;
}

}  // namespace lanedb::native
