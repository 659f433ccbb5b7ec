#pragma once

#include <deque>
#include <future>
#include <map>
#include <memory>

#include "backends/cuda/driver.h"
#include "backends/cuda/launcher.h"
#include "backends/linux/files.h"

namespace lanedb::cuda {

class Device;

// What a host process and its GPUs share: the session with the driver, whose one queue has events for all.
class Link : public std::enable_shared_from_this<Link> {
 public:
  Link(std::unique_ptr<Driver> driver, Target& process, CudaOptions options);

  const CudaOptions& options() const { return options_; }
  // Valid until end().
  Target& process() const { return process_; }
  int event_fd() const { return wake_fd_.get(); }
  // Makes event_fd() readable.
  void wake() const;
  // Hands the driver's events to their devices.
  void drain();
  // Lets the program go on from those events, unless a device has yet to be resumed from one.
  void acknowledge();
  // A device that the user has not been told of.
  std::shared_ptr<Device> take_new_device();
  const std::map<unsigned, std::shared_ptr<Device>>& devices() const { return devices_; }
  // Whether a GPU is moving single warps, or has a fault. Either way the host must not run on.
  bool holds_host() const;
  // Whether the program has been sent SIGKILL. A move of one of its warps would then never return.
  bool is_program_killed() const;
  bool has_work_besides(const Device& device) const;
  Driver& driver() const { return *driver_; }
  // Why the session could not begin, once drain() has found that out.
  const std::string& failure() const { return failure_; }
  // How many images have gone.
  std::uint64_t unloads() const { return unloads_; }
  bool is_detached() const { return is_detached_; }
  // Call it once the process has gone, or has been let go.
  void end();

  // Set when the program must not outlive a fault.
  int fatal_signal = 0;

 private:
  void hand_out(const std::vector<DriverEvent>& events);

  native::FileDescriptor wake_fd_;
  std::unique_ptr<Driver> driver_;
  Target& process_;
  CudaOptions options_;
  std::map<unsigned, std::shared_ptr<Device>> devices_;
  std::deque<std::shared_ptr<Device>> new_devices_;
  std::uint64_t unloads_ = 0;
  bool has_news_ = false;
  bool is_detached_ = false;
  std::string failure_;
  std::future<std::string> start_;  // last, so that it is waited for first
};

}  // namespace lanedb::cuda
