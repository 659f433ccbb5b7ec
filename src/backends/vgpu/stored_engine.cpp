#include "backends/vgpu/stored_engine.h"

#include <algorithm>
#include <map>

#include "arch/x86_registers.h"
#include "backends/vgpu/engine_link.h"
#include "base/error.h"
#include "base/interrupt.h"
#include "spirv/bits.h"

namespace lanedb::vgpu {
namespace {

using State = abi::LiveLaunch::State;

// Where what is made up here seems to lie. No process has these addresses.
constexpr std::uint64_t records_address = std::uint64_t{1} << 58;
constexpr std::uint64_t details_address = std::uint64_t{2} << 58;
constexpr std::uint64_t commands_address = std::uint64_t{3} << 58;

// Absent unless the address is in `source`, which is taken to lie at `start`.
template <typename Element>
std::optional<std::size_t> read_from(std::span<const Element> source, std::uint64_t start,
                                     std::uint64_t address, MutableByteView bytes) {
  if (address - start >= source.size_bytes()) return std::nullopt;
  const std::size_t count = std::min(bytes.size(), source.size_bytes() - (address - start));
  std::copy_n(reinterpret_cast<const std::uint8_t*>(source.data()) + (address - start), count, bytes.data());
  return count;
}

}  // namespace

template <typename T>
T StoredEngine::get(std::uint64_t address) const {
  T value{};
  if (core_->read({}, generic_address(address), mutable_view_of(value)) != sizeof value)
    throw Error(ErrorKind::Memory, "The core file lacks the memory at {:#x}.", address);
  return value;
}

StoredEngine::StoredEngine(std::shared_ptr<Target> core, const StoredProcess& process,
                           const abi::CoreIndex& index)
    : ForwardingTarget(*core), core_(std::move(core)), index_(index) {
  const auto require_version = [](std::uint64_t found, std::uint32_t known) {
    if (found != known)
      throw Error(ErrorKind::Unsupported,
                  "Its state is of version {}, and this lanedb reads version {}. Use the release that ran "
                  "the program.",
                  found, known);
  };
  require_version(index.version, abi::core_index_version);
  if (get(index.arena) != abi::magic) throw_damaged_state();
  require_version(get<std::uint32_t>(index.arena + offsetof(abi::Arena, version)), abi::version);
  arena_ = get<abi::Arena>(index.arena);
  if (is_at_hook())
    take_published(process);
  else
    take_live_launch();
  arena_.threads = {records_address, records_.size()};
  arena_.commands = commands_address;
  arena_.history = {};
}

bool StoredEngine::is_at_hook() const {
  for (const ThreadId thread : core_->threads()) {
    const Bytes pointer = core_->read_register({thread}, x86::kFsBase).value_or(Bytes());
    if (load<std::uint64_t>(pointer) == arena_.engine_thread) return core_->pc({thread}) == index_.hook;
  }
  return false;
}

void StoredEngine::take_published(const StoredProcess& process) {
  if (arena_.busy == 0) return;
  if (arena_.threads.count > abi::max_threads) throw_damaged_state();
  std::map<std::uint64_t, Pc> shown;
  const auto note = process.notes.find(CoreNote::DevicePcs);
  for (ByteView rest = note != process.notes.end() ? note->second : ByteView(); rest.size() >= 16;
       rest = rest.subspan(16))
    shown[load<std::uint64_t>(rest)] = load<Pc>(rest.subspan(8));
  for (std::uint64_t slot = 0; slot < arena_.threads.count; ++slot) {
    auto record = get<abi::ThreadRecord>(arena_.threads.address + slot * sizeof(abi::ThreadRecord));
    if (const auto found = shown.find(record.id); found != shown.end()) record.pc = found->second;
    records_.push_back(record);
  }
}

void StoredEngine::take_live_launch() {
  const auto launch = get<abi::LiveLaunch>(index_.live_launch);
  has_failed_ = launch.state == State::Failed;
  arena_.busy = has_failed_ || launch.state == State::Running;
  if (arena_.busy == 0) return;
  if (arena_.history.is_in_past != 0 || arena_.request.kind != abi::Request::Kind::None)
    throw Error(ErrorKind::Unavailable, "It was in the middle of going through its history.");

  const std::uint64_t groups = has_failed_ ? launch.failed_groups : get(launch.used_groups);
  const abi::LaunchRecord& record = arena_.launch;
  if (groups > abi::max_threads || launch.threads_per_group > abi::max_threads ||
      groups * launch.threads_per_group > abi::max_threads || record.width > abi::max_width ||
      std::count(record.local_size.begin(), record.local_size.end(), 0) != 0)
    throw_damaged_state();
  arena_.started_groups = 1;
  for (std::size_t axis = 0; axis < 3; ++axis)
    arena_.started_groups *=
        (record.global_size[axis] + record.local_size[axis] - 1) / record.local_size[axis];
  arena_.started_groups -= get(launch.unstarted_groups);
  arena_.message = {};
  if (has_failed_) std::copy(launch.failure.begin(), launch.failure.end(), arena_.message.begin());

  const std::uint64_t running = has_failed_ ? 0 : get(launch.running_thread);
  for (std::uint64_t slot = 0; slot < groups * launch.threads_per_group; ++slot) {
    check_interrupt();
    const std::uint64_t thread = launch.threads + slot * index_.layout.thread.size;
    const bool is_starting = slot / launch.threads_per_group + 1 == launch.starting_place;
    if (!is_starting && get<std::uint8_t>(thread + index_.layout.thread.is_finished) == 0)
      add_thread(thread, thread == running);
  }
}

void StoredEngine::add_thread(std::uint64_t address, bool is_running) {
  const abi::EngineLayout& layout = index_.layout;
  const std::uint64_t group = get(address + layout.thread.group);
  abi::ThreadRecord record{
      .id = get(address + layout.thread.id),
      .first_item = get<std::uint32_t>(address + layout.thread.index) * arena_.launch.width,
      .local_memory = get(group + layout.group.local_memory),
      .detail = details_address + details_.size() * sizeof(abi::ThreadDetail),
      .group_id = get<abi::Triple>(group + layout.group.id),
      .group_size = get<abi::Triple>(group + layout.group.extent)};
  abi::ThreadDetail& detail = details_.emplace_back();
  if (is_running) {
    const std::uint64_t items = record.group_size[0] * record.group_size[1] * record.group_size[2];
    const auto lanes =
        static_cast<unsigned>(std::min<std::uint64_t>(arena_.launch.width, items - record.first_item));
    record.active = record.valid = detail.frames[0].lanes =
        static_cast<std::uint32_t>(spirv::low_bits(lanes));
    record.frame_count = 1;
    running_thread_ = ThreadId{record.id};
  } else {
    const auto word = [&](std::uint32_t offset) { return get<std::uint32_t>(address + offset); };
    record.stop = abi::Stop{word(layout.thread.stop)};
    record.active = word(layout.thread.active);
    record.faulting = word(layout.thread.faulting);
    record.frame_count = word(layout.thread.frame_count);
    record.stack_top = word(layout.thread.top);
    record.stack_size = word(layout.thread.stack_size);
    record.stack = get(address + layout.thread.stack);
    describe_frames(address, record, detail);
  }
  records_.push_back(record);
}

// As the engine's DebugPort does.
void StoredEngine::describe_frames(std::uint64_t thread, abi::ThreadRecord& record,
                                   abi::ThreadDetail& detail) const {
  const abi::EngineLayout& layout = index_.layout;
  const auto word = [&](std::uint64_t address) { return get<std::uint32_t>(address); };
  const auto place = [&](std::uint32_t lanes, Pc pc) {
    for (const int lane : LaneMask(lanes)) detail.lane_pcs[lane] = pc;
  };
  if (record.frame_count == 0 || record.frame_count > abi::max_frames) throw_damaged_state();
  Pc module = 0;
  for (std::uint32_t depth = 0; depth < record.frame_count; ++depth) {
    const std::uint64_t frame = thread + layout.thread.frames + std::uint64_t{depth} * layout.frame.size;
    const Pc return_pc =
        depth == 0 ? 0 : module + word(get(frame + layout.frame.call) + layout.op.size + layout.op.pc);
    const std::uint64_t function = get(frame + layout.frame.function);
    module = get(function + layout.function.module_base);
    const auto values = get<std::array<std::uint64_t, 2>>(function + layout.function.values);
    const std::uint32_t lanes = word(frame + layout.frame.lanes);
    detail.frames[depth] = {return_pc,
                            {values[0], (values[1] - values[0]) / sizeof(abi::ValueRecord)},
                            word(frame + layout.frame.base),
                            lanes};
    place(word(frame + layout.frame.entered) & ~lanes, return_pc);
    const std::uint32_t end =
        word(depth + 1 == record.frame_count ? thread + layout.thread.path_count
                                             : frame + layout.frame.size + layout.frame.first_path);
    if (end > abi::max_width + 1) throw_damaged_state();
    for (std::uint64_t index = word(frame + layout.frame.first_path); index < end; ++index) {
      const std::uint64_t path = thread + layout.thread.paths + index * layout.path.size;
      place(word(path + layout.path.lanes), module + word(get(path + layout.path.op) + layout.op.pc));
    }
  }
  record.pc = module + word(get(thread + layout.thread.op) + layout.op.pc);
  record.valid = detail.frames[0].lanes;
  place(record.active, record.pc);
}

std::size_t StoredEngine::read(LaneRef lane, Address address, MutableByteView bytes) {
  const std::uint64_t at = address.offset;
  if (const auto count = read_from<abi::Arena>({&arena_, 1}, index_.arena, at, bytes)) return *count;
  if (const auto count = read_from<abi::ThreadRecord>(records_, records_address, at, bytes)) return *count;
  if (const auto count = read_from<abi::ThreadDetail>(details_, details_address, at, bytes)) return *count;
  if (at != commands_address) return core_->read(lane, address, bytes);
  std::fill(bytes.begin(), bytes.end(), 0);
  return bytes.size();
}

}  // namespace lanedb::vgpu
