#include "device/engine/sites.h"

#include <algorithm>

#include "base/lanes.h"

namespace lanedb::engine {
namespace {

Op* find_stop(Code& code, Pc pc) {
  const auto after = code.functions.upper_bound(pc);
  if (after == code.functions.begin()) return nullptr;
  Function& function = std::prev(after)->second;
  const std::optional<std::uint32_t> stop = function.find_stop(pc);
  return stop ? &function.ops[*stop] : nullptr;
}

bool runs_work_item(const Machine& machine, const abi::LaunchRecord& launch, const Dim3& item) {
  const Group& group = *machine.thread->group;
  std::uint64_t linear = 0;
  for (int axis = 2; axis >= 0; --axis) {
    const std::uint64_t local =
        item[axis] - launch.global_offset[axis] - group.id[axis] * launch.local_size[axis];
    if (local >= group.size[axis]) return false;
    linear = linear * group.size[axis] + local;
  }
  return LaneMask(machine.active).contains(static_cast<int>(linear - machine.thread->index * machine.width));
}

}  // namespace

void Sites::plant(Code& code, const abi::LaunchRecord& launch, std::span<abi::SiteRecord> records) {
  lift();
  launch_ = &launch;
  for (abi::SiteRecord& record : records) {
    Op* op = find_stop(code, record.pc);
    record.stop_pc = op ? record.pc / abi::module_span * abi::module_span + op->pc : 0;
    if (!op) continue;
    op->run = reach_site;
    planted_.push_back({op, &record});
  }
  std::sort(planted_.begin(), planted_.end(), [](const Planted& a, const Planted& b) { return a.op < b.op; });
}

void Sites::lift() {
  for (const Planted& site : planted_) site.op->run = site.op->action;
  planted_.clear();
}

bool Sites::passes_filter(const Machine& machine, const abi::SiteRecord& record) const {
  if (record.thread_count == 0 && record.item_count == 0) return true;
  for (std::uint32_t index = 0; index < abi::SiteRecord::filter_size; ++index)
    if ((index < record.thread_count && record.threads[index] == machine.thread->id) ||
        (index < record.item_count && runs_work_item(machine, *launch_, record.items[index])))
      return true;
  return false;
}

const Op* Sites::reach_site(Machine& machine, const Op* op) {
  const Sites& sites = *machine.sites;
  if (sites.are_ignored) return op->action(machine, op);
  auto site = std::partition_point(sites.planted_.begin(), sites.planted_.end(),
                                   [&](const Planted& one) { return one.op < op; });
  for (; site != sites.planted_.end() && site->op == op; ++site)
    if (sites.passes_filter(machine, *site->record)) return suspend(machine, op, abi::Stop::Site);
  return op == sites.gathering_point ? suspend(machine, op, abi::Stop::Gathered) : op->action(machine, op);
}

}  // namespace lanedb::engine
