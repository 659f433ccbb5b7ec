// The only file that knows NVIDIA's header. Entries after setNotifyNewEventCallback are missing from older
// drivers' tables, and must not be called.

#include "backends/cuda/driver.h"
#include "base/error.h"

#ifdef LANEDB_HAS_CUDA_DEBUGGER_API

#include <cudadebugger.h>
#include <dlfcn.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <map>

#include "backends/linux/files.h"
#include "base/scope_exit.h"
#include "symbols/elf/byte_reader.h"

// Calls an entry of `api_`, for its result or else for an Error.
#define TRY(entry, ...) traced(#entry, [&] { return api_->entry(__VA_ARGS__); })
#define MUST(entry, ...) require(#entry, TRY(entry, __VA_ARGS__))

namespace lanedb::cuda {
namespace {

constexpr std::pair<std::uint32_t, std::uint32_t> kOldestVersion = {12, 8};
constexpr unsigned kNvidiaVendorId = 0x10de;
constexpr std::uint32_t kAnyLane = ~0U;
constexpr std::uint32_t kPredicates = 8;

// The callback has no argument of ours.
std::atomic<int> event_wake_fd = -1;

const std::chrono::steady_clock::time_point start_time = std::chrono::steady_clock::now();

template <typename Call>
CUDBGResult traced(const char* entry, Call call) {
  static const bool is_tracing = std::getenv("LANEDB_CUDA_TRACE") != nullptr;
  if (!is_tracing) return call();
  const auto begin = std::chrono::steady_clock::now();
  const CUDBGResult result = call();
  const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - begin;
  const std::chrono::duration<double> since = begin - start_time;
  fmt::print(stderr, "[cuda {:.3f}] {}: {}, {:.3f} ms\n", since.count(), entry, cudbgGetErrorString(result),
             time.count());
  return result;
}

void require(const char* entry, CUDBGResult result) {
  if (result != CUDBG_SUCCESS)
    throw Error(ErrorKind::System, "The NVIDIA driver refused {}: {}.", entry, cudbgGetErrorString(result));
}

// Release 13.2 of the header renamed these entries, and gave their names to new ones.
template <typename Api>
auto resume_until_entry(const Api& api) {
  if constexpr (requires { api.resumeWarpsUntilPC60; }) {
    return api.resumeWarpsUntilPC60;
  } else {
    return api.resumeWarpsUntilPC;
  }
}

template <typename Api>
auto register_range_entry(const Api& api) {
  if constexpr (requires { api.readRegisterRange60; }) {
    return api.readRegisterRange60;
  } else {
    return api.readRegisterRange;
  }
}

Dim3 to_dim3(CuDim3 value) {
  return {value.x, value.y, value.z};
}

// Numbers, because the older headers lack some of the names.
Fault to_fault(std::uint32_t exception) {
  switch (exception) {
    case 0:
      return Fault::None;
    case 4:
    case 25:
    case 26:
    case 27:
    case 28:
      return Fault::IllegalInstruction;
    case 5:
    case 17:
    case 29:
      return Fault::OutOfRangeAddress;
    case 6:
      return Fault::MisalignedAddress;
    case 7:
      return Fault::WrongAddressSpace;
    case 8:
    case 23:
    case 24:
      return Fault::InvalidPc;
    case 9:
    case 35:
      return Fault::StackOverflow;
    case 10:
    case 14:
    case 30:
      return Fault::IllegalAddress;
    case 12:
      return Fault::Assertion;
    default:
      return Fault::Other;
  }
}

// The driver does not tell the domain. It is left out if the system's list of devices does not settle it.
std::string pci_location(std::uint32_t bus, std::uint32_t device) {
  std::string place = fmt::format("{:02x}:{:02x}.0", bus, device);
  std::vector<std::string> found;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/sys/bus/pci/devices", ignored)) {
    if (entry.path().string().ends_with(":" + place) &&
        std::strtoul(native::read_file(entry.path() / "vendor").c_str(), nullptr, 16) == kNvidiaVendorId)
      found.push_back(entry.path().filename());
  }
  return found.size() == 1 ? found.front() : place;
}

bool has_bit(ByteView mask, std::size_t bit) {
  return (mask[bit / 8] >> bit % 8 & 1) != 0;
}

// By multiprocessor, then by warp.
using Residents = std::vector<std::map<int, WarpState>>;

// The answer of getDeviceInfo: nested records, each followed by the attributes that its flags announce. After
// a step it has only what has changed, even when asked for everything.
class StateReader {
 public:
  StateReader(ByteView bytes, const CUDBGDeviceInfoSizes& sizes) : reader_(bytes), sizes_(sizes) {}

