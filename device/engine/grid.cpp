#include "device/engine/grid.h"

#include <algorithm>
#include <cstdlib>

#include "base/text.h"
#include "device/engine/built_in_variables.h"
#include "device/engine/flow.h"
#include "device/engine/live_launch.h"

namespace lanedb::engine {
namespace {

constexpr std::size_t default_resident_threads = 256;
constexpr std::size_t most_resident_memory = std::size_t{1} << 30;
constexpr std::size_t most_memory_kept = 64 << 20;
// In bytes of one lane.
constexpr std::uint64_t largest_stack = 64 << 20;
constexpr std::uint64_t room_for_debugger_calls = 32 << 10;
constexpr std::uint64_t room_for_unbounded_stack = 512 << 10;
constexpr std::uint64_t local_alignment = 128;

std::size_t resident_threads() {
  static const std::size_t count = [] {
    const char* text = std::getenv(abi::resident_threads_variable);
    const std::int64_t given = text ? parse_integer(text).value_or(0) : 0;
    return given > 0 ? std::min<std::size_t>(given, abi::max_threads) : default_resident_threads;
  }();
  return count;
}

void check_sizes(const Launch& launch) {
  std::uint64_t items = 1;
  for (int axis = 0; axis < 3; ++axis)
    if (launch.local_size[axis] == 0 || launch.local_size[axis] > max_work_group_size ||
        __builtin_mul_overflow(items, launch.global_size[axis], &items))
      throw Error(ErrorKind::Usage, "its range is invalid");
  if (volume(launch.local_size) > max_work_group_size)
    throw Error(ErrorKind::Usage, "its work-groups have more than {} work-items", max_work_group_size);
}

// In bytes of one lane, above the arguments.
std::uint64_t deepest_stack(const Code& code) {
  if (!code.has_unbounded_stack) return code.stack_size;
  std::uint64_t largest_frame = 0;
  for (const auto& [pc, function] : code.functions) {
    if (function.grows_stack) return largest_stack;
    largest_frame = std::max<std::uint64_t>(largest_frame, function.frame_size + function.frame_alignment);
  }
  return largest_frame * abi::max_frames;
}

}  // namespace

void Grid::begin(const Launch& launch, const Code& code) {
  tell_core_file(live_launch.state, abi::LiveLaunch::State::None);
  check_sizes(launch);
  code_ = &code;
  record_ = {record_.serial + 1,   code.width,         launch.dimensions, code.local_size,
             launch.global_offset, launch.global_size, launch.local_size};
  lay_out_arguments(launch);
  if (record_.local_memory_size > max_local_memory)
    throw Error(ErrorKind::Usage, "it needs {} bytes of local memory, and the device has {}",
                record_.local_memory_size, max_local_memory);
  const std::uint64_t needed = arguments_top_ + code.stack_size;
  if (needed > largest_stack) throw Error(ErrorKind::Usage, "it needs {} bytes of private memory", needed);

  stack_size_ = static_cast<std::uint32_t>(
      round_up(needed + (code.has_unbounded_stack ? room_for_unbounded_stack : room_for_debugger_calls), 64));
  // The odd planes keep the threads' stacks in different cache sets.
  stack_stride_ = origin_distance(stack_size_, code.width) + (std::size_t{stack_size_} + 4 * 10) * code.width;
  stack_in_use_ = std::min<std::uint64_t>(stack_size_, arguments_top_ + deepest_stack(code)) * code.width;
  local_stride_ = round_up(record_.local_memory_size + 1, local_alignment);
  threads_per_group_ = (volume(launch.local_size) + code.width - 1) / code.width;
  footprint_ = threads_per_group_ * 2 * needed * code.width + local_stride_;
  group_counts_ = group_counts(record_);
  progress_.unstarted = volume(launch.global_size) == 0 ? 0 : volume(group_counts_);
  group_capacity_ =
      std::max<std::size_t>(1, std::min({resident_threads() / threads_per_group_,
                                         most_resident_memory / footprint_, progress_.unstarted}));

  groups_.make_room(group_capacity_);
  threads_.make_room(capacity());
  stacks_.make_room(capacity() * stack_stride_);
  local_memory_.make_room(group_capacity_ * local_stride_);
  free_places_.make_room(group_capacity_);
  last_moves_.make_room(capacity());
  progress_.next_group = {};
  live_launch.threads = reinterpret_cast<std::uint64_t>(threads_.data());
  live_launch.threads_per_group = threads_per_group_;
  live_launch.used_groups = reinterpret_cast<std::uint64_t>(&progress_.used_groups);
  live_launch.unstarted_groups = reinterpret_cast<std::uint64_t>(&progress_.unstarted);
}

void Grid::end() {
  const bool has_failed = live_launch.state == abi::LiveLaunch::State::Failed;
  if (!has_failed) tell_core_file(live_launch.state, abi::LiveLaunch::State::None);
  if (!has_failed && progress_.used_groups * footprint_ > most_memory_kept) stacks_.release();
  progress_.used_groups = 0;
  progress_.free_count = 0;
}

void Grid::set_argument(std::size_t offset, std::uint32_t dword) {
  const std::size_t first = (offset - built_ins_size) / 4 * code_->width;
  initial_planes_.resize(std::max(initial_planes_.size(), first + code_->width));
  std::fill_n(&initial_planes_[first], code_->width, dword);
}

void Grid::lay_out_arguments(const Launch& launch) {
  const std::vector<Parameter>& parameters = launch.program->kernel(launch.kernel).parameters;
  if (launch.arguments.size() != parameters.size())
    throw Error(ErrorKind::Usage, "it takes {} arguments", parameters.size());
  initial_planes_.clear();
  std::uint64_t top = built_ins_size;
  std::vector<std::uint32_t> dwords;
  std::vector<Origin> origins;
  argument_arrays_.assign(parameters.size(), {});
  for (std::size_t index = 0; index < parameters.size(); ++index) {
    const ParameterLayout& layout = code_->parameters[index];
    Bytes bytes = launch.arguments[index];
    if (bytes.size() != parameters[index].size)
      throw Error(ErrorKind::Usage, "argument {} must have {} bytes", index, parameters[index].size);
    if (layout.copy_alignment != 0) {
      const std::uint64_t start = round_up(top, std::max<std::uint64_t>(layout.copy_alignment, 4));
      for (top = start; top - start < bytes.size(); top += 4)
        set_argument(top, load<std::uint32_t>(ByteView(bytes).subspan(top - start)));
      argument_arrays_[index] = {abi::private_space + start, bytes.size()};
      bytes = bytes_of(abi::private_space + start);
    } else if (parameters[index].kind == Parameter::Kind::LocalPointer) {
      const std::uint64_t start = round_up(record_.local_memory_size, local_alignment);
      record_.local_memory_size = start + std::min(load<std::uint64_t>(bytes), std::uint64_t{1} << 40);
      argument_arrays_[index] = {abi::local_space + start, record_.local_memory_size - start};
      bytes = bytes_of(abi::local_space + start);
    } else if (parameters[index].kind != Parameter::Kind::Value) {
      argument_arrays_[index] = {load<std::uint64_t>(bytes),
                                 index < launch.buffer_sizes.size() ? launch.buffer_sizes[index] : 0};
    }
    for (const ParameterLayout::Field field : layout.scalars) {
      const std::uint64_t value =
          load<std::uint64_t>(ByteView(bytes).subspan(field.offset)) & low_bits(field.bits);
      dwords.push_back(static_cast<std::uint32_t>(value));
      if (field.bits > 32) dwords.push_back(static_cast<std::uint32_t>(value >> 32));
      if (field.is_pointer) origins.push_back(argument_origin(index));
    }
  }
  dwords.insert(dwords.end(), origins.begin(), origins.end());
  arguments_top_ = static_cast<std::uint32_t>(round_up(top, code_->entry->frame_alignment));
  for (std::size_t index = 0; index < dwords.size(); ++index)
    set_argument(arguments_top_ + 4 * index, dwords[index]);
}

Group& Grid::admit() {
  const std::size_t place = next_place();
  tell_core_file(live_launch.starting_place, place + 1);
  progress_.free_count != 0 ? --progress_.free_count : ++progress_.used_groups;
  Group& group = groups_[place];

  Dim3 size;
  for (int axis = 0; axis < 3; ++axis)
    size[axis] = std::min(record_.local_size[axis],
                          record_.global_size[axis] - progress_.next_group[axis] * record_.local_size[axis]);
  const auto count = static_cast<std::uint32_t>((volume(size) + code_->width - 1) / code_->width);
  Thread* const slots = &threads_[place * threads_per_group_];
  group = {progress_.next_group, size, &local_memory_[place * local_stride_], {slots, count}, count};
  for (std::uint32_t index = 0; index < threads_per_group_; ++index) {
    Thread& thread = slots[index];
    thread.slot = static_cast<std::uint32_t>(&thread - threads_.data());
    thread.is_published = false;
    last_move(thread) = {};
    thread.is_finished = index >= count;
    if (!thread.is_finished) start(thread, group, index);
  }

  --progress_.unstarted;
  for (int axis = 0; axis < 3 && ++progress_.next_group[axis] == group_counts_[axis]; ++axis)
    progress_.next_group[axis] = 0;
  tell_core_file(live_launch.starting_place, std::uint64_t{0});
  return group;
}

void Grid::finish(const Thread& thread) {
  if (--thread.group->unfinished == 0)
    free_places_[progress_.free_count++] = static_cast<std::uint16_t>(place_of(*thread.group));
}

void Grid::save_progress(Journal& journal) const {
  journal.save(&progress_, sizeof progress_);
  journal.save(free_places_.data(), group_capacity_ * sizeof(std::uint16_t));
}

std::size_t Grid::save_group(Journal& journal, std::size_t place) const {
  journal.save(&groups_[place], sizeof(Group));
  journal.save(&local_memory_[place * local_stride_], local_stride_);
  return sizeof(Group) + local_stride_;
}

// What lies above the stack's top is saved too: a kernel that reads it uninitialised must get the same again.
std::size_t Grid::save_thread(Journal& journal, std::size_t slot) const {
  journal.save(&threads_[slot], sizeof(Thread));
  journal.save(&last_moves_[slot], sizeof(abi::Moment));
  journal.save(&stacks_[slot * stack_stride_], stack_in_use_);
  // The built-in variables hold no pointers, and so have no origins.
  const std::size_t built_ins = std::size_t{built_ins_size} * code_->width;
  journal.save(&stacks_[slot * stack_stride_ + origin_distance(stack_size_, code_->width) + built_ins],
               stack_in_use_ - built_ins);
  return sizeof(Thread) + 2 * stack_in_use_ - built_ins;
}

void Grid::start(Thread& thread, Group& group, std::uint32_t index) {
  const unsigned width = code_->width;
  thread.id = ++progress_.last_thread_id;
  thread.index = index;
  thread.group = &group;
  thread.stop = abi::Stop::None;
  thread.op = code_->entry->ops.data();
  thread.active =
      static_cast<Mask>(low_bits(std::min(width, static_cast<unsigned>(volume(group.size)) - index * width)));
  thread.stack = &stacks_[thread.slot * stack_stride_];
  thread.stack_size = stack_size_;
  thread.top = arguments_top_;
  thread.faulting = thread.debugger_calls = thread.path_count = thread.frame_count = 0;
  push_frame(thread, *code_->entry, nullptr, thread.active);
  write_built_ins(record_, thread, code_->used_built_ins);
  std::copy(initial_planes_.begin(), initial_planes_.end(),
            reinterpret_cast<std::uint32_t*>(thread.stack + std::size_t{built_ins_size} * width));
}

}  // namespace lanedb::engine
