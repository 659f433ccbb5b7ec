#pragma once

#include "target/target.h"

namespace lanedb {

// A target that is another one, except where a subclass says otherwise.
class ForwardingTarget : public Target {
 public:
  // `wrapped` must outlive every call.
  explicit ForwardingTarget(Target& wrapped) : wrapped_(wrapped) {}

  const Architecture& architecture() const override { return wrapped_.architecture(); }
  TargetInfo info() const override { return wrapped_.info(); }
  std::vector<ModuleImage> modules() override { return wrapped_.modules(); }
  void configure(const TargetOptions& options) override { wrapped_.configure(options); }
  std::vector<ThreadId> threads() override { return wrapped_.threads(); }
  bool is_alive(ThreadId thread) override { return wrapped_.is_alive(thread); }
  bool is_running(ThreadId thread) override { return wrapped_.is_running(thread); }
  bool is_blocked(ThreadId thread) override { return wrapped_.is_blocked(thread); }
  ThreadInfo describe(ThreadId thread) override { return wrapped_.describe(thread); }
  LaneState lanes(ThreadId thread) override { return wrapped_.lanes(thread); }
  std::optional<WorkItem> work_item(LaneRef lane) override { return wrapped_.work_item(lane); }
  std::size_t read(LaneRef lane, Address at, MutableByteView bytes) override {
    return wrapped_.read(lane, at, bytes);
  }
  std::size_t write(LaneRef lane, Address at, ByteView bytes) override {
    return wrapped_.write(lane, at, bytes);
  }
  Pc pc(LaneRef lane) override { return wrapped_.pc(lane); }
  std::optional<Bytes> read_register(LaneRef lane, Register id) override {
    return wrapped_.read_register(lane, id);
  }
  void write_register(LaneRef lane, Register id, ByteView bytes) override {
    wrapped_.write_register(lane, id, bytes);
  }
  std::optional<Address> thread_local_address(ThreadId thread, ModuleId module,
                                              std::uint64_t offset) override {
    return wrapped_.thread_local_address(thread, module, offset);
  }
  std::optional<std::vector<DeviceFrame>> call_stack(LaneRef lane) override {
    return wrapped_.call_stack(lane);
  }
  std::optional<Bytes> returned_value(LaneRef lane, const Type& type) override {
    return wrapped_.returned_value(lane, type);
  }
  void set_returned_value(LaneRef lane, const Type& type, ByteView bytes) override {
    wrapped_.set_returned_value(lane, type, bytes);
  }
  Calls* calls() override { return wrapped_.calls(); }
  Checks* checks() override { return wrapped_.checks(); }
  Launches* launches() override { return wrapped_.launches(); }
  Timeline* timeline() override { return wrapped_.timeline(); }
  CoreWriter* core_writer() override { return wrapped_.core_writer(); }
  SiteId insert(const SiteSpec& spec) override { return wrapped_.insert(spec); }
  void set_filter(SiteId site, const std::optional<SiteFilter>& filter) override {
    wrapped_.set_filter(site, filter);
  }
  const FilterState* filter_state(SiteId site) override { return wrapped_.filter_state(site); }
  void remove(SiteId site) override { wrapped_.remove(site); }
  void set_signal(ThreadId thread, int signal) override { wrapped_.set_signal(thread, signal); }
  void resume(std::span<const Resume> threads) override { wrapped_.resume(threads); }
  void resume_all(std::span<const ThreadId> held) override { wrapped_.resume_all(held); }
  void stop_all() override { wrapped_.stop_all(); }
  int event_fd() override { return wrapped_.event_fd(); }
  std::optional<Event> poll() override { return wrapped_.poll(); }
  void lend_terminal(bool lent) override { wrapped_.lend_terminal(lent); }
  void kill() override { wrapped_.kill(); }
  void detach() override { wrapped_.detach(); }

 private:
  Target& wrapped_;
};

}  // namespace lanedb