  void update(Residents& residents) {
    const auto device = load<CUDBGDeviceInfo>(reader_.take(sizes_.deviceInfoSize));
    const auto more = attributes(device.deviceAttributeFlags, sizes_.deviceInfoAttributeSizes);
    const ByteView active = more[CUDBG_DEVICE_ATTRIBUTE_SM_ACTIVE_MASK];
    const ByteView changed = more[CUDBG_DEVICE_ATTRIBUTE_SM_UPDATE_MASK];
    residents.resize(active.size() * 8);
    for (std::uint32_t number = 0; number < residents.size(); ++number) {
      if (!has_bit(active, number)) {
        residents[number].clear();
      } else if (changed.size() != active.size() || has_bit(changed, number)) {
        read_multiprocessor(number, residents[number]);
      }
    }
    if (reader_.failed() || !reader_.at_end())
      throw Error(ErrorKind::System,
                  "The NVIDIA driver's list of warps has a form that lanedb does not know.");
  }

 private:
  std::array<ByteView, 32> attributes(std::uint32_t flags, const void* sizes) {
    std::array<ByteView, 32> found;
    for (const int bit : LaneMask(flags))
      found.at(bit) = reader_.take(
          load<std::uint32_t>({static_cast<const std::uint8_t*>(sizes) + sizeof flags * bit, sizeof flags}));
    return found;
  }

  static LaneMask changed_among(std::uint64_t valid, ByteView mask) {
    return LaneMask(mask.empty() ? valid : valid & load<std::uint64_t>(mask));
  }

  void read_multiprocessor(std::uint32_t number, std::map<int, WarpState>& warps) {
    const auto info = load<CUDBGSMInfo>(reader_.take(sizes_.smInfoSize));
    const auto more = attributes(info.smAttributeFlags, sizes_.smInfoAttributeSizes);
    std::erase_if(warps,
                  [&](const auto& entry) { return !LaneMask(info.warpValidMask).contains(entry.first); });
    for (const int warp : changed_among(info.warpValidMask, more[CUDBG_SM_ATTRIBUTE_WARP_UPDATE_MASK])) {
      warps[warp].slot = {number, static_cast<std::uint32_t>(warp)};
      read_warp(warps[warp]);
    }
    for (auto& [warp, state] : warps) state.has_trapped = LaneMask(info.warpBrokenMask).contains(warp);
  }

  void read_warp(WarpState& warp) {
    const auto info = load<CUDBGWarpInfo>(reader_.take(sizes_.warpInfoSize));
    const auto more = attributes(info.warpAttributeFlags, sizes_.warpInfoAttributeSizes);
    const ByteView fault_pc = more[CUDBG_WARP_ATTRIBUTE_ERRORPC];
    warp.grid = info.gridId;
    warp.block = to_dim3(info.blockIdx);
    warp.first_thread = to_dim3(info.baseThreadIdx);
    warp.valid = LaneMask(info.validLanes);
    warp.active = LaneMask(info.activeLanes);
    warp.fault = to_fault(load<std::uint32_t>(more[CUDBG_WARP_ATTRIBUTE_EXCEPTION]));
    warp.fault_pc = fault_pc.empty() ? std::nullopt : std::optional(load<Pc>(fault_pc));
    for (const int lane : LaneMask(~info.validLanes)) warp.pcs.at(lane) = 0;
    for (const int lane : changed_among(info.validLanes, more[CUDBG_WARP_ATTRIBUTE_LANE_UPDATE_MASK])) {
      warp.pcs.at(lane) = load<Pc>(reader_.take(sizes_.laneInfoSize));
      if (LaneMask(info.warpAttributeFlags).contains(CUDBG_WARP_ATTRIBUTE_LANE_ATTRIBUTES))
        attributes(reader_.read<std::uint32_t>(), sizes_.laneInfoAttributeSizes);
    }
  }

