#include "backends/core/launcher.h"

#include <algorithm>

#include "arch/architecture.h"
#include "arch/x86_kept_registers.h"
#include "backends/core/modules.h"
#include "backends/stored_target.h"
#include "base/error.h"

namespace lanedb {
namespace core {
namespace {

class CoreTarget final : public StoredTarget<Target>, public StoredProcess {
 public:
  CoreTarget(const std::string& path, const std::string& program)
      : path_(path),
        contents_(read_contents(path, *this)),
        memory_(contents_, *this),
        modules_(find_modules(contents_, *this, memory_, program)) {
    has_named_program = !program.empty();
    for (const Segment& segment : contents_.segments) {
      const PcRange range{segment.range.begin, segment.range.begin + segment.stored};
      if (!segment.is_writable || segment.stored == 0 || mapping_at(*this, range.begin) != nullptr) continue;
      heap.push_back(range);
    }
  }

  const Architecture& architecture() const override { return x86_64_architecture(); }
  TargetInfo info() const override {
    return {.pid = contents_.pid, .executable = modules_.executable, .core_file = path_};
  }
  std::vector<ModuleImage> modules() override { return modules_.images; }

  std::vector<ThreadId> threads() override {
    std::vector<ThreadId> ids;
    while (ids.size() < contents_.threads.size()) ids.push_back(ThreadId{ids.size() + 1});
    return ids;
  }
  bool is_alive(ThreadId id) override { return raw(id) - 1 < contents_.threads.size(); }
  ThreadInfo describe(ThreadId id) override {
    const StoredThread& one = thread(id);
    if (one.registers.fs_base == 0) return {fmt::format("LWP {}", one.task), one.name};
    return {fmt::format("Thread {:#x} (LWP {})", one.registers.fs_base, one.task), one.name};
  }
  LaneState lanes(ThreadId) override { return {}; }
  std::optional<WorkItem> work_item(LaneRef) override { return std::nullopt; }

  std::size_t read(LaneRef, Address address, MutableByteView bytes) override {
    return address.space == Space::Generic ? memory_.read(address.offset, bytes) : 0;
  }
  Pc pc(LaneRef lane) override { return thread(lane.thread).registers.rip; }
  std::optional<Bytes> read_register(LaneRef lane, Register id) override {
    const StoredThread& one = thread(lane.thread);
    if (raw(id) < x86::kFirstKept)
      return native::read_register(one.registers, one.extended_registers, contents_.save_layout, id);
    const std::size_t offset = (raw(id) - x86::kFirstKept) * sizeof(std::uint64_t);
    if (offset + sizeof(std::uint64_t) > one.kept_registers.size()) return std::nullopt;
    return bytes_of(load<std::uint64_t>(ByteView(one.kept_registers).subspan(offset)));
  }
  std::optional<Address> thread_local_address(ThreadId id, ModuleId module, std::uint64_t offset) override {
    const auto link_map = modules_.link_maps.find(module);
    if (link_map == modules_.link_maps.end()) return std::nullopt;
    const auto image = std::find_if(modules_.images.begin(), modules_.images.end(),
                                    [&](const ModuleImage& each) { return each.id == module; });
    if (image->kind == ModuleKind::Library && link_map->second == 0)
      throw Error(ErrorKind::Unavailable,
                  "Cannot find thread-local storage: the list of libraries is damaged.");
    const auto block =
        modules_.storage.block(image->kind, link_map->second, thread(id).registers.fs_base, memory_);
    return block ? std::optional(generic_address(*block + offset)) : std::nullopt;
  }
  std::optional<std::vector<DeviceFrame>> call_stack(LaneRef) override { return std::nullopt; }

 private:
  const StoredThread& thread(ThreadId id) {
    if (!is_alive(id)) throw Error(ErrorKind::NotFound, "Unknown thread {}.", raw(id));
    return contents_.threads[raw(id) - 1];
  }

  std::string path_;
  Contents contents_;
  Memory memory_;
  Modules modules_;
};

class LauncherWithCores final : public Launcher {
 public:
  LauncherWithCores(std::unique_ptr<Launcher> processes, StoredDevices add_devices)
      : processes_(std::move(processes)), add_devices_(std::move(add_devices)) {}

  std::shared_ptr<Target> launch(const LaunchSpec& spec) override { return processes_->launch(spec); }
  std::shared_ptr<Target> attach(int pid) override { return processes_->attach(pid); }
  std::shared_ptr<Target> open_core(const std::string& core, const std::string& program) override {
    return add_devices_(std::make_shared<CoreTarget>(core, program));
  }

 private:
  std::unique_ptr<Launcher> processes_;
  StoredDevices add_devices_;
};

}  // namespace
}  // namespace core

std::unique_ptr<Launcher> add_core_files(std::unique_ptr<Launcher> processes, StoredDevices add_devices) {
  return std::make_unique<core::LauncherWithCores>(std::move(processes), std::move(add_devices));
}

}  // namespace lanedb
