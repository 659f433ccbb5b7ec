// Sites, and the stops and resumes of the whole GPU.

#include <algorithm>

#include "backends/cuda/device.h"
#include "backends/cuda/faults.h"
#include "base/error.h"

namespace lanedb::cuda {
namespace {

using namespace std::chrono_literals;

constexpr auto kNoticeInterval = 2s;

}  // namespace

bool Device::on_image(const DriverEvent& event) {
  ModulesChanged change;
  if (event.kind == DriverEvent::Kind::ImageLoaded) {
    if (std::optional<ModuleImage> module = images_.add(event)) change.loaded.push_back(std::move(*module));
  } else {
    if (const std::optional<ModuleId> module = images_.remove(event.image))
      change.unloaded.push_back(*module);
    std::set<Pc> left = installed_;
    std::erase_if(left, [&](Pc pc) { return !images_.find(pc); });
    install(left);
    // A new context may use the numbers of grids again.
    if (images_.is_empty()) warps_.forget_grids();
  }
  forget_lanes();
  if (change.loaded.empty() && change.unloaded.empty()) return false;
  holds_driver_ = true;
  if (!std::exchange(is_announced_, true)) return true;
  events_.push_back({std::nullopt, std::move(change)});
  return false;
}

void Device::on_suspended() {
  // The event may be that of a stop which we have seen and resumed from since, so the GPU may be running.
  suspend();
}

void Device::on_end() {
  has_ended_ = true;
  warps_.clear();
  recorded_.clear();
  shown_.clear();
  only_fresh_.reset();
  forget_lanes();
  events_ = {{std::nullopt, Exited{}}};
}

void Device::abandon() {
  for (const Pc pc : std::exchange(installed_, {})) gpu_->clear_breakpoint(pc);
  holds_driver_ = false;
  if (std::exchange(is_suspended_, false)) gpu_->resume();
  on_end();
}

void Device::look_for_lost_fault() {
  if (!is_announced_ || holds_driver_) return;
  try {
    suspend();
  } catch (const Error&) {
    // The program has destroyed its context.
    on_end();
  }
  link_->wake();
}

void Device::suspend() {
  if (is_suspended_ || has_ended_) return;
  // Without a context, as after cudaDeviceReset, there is nothing to suspend.
  if (images_.is_empty()) return;
  gpu_->suspend();
  is_suspended_ = true;
  look_at_stop();
}

// The hardware reports each hit once, and thousands in one stop.
void Device::look_at_stop() {
  warps_.read_all(&installed_);
  trapped_.clear();
  for (const Warp& warp : warps_.all()) {
    if (warp.has_trapped) trapped_.push_back(warp.id);
    note_fault(warp);
    if (warp.has_trapped && warp.fault == Fault::None && installed_.contains(warp.active_pc()))
      hits_.insert(hits_.end(), warp.id);
  }
  note_orphaned_fault();
}

// Finds the warps that a barrier has dragged along with the one that was moved.
void Device::catch_up() {
  if (!std::exchange(only_fresh_, std::nullopt)) return;
  const std::vector<Warp> before = warps_.all();
  forget_lanes();
  warps_.read_all(nullptr);
  for (const Warp& old : before) {
    const Warp* warp = warps_.find(old.id);
    if (warp && warp->pcs == old.pcs && warp->active == old.active) continue;
    hits_.erase(old.id);
    if (!warp) continue;
    note_fault(*warp);
    moved_.insert(old.id);
    if (sites_.contains(warp->active_pc())) hits_.insert(old.id);
  }
}

// In optimised code a warp often finishes before its fault is noticed. There is then nothing to stop in.
void Device::note_orphaned_fault() {
  const std::optional<DeviceFault> fault = fault_ ? std::nullopt : gpu_->fault();
  if (!fault || fault->fault == Fault::None) return;
  fault_ = {.signal = signal_for(fault->fault), .is_reported = true};
  events_.push_back({std::nullopt, Notice{describe_orphan(images_, *fault)}});
}

void Device::note_fault(const Warp& warp) {
  if (const Fault fault = fault_of(images_, warp); fault != Fault::None && !fault_)
    fault_ = {warp.id, signal_for(fault)};
}

void Device::install(std::set<Pc> wanted) {
  // By the time the driver reports a failed assertion, it has overwritten the lane's registers.
  wanted.insert(images_.assertion_handlers().begin(), images_.assertion_handlers().end());
  for (const Pc pc : std::set(installed_)) {
    if (wanted.contains(pc)) continue;
    gpu_->clear_breakpoint(pc);
    installed_.erase(pc);
  }
  for (const Pc pc : wanted) {
    if (installed_.contains(pc) || !images_.find(pc)) continue;
    gpu_->set_breakpoint(pc);
    installed_.insert(pc);
  }
}

std::set<Pc> Device::site_addresses() const {
  std::set<Pc> all;
  for (const auto& [pc, site] : sites_) all.insert(pc);
  return all;
}

SiteId Device::insert(const SiteSpec& spec) {
  if (spec.kind != SiteKind::Code)
    throw Error(ErrorKind::Unsupported, "Watchpoints are not supported on NVIDIA GPUs.");
  const Pc pc = spec.address.offset;
  if (!images_.find(pc).is_in_program() || pc % cubin::kInstructionSize != 0)
    throw Error(ErrorKind::Memory, "Cannot access memory at address {:#x}", pc);
  // A kernel that is running does not notice a new breakpoint.
  if (!holds_driver_ && !is_suspended_) {
    suspend();
    link_->wake();
  }
  return (sites_[pc] = {SiteId{++site_count_}}).id;
}

void Device::set_filter(SiteId site, const std::optional<SiteFilter>& filter) {
  for (auto& [pc, each] : sites_)
    if (each.id == site) each.filter = filter;
}

void Device::remove(SiteId site) {
  std::erase_if(sites_, [&](const auto& entry) { return entry.second.id == site; });
}

bool Device::is_awaited(ThreadId thread) const {
  return std::any_of(sites_.begin(), sites_.end(), [&](const auto& entry) {
    const std::optional<SiteFilter>& filter = entry.second.filter;
    return filter &&
           std::find(filter->threads.begin(), filter->threads.end(), thread) != filter->threads.end();
  });
}

bool Device::is_running(ThreadId thread) {
  return moves_.contains(thread) || (is_released_ && !held_.contains(thread));
}

// It has had its turn, and the others cannot all run.
bool Device::is_blocked(ThreadId thread) {
  return !moves_.contains(thread) && !held_.empty();
}

void Device::release_driver() {
  const auto is_news = [](const Event& event) { return std::holds_alternative<ModulesChanged>(event.what); };
  if (!holds_driver_ || std::any_of(events_.begin(), events_.end(), is_news) || has_ended_) return;
  install(site_addresses());
  holds_driver_ = false;
  link_->acknowledge();
}

void Device::resume(std::span<const Resume> threads) {
  release_driver();
  for (const Resume& how : threads) {
    held_.erase(how.thread);
    // A thread that is being stepped runs alone, so that the others stay where the user saw them.
    const bool is_step = how.mode != ResumeMode::Continue;
    if (is_step && shown_.contains(how.thread)) {
      // The warp has taken this step long ago, and more.
      hide_recording(how.thread);
      hits_.erase(how.thread);
      held_.insert(how.thread);
      events_.push_back(find(how.thread) ? Event{how.thread, StepDone{}} : Event{how.thread, ThreadExited{}});
      continue;
    }
    hide_recording(how.thread);
    if (is_step || how.lane || !is_released_ || is_awaited(how.thread)) moves_[how.thread] = {how};
    if (is_step) hits_.erase(how.thread);
  }
  if (!moves_.empty()) link_->wake();
}

void Device::resume_all(std::span<const ThreadId> held) {
  release_driver();
  held_ = {held.begin(), held.end()};
  forget_lanes();
  std::erase_if(shown_, [&](const auto& entry) { return !held_.contains(entry.first); });
  if (!std::exchange(is_released_, true)) {
    last_notice_ = Clock::now();
    passed_lanes_ = 0;
  }
}

void Device::stop_all() {
  is_released_ = false;
  moves_.clear();
  held_.clear();
  suspend();
}

std::optional<Event> Device::take_hit(ThreadId thread) {
  if (hits_.erase(thread) == 0) return std::nullopt;
  const Warp* warp = find(thread);
  const auto site = warp ? sites_.find(warp->active_pc()) : sites_.end();
  if (site == sites_.end()) return std::nullopt;
  passed_lanes_ += warp->active.count();
  if (!matters(site->second, *warp)) return std::nullopt;
  held_.insert(thread);
  return Event{thread, SiteHit{site->second.id, warp->active}};
}

std::optional<Event> Device::next_hit() {
  catch_up();
  for (auto next = hits_.begin(); next != hits_.end();) {
    const ThreadId thread = *next++;
    if (held_.contains(thread)) continue;
    if (std::optional<Event> event = take_hit(thread)) return event;
  }
  return std::nullopt;
}

// The driver forgets a fault when the GPU is resumed, and tells the program that all went well. So going on
// from one ends the program.
std::optional<Event> Device::report_fault() {
  moves_.clear();
  if (std::exchange(fault_->is_reported, true)) {
    link_->fatal_signal = fault_->signal;
    link_->wake();
    return std::nullopt;
  }
  const Warp& warp = get(fault_->thread);
  held_.insert(warp.id);
  return Event{warp.id, explain_fault(*gpu_, images_, warp)};
}

std::optional<Event> Device::show_progress() {
  const Clock::time_point now = Clock::now();
  if (now - last_notice_ < kNoticeInterval || passed_lanes_ == 0) return std::nullopt;
  last_notice_ = now;
  return Event{std::nullopt,
               Notice{fmt::format("[Searching: {} lanes have passed a breakpoint so far. Ctrl-C stops.]",
                                  passed_lanes_)}};
}

bool Device::has_work() const {
  if (!events_.empty()) return true;
  if (has_ended_ || holds_driver_ || !is_suspended_) return false;
  return !moves_.empty() || (is_released_ && (fault_ || held_.size() < warps_.all().size() || held_.empty()));
}

std::optional<Event> Device::poll() {
  if (!has_ended_) link_->drain();
  if (!events_.empty()) {
    Event event = std::move(events_.front());
    events_.pop_front();
    return event;
  }
  // Draining may have taken a wake that was meant for the host or for another GPU.
  if (link_->has_work_besides(*this)) link_->wake();
  if (!has_work()) return std::nullopt;
  // The host is about to report its end.
  if ((!moves_.empty() || !moved_.empty()) && link_->is_program_killed()) return std::nullopt;
  if (fault_ && (fault_->is_reported || !moves_.empty())) return report_fault();

  if (!moves_.empty()) {
    const ThreadId thread = moves_.begin()->first;
    Move& move = moves_.begin()->second;
    const bool is_named = move.is_named;
    std::optional<Event> event = advance(move);
    const bool has_had_turn =
        move.how.mode == ResumeMode::Continue && is_released_ && Clock::now() - move.began > kLongestTurn;
    if (event || has_had_turn) moves_.erase(thread);
    link_->wake();
    if (event && std::holds_alternative<ThreadExited>(event->what)) return is_named ? event : std::nullopt;
    if (event) held_.insert(thread);
    return event;
  }
  if (std::optional<Event> notice = show_progress()) return notice;
  if (std::optional<Event> hit = next_recorded_hit()) return hit;
  if (std::optional<Event> hit = next_hit()) return hit;
  if (fault_) return report_fault();
  let_go();
  return std::nullopt;
}

void Device::let_go() {
  std::erase_if(held_, [&](ThreadId thread) { return !warps_.find(thread); });
  if (held_.empty()) return resume_gpu();
  const std::vector<Warp>& all = warps_.all();
  const auto is_free = [&](const Warp& warp) { return !held_.contains(warp.id); };
  auto next = std::find_if(all.begin(), all.end(),
                           [&](const Warp& warp) { return warp.id > last_turn_ && is_free(warp); });
  if (next == all.end()) next = std::find_if(all.begin(), all.end(), is_free);
  if (next == all.end()) return;
  last_turn_ = next->id;
  moves_[next->id] = {.how = {next->id}, .is_named = false};
  link_->wake();
}

void Device::resume_gpu() {
  // The hardware would have a warp that was stepped to a site hit it again.
  while (!moved_.empty()) {
    const ThreadId thread = moved_.extract(moved_.begin()).value();
    const Warp* warp = warps_.find(thread);
    if (!warp || !sites_.contains(warp->active_pc())) continue;
    step_once(*warp, std::nullopt);
    warp = after_moving(thread);
    if (warp && sites_.contains(warp->active_pc())) {
      hits_.insert(thread);
    } else {
      moved_.erase(thread);
    }
    return link_->wake();
  }
  install(site_addresses());
  forget_lanes();
  warps_.clear();
  shortcuts_.clear();
  parameters_.clear();
  kernel_bases_.clear();
  is_suspended_ = false;
  gpu_->resume();
}

void Device::kill() {
  throw Error(ErrorKind::Unsupported, "A GPU ends only with its host process.");
}

void Device::detach() {
  throw Error(ErrorKind::Unsupported, "A GPU is let go only with its host process.");
}

}  // namespace lanedb::cuda
