#pragma once

#include <map>
#include <memory>
#include <set>

#include "backends/forwarding_target.h"
#include "backends/vgpu/engine_link.h"
#include "backends/vgpu/vendors.h"
#include "target/core_file.h"

namespace lanedb::vgpu {

class Device;

// A process as the user sees it: without the driver's threads, and with a device that appears on first use.
class Host final : public ForwardingTarget, public CoreWriter {
 public:
  Host(std::shared_ptr<Target> process, std::unique_ptr<VendorList> vendors);
  ~Host() override;

  std::vector<ThreadId> threads() override;
  bool is_alive(ThreadId thread) override {
    return !link_->is_hidden(thread) && ForwardingTarget::is_alive(thread);
  }
  bool is_running(ThreadId thread) override;
  std::size_t write(LaneRef lane, Address address, ByteView bytes) override;
  SiteId insert(const SiteSpec& spec) override;
  void remove(SiteId site) override;
  void resume(std::span<const Resume> threads) override;
  void resume_all(std::span<const ThreadId> held) override;
  void stop_all() override;
  std::optional<Event> poll() override;
  void lend_terminal(bool lent) override;
  Checks* checks() override { return &link_->findings; }
  CoreWriter* core_writer() override { return ForwardingTarget::core_writer() ? this : nullptr; }
  void save_core(const CoreRequest& request) override;
  Bytes signal_info(ThreadId thread) override { return ForwardingTarget::core_writer()->signal_info(thread); }
  void kill() override;
  void detach() override;

 private:
  void hand_over_terminal();
  void cancel_kept_steps();
  bool has_kept_event(ThreadId thread) const;
  std::optional<Event> take_kept_event();
  std::optional<Event> announce_device();
  void drop_kept_events(const std::function<bool(const Event&)>& is_dropped);

  std::shared_ptr<EngineLink> link_;
  std::unique_ptr<VendorList> vendors_;
  std::shared_ptr<Device> device_;
  std::map<SiteId, Pc> code_sites_;
  // Threads with a kept event that have been stopped since: it waits until they are resumed.
  std::set<ThreadId> stopped_with_event_;
  bool is_terminal_promised_ = false;
  bool is_queue_thread_held_ = false;  // by an event that it has reported
};

}  // namespace lanedb::vgpu
