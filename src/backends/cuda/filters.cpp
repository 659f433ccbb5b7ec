// Which hits the debugger wants to hear of.

#include <algorithm>

#include "backends/cuda/device.h"
#include "base/error.h"
#include "predicate/interpreter.h"

namespace lanedb::cuda {
namespace {

using predicate::Identity;
using predicate::Outcome;

Outcome identity_of(const Warp& warp, int lane, Identity identity, unsigned axis) {
  const WorkItem item = warp.work_item(lane);
  switch (identity) {
    case Identity::GlobalId:
      return item.global_id.at(axis);
    case Identity::LocalId:
      return item.local_id->at(axis);
    case Identity::GroupId:
      return item.group_id->at(axis);
    case Identity::LocalSize:
      return item.local_size->at(axis);
    case Identity::GlobalSize:
      return item.global_size->at(axis);
    case Identity::GlobalOffset:
      return 0;
    case Identity::Dimensions:
      return item.dimensions;
    case Identity::Lane:
      return lane;
  }
  return std::nullopt;
}

LaneMask lanes_with(const Warp& warp, const Dim3& global_id) {
  const Dim3& size = warp.launch->shape.threads;
  if (Dim3{global_id[0] / size[0], global_id[1] / size[1], global_id[2] / size[2]} != warp.block) return {};
  for (const int lane : warp.valid)
    if (warp.work_item(lane).global_id == global_id) return LaneMask::only(lane);
  return {};
}

}  // namespace

// If the lane has yet to come to the site, which is then `later`, only what follows from its indices is
// known.
class Device::LaneAtSite final : public predicate::Environment {
 public:
  LaneAtSite(Device& device, const Warp& warp, int lane, std::optional<Pc> later, Recording* keeper = nullptr)
      : device_(device), warp_(warp), lane_{warp.id, lane}, later_(later), keeper_(keeper) {}

  Outcome input(const predicate::Node& node) const override {
    if (node.code == predicate::Code::Id)
      return identity_of(warp_, lane_.lane, Identity(node.number), node.offset);
    if (node.code == predicate::Code::FrameBase)
      return later_ ? Outcome{} : device_.lane_of(lane_).frames().front().base.offset;
    const Register id{static_cast<std::uint32_t>(node.number)};
    if (raw(id) >> 24 == 0 || node.offset + node.size > 4) return std::nullopt;
    const Outcome word = later_ ? derive(id) : Outcome(device_.read_variable_register(lane_, id));
    return word ? Outcome((*word >> 8 * node.offset) % (std::uint64_t{1} << 8 * node.size)) : std::nullopt;
  }

  Outcome load(Address address, unsigned size) const override {
    std::uint64_t value = 0;
    if (keeper_ && address.space == Space::Generic) keeper_->keep(address.offset, size);
    try {
      const bool is_read =
          !later_ && device_.read(lane_, address, mutable_view_of(value).first(size)) == size;
      return is_read ? Outcome(value) : std::nullopt;
    } catch (const Error&) {
      // The debugger will meet the same error, and report it.
      return std::nullopt;
    }
  }

 private:
  Outcome derive(Register id) const {
    const Images::Place place = device_.images_.find(*later_);
    const auto derivation = place && !device_.altered_grids_.contains(warp_.grid)
                                ? place.cubin->derive(*later_, id)
                                : std::nullopt;
    if (!derivation || !derivation->formula || derivation->word > 1) return std::nullopt;
    const Outcome value = derivation->formula->evaluate(warp_.indices(lane_.lane));
    return value ? Outcome(*value >> 32 * derivation->word) : std::nullopt;
  }

  Device& device_;
  const Warp& warp_;
  LaneRef lane_;
  std::optional<Pc> later_;
  Recording* keeper_;
};

const FilterState* Device::filter_state(SiteId /*site*/) {
  static const FilterState state = {true,
                                    "decided from the lanes' indices and registers, at each stop of the GPU"};
  return link_->options().fast_paths ? &state : nullptr;
}

bool Device::holds(const SiteFilter& filter, const Warp& warp, std::optional<Pc> later) {
  const LaneMask present = later ? warp.valid : warp.active;
  if (std::find(filter.threads.begin(), filter.threads.end(), warp.id) != filter.threads.end()) return true;
  for (const Dim3& wanted : filter.work_items)
    if (!(lanes_with(warp, wanted) & present).empty()) return true;
  for (const SiteCondition& condition : filter.conditions) {
    if (condition.thread.value_or(warp.id) != warp.id) continue;
    for (const int lane : condition.work_item ? lanes_with(warp, *condition.work_item) & present : present) {
      if (condition.predicate.empty() ||
          predicate::matters(predicate::run(condition.predicate, LaneAtSite(*this, warp, lane, later))))
        return true;
    }
  }
  return false;
}

bool Device::matters(const Site& site, const Warp& warp) {
  return !site.filter || holds(*site.filter, warp, std::nullopt);
}

Recording Device::record(const Site& site, const Warp& warp) {
  Recording recording(*gpu_, images_, warp);
  if (!site.filter) return recording;
  for (const SiteCondition& condition : site.filter->conditions) {
    for (const int lane : condition.predicate.empty() ? LaneMask{} : warp.active)
      predicate::run(condition.predicate, LaneAtSite(*this, warp, lane, std::nullopt, &recording));
  }
  return recording;
}

bool Device::may_matter(Pc pc, const Warp& warp) {
  const std::optional<SiteFilter>& filter = sites_.at(pc).filter;
  return !filter || holds(*filter, warp, pc);
}

}  // namespace lanedb::cuda
