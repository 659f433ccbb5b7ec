#pragma once

#include <deque>
#include <map>

#include "arch/architecture.h"
#include "target/target.h"

namespace lanedb::fuzz {

// A process with one thread that exists only as bytes here. Resumed, it is at once at its latest site again.
class StillProcess final : public Target {
 public:
  static constexpr ThreadId kThread{1};

  const Architecture& architecture() const override { return x86_64_architecture(); }
  // No process can have this number.
  TargetInfo info() const override { return {.pid = 1 << 30, .executable = image.path}; }
  std::vector<ModuleImage> modules() override { return {image}; }
  void configure(const TargetOptions&) override {}
  std::vector<ThreadId> threads() override { return {kThread}; }
  bool is_alive(ThreadId thread) override { return thread == kThread; }
  bool is_running(ThreadId) override { return false; }
  bool is_blocked(ThreadId) override { return false; }
  ThreadInfo describe(ThreadId) override { return {"process 1", "a \"name\"\n\xff"}; }
  LaneState lanes(ThreadId) override { return {}; }
  std::optional<WorkItem> work_item(LaneRef) override { return {}; }
  std::size_t read(LaneRef lane, Address address, MutableByteView bytes) override;
  std::size_t write(LaneRef lane, Address address, ByteView bytes) override;
  Pc pc(LaneRef) override;
  std::optional<Bytes> read_register(LaneRef lane, Register id) override;
  void write_register(LaneRef, Register id, ByteView bytes) override {
    registers[id].assign(bytes.begin(), bytes.end());
  }
  std::optional<Address> thread_local_address(ThreadId, ModuleId, std::uint64_t) override { return {}; }
  std::optional<std::vector<DeviceFrame>> call_stack(LaneRef) override { return {}; }
  std::optional<Bytes> returned_value(LaneRef, const Type&) override { return {}; }
  void set_returned_value(LaneRef, const Type&, ByteView) override {}
  Calls* calls() override { return nullptr; }
  SiteId insert(const SiteSpec&) override { return SiteId{++last_site_}; }
  void set_filter(SiteId, const std::optional<SiteFilter>&) override {}
  void remove(SiteId) override {}
  void set_signal(ThreadId, int) override {}
  void resume(std::span<const Resume>) override { events.push_back({kThread, SiteHit{SiteId{last_site_}}}); }
  void resume_all(std::span<const ThreadId>) override { resume({}); }
  void stop_all() override {}
  int event_fd() override { return -1; }
  std::optional<Event> poll() override;
  void lend_terminal(bool) override {}
  void kill() override {}
  void detach() override {}

  ModuleImage image;
  std::map<std::uint64_t, Bytes> memory;  // by address
  std::map<Register, Bytes> registers;    // the others hold zeros
  std::deque<Event> events;

 private:
  MutableByteView memory_at(Address address, std::size_t most);

  std::uint32_t last_site_ = 0;
};

}  // namespace lanedb::fuzz
