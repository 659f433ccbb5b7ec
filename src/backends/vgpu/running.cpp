// Sites, resuming, and turning what the threads have met into events.
#include <algorithm>
#include <utility>

#include "backends/vgpu/device.h"
#include "backends/vgpu/filter_table.h"
#include "base/error.h"

namespace lanedb::vgpu {
namespace {

// About a fifth of a second. A leader that runs for longer may be spinning until another thread has moved.
constexpr std::uint32_t leaders_patience = 2000;

}  // namespace

void Device::mark_changed() {
  has_new_orders_ = true;
  if (!has_ended()) link_->interrupt();
}

SiteId Device::insert(const SiteSpec& spec) {
  if (spec.kind != SiteKind::Code) return watch({}, spec);
  if (!find_program(programs_, spec.address.offset))
    throw Error(ErrorKind::Memory, "Cannot access memory at address {:#x}", spec.address.offset);
  if (sites_.size() == abi::max_sites)
    throw Error(ErrorKind::Unsupported, "The virtual GPU has room for {} breakpoints.", abi::max_sites);
  const SiteId id{++last_site_};
  sites_[id].pc = spec.address.offset;
  have_sites_changed_ = true;
  mark_changed();
  return id;
}

void Device::set_filter(SiteId id, const std::optional<SiteFilter>& filter) {
  if (!sites_.contains(id)) return;
  filters_[id] = filter.value_or(SiteFilter{});
  have_sites_changed_ = true;
  mark_changed();
}

const FilterState* Device::filter_state(SiteId id) {
  static const FilterState in_engine{true, "run across lanes in the virtual GPU"};
  return sites_.contains(id) ? &in_engine : nullptr;
}

void Device::remove(SiteId id) {
  filters_.erase(id);
  sites_.erase(id);
  watches_.erase(id);
  have_sites_changed_ = true;
  mark_changed();
}

void Device::set_signal(ThreadId id, int signal) {
  if (signal != 0)
    throw Error(ErrorKind::Unsupported, "A thread of the virtual GPU cannot be sent a signal.");
  get(id).standing.retries = true;
}

void Device::resume(std::span<const Resume> threads) {
  is_held_for_modules_ = false;
  for (const Resume& how : threads) {
    Thread* thread = find(how.thread);
    if (!thread || thread->is_resumed) continue;
    const bool is_step = how.mode != ResumeMode::Continue || how.lane;
    if (is_step || !thread->was_resumed || thread->call_count != 0 || leader_ == how.thread) {
      leader_ = how.thread;
      patience_ = leaders_patience;
    }
    // The user has seen the thread standing at its site, and wants it to move.
    if (is_step && !thread->was_resumed) {
      thread->standing.unreported_sites.clear();
      thread->standing.passes_site = true;
    }
    thread->how = how;
    thread->has_stepped = false;
    thread->is_resumed = thread->was_resumed = true;
  }
  mark_changed();
}

void Device::resume_all(std::span<const ThreadId> held) {
  refresh();
  const std::set<ThreadId> excepted(held.begin(), held.end());
  for (auto& [id, thread] : threads_) {
    if (thread.is_resumed || excepted.contains(id)) continue;
    thread.how = {id};
    thread.is_resumed = thread.was_resumed = true;
  }
  starts_threads_ = true;
  resume({});
}

void Device::stop_all() {
  if (!has_ended()) link_->pause();
  refresh();
  for (auto& [id, thread] : threads_) {
    thread.is_resumed = thread.was_resumed = false;
    thread.how = {id};
    std::optional<Event>& event = thread.standing.unreported;
    if (event && std::holds_alternative<StepDone>(event->what)) event.reset();
  }
  std::erase_if(announcements_, [](const Event& event) { return event.thread.has_value(); });
  starts_threads_ = false;
  leader_.reset();
}

bool Device::is_leader_alone() {
  // In the past all move as they did, and being alone only keeps the others from reporting.
  if (is_in_past_ && starts_threads_) return false;
  return leader_ && threads_.contains(*leader_) && threads_.at(*leader_).is_resumed && patience_ != 0;
}

bool Device::is_awaited(ThreadId id) {
  const Thread* thread = find(id);
  const Thread* leader = leader_ ? find(*leader_) : nullptr;
  return thread != nullptr && leader != nullptr && thread != leader && !is_in_past_ &&
         leader->record.stop == abi::Stop::Barrier && thread->record.group_id == leader->record.group_id;
}

std::optional<Event> Device::take_event(ThreadId id, Thread& thread) {
  Standing& standing = thread.standing;
  std::optional<Event> event = std::exchange(standing.unreported, std::nullopt);
  std::erase_if(standing.unreported_sites, [&](SiteId site) { return !sites_.contains(site); });
  if (!standing.unreported_sites.empty()) {
    const SiteId site = standing.unreported_sites.front();
    standing.unreported_sites.erase(standing.unreported_sites.begin());
    standing.shown_pc = sites_.at(site).pc;
    if (const auto filter = filters_.find(site); filter != filters_.end())
      ignored_counts_.borrow(filter->second);
    if (!event) event = Event{id, SiteHit{site, LaneMask(thread.record.active)}};
    if (reported_.empty() || reported_.back() != id) reported_.push_back(id);
  }
  if (standing.unreported_sites.empty()) reporting_.erase(id);
  if (event) {
    standing.passes_site = true;
    thread.is_resumed = false;
  }
  return event;
}

std::optional<Event> Device::next_event() {
  if (Thread* accessor = find(std::exchange(accessor_, std::nullopt).value_or(ThreadId{})))
    if (std::optional<Event> event = take_event(ThreadId{accessor->record.id}, *accessor)) return event;
  if (!announcements_.empty()) {
    Event event = std::move(announcements_.front());
    announcements_.pop_front();
    is_held_for_modules_ |= std::holds_alternative<ModulesChanged>(event.what);
    return event;
  }
  const bool is_alone = is_leader_alone();
  for (auto next = reporting_.begin(); next != reporting_.end();) {
    const ThreadId id = *next++;
    const auto found = threads_.find(id);
    if (found == threads_.end()) {
      reporting_.erase(id);
      continue;
    }
    Thread& thread = found->second;
    // A thread that stops on its way to the leader's barrier would keep the leader waiting for ever.
    const bool has_finding =
        thread.standing.unreported && std::holds_alternative<FindingRaised>(thread.standing.unreported->what);
    const bool blocks_leader =
        (abi::is_fault(thread.record.stop) || thread.record.stop == abi::Stop::Site) && is_awaited(id);
    if (!blocks_leader && !has_finding && (!thread.is_resumed || (is_alone && id != leader_))) continue;
    if (std::optional<Event> event = take_event(id, thread)) return event;
  }
  return std::nullopt;
}

abi::ThreadCommand Device::command_for(ThreadId id, const Thread& thread, bool is_leader_alone) const {
  if (!thread.is_resumed || (is_leader_alone && id != leader_))
    return {.action = abi::Action::Hold, .passes_site = thread.standing.passes_site};
  const Resume& how = thread.how;
  abi::ThreadCommand command{
      .leads = id == leader_, .passes_site = thread.standing.passes_site, .retries = thread.standing.retries};
  if (how.mode == ResumeMode::Continue) return command;
  command.action = abi::Action::Step;
  command.has_moved = thread.has_stepped;
  command.followed = how.lane ? static_cast<std::uint32_t>(LaneMask::only(*how.lane).bits()) : 0;
  if (how.mode == ResumeMode::Range) {
    command.range_begin = how.range.begin;
    command.range_end = how.range.end;
  }
  return command;
}

abi::Mailbox Device::write_sites() {
  const abi::Arena& arena = link_->arena();
  abi::Mailbox mailbox = arena.mailbox;
  mailbox.attached = 1;
  mailbox.history_limit = history_limit_;
  if (!std::exchange(have_sites_changed_, false)) return mailbox;
  ++mailbox.site_generation;
  mailbox.site_count = static_cast<std::uint32_t>(sites_.size());
  mailbox.watch_count = static_cast<std::uint32_t>(watches_.size());
  std::vector<abi::SiteRecord> sites;
  FilterTable filters;
  ignored_counts_.clear();
  written_sites_.clear();
  for (const auto& [id, record] : sites_) {
    written_sites_.push_back(id);
    sites.push_back(record);
    if (const auto filter = filters_.find(id); filter != filters_.end())
      filters.add(filter->second, sites.back(), ignored_counts_);
  }
  filters.write(*link_);
  link_->write(arena.sites, sites);
  std::vector<abi::WatchRecord> watches;
  written_watches_.clear();
  for (const auto& [id, record] : watches_) {
    written_watches_.push_back(id);
    watches.push_back(record);
    watches.back().hit_lanes = 0;
  }
  link_->write(arena.watches, watches);
  return mailbox;
}

void Device::start_engine() {
  const abi::Arena& arena = link_->arena();
  const bool is_alone = is_leader_alone();
  const auto resumed = std::count_if(threads_.begin(), threads_.end(),
                                     [](const auto& entry) { return entry.second.is_resumed; });
  const bool may_run = starts_threads_ || resumed != 0;
  // At the end of a launch the host waits for the engine to come back from its hook.
  if (arena.busy != 0 && (!may_run || (arena.is_stalled != 0 && !has_new_orders_))) return;

  std::vector<abi::ThreadCommand> commands(threads_.empty() ? 0 : arena.threads.count);
  for (auto& [id, thread] : threads_) {
    commands[thread.slot] = command_for(id, thread, is_alone);
    // The engine forgets these, so that it is news when the thread next has one.
    const abi::Stop stop = thread.record.stop;
    if (commands[thread.slot].action != abi::Action::Hold || stop == abi::Stop::Site ||
        stop == abi::Stop::StepDone)
      thread.record.stop = abi::Stop::None;
  }
  link_->write(arena.commands, commands);
  ignored_counts_.remember();

  abi::Mailbox mailbox = write_sites();
  mailbox.interrupt = !may_run;
  mailbox.holds_launch = is_alone || !starts_threads_;
  counts_patience_ = is_alone && (starts_threads_ || resumed > 1);
  mailbox.patience = counts_patience_ ? patience_ : 0;
  reported_.clear();
  has_new_orders_ = false;
  link_->leave_hook(mailbox);
}

std::optional<Event> Device::poll() {
  link_->clear_arrival();
  refresh();
  if (has_ended())
    return std::exchange(has_reported_end_, true) ? std::nullopt
                                                  : std::optional(Event{std::nullopt, Exited{}});
  // A hit is judged by reading its thread, and by calls in it, for which the engine has to stand still.
  if (!link_->is_at_hook() && announcements_.empty()) {
    link_->keep_running();
    return std::nullopt;
  }
  if (std::optional<Event> event = next_event()) return event;
  if (!is_held_for_modules_) start_engine();
  return std::nullopt;
}

}  // namespace lanedb::vgpu
