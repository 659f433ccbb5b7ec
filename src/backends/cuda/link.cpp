#include "backends/cuda/link.h"

#include <sys/eventfd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>

#include "backends/cuda/device.h"
#include "base/error.h"

namespace lanedb::cuda {

Link::Link(std::unique_ptr<Driver> driver, Target& process, CudaOptions options)
    : wake_fd_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)),
      driver_(std::move(driver)),
      process_(process),
      options_(std::move(options)) {
  if (!wake_fd_) throw_system_error("eventfd");
  // A program whose driver starts while ours does is running its first kernel half a second sooner.
  start_ = std::async(std::launch::async, [this] {
    try {
      driver_->start(wake_fd_.get());
      return std::string();
    } catch (const Error& error) {
      eventfd_write(wake_fd_.get(), 1);
      return std::string(error.what());
    }
  });
}

// The driver adds 1, so the two can be told apart, and it is asked only when it has something.
constexpr eventfd_t kOwnWake = eventfd_t{1} << 32;

void Link::wake() const {
  eventfd_write(wake_fd_.get(), kOwnWake);
}

void Link::drain() {
  eventfd_t count = 0;
  if (eventfd_read(wake_fd_.get(), &count) == 0 && count % kOwnWake != 0) has_news_ = true;
  const bool is_held = std::any_of(devices_.begin(), devices_.end(),
                                   [](const auto& entry) { return entry.second->holds_driver(); });
  if (!driver_ || is_held || !std::exchange(has_news_, false)) return;
  if (start_.valid()) failure_ = start_.get();
  if (!failure_.empty()) return;
  // The program waits for its acknowledgement, whatever becomes of the events.
  try {
    hand_out(driver_->take_events());
  } catch (const Error&) {
    acknowledge();
    throw;
  }
  acknowledge();
  wake();
}

void Link::hand_out(const std::vector<DriverEvent>& events) {
  for (const DriverEvent& event : events) {
    if (event.kind == DriverEvent::Kind::Detached) {
      is_detached_ = true;
      continue;
    }
    if (event.kind == DriverEvent::Kind::Suspended) {
      for (const auto& [number, device] : devices_) device->on_suspended();
      continue;
    }
    if (event.kind == DriverEvent::Kind::ImageUnloaded) ++unloads_;
    if (!devices_.contains(event.gpu))
      devices_.emplace(event.gpu, std::make_shared<Device>(shared_from_this(), driver_->open_gpu(event.gpu)));
    const std::shared_ptr<Device>& device = devices_.at(event.gpu);
    if (device->on_image(event)) new_devices_.push_back(device);
  }
}

void Link::acknowledge() {
  if (!driver_ || std::any_of(devices_.begin(), devices_.end(),
                              [](const auto& entry) { return entry.second->holds_driver(); }))
    return;
  driver_->acknowledge();
  if (has_news_) wake();
}

std::shared_ptr<Device> Link::take_new_device() {
  if (new_devices_.empty()) return nullptr;
  std::shared_ptr<Device> device = std::move(new_devices_.front());
  new_devices_.pop_front();
  return device;
}

bool Link::holds_host() const {
  return std::any_of(devices_.begin(), devices_.end(),
                     [](const auto& entry) { return entry.second->holds_host(); });
}

bool Link::is_program_killed() const {
  constexpr std::string_view label = "\nShdPnd:";
  const std::string status = native::read_file(native::proc_path(process_.info().pid, "status"));
  const std::size_t at = status.find(label);
  return at != status.npos &&
         (std::strtoull(&status[at + label.size()], nullptr, 16) >> (SIGKILL - 1) & 1) != 0;
}

bool Link::has_work_besides(const Device& device) const {
  return !new_devices_.empty() || fatal_signal != 0 ||
         std::any_of(devices_.begin(), devices_.end(), [&](const auto& entry) {
           return entry.second.get() != &device && entry.second->has_work();
         });
}

void Link::end() {
  for (const auto& [number, device] : devices_) device->on_end();
  devices_.clear();
  new_devices_.clear();
  start_ = {};
  driver_.reset();
}

}  // namespace lanedb::cuda
