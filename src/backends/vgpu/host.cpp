#include "backends/vgpu/host.h"

#include <algorithm>
#include <array>
#include <utility>

#include "backends/vgpu/device.h"
#include "base/error.h"

namespace lanedb::vgpu {
namespace {

constexpr char notice[] =
    "The program runs kernels on lanedb's virtual GPU. \"set vgpu off\" before \"run\" turns it off.";

bool holds_thread(const Event& event) {
  return event.thread && !std::holds_alternative<ThreadExited>(event.what);
}

}  // namespace

Host::Host(std::shared_ptr<Target> process, std::unique_ptr<VendorList> vendors)
    : ForwardingTarget(*process),
      link_(std::make_shared<EngineLink>(std::move(process))),
      vendors_(std::move(vendors)) {
  if (vendors_) link_->on_library = [this](const std::string& path) { vendors_->on_library_loaded(path); };
  for (const ModuleImage& image : ForwardingTarget::modules()) link_->on_module(image);
}

Host::~Host() {
  try {
    if (ForwardingTarget::info().was_attached) link_->disconnect();
  } catch (const Error&) {
    // The process has gone.
  }
  link_->forget();
  link_->release_process();
}

std::vector<ThreadId> Host::threads() {
  std::vector<ThreadId> all = ForwardingTarget::threads();
  std::erase_if(all, [&](ThreadId thread) { return link_->is_hidden(thread); });
  return all;
}

bool Host::has_kept_event(ThreadId thread) const {
  return std::any_of(link_->kept_events.begin(), link_->kept_events.end(),
                     [&](const Event& event) { return holds_thread(event) && event.thread == thread; });
}

bool Host::is_running(ThreadId thread) {
  return has_kept_event(thread) ? !stopped_with_event_.contains(thread)
                                : ForwardingTarget::is_running(thread);
}

void Host::drop_kept_events(const std::function<bool(const Event&)>& is_dropped) {
  for (auto event = link_->kept_events.begin(); event != link_->kept_events.end();) {
    if (!is_dropped(*event)) {
      ++event;
      continue;
    }
    if (stopped_with_event_.erase(*event->thread) == 0) ForwardingTarget::resume({{Resume{*event->thread}}});
    event = link_->kept_events.erase(event);
  }
}

std::size_t Host::write(LaneRef lane, Address address, ByteView bytes) {
  if (device_) device_->prepare_to_write(address.offset, bytes.size());
  return ForwardingTarget::write(lane, address, bytes);
}

SiteId Host::insert(const SiteSpec& spec) {
  try {
    const SiteId site = ForwardingTarget::insert(spec);
    if (spec.kind == SiteKind::Code) code_sites_[site] = spec.address.offset;
    return site;
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::Unsupported && link_->is_allocated(spec.address.offset))
      throw OnlyDeviceCanWatch(error);
    throw;
  }
}

void Host::remove(SiteId site) {
  code_sites_.erase(site);
  ForwardingTarget::remove(site);
  drop_kept_events([&](const Event& event) {
    const auto* hit = std::get_if<SiteHit>(&event.what);
    const auto* access = std::get_if<WatchHit>(&event.what);
    return (hit && hit->site == site) || (access && access->sites == std::vector{site});
  });
}

// While only the device runs, no thread could take the signal of a Ctrl-C, so the debugger must get it.
void Host::lend_terminal(bool lent) {
  is_terminal_promised_ = lent;
  if (!lent) ForwardingTarget::lend_terminal(false);
}

void Host::hand_over_terminal() {
  if (std::exchange(is_terminal_promised_, false)) ForwardingTarget::lend_terminal(true);
}

void Host::resume(std::span<const Resume> threads) {
  if (!threads.empty()) hand_over_terminal();
  std::vector<Resume> free;
  for (const Resume& each : threads) {
    stopped_with_event_.erase(each.thread);
    if (each.thread == link_->queue_thread()) is_queue_thread_held_ = false;
    if (!has_kept_event(each.thread) && each.thread != link_->held_thread()) free.push_back(each);
  }
  // A thread that is moved alone may wait for a command, which on hardware would need no other thread.
  if (const std::optional<ThreadId> queue = link_->queue_thread();
      queue && !is_queue_thread_held_ && !has_kept_event(*queue))
    free.push_back({*queue});
  ForwardingTarget::resume(free);
  link_->keep_running();
}

