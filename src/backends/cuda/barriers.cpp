// Taking one warp across a barrier. The rest of its block must come up to it, though some of those warps
// stand at hits that have not been reported, and others will pass breakpoints. Each such hit is recorded, and
// is reported later from the recording.

#include <fmt/core.h>

#include <algorithm>

#include "backends/cuda/device.h"
#include "backends/cuda/paths.h"

namespace lanedb::cuda {
namespace {

using cubin::kInstructionSize;

constexpr std::chrono::seconds kNoticeInterval{5};

}  // namespace

// Without the warp itself. A block's warps have consecutive numbers.
std::vector<ThreadId> Device::block_of(ThreadId thread) {
  std::vector<ThreadId> others;
  const Warp* warp = warps_.find(thread);
  for (std::uint64_t index = 0; warp && index < kWarpSize; ++index) {
    const Warp* other = warps_.find(ThreadId{raw(thread) - warp->index + index});
    if (other && other != warp && other->is_in_block_of(*warp)) others.push_back(other->id);
  }
  return others;
}

std::set<Pc> Device::sites_for(const Warp& warp) {
  std::set<Pc> sites = site_addresses();
  std::erase_if(sites, [&](Pc pc) { return !may_matter(pc, warp); });
  return sites;
}

bool Device::may_lose_hits(ThreadId thread) {
  const std::vector<ThreadId> others = block_of(thread);
  return std::any_of(others.begin(), others.end(),
                     [&](ThreadId other) { return !sites_for(*warps_.find(other)).empty(); });
}

// It stands at a site, and would trap as soon as it ran. One that waits in a barrier stands after it.
bool Device::is_due(const Warp& warp) const {
  return sites_.contains(warp.active_pc()) && !moved_.contains(warp.id) &&
         !std::binary_search(trapped_.begin(), trapped_.end(), warp.id) &&
         !is_barrier(images_, warp.active_pc() - kInstructionSize);
}

void Device::record_hits(ThreadId mover) {
  for (const ThreadId thread : block_of(mover)) {
    const Warp& warp = *warps_.find(thread);
    const auto site = sites_.find(warp.active_pc());
    if (site == sites_.end()) continue;
    // The debugger has this one's hit, and will come back to it.
    if (held_.contains(thread) && !shown_.contains(thread))
      shown_.emplace(thread, record(site->second, warp));
    if (hits_.erase(thread) == 0 && !is_due(warp)) continue;
    moved_.insert(thread);
    // It is the warp itself that is judged and recorded, not an earlier recording that stands in for it.
    auto earlier = shown_.extract(thread);
    forget_lanes();
    if (matters(site->second, warp)) recorded_.emplace(thread, record(site->second, warp));
    forget_lanes();
    shown_.insert(std::move(earlier));
  }
}

// The driver takes some 30 ms for each move.
void Device::show_escort_progress() {
  if (Clock::now() - last_notice_ < kNoticeInterval) return;
  last_notice_ = Clock::now();
  events_.push_back(
      {std::nullopt,
       Notice{fmt::format("[Bringing the block up to this barrier: {} hits recorded. To skip the rest, "
                          "press Ctrl-C and disable their breakpoints.]",
                          recorded_.size())}});
}

// Makes one move of a warp that may hit a breakpoint on its way. False if there is no need.
bool Device::escort_to_barrier(Move& move) {
  const Warp* mover = find(move.how.thread);
  if (!mover || !is_barrier(images_, mover->active_pc())) return false;
  const Pc barrier = mover->active_pc();
  catch_up();
  record_hits(move.how.thread);
  // They take turns, since one may be waiting for another.
  std::vector<ThreadId> others = block_of(move.how.thread);
  std::rotate(others.begin(), std::upper_bound(others.begin(), others.end(), move.escorted), others.end());
  for (const ThreadId thread : others) {
    const Warp& warp = *warps_.find(thread);
    const bool is_waiting = warp.active_pc() == barrier + kInstructionSize && !moved_.contains(thread);
    if (is_waiting || is_barrier(images_, warp.active_pc())) continue;
    const std::set<Pc> sites = sites_for(warp);
    if (!may_reach(images_, warp.active_pc(), sites) && (warp.active == warp.valid || sites.empty()))
      continue;
    if (std::exchange(move.escorted, thread) == ThreadId{}) last_notice_ = Clock::now();
    show_escort_progress();
    run_until(warp, {barrier}, std::nullopt);
    move.began = Clock::now();
    const Warp* moved = after_moving(thread);
    if (moved && sites_.contains(moved->active_pc())) hits_.insert(thread);
    return true;
  }
  return false;
}

void Device::cross_barrier(ThreadId thread) {
  const Warp mover = *warps_.find(thread);
  const std::vector<ThreadId> others = block_of(thread);
  std::uint64_t block = std::uint64_t{1} << mover.slot.warp;
  std::uint64_t lapped = 0;
  for (const ThreadId other : others) {
    const Warp& warp = *warps_.find(other);
    block |= std::uint64_t{1} << warp.slot.warp;
    if (moved_.contains(other) && warp.active_pc() == mover.active_pc() + kInstructionSize)
      lapped |= std::uint64_t{1} << warp.slot.warp;
  }
  install({});
  // In a loop they stand where the last crossing left them, and would count as having arrived.
  if (lapped != 0) run_watched(mover, lapped, mover.active_pc());
  run_watched(mover, block, mover.active_pc() + kInstructionSize);
  // In a loop they may stand where they stood, so catch_up() would not see that they have moved.
  for (const ThreadId other : others) {
    const Warp* warp = after_moving(other);
    if (warp && sites_.contains(warp->active_pc())) hits_.insert(other);
  }
}

std::optional<Event> Device::next_recorded_hit() {
  for (auto next = recorded_.begin(); next != recorded_.end();) {
    const ThreadId thread = next->first;
    if (held_.contains(thread)) {
      ++next;
      continue;
    }
    hide_recording(thread);
    const Warp& warp = shown_.emplace(thread, std::move(next->second)).first->second.warp();
    next = recorded_.erase(next);
    const auto site = sites_.find(warp.active_pc());
    if (site != sites_.end() && matters(site->second, warp)) {
      held_.insert(thread);
      return Event{thread, SiteHit{site->second.id, warp.active}};
    }
    hide_recording(thread);
  }
  return std::nullopt;
}

void Device::hide_recording(ThreadId thread) {
  forget_lanes();
  shown_.erase(thread);
}

}  // namespace lanedb::cuda