  ByteReader reader_;
  const CUDBGDeviceInfoSizes& sizes_;
};

class RealGpu final : public Gpu {
 public:
  RealGpu(CUDBGAPI api, unsigned number) : api_(api), gpu_(number) {}

  DeviceInfo describe() override {
    std::array<char, 256> name{};
    std::uint32_t bus = 0, device = 0, multiprocessors = 0;
    MUST(getDeviceName, gpu_, name.data(), name.size() - 1);
    MUST(getDevicePCIBusInfo, gpu_, &bus, &device);
    MUST(getNumSMs, gpu_, &multiprocessors);
    DeviceInfo info{name.data(), pci_location(bus, device), kNvidiaVendorId, 0,
                    static_cast<int>(multiprocessors)};
    return info;
  }

  void suspend() override {
    const CUDBGResult result = TRY(suspendDevice, gpu_);
    if (result != CUDBG_ERROR_SUSPENDED_DEVICE) require("suspendDevice", result);
  }

  void resume() override {
    const CUDBGResult result = TRY(resumeDevice, gpu_);
    if (result != CUDBG_ERROR_RUNNING_DEVICE) require("resumeDevice", result);
  }

  void set_breakpoint(Pc pc) override { MUST(setBreakpoint, gpu_, pc); }
  // It fails only where the code has gone.
  void clear_breakpoint(Pc pc) override { TRY(unsetBreakpoint, gpu_, pc); }

  void step(Slot slot, std::optional<int> lane) override {
    std::uint64_t moved = 0;
    MUST(singleStepWarp, gpu_, slot.multiprocessor, slot.warp, lane ? *lane : kAnyLane, 1,
         CUDBG_SINGLE_STEP_FLAGS_NO_STEP_OVER_WARP_BARRIERS, &moved);
  }

  void run_to(std::uint32_t multiprocessor, std::uint64_t warps, Pc pc) override {
    const CUDBGResult result = traced(
        "resumeWarpsUntilPC", [&] { return resume_until_entry(*api_)(gpu_, multiprocessor, warps, pc); });
    if (result != CUDBG_ERROR_WARP_RESUME_NOT_POSSIBLE) return require("resumeWarpsUntilPC", result);
    step({multiprocessor, static_cast<std::uint32_t>(LaneMask(warps).lowest())}, std::nullopt);
  }

  std::vector<WarpState> warps() override {
    if (buffer_.empty()) {
      MUST(getDeviceInfoSizes, gpu_, &sizes_);
      buffer_.resize(sizes_.requiredBufferSize);
    }
    std::uint32_t size = 0;
    MUST(getDeviceInfo, gpu_, CUDBG_RESPONSE_TYPE_FULL, buffer_.data(), buffer_.size(), &size);
    StateReader(ByteView(buffer_).first(std::min<std::size_t>(size, buffer_.size())), sizes_)
        .update(residents_);
    std::vector<WarpState> all;
    for (const auto& multiprocessor : residents_)
      for (const auto& [number, warp] : multiprocessor) all.push_back(warp);
    return all;
  }

