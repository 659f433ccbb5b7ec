#include "backends/vgpu/stored_device.h"

#include <algorithm>
#include <csignal>
#include <set>

#include "arch/x86_registers.h"
#include "backends/stored_target.h"
#include "backends/vgpu/device.h"
#include "backends/vgpu/stored_engine.h"
#include "backends/vgpu/vendors.h"
#include "base/text.h"
#include "device/abi/addresses.h"

namespace lanedb {
namespace vgpu {
namespace {

constexpr std::uint64_t most_searched = 16 << 20;

// The driver's file may be gone, or be that of another release, so its symbols are not asked.
std::optional<abi::CoreIndex> find_index(Target& core, std::span<const CoreMapping> driver) {
  for (auto mapping = driver.rbegin(); mapping != driver.rend(); ++mapping) {
    const Pc start = mapping->range.begin;
    Bytes bytes(std::min(mapping->range.end - start, most_searched));
    bytes.resize(core.read({}, generic_address(start), bytes));
    for (std::size_t at = 0; at < bytes.size(); at += alignof(abi::CoreIndex)) {
      const ByteView rest = ByteView(bytes).subspan(at);
      if (load<std::uint64_t>(rest) != abi::core_index_magic) continue;
      if (const auto index = load<abi::CoreIndex>(rest); index.self == start + at) return index;
    }
  }
  return std::nullopt;
}

class StoredDevice final : public StoredTarget<ForwardingTarget>, public Buffers {
 public:
  StoredDevice(std::shared_ptr<Device> device, const EngineLink& link, const abi::CoreIndex& index,
               std::optional<ThreadId> running)
      : StoredTarget(*device),
        device_(std::move(device)),
        launches_(link, index.launch_log),
        running_(running) {}

  ThreadInfo describe(ThreadId thread) override {
    ThreadInfo info = device_->describe(thread);
    if (thread == running_) info.target_id += " (running)";
    return info;
  }
  std::optional<Bytes> read_register(LaneRef lane, Register id) override {
    if (lane.thread == running_ && id != abi::pc_register) return std::nullopt;
    return device_->read_register(lane, id);
  }
  std::vector<Buffer> buffers() override { return device_->buffers(); }
  Launches* launches() override { return &launches_; }

 private:
  std::shared_ptr<Device> device_;  // owns the link
  LaunchLog launches_;
  std::optional<ThreadId> running_;
};

// As a live Host, it hides the driver's threads, unless the core file is about one.
class StoredHost final : public StoredTarget<ForwardingTarget>, public StoredProcess {
 public:
  StoredHost(std::shared_ptr<Target> core, const abi::CoreIndex& index)
      : StoredTarget(*core), StoredProcess(*stored_process(core.get())), core_(std::move(core)) {
    const auto engine = std::make_shared<StoredEngine>(core_, *this, index);
    for (const ThreadId thread : core_->threads()) {
      const auto pointer =
          load<std::uint64_t>(core_->read_register({thread}, x86::kFsBase).value_or(Bytes()));
      if (raw(thread) != 1 && pointer != 0 &&
          (pointer == engine->arena().engine_thread || pointer == engine->arena().queue_thread))
        hidden_.insert(thread);
    }
    if (engine->arena().modules.count != 0) add_device(engine, index);
    stored_process(core_.get())->warn = [this](const std::string& message) {
      if (warn) warn(message);
    };
  }
  ~StoredHost() override { stored_process(core_.get())->warn = nullptr; }

  std::vector<ThreadId> threads() override {
    std::vector<ThreadId> all = core_->threads();
    std::erase_if(all, [&](ThreadId thread) { return hidden_.contains(thread); });
    return all;
  }
  bool is_alive(ThreadId thread) override { return !hidden_.contains(thread) && core_->is_alive(thread); }
  std::optional<Event> poll() override {
    if (!unannounced_) return std::nullopt;
    return Event{std::nullopt, DeviceAppeared{std::exchange(unannounced_, nullptr), notice_}};
  }

 private:
  void add_device(const std::shared_ptr<StoredEngine>& engine, const abi::CoreIndex& index) {
    const auto link = std::make_shared<EngineLink>(engine);
    link->connect_stored(index.arena);
    const std::optional<ThreadId> running = engine->running_thread();
    unannounced_ = std::make_shared<StoredDevice>(std::make_shared<Device>(link), *link, index, running);
    if (const auto note = notes.find(CoreNote::DeviceLane); note != notes.end()) {
      const auto selected = load<std::array<std::uint64_t, 2>>(note->second);
      const LaneRef lane{ThreadId{selected[0]}, static_cast<int>(selected[1] % abi::max_width)};
      if (unannounced_->is_alive(lane.thread) && unannounced_->lanes(lane.thread).valid.contains(lane.lane))
        device_lane = lane;
    }
    for (const abi::ThreadRecord& record : engine->records())
      if (record.id != 0 && abi::is_fault(record.stop)) note_fault(record, *engine);
    if (running)
      notice_ =
          fmt::format("[The virtual GPU was running thread 2.{}: its place and its variables are not known]",
                      raw(*running));
    else if (notice_.empty() && !device_lane && !unannounced_->threads().empty())
      notice_ = "[The virtual GPU was in a kernel: see \"info threads\"]";
  }

  void note_fault(const abi::ThreadRecord& record, const StoredEngine& engine) {
    const LaneMask lanes(record.faulting & record.active);
    const std::string message = message_of(engine.arena());
    if (lanes.empty() || message.empty()) return;
    const ThreadId thread{record.id};
    // The driver aborts the program for an assertion. After any other fault the program may have run for
    // long.
    if (engine.has_failed() && record.stop == abi::Stop::AssertFailed && signal == SIGABRT)
      device_lane = LaneRef{thread, lanes.lowest()};
    if (device_lane && device_lane->thread == thread) {
      device_fault = SignalReceived{.detail = message + '.', .lanes = lanes};
      device_fault->detail[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(message[0])));
    } else if (engine.has_failed()) {
      notice_ = fmt::format(
          "[The virtual GPU's last kernel failed in thread 2.{}:{}, at {}]\n"
          "[Its lanes are as they were then, but the host may have changed its buffers since]",
          record.id, lanes.lowest(), message);
    }
  }

  std::shared_ptr<Target> core_;
  std::set<ThreadId> hidden_;
  std::shared_ptr<Target> unannounced_;
  std::string notice_;
};

}  // namespace
}  // namespace vgpu

std::shared_ptr<Target> add_stored_virtual_gpu(std::shared_ptr<Target> core) {
  StoredProcess& process = *stored_process(core.get());
  std::vector<CoreMapping> driver = process.files;
  std::erase_if(driver,
                [](const CoreMapping& each) { return !base_name(each.path).starts_with(vgpu::driver_name); });
  if (driver.empty()) return core;
  std::string problem = "The core file lacks its state, or that is of another version.";
  try {
    if (const auto index = vgpu::find_index(*core, driver))
      return std::make_shared<vgpu::StoredHost>(core, *index);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::Interrupted) throw;
    problem = error.what();
  }
  process.warnings.push_back("the virtual GPU cannot be shown. " + problem);
  return core;
}

}  // namespace lanedb
