#include "backends/cuda/warps.h"

#include <algorithm>
#include <set>

#include "base/error.h"

namespace lanedb::cuda {
namespace {

std::uint64_t volume(const Dim3& size) {
  return size[0] * size[1] * size[2];
}

std::uint64_t flatten(const Dim3& index, const Dim3& size) {
  return index[0] + size[0] * (index[1] + size[1] * index[2]);
}

std::uint64_t warps_in_block(const GridShape& shape) {
  return (volume(shape.threads) + kWarpSize - 1) / kWarpSize;
}

}  // namespace

cubin::Indices Warp::indices(int lane) const {
  const Dim3& size = launch->shape.threads;
  const std::uint64_t flat = index * kWarpSize + lane;
  return {Dim3{flat % size[0], flat / size[0] % size[1], flat / size[0] / size[1]}, block, size,
          launch->shape.blocks};
}

WorkItem Warp::work_item(int lane) const {
  const auto [thread, group, threads, groups] = indices(lane);
  WorkItem item{{}, thread, group, threads, Dim3{}, Dim3{}, 1, launch->launch};
  for (int axis = 0; axis < 3; ++axis) {
    item.global_id.at(axis) = group.at(axis) * threads.at(axis) + thread.at(axis);
    item.global_size->at(axis) = groups.at(axis) * threads.at(axis);
    if (item.global_size->at(axis) > 1) item.dimensions = axis + 1;
  }
  return item;
}

Warp Warps::name(const WarpState& state) {
  const Grid& grid = grids_.at(state.grid);
  const std::uint64_t index = flatten(state.first_thread, grid.shape.threads) / kWarpSize;
  const std::uint64_t block = flatten(state.block, grid.shape.blocks);
  return {state, ThreadId{grid.first_id + block * warps_in_block(grid.shape) + index}, &grid, index};
}

void Warps::read_all(const std::set<Pc>* breakpoints) {
  all_.clear();
  const std::vector<WarpState> states = gpu_.warps();
  std::set<std::uint64_t> unseen;
  for (const WarpState& state : states)
    if (!grids_.contains(state.grid)) unseen.insert(state.grid);
  for (const std::uint64_t id : unseen) {
    const GridShape shape = gpu_.grid(id);
    if (volume(shape.threads) == 0)
      throw Error(ErrorKind::System, "The NVIDIA driver reports a block with no threads.");
    grids_.emplace(id, Grid{shape, grids_.size() + 1, next_id_});
    next_id_ += volume(shape.blocks) * warps_in_block(shape);
  }
  // A warp is large, so their numbers are sorted first.
  std::vector<std::pair<ThreadId, const WarpState*>> order;
  for (const WarpState& state : states)
    if (!state.valid.empty()) order.emplace_back(name(state).id, &state);
  std::sort(order.begin(), order.end());
  all_.reserve(order.size());
  for (const auto& [id, state] : order) {
    all_.push_back(name(*state));
    all_.back().is_own_trap = breakpoints && state->has_trapped && !breakpoints->contains(state->active_pc());
  }
}

const Warp* Warps::find(ThreadId id) const {
  const auto found =
      std::partition_point(all_.begin(), all_.end(), [&](const Warp& warp) { return warp.id < id; });
  return found != all_.end() && found->id == id ? &*found : nullptr;
}

const Warp* Warps::read_again(ThreadId id) {
  const Warp* old = find(id);
  if (!old) return nullptr;
  const auto entry = all_.begin() + (old - all_.data());
  const std::optional<WarpState> state = gpu_.warp(old->slot);
  if (state && state->grid == old->grid && name(*state).id == id) return &(*entry = name(*state));
  all_.erase(entry);
  return nullptr;
}

}  // namespace lanedb::cuda