  std::optional<DeviceFault> fault() override {
    std::array<std::uint64_t, CUDBG_MAX_SMS / 64> mask{};
    std::uint32_t count = 0;
    MUST(getNumSMs, gpu_, &count);
    if (TRY(readDeviceExceptionState, gpu_, mask.data(), (count + 63) / 64) != CUDBG_SUCCESS)
      return std::nullopt;
    for (std::uint32_t number = 0; number < count; ++number) {
      if (!has_bit(view_of(mask), number)) continue;
      CUDBGException_t exception = CUDBG_EXCEPTION_UNKNOWN;
      Pc pc = 0;
      bool has_pc = false;
      TRY(readSmException, gpu_, number, &exception, &pc, &has_pc);
      return DeviceFault{to_fault(exception), has_pc ? std::optional(pc) : std::nullopt};
    }
    return std::nullopt;
  }

  std::optional<WarpState> warp(Slot slot) override {
    std::uint64_t valid = 0;
    MUST(readValidWarps, gpu_, slot.multiprocessor, &valid);
    if (!LaneMask(valid).contains(static_cast<int>(slot.warp))) return std::nullopt;
    const CUDBGWarpState127 state = state_of(slot);
    WarpState warp{slot,
                   state.gridId,
                   to_dim3(state.blockIdx),
                   {},
                   LaneMask(state.validLanes),
                   LaneMask(state.activeLanes)};
    if (warp.valid.empty()) return std::nullopt;
    warp.first_thread = to_dim3(state.lane[warp.valid.lowest()].threadIdx);
    if (state.errorPCValid != 0) warp.fault_pc = Pc{state.errorPC};
    for (const int lane : warp.valid) {
      warp.pcs.at(lane) = state.lane[lane].virtualPC;
      if (warp.fault == Fault::None) warp.fault = to_fault(state.lane[lane].exception);
    }
    return warp;
  }

  GridShape grid(std::uint64_t id) override {
    CUDBGGridInfo info{};
    MUST(getGridInfo, gpu_, id, &info);
    return {to_dim3(info.gridDim), to_dim3(info.blockDim), info.functionEntry};
  }

  bool has_finished(std::uint64_t grid) override {
    CUDBGGridStatus status = CUDBG_GRID_STATUS_INVALID;
    TRY(getGridStatus, gpu_, grid, &status);
    // "Undetermined" is pending or terminated, and the grid has been seen running.
    return status == CUDBG_GRID_STATUS_TERMINATED || status == CUDBG_GRID_STATUS_UNDETERMINED;
  }

  LaneMask faulted_lanes(Slot slot) override {
    const CUDBGWarpState127 state = state_of(slot);
    LaneMask lanes;
    for (const int lane : LaneMask(state.validLanes))
      if (state.lane[lane].exception != CUDBG_EXCEPTION_NONE) lanes.add(lane);
    return lanes;
  }

  std::vector<Pc> return_addresses(Slot slot, int lane) override {
    std::vector<Pc> addresses(64);
    for (;;) {
      std::uint32_t depth = 0, system_depth = 0;
      const CUDBGResult result = TRY(readAllVirtualReturnAddresses, gpu_, slot.multiprocessor, slot.warp,
                                     lane, addresses.data(), addresses.size(), &depth, &system_depth);
      const bool is_whole = depth <= addresses.size();
      addresses.resize(depth);
      if (is_whole) return result == CUDBG_SUCCESS ? addresses : std::vector<Pc>{};
    }
  }

  unsigned register_count(Slot slot) override { return resources_of(slot).numRegisters; }
  std::uint32_t shared_size(Slot slot) override { return resources_of(slot).sharedMemSize; }

  std::vector<std::uint32_t> read_registers(Slot slot, int lane, unsigned count) override {
    std::vector<std::uint32_t> values(count);
    require("readRegisterRange", traced("readRegisterRange", [&] {
              return register_range_entry(*api_)(gpu_, slot.multiprocessor, slot.warp, lane, 0, count,
                                                 values.data());
            }));
    return values;
  }

