// Looking at a suspended GPU.

#include "backends/cuda/device.h"

#include <algorithm>

#include "backends/cuda/faults.h"
#include "base/error.h"
#include "symbols/type.h"

namespace lanedb::cuda {
namespace {

// No allocation ends inside one of these, except in a lane's or a block's own memory.
constexpr std::uint64_t kChunk = 256;
constexpr std::uint64_t kLargestTransfer = 1 << 20;
constexpr unsigned kFirstResultRegister = 4;
constexpr std::uint64_t kLargestResultInRegisters = 48;
constexpr int kReadsBeforeTrust = 1024;

// Whether the call before `pc` gets its result from the callee, and not through a pointer that it passes.
bool has_plain_result(const Images::Place& place, Pc pc) {
  const cubin::Flow* flow = place ? place.cubin->flow_of(*place.function) : nullptr;
  for (std::size_t end = flow ? flow->step_at(pc - 1).value_or(0) + 1 : 0; end > 0; --end) {
    const cubin::PtxInstruction& text = *flow->steps()[end - 1].text;
    if (text.operation.starts_with("call")) return text.operands.starts_with("(retval");
  }
  return false;
}

// What the call before `pc` has added to the stack pointer, to make its first argument.
std::optional<std::int64_t> result_offset(const Images& images, Pc pc) {
  for (pc -= 2 * cubin::kInstructionSize; images.find(pc); pc -= cubin::kInstructionSize) {
    const cubin::Sass instruction = *images.instruction_at(pc);
    if (instruction.flow() != cubin::Sass::Flow::Next) break;
    if (instruction.may_write(kFirstResultRegister)) return instruction.stack_offset();
  }
  return std::nullopt;
}

// The driver moves all or nothing, so the end of what can be reached is found by halving.
template <typename Transfer>
std::size_t transfer_some(Address address, std::size_t size, Transfer transfer) {
  std::size_t done = 0;
  for (std::size_t piece = std::min<std::size_t>(size, kLargestTransfer); done < size && piece > 0;) {
    piece = std::min(piece, size - done);
    if (transfer(address + done, done, piece)) {
      done += piece;
    } else {
      piece = piece > kChunk && done == 0 ? kChunk : piece / 2;
    }
  }
  return done;
}

bool is_variable_register(Register id) {
  return raw(id) >> 24 != 0;
}

RegisterFile file_of(Register id) {
  return static_cast<RegisterFile>(raw(id) >> kRegisterNumberBits);
}

unsigned number_in_file(Register id) {
  return raw(id) % (1U << kRegisterNumberBits);
}

}  // namespace

Device::Device(std::shared_ptr<Link> link, std::unique_ptr<Gpu> gpu)
    : link_(std::move(link)), gpu_(std::move(gpu)), info_(link_->process().info()) {
  info_.device = gpu_->describe();
  const std::string id =
      native::read_file(fmt::format("/sys/bus/pci/devices/{}/device", info_.device->location));
  info_.device->target_id = static_cast<unsigned>(std::strtoul(id.c_str(), nullptr, 16));
}

WarpAccess& Device::access_to(ThreadId thread) {
  const auto shown = shown_.find(thread);
  if (shown == shown_.end()) return *gpu_;
  shown->second.set_judging(is_released_);
  return shown->second;
}

const Warp* Device::find(ThreadId thread) {
  if (const auto shown = shown_.find(thread); shown != shown_.end()) return &shown->second.warp();
  if (only_fresh_ != thread) catch_up();
  return warps_.find(thread);
}

const Warp& Device::get(ThreadId thread) {
  const Warp* warp = find(thread);
  if (!warp) throw Error(ErrorKind::NotFound, "Warp {} is not stopped on the GPU.", raw(thread));
  return *warp;
}

const Warp& Device::get(LaneRef lane) {
  const Warp& warp = get(lane.thread);
  if (!warp.valid.contains(lane.lane))
    throw Error(ErrorKind::Unavailable, "SIMD lane {} holds no thread.", lane.lane);
  return warp;
}

const Lane& Device::lane_of(LaneRef lane) {
  const Warp& warp = get(lane);
  if (!lane_ || lane_->first != lane)
    lane_.emplace(lane, Lane(access_to(lane.thread), images_, warp, lane.lane, kernel_bases_));
  return lane_->second;
}

void Device::forget_lanes() {
  lane_.reset();
}

std::vector<ThreadId> Device::threads() {
  catch_up();
  std::vector<ThreadId> ids;
  for (const Warp& warp : warps_.all()) ids.push_back(warp.id);
  for (const auto& [id, recording] : shown_)
    if (!warps_.find(id)) ids.insert(std::lower_bound(ids.begin(), ids.end(), id), id);
  return ids;
}

// While the GPU runs, nothing is known of any warp.
bool Device::is_alive(ThreadId thread) {
  return find(thread) != nullptr;
}

ThreadInfo Device::describe(ThreadId thread) {
  const Warp* warp = find(thread);
  if (!warp) return {"Finished warp"};
  const Dim3& blocks = warp->launch->shape.blocks;
  std::string block = std::to_string(warp->block[0]);
  if (blocks[1] * blocks[2] > 1) block += fmt::format(",{}", warp->block[1]);
  if (blocks[2] > 1) block += fmt::format(",{}", warp->block[2]);
  return {fmt::format("Warp {} of block {}{}", warp->index, block,
                      shown_.contains(thread) ? " as recorded before a barrier" : "")};
}

// The driver is not asked to announce launches, since that slows them. So only those are known that have
// been running at a stop.
std::vector<LaunchInfo> Device::list(std::size_t most) {
  catch_up();
  std::set<std::uint64_t> running;
  for (const Warp& warp : warps_.all()) running.insert(warp.grid);
  std::vector<LaunchInfo> all;
  for (auto entry = warps_.grids().rbegin(); entry != warps_.grids().rend() && !has_ended_; ++entry) {
    const auto& [id, grid] = *entry;
    const bool is_running = running.contains(id);
    if (!is_running && most == 0) continue;
    if (!is_running) --most;
    const Images::Place place = images_.find(grid.shape.entry);
    const WorkItem item = Warp{{}, {}, &grid}.work_item(0);
    all.push_back(LaunchInfo{id, is_running ? std::optional(grid.launch) : std::nullopt,
                             std::string(place ? place.function->name : "??"),
                             is_running               ? Progress::Running
                             : gpu_->has_finished(id) ? Progress::Finished
                                                      : Progress::Unknown,
                             *item.dimensions, *item.global_size, grid.shape.threads});
  }
  std::reverse(all.begin(), all.end());
  return all;
}

LaneState Device::lanes(ThreadId thread) {
  const Warp& warp = get(thread);
  return {kWarpSize, true, warp.valid, warp.active};
}

std::optional<WorkItem> Device::work_item(LaneRef lane) {
  const Warp* warp = find(lane.thread);
  return warp && warp->valid.contains(lane.lane) ? std::optional(warp->work_item(lane.lane)) : std::nullopt;
}

Pc Device::pc(LaneRef lane) {
  const Warp& warp = get(lane.thread);
  if (!warp.valid.contains(lane.lane)) return warp.active_pc();
  const bool is_plain = !fault_ || fault_of(images_, warp) == Fault::None;
  return is_plain ? warp.pcs.at(lane.lane) : lane_of(lane).pc();
}

std::optional<std::vector<DeviceFrame>> Device::call_stack(LaneRef lane) {
  return get(lane.thread).valid.contains(lane.lane) ? lane_of(lane).frames() : std::vector<DeviceFrame>{};
}

std::optional<Slot> Device::slot_of(LaneRef lane) {
  const Warp* warp = lane.thread != ThreadId{} ? find(lane.thread) : nullptr;
  return warp && warp->valid.contains(lane.lane) ? std::optional(warp->slot) : std::nullopt;
}

std::size_t Device::read(LaneRef lane, Address address, MutableByteView bytes) {
  if (has_ended_) return 0;
  if (const Images::Place place = images_.find(address.offset); place && address.space == Space::Generic) {
    const ByteView code = place.function->bytes.subspan(address.offset - place.function->range.begin);
    const std::size_t size = std::min(code.size(), bytes.size());
    std::copy_n(code.begin(), size, bytes.begin());
    return size;
  }
  const std::optional<Slot> slot = slot_of(lane);
  if (slot && address.space == Space::Parameter) return read_parameters(lane, address, bytes);
  return transfer_some(address, bytes.size(), [&](Address at, std::size_t offset, std::size_t size) {
    return access_to(lane.thread).read(slot, lane.lane, at, bytes.subspan(offset, size));
  });
}

std::size_t Device::read_parameters(LaneRef lane, Address address, MutableByteView bytes) {
  const Warp& warp = get(lane);
  const auto [entry, is_new] =
      parameters_.try_emplace({warp.grid, address.offset, bytes.size()}, bytes.size());
  Bytes& known = entry->second;
  if (is_new && !gpu_->read(warp.slot, lane.lane, address, known)) known.clear();
  std::copy(known.begin(), known.end(), bytes.begin());
  return known.size();
}

std::size_t Device::write(LaneRef lane, Address address, ByteView bytes) {
  if (has_ended_ || (address.space == Space::Generic && images_.find(address.offset))) return 0;
  const std::optional<Slot> slot = slot_of(lane);
  if (slot && address.space == Space::Parameter) altered_grids_.insert(get(lane).grid);
  parameters_.clear();
  std::size_t written = 0;
  const auto change = [&] {
    written = transfer_some(address, bytes.size(), [&](Address at, std::size_t offset, std::size_t size) {
      return access_to(lane.thread).write(slot, lane.lane, at, bytes.subspan(offset, size));
    });
  };
  if (slot && address.space == Space::Private) {
    altered_grids_.insert(get(lane).grid);
    lane_of(lane).change_all_copies(change);
  } else {
    change();
  }
  forget_lanes();
  return written;
}

// A condition is judged in up to a million lanes, and each read costs 20 microseconds. So a register that the
// PTX computes from indices alone is computed here, and one that holds a parameter is read once. At a stop
// that is done only for commands that go through many lanes.
std::optional<std::uint32_t> Device::read_variable_register(LaneRef lane, Register id) {
  const Warp& warp = get(lane);
  const bool is_innermost = cubin::number_of(id) >> kRegisterNumberBits == 0;
  if (!link_->options().fast_paths || !is_innermost || warp.fault != Fault::None ||
      altered_grids_.contains(warp.grid))
    return lane_of(lane).read(id);

  const Pc pc = warp.pcs.at(lane.lane);
  const auto [entry, is_new] = shortcuts_.try_emplace({warp.grid, pc, id});
  Shortcut& shortcut = entry->second;
  const auto derive = [&]() -> std::optional<std::uint32_t> {
    if (!shortcut.derivation || shortcut.derivation->word > 1) return std::nullopt;
    if (!shortcut.derivation->formula) return shortcut.first_value;
    const std::optional<std::uint64_t> value =
        shortcut.derivation->formula->evaluate(warp.indices(lane.lane));
    return value ? std::optional(static_cast<std::uint32_t>(*value >> 32 * shortcut.derivation->word))
                 : std::nullopt;
  };
  const bool is_trusted = is_released_ || shortcut.confirmations >= kReadsBeforeTrust;
  if (const std::optional<std::uint32_t> derived = is_trusted ? derive() : std::nullopt) return derived;
  const std::optional<std::uint32_t> value = lane_of(lane).read(id);
  if (const Images::Place place = images_.find(pc); is_new && value && place)
    shortcut = {place.cubin->derive(pc, id), *value};
  if (derive() != value) shortcut.derivation.reset();
  ++shortcut.confirmations;
  return value;
}

std::optional<Bytes> Device::read_register(LaneRef lane, Register id) {
  if (id == kPcRegister) return bytes_of(pc(lane));
  const Warp& warp = get(lane.thread);
  if (id == kExecutionMask) return bytes_of(static_cast<std::uint32_t>(warp.active.bits()));
  if (!warp.valid.contains(lane.lane)) return std::nullopt;
  std::optional<std::uint32_t> value;
  if (is_variable_register(id)) {
    value = read_variable_register(lane, id);
  } else if (id < kPcRegister && (file_of(id) != RegisterFile::General ||
                                  number_in_file(id) < access_to(lane.thread).register_count(warp.slot))) {
    value = access_to(lane.thread).read_register(warp.slot, lane.lane, file_of(id), number_in_file(id));
  }
  return value ? std::optional(bytes_of(*value)) : std::nullopt;
}

void Device::write_register(LaneRef lane, Register id, ByteView bytes) {
  const Warp& warp = get(lane);
  if (id == kPcRegister || id == kExecutionMask)
    throw Error(ErrorKind::Unsupported, "An NVIDIA GPU does not let a debugger change where a lane runs.");
  if (!read_register(lane, id)) throw Error(ErrorKind::Usage, "Attempt to assign to an unmodifiable value.");
  altered_grids_.insert(warp.grid);
  if (is_variable_register(id)) {
    const Lane& own = lane_of(lane);
    own.change_all_copies([&] { own.write(id, load<std::uint32_t>(bytes)); });
  } else {
    access_to(lane.thread)
        .write_register(warp.slot, lane.lane, file_of(id), number_in_file(id), load<std::uint32_t>(bytes));
  }
  forget_lanes();
}

// NVIDIA does not document this. A result lies in R4 and the registers after it as it would in memory, and a
// large one in the caller's frame, at an address that is passed in R4.
std::optional<Bytes> Device::returned_value(LaneRef lane, const Type& type) {
  const Pc here = pc(lane);
  if (type.resolved().is_record() && !has_plain_result(images_.find(here), here)) return std::nullopt;
  if (type.size() <= kLargestResultInRegisters) return read_result(lane, type.size());
  const std::optional<std::int64_t> offset = result_offset(images_, here);
  const std::optional<Bytes> stack = read_register(lane, *architecture_.stack_register());
  Bytes result(type.size());
  const bool is_read =
      offset && stack &&
      read(lane, Address{Space::Private, load<std::uint32_t>(*stack)} + *offset, result) == result.size();
  return is_read ? std::optional(result) : std::nullopt;
}

std::optional<Bytes> Device::read_result(LaneRef lane, std::uint64_t size) {
  Bytes result;
  for (unsigned number = kFirstResultRegister; result.size() < size; ++number) {
    const std::optional<Bytes> word = read_register(lane, user_register(RegisterFile::General, number));
    if (!word) return std::nullopt;
    result.insert(result.end(), word->begin(), word->end());
  }
  result.resize(size);
  return result;
}

void Device::set_returned_value(LaneRef /*lane*/, const Type& /*type*/, ByteView /*bytes*/) {
  throw Error(ErrorKind::Unsupported, "Can not force a return on this device.");
}

}  // namespace lanedb::cuda
