// Questions about a stopped device.
#include "backends/vgpu/device.h"

#include <algorithm>

#include "base/error.h"
#include "device/abi/addresses.h"
#include "symbols/type.h"

namespace lanedb::vgpu {

std::uint64_t pointer_for(Address address) {
  if (address.offset & abi::space_bits) return address.offset;
  if (address.space == Space::Private) return abi::private_space + address.offset;
  return address.space == Space::Local ? abi::local_space + address.offset : address.offset;
}

namespace {

bool belongs_to_thread(std::uint64_t pointer) {
  return (pointer & abi::space_bits) == abi::private_space || (pointer & abi::space_bits) == abi::local_space;
}

}  // namespace

Device::Device(std::shared_ptr<EngineLink> link)
    : link_(std::move(link)), incarnation_(link_->incarnation()), info_(link_->process().info()) {
  info_.device =
      DeviceInfo{abi::device_name, "0000:00:00.0", abi::vendor_id, abi::device_id, abi::compute_units};
  refresh();
  announcements_.clear();
}

Device::Thread* Device::find(ThreadId id) {
  refresh();
  const auto found = threads_.find(id);
  return found == threads_.end() ? nullptr : &found->second;
}

Device::Thread& Device::get(ThreadId id) {
  Thread* thread = find(id);
  if (!thread) throw Error(ErrorKind::NotFound, "The thread has finished.");
  return *thread;
}

Lane Device::lane_of(LaneRef lane) {
  Thread& thread = get(lane.thread);
  if (thread.is_resumed && !link_->is_at_hook()) throw Error(ErrorKind::Usage, "Selected thread is running.");
  if (!thread.detail) {
    auto detail = std::make_unique<abi::ThreadDetail>();
    const std::size_t size =
        offsetof(abi::ThreadDetail, frames) + thread.record.frame_count * sizeof(abi::FrameRecord);
    link_->read(thread.record.detail, mutable_view_of(*detail).first(size));
    thread.detail = std::move(detail);
  }
  return {*link_, programs_, launch_, thread.record, *thread.detail, lane.lane};
}

bool Device::has_work_item(LaneRef lane) {
  const Thread* thread = find(lane.thread);
  return thread && LaneMask(thread->record.valid).contains(lane.lane);
}

std::vector<ModuleImage> Device::modules() {
  refresh();
  std::vector<ModuleImage> images;
  for (const auto& [base, program] : programs_) images.push_back(program->image());
  return images;
}

std::vector<ThreadId> Device::threads() {
  refresh();
  std::vector<ThreadId> ids;
  for (const auto& [id, thread] : threads_) ids.push_back(id);
  return ids;
}

bool Device::is_running(ThreadId id) {
  const Thread* thread = find(id);
  return thread && thread->is_resumed;
}

bool Device::is_blocked(ThreadId id) {
  return is_running(id) && link_->is_at_hook() && link_->arena().is_stalled != 0 && !has_new_orders_;
}

ThreadInfo Device::describe(ThreadId id) {
  const Thread* thread = find(id);
  if (!thread) return {"Finished sub-group"};
  std::string group = std::to_string(thread->record.group_id[0]);
  for (std::uint32_t axis = 1; axis < launch_.record.dimensions; ++axis)
    group += fmt::format(",{}", thread->record.group_id[axis]);
  return {fmt::format("Sub-group {} of group {}", thread->record.first_item / launch_.record.width, group)};
}

LaneState Device::lanes(ThreadId id) {
  const abi::ThreadRecord& record = get(id).record;
  return {static_cast<int>(launch_.record.width), true, LaneMask(record.valid), LaneMask(record.active)};
}

std::optional<WorkItem> Device::work_item(LaneRef lane) {
  return has_work_item(lane) ? std::optional(lane_of(lane).work_item()) : std::nullopt;
}

std::size_t Device::read(LaneRef lane, Address address, MutableByteView bytes) {
  const std::uint64_t pointer = pointer_for(address);
  if (belongs_to_thread(pointer)) return has_work_item(lane) ? lane_of(lane).read(pointer, bytes) : 0;
  if (const Program* program = find_program(programs_, pointer)) {
    const ByteView rest = ByteView(*program->image().contents).subspan(program->offset_of(pointer));
    const std::size_t size = std::min(rest.size(), bytes.size());
    std::copy_n(rest.begin(), size, bytes.begin());
    return size;
  }
  return has_ended() ? 0 : link_->process().read({}, generic_address(pointer), bytes);
}

std::size_t Device::write(LaneRef lane, Address address, ByteView bytes) {
  const std::uint64_t pointer = pointer_for(address);
  if (!has_ended()) link_->findings.note_assignment(lane, pointer, bytes.size());
  if (has_ended() || (belongs_to_thread(pointer) && !has_work_item(lane))) return 0;
  if (belongs_to_thread(pointer)) {
    prepare_to_write(lane.thread);
    return lane_of(lane).write(pointer, bytes);
  }
  prepare_to_write(pointer, bytes.size());
  return link_->process().write({}, generic_address(pointer), bytes);
}

std::vector<Buffer> Device::buffers() {
  std::vector<Buffer> all;
  for (const abi::Array<std::uint8_t>& one : link_->allocations()) all.push_back({one.address, one.count});
  return all;
}

Pc Device::pc(LaneRef lane) {
  const Thread& thread = get(lane.thread);
  if (!LaneMask(thread.record.active).contains(lane.lane)) return lane_of(lane).pc();
  return thread.standing.shown_pc.value_or(thread.record.pc);
}

std::optional<Bytes> Device::read_register(LaneRef lane, Register id) {
  return id == abi::pc_register ? bytes_of(pc(lane)) : lane_of(lane).read_register(id);
}

void Device::write_register(LaneRef lane, Register id, ByteView bytes) {
  if (id != abi::pc_register) {
    prepare_to_write(lane.thread);
    return lane_of(lane).write_register(id, bytes);
  }
  const auto destination = load<Pc>(bytes);
  if (destination == pc(lane)) return;
  link_->pause();
  Thread& thread = get(lane.thread);
  carry_out(thread, {.kind = abi::Request::Kind::Jump, .pc = destination});
  thread.standing = {};
}

std::optional<Address> Device::thread_local_address(ThreadId thread, ModuleId module, std::uint64_t offset) {
  if (!find(thread)) return std::nullopt;
  for (const auto& [base, program] : programs_) {
    if (program->image().id != module) continue;
    const spirv::Instruction definition = program->module().definition(static_cast<spirv::Id>(offset));
    if (const auto address = launch_.find_variable(*link_, base + definition.offset()))
      return generic_address(*address);
  }
  return std::nullopt;
}

std::optional<std::vector<DeviceFrame>> Device::call_stack(LaneRef reference) {
  const Lane lane = lane_of(reference);
  std::vector<DeviceFrame> frames;
  for (std::uint32_t depth = 0; depth < lane.frame_count(); ++depth)
    frames.push_back({depth == 0 ? pc(reference) : lane.pc(depth),
                      {Space::Private, lane.frame_base(depth)},
                      depth * abi::registers_per_frame});
  // numba-dpex wraps a kernel in a function that only gathers its arguments, and has no source.
  const auto has_lines = [&](Pc pc) {
    Program* program = find_program(programs_, pc);
    return program && program->has_lines(program->function_at(pc));
  };
  if (frames.size() > 1 && !has_lines(frames.back().pc) && has_lines(frames.end()[-2].pc)) frames.pop_back();
  return frames;
}

std::optional<Bytes> Device::returned_value(LaneRef lane, const Type& type) {
  return lane_of(lane).returned_value(type.size());
}

void Device::set_returned_value(LaneRef, const Type&, ByteView) {
  throw Error(ErrorKind::Unsupported, "A function on the virtual GPU cannot be made to return.");
}

void Device::kill() {
  if (has_ended()) return;
  link_->forget();
  link_->process().kill();
}

void Device::detach() {
  throw Error(ErrorKind::Unsupported, "The virtual GPU is detached from with its host process.");
}

}  // namespace lanedb::vgpu