  std::optional<std::uint32_t> read_register(Slot slot, int lane, RegisterFile file,
                                             unsigned number) override {
    if (file == RegisterFile::Predicate || file == RegisterFile::UniformPredicate) {
      const auto all = predicates(slot, lane, file);
      return all && number < all->size() ? std::optional(all->at(number)) : std::nullopt;
    }
    std::uint32_t value = 0;
    const CUDBGResult result =
        file == RegisterFile::General
            ? TRY(readRegister, gpu_, slot.multiprocessor, slot.warp, lane, number, &value)
            : TRY(readUniformRegisterRange, gpu_, slot.multiprocessor, slot.warp, number, 1, &value);
    return result == CUDBG_SUCCESS ? std::optional(value) : std::nullopt;
  }

  void write_register(Slot slot, int lane, RegisterFile file, unsigned number, std::uint32_t value) override {
    const auto sm = slot.multiprocessor;
    if (file == RegisterFile::General) return MUST(writeRegister, gpu_, sm, slot.warp, lane, number, value);
    if (file == RegisterFile::Uniform) return MUST(writeUniformRegister, gpu_, sm, slot.warp, number, value);
    auto all = predicates(slot, lane, file);
    if (!all || number >= all->size())
      throw Error(ErrorKind::System, "The NVIDIA driver has no such predicate.");
    all->at(number) = value != 0 ? 1 : 0;
    if (file == RegisterFile::Predicate)
      return MUST(writePredicates, gpu_, sm, slot.warp, lane, all->size(), all->data());
    MUST(writeUniformPredicates, gpu_, sm, slot.warp, all->size(), all->data());
  }

  bool read(std::optional<Slot> slot, int lane, Address address, MutableByteView bytes) override {
    const auto [sm, warp] = std::pair(slot.value_or(Slot{}).multiprocessor, slot.value_or(Slot{}).warp);
    return transfer(slot.has_value(), address.space, std::tuple(gpu_, sm, warp), lane,
                    std::tuple(address.offset, bytes.data(), bytes.size()), "read", api_->readLocalMemory,
                    api_->readSharedMemory, api_->readParamMemory, api_->readGenericMemory,
                    api_->readGlobalMemory);
  }

  bool write(std::optional<Slot> slot, int lane, Address address, ByteView bytes) override {
    const auto [sm, warp] = std::pair(slot.value_or(Slot{}).multiprocessor, slot.value_or(Slot{}).warp);
    return transfer(slot.has_value(), address.space, std::tuple(gpu_, sm, warp), lane,
                    std::tuple(address.offset, bytes.data(), bytes.size()), "write", api_->writeLocalMemory,
                    api_->writeSharedMemory, api_->writeParamMemory, api_->writeGenericMemory,
                    api_->writeGlobalMemory);
  }

 private:
  // Calls the entry for `space`, with as many coordinates as it takes.
  static bool transfer(bool has_warp, Space space, auto warp, int lane, auto data, const char* name,
                       auto local, auto shared, auto parameter, auto generic, auto global) {
    const auto of_warp = std::tuple_cat(warp, data);
    const auto of_lane = std::tuple_cat(warp, std::tuple(lane), data);
    return CUDBG_SUCCESS == traced(name, [&] {
             if (!has_warp)
               return space == Space::Generic ? std::apply(global, data) : CUDBG_ERROR_INVALID_WARP;
             if (space == Space::Private) return std::apply(local, of_lane);
             if (space == Space::Local) return std::apply(shared, of_warp);
             return space == Space::Parameter ? std::apply(parameter, of_warp) : std::apply(generic, of_lane);
           });
  }

  CUDBGWarpResources resources_of(Slot slot) {
    CUDBGWarpResources resources{};
    MUST(readWarpResources, gpu_, slot.multiprocessor, slot.warp, &resources);
    return resources;
  }

