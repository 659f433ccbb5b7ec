#pragma once

#include <poll.h>

#include "tests/unit/conformance/subject.h"

namespace lanedb {

// A device whose host process is kept running.
class HostedSubject : public Subject {
 public:
  // Runs `host` until it announces the device.
  explicit HostedSubject(std::shared_ptr<Target> host) : host_(std::move(host)) {
    host_->resume_all({});
    while (!device_ && !end_)
      if (!poll_host()) sleep();
    if (!device_) throw std::runtime_error("the program ended without using the device");
  }

  Target& target() override { return *device_; }
  Target& host() { return *host_; }
  int wrong_results() override { return end_.value().signal != 0 ? -1 : end_->code; }

  std::optional<Event> wait() override {
    while (!end_) {
      if (poll_host()) continue;
      std::optional<Event> event = device_->poll();
      if (!event)
        sleep();
      else if (event->thread && !std::holds_alternative<ThreadExited>(event->what))
        return event;
    }
    return std::nullopt;
  }

 private:
  bool poll_host() {
    const std::optional<Event> event = host_->poll();
    if (!event) return false;
    if (const auto* end = std::get_if<Exited>(&event->what)) end_ = *end;
    if (const auto* appeared = std::get_if<DeviceAppeared>(&event->what)) device_ = appeared->device;
    if (event->thread) host_->resume({{Resume{*event->thread}}});
    return true;
  }

  void sleep() {
    pollfd sources[] = {{host_->event_fd(), POLLIN, 0}, {device_ ? device_->event_fd() : -1, POLLIN, 0}};
    poll(sources, 2, -1);
  }

  std::shared_ptr<Target> host_;
  std::shared_ptr<Target> device_;
  std::optional<Exited> end_;
};

}  // namespace lanedb