void Host::resume_all(std::span<const ThreadId> held) {
  hand_over_terminal();
  std::erase_if(stopped_with_event_,
                [&](ThreadId thread) { return std::find(held.begin(), held.end(), thread) == held.end(); });
  std::vector<ThreadId> excepted(held.begin(), held.end());
  for (const Event& event : link_->kept_events)
    if (holds_thread(event)) excepted.push_back(*event.thread);
  if (link_->held_thread()) excepted.push_back(*link_->held_thread());
  if (std::find(held.begin(), held.end(), link_->queue_thread()) == held.end()) is_queue_thread_held_ = false;
  ForwardingTarget::resume_all(excepted);
}

void Host::stop_all() {
  ForwardingTarget::stop_all();
  link_->pause();
  for (const Event& event : link_->kept_events)
    if (holds_thread(event)) stopped_with_event_.insert(*event.thread);
  cancel_kept_steps();
}

// Whoever asked for a step is gone, so a site that it landed on has yet to be reported.
void Host::cancel_kept_steps() {
  const auto is_step = [](const Event& event) { return std::holds_alternative<StepDone>(event.what); };
  for (Event& event : link_->kept_events) {
    if (!is_step(event) || !is_alive(*event.thread)) continue;
    const Pc landed = pc({*event.thread});
    for (const auto& [site, address] : code_sites_)
      if (address == landed) event.what = SiteHit{site};
  }
  drop_kept_events(is_step);
}

std::optional<Event> Host::take_kept_event() {
  std::deque<Event>& kept = link_->kept_events;
  const auto due = std::find_if(kept.begin(), kept.end(), [&](const Event& event) {
    return !holds_thread(event) || !stopped_with_event_.contains(*event.thread);
  });
  if (due == kept.end()) return std::nullopt;
  Event event = std::move(*due);
  kept.erase(due);
  if (holds_thread(event) && !ForwardingTarget::is_alive(*event.thread)) return take_kept_event();
  return event;
}

std::optional<Event> Host::announce_device() {
  if (device_ || (!link_->is_at_hook() && link_->arena().modules.count == 0)) return std::nullopt;
  device_ = std::make_shared<Device>(link_);
  return Event{std::nullopt, DeviceAppeared{device_, notice}};
}

std::optional<Event> Host::poll() {
  std::optional<Event> event = take_kept_event();
  if (!event) event = link_->poll_process();
  if (!event) event = announce_device();
  if (!event) return std::nullopt;
  if (event->thread && event->thread == link_->queue_thread()) is_queue_thread_held_ = true;
  if (std::holds_alternative<Executed>(event->what)) code_sites_.clear();
  if (device_ && device_->has_ended()) device_.reset();
  return event;
}

// The device's state is in the process's memory, all but how the user sees it.
void Host::save_core(const CoreRequest& request) {
  CoreRequest amended = request;
  const auto add = [&](CoreNote note, ThreadId thread, std::uint64_t value) {
    const Bytes pair = bytes_of(std::array{raw(thread), value});
    amended.notes[note].insert(amended.notes[note].end(), pair.begin(), pair.end());
  };
  if (request.device_lane) add(CoreNote::DeviceLane, request.device_lane->thread, request.device_lane->lane);
  try {
    for (const ThreadId thread : device_ ? device_->threads() : std::vector<ThreadId>())
      add(CoreNote::DevicePcs, thread, device_->pc({thread, device_->lanes(thread).active.lowest()}));
  } catch (const Error& error) {
    // A program that has overwritten the device's state is all the more worth saving.
    if (error.kind() != ErrorKind::BadInput) throw;
  }
  ForwardingTarget::core_writer()->save_core(amended);
}

void Host::kill() {
  link_->forget();
  ForwardingTarget::kill();
}

void Host::detach() {
  link_->disconnect();
  if (vendors_) vendors_->keep();
  ForwardingTarget::detach();
}

}  // namespace lanedb::vgpu