  CUDBGWarpState127 state_of(Slot slot) {
    CUDBGWarpState127 state{};
    MUST(readWarpState127, gpu_, slot.multiprocessor, slot.warp, &state);
    return state;
  }

  std::optional<std::array<std::uint32_t, kPredicates>> predicates(Slot slot, int lane, RegisterFile file) {
    std::array<std::uint32_t, kPredicates> all{};
    const CUDBGResult result =
        file == RegisterFile::Predicate
            ? TRY(readPredicates, gpu_, slot.multiprocessor, slot.warp, lane, all.size(), all.data())
            : TRY(readUniformPredicates, gpu_, slot.multiprocessor, slot.warp, all.size(), all.data());
    return result == CUDBG_SUCCESS ? std::optional(all) : std::nullopt;
  }

  CUDBGAPI api_;
  std::uint32_t gpu_;
  CUDBGDeviceInfoSizes sizes_{};
  Bytes buffer_;
  Residents residents_;
};

class RealDriver final : public Driver {
 public:
  // The library is never closed: it has threads of its own.
  explicit RealDriver(const std::string& path) : library_(dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL)) {
    if (!library_) throw Error(ErrorKind::System, "{}.", dlerror());
    std::uint32_t major = 0, minor = 0;
    require("cudbgGetAPIVersion",
            find<decltype(cudbgGetAPIVersion)>("cudbgGetAPIVersion")(&major, &minor, &revision_));
    version_ = {major, minor};
    if (version_ < kOldestVersion)
      throw Error(ErrorKind::Unsupported, "The driver is for CUDA {}.{}; {}.{} or later is needed.", major,
                  minor, kOldestVersion.first, kOldestVersion.second);
  }
  RealDriver(const RealDriver&) = delete;
  RealDriver& operator=(const RealDriver&) = delete;

  ~RealDriver() override {
    if (api_) {
      // The library waits for ever to finish an event that has not been acknowledged.
      for (CUDBGEvent event{}; TRY(getNextEvent, CUDBG_EVENT_QUEUE_TYPE_SYNC, &event) == CUDBG_SUCCESS &&
                               event.kind != CUDBG_EVENT_INVALID;)
        owes_acknowledgement_ = true;
      if (owes_acknowledgement_) TRY(acknowledgeSyncEvents, );
      TRY(finalize, );
    }
    event_wake_fd = -1;
  }

  std::vector<std::pair<std::string, std::uint32_t>> handshake() const override {
    auto variables = identity();
    variables.emplace_back("cudbgDebuggerCapabilities",
                           CUDBG_DEBUGGER_CAPABILITY_SUSPEND_EVENTS |
                               CUDBG_DEBUGGER_CAPABILITY_REPORT_EXCEPTIONS_IN_EXITED_WARPS |
                               CUDBG_DEBUGGER_CAPABILITY_NO_CONTEXT_PUSH_POP_EVENTS);
    variables.emplace_back("cudbgIpcFlag", 1);
    return variables;
  }

  void start(int wake_fd) override {
    // The threads that it starts must not take the user's Ctrl-C from a blocking read of ours.
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    const ScopeExit unblock([&] { pthread_sigmask(SIG_SETMASK, &before, nullptr); });
    for (const auto& [name, value] : identity()) *find<std::uint32_t>(name.c_str()) = value;
    require("cudbgGetAPI",
            find<decltype(cudbgGetAPI)>("cudbgGetAPI")(version_.first, version_.second, revision_, &api_));
    event_wake_fd = wake_fd;
    MUST(setNotifyNewEventCallback41, [](CUDBGEventCallbackData41*) { eventfd_write(event_wake_fd, 1); });
    const CUDBGResult result = TRY(initialize, );
    if (result != CUDBG_ERROR_SOME_DEVICES_WATCHDOGGED) require("initialize", result);
    MUST(setKernelLaunchNotificationMode, CUDBG_KNL_LAUNCH_NOTIFY_DEFER);
  }

