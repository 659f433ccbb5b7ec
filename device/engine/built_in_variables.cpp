#include "device/engine/built_in_variables.h"

#include <algorithm>

#include "base/lanes.h"

namespace lanedb::engine {
namespace {

using spv::BuiltIn;

constexpr BuiltIn supported[] = {
    BuiltIn::GlobalInvocationId,
    BuiltIn::LocalInvocationId,
    BuiltIn::WorkgroupId,
    BuiltIn::NumWorkgroups,
    BuiltIn::WorkgroupSize,
    BuiltIn::EnqueuedWorkgroupSize,
    BuiltIn::GlobalSize,
    BuiltIn::GlobalOffset,
    BuiltIn::WorkDim,
    BuiltIn::GlobalLinearId,
    BuiltIn::LocalInvocationIndex,
    BuiltIn::SubgroupSize,
    BuiltIn::SubgroupMaxSize,
    BuiltIn::NumSubgroups,
    BuiltIn::NumEnqueuedSubgroups,
    BuiltIn::SubgroupId,
    BuiltIn::SubgroupLocalInvocationId,
    BuiltIn::SubgroupEqMask,
    BuiltIn::SubgroupGeMask,
    BuiltIn::SubgroupGtMask,
    BuiltIn::SubgroupLeMask,
    BuiltIn::SubgroupLtMask,
};
static_assert(std::size(supported) * built_in_size <= built_ins_size);

Dim3 to_global(const abi::LaunchRecord& launch, const Group& group, Dim3 id) {
  for (int axis = 0; axis < 3; ++axis)
    id[axis] += launch.global_offset[axis] + group.id[axis] * launch.local_size[axis];
  return id;
}

std::optional<Dim3> shared_value(const abi::LaunchRecord& launch, const Thread& thread, BuiltIn variable) {
  const Group& group = *thread.group;
  // clang-format off
  switch (variable) {
    case BuiltIn::WorkgroupId: return group.id;
    case BuiltIn::NumWorkgroups: return group_counts(launch);
    case BuiltIn::WorkgroupSize: return group.size;
    case BuiltIn::EnqueuedWorkgroupSize: return launch.local_size;
    case BuiltIn::GlobalSize: return launch.global_size;
    case BuiltIn::GlobalOffset: return launch.global_offset;
    case BuiltIn::WorkDim: return Dim3{launch.dimensions};
    case BuiltIn::SubgroupSize: return Dim3{static_cast<unsigned>(std::popcount(thread.frames[0].entered))};
    case BuiltIn::SubgroupMaxSize: return Dim3{launch.width};
    case BuiltIn::NumSubgroups: return Dim3{group.threads.size()};
    case BuiltIn::NumEnqueuedSubgroups: return Dim3{(volume(launch.local_size) + launch.width - 1) / launch.width};
    case BuiltIn::SubgroupId: return Dim3{thread.index};
    default: return std::nullopt;
  }
  // clang-format on
}

Dim3 lane_value(const abi::LaunchRecord& launch, const Thread& thread, BuiltIn variable, unsigned lane,
                const Dim3& local_id) {
  const std::uint64_t present = thread.frames[0].entered;
  // clang-format off
  switch (variable) {
    case BuiltIn::GlobalInvocationId: return to_global(launch, *thread.group, local_id);
    case BuiltIn::LocalInvocationId: return local_id;
    case BuiltIn::LocalInvocationIndex: return {thread.index * launch.width + lane};
    case BuiltIn::SubgroupLocalInvocationId: return {lane};
    case BuiltIn::SubgroupEqMask: return {std::uint64_t{1} << lane};
    case BuiltIn::SubgroupGeMask: return {present & ~low_bits(lane)};
    case BuiltIn::SubgroupGtMask: return {present & ~low_bits(lane + 1)};
    case BuiltIn::SubgroupLeMask: return {low_bits(lane + 1)};
    case BuiltIn::SubgroupLtMask: return {low_bits(lane)};
    default: break;
  }
  // clang-format on
  const Dim3 id = to_global(launch, *thread.group, local_id);
  std::uint64_t linear = 0;
  for (int axis = 2; axis >= 0; --axis)
    linear = linear * launch.global_size[axis] + id[axis] - launch.global_offset[axis];
  return {linear};
}

void write_lane(std::uint32_t* planes, unsigned width, unsigned lane, const Dim3& value) {
  for (unsigned axis = 0; axis < 3; ++axis) {
    planes[2 * axis * width + lane] = static_cast<std::uint32_t>(value[axis]);
    planes[(2 * axis + 1) * width + lane] = static_cast<std::uint32_t>(value[axis] >> 32);
  }
}

}  // namespace

std::optional<unsigned> built_in_index(BuiltIn variable) {
  const auto* found = std::find(std::begin(supported), std::end(supported), variable);
  if (found == std::end(supported)) return std::nullopt;
  return static_cast<unsigned>(found - supported);
}

void write_built_ins(const abi::LaunchRecord& launch, Thread& thread, std::uint32_t which) {
  const unsigned width = launch.width;
  const Dim3& size = thread.group->size;
  for (const int index : LaneMask(which)) {
    auto* planes =
        reinterpret_cast<std::uint32_t*>(thread.stack + std::size_t{built_in_size} * index * width);
    if (const std::optional<Dim3> shared = shared_value(launch, thread, supported[index])) {
      for (unsigned lane = 0; lane < width; ++lane) write_lane(planes, width, lane, *shared);
      continue;
    }
    Dim3 id = abi::local_id(thread.index * width, size);
    for (unsigned lane = 0; lane < width; ++lane) {
      write_lane(planes, width, lane, lane_value(launch, thread, supported[index], lane, id));
      for (int axis = 0; axis < 3 && ++id[axis] == size[axis]; ++axis) id[axis] = 0;
    }
  }
}

Dim3 global_id(const abi::LaunchRecord& launch, const Thread& thread, unsigned lane) {
  return to_global(launch, *thread.group,
                   abi::local_id(thread.index * launch.width + lane, thread.group->size));
}

Dim3 group_counts(const abi::LaunchRecord& launch) {
  Dim3 counts;
  for (int axis = 0; axis < 3; ++axis)
    counts[axis] = (launch.global_size[axis] - 1) / launch.local_size[axis] + 1;
  return counts;
}

}  // namespace lanedb::engine
