#pragma once

#include <memory>
#include <set>

#include "backends/vgpu/engine_link.h"
#include "backends/vgpu/vendors.h"

namespace lanedb::vgpu {

class Device;

// A process as the user sees it: without the engine's thread, and with a device that appears on first use.
class Host final : public Target {
 public:
  Host(std::shared_ptr<Target> process, std::unique_ptr<VendorList> vendors);
  ~Host() override;

  std::vector<ThreadId> threads() override;
  bool is_alive(ThreadId thread) override {
    return thread != link_->hidden_thread() && process_.is_alive(thread);
  }
  bool is_running(ThreadId thread) override;
  void remove(SiteId site) override;
  void resume(std::span<const Resume> threads) override;
  void resume_all(std::span<const ThreadId> held) override;
  void stop_all() override;
  std::optional<Event> poll() override;
  void kill() override;
  void detach() override;

  // clang-format off
  const Architecture& architecture() const override { return process_.architecture(); }
  TargetInfo info() const override { return process_.info(); }
  std::vector<ModuleImage> modules() override { return process_.modules(); }
  void configure(const TargetOptions& options) override { process_.configure(options); }
  bool is_blocked(ThreadId thread) override { return process_.is_blocked(thread); }
  ThreadInfo describe(ThreadId thread) override { return process_.describe(thread); }
  LaneState lanes(ThreadId thread) override { return process_.lanes(thread); }
  std::optional<WorkItem> work_item(LaneRef lane) override { return process_.work_item(lane); }
  std::size_t read(LaneRef lane, Address at, MutableByteView bytes) override { return process_.read(lane, at, bytes); }
  std::size_t write(LaneRef lane, Address at, ByteView bytes) override { return process_.write(lane, at, bytes); }
  Pc pc(LaneRef lane) override { return process_.pc(lane); }
  std::optional<Bytes> read_register(LaneRef lane, Register id) override { return process_.read_register(lane, id); }
  void write_register(LaneRef lane, Register id, ByteView bytes) override { process_.write_register(lane, id, bytes); }
  std::optional<Address> thread_local_address(ThreadId thread, ModuleId module, std::uint64_t offset) override {
    return process_.thread_local_address(thread, module, offset);
  }
  std::optional<std::vector<DeviceFrame>> call_stack(LaneRef lane) override { return process_.call_stack(lane); }
  std::optional<Bytes> returned_value(LaneRef lane, const Type& type) override {
    return process_.returned_value(lane, type);
  }
  void set_returned_value(LaneRef lane, const Type& type, ByteView bytes) override {
    process_.set_returned_value(lane, type, bytes);
  }
  Calls* calls() override { return process_.calls(); }
  SiteId insert(const SiteSpec& spec) override { return process_.insert(spec); }
  void set_filter(SiteId site, const std::optional<SiteFilter>& filter) override { process_.set_filter(site, filter); }
  void set_signal(ThreadId thread, int signal) override { process_.set_signal(thread, signal); }
  int event_fd() override { return process_.event_fd(); }
  void lend_terminal(bool lent) override { process_.lend_terminal(lent); }
  // clang-format on

 private:
  bool has_kept_event(ThreadId thread) const;
  std::optional<Event> take_kept_event();
  std::optional<Event> announce_device();
  void drop_kept_events(const std::function<bool(const Event&)>& is_dropped);

  Target& process_;
  std::shared_ptr<EngineLink> link_;
  std::unique_ptr<VendorList> vendors_;
  std::shared_ptr<Device> device_;
  // Threads with a kept event that have been stopped since: it waits until they are resumed.
  std::set<ThreadId> stopped_with_event_;
};

}  // namespace lanedb::vgpu