  std::vector<DriverEvent> take_events() override {
    std::vector<DriverEvent> events;
    for (const CUDBGEventQueueType queue : {CUDBG_EVENT_QUEUE_TYPE_SYNC, CUDBG_EVENT_QUEUE_TYPE_ASYNC}) {
      CUDBGEvent event{};
      while (TRY(getNextEvent, queue, &event) == CUDBG_SUCCESS && event.kind != CUDBG_EVENT_INVALID) {
        owes_acknowledgement_ = owes_acknowledgement_ || queue == CUDBG_EVENT_QUEUE_TYPE_SYNC;
        if (std::optional<DriverEvent> known = decode(event)) events.push_back(std::move(*known));
      }
    }
    return events;
  }

  void acknowledge() override {
    if (std::exchange(owes_acknowledgement_, false)) MUST(acknowledgeSyncEvents, );
  }

  std::unique_ptr<Gpu> open_gpu(unsigned number) override { return std::make_unique<RealGpu>(api_, number); }

  void prepare_detach() override { MUST(clearAttachState, ); }
  void request_detach(std::uint32_t flags) override { MUST(requestCleanupOnDetach, flags); }

 private:
  template <typename T>
  T* find(const char* name) const {
    void* symbol = dlsym(library_, name);
    if (!symbol)
      throw Error(ErrorKind::Unsupported, "The driver has no debugger interface ({} is missing).", name);
    return reinterpret_cast<T*>(symbol);
  }

  // Our copy of the library and the program's find each other by these.
  std::vector<std::pair<std::string, std::uint32_t>> identity() const {
    return {{"cudbgApiClientPid", getpid()}, {"cudbgApiClientRevision", revision_}, {"cudbgSessionId", 0}};
  }

  std::optional<DriverEvent> decode(const CUDBGEvent& event) {
    using enum DriverEvent::Kind;
    if (event.kind == CUDBG_EVENT_ALL_DEVICES_SUSPENDED) return DriverEvent{Suspended};
    if (event.kind == CUDBG_EVENT_DETACH_COMPLETE) return DriverEvent{Detached};
    if (event.kind == CUDBG_EVENT_ELF_IMAGE_UNLOADED)
      return DriverEvent{ImageUnloaded, event.cases.elfImageUnloaded.dev,
                         event.cases.elfImageUnloaded.handle};
    if (event.kind == CUDBG_EVENT_INTERNAL_ERROR) require("to go on", event.cases.internalError.errorType);
    if (event.kind != CUDBG_EVENT_ELF_IMAGE_LOADED) return std::nullopt;
    const auto image = event.cases.elfImageLoaded;
    auto contents = std::make_shared<Bytes>(std::size_t{image.size});
    MUST(getElfImageByHandle, image.dev, image.handle, CUDBG_ELF_IMAGE_TYPE_RELOCATED, contents->data(),
         contents->size());
    return DriverEvent{ImageLoaded, image.dev, image.handle, std::move(contents),
                       (image.properties & CUDBG_ELF_IMAGE_PROPERTIES_SYSTEM) != 0};
  }

  void* library_;
  std::pair<std::uint32_t, std::uint32_t> version_;
  std::uint32_t revision_ = 0;
  CUDBGAPI api_ = nullptr;
  bool owes_acknowledgement_ = false;
};

}  // namespace

bool has_debugger_api() {
  return true;
}

std::unique_ptr<Driver> open_driver(const std::string& library) {
  return std::make_unique<RealDriver>(library);
}

}  // namespace lanedb::cuda

#else

namespace lanedb::cuda {

bool has_debugger_api() {
  return false;
}

std::unique_ptr<Driver> open_driver(const std::string& /*library*/) {
  throw Error(ErrorKind::Unsupported, "This lanedb was built without cudadebugger.h.");
}

}  // namespace lanedb::cuda

#endif
