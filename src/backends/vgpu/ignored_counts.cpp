#include "backends/vgpu/ignored_counts.h"

#include <algorithm>
#include <cstddef>

#include "device/abi/filters.h"

namespace lanedb::vgpu {

void IgnoredCounts::clear() {
  for (const Counter& counter : counters_)
    if (counter.hits->is_with(this)) counter.hits->recall();
  counters_.clear();
}

std::uint64_t IgnoredCounts::counter_for(const std::shared_ptr<IgnoredHits>& hits) {
  for (std::size_t index = 0; index < counters_.size(); ++index)
    if (counters_[index].hits == hits) return index + 1;
  if (!hits || counters_.size() == abi::Filters::max_counters) return 0;
  const std::uint64_t address =
      link_.arena().filters + offsetof(abi::Filters, counters) + counters_.size() * sizeof(abi::Counter);
  counters_.push_back({hits, address});
  // An earlier debugger may have left a count there.
  link_.write(address, view_of(abi::Counter{}));
  return counters_.size();
}

void IgnoredCounts::borrow(const SiteFilter& filter) {
  if (filter.conditions.size() != 1 || !link_.is_at_hook()) return;
  for (std::size_t index = 0; index < counters_.size(); ++index) {
    Counter& counter = counters_[index];
    if (counter.hits != filter.conditions[0].ignored || counter.hits->is_with(this)) continue;
    counter.count = counter.hits->borrow(
        this, [this, index](std::uint64_t most) { return withdraw(counters_[index], most); });
    link_.write(counter.address, view_of(abi::Counter{.count = static_cast<std::uint32_t>(counter.count)}));
  }
}

void IgnoredCounts::remember() {
  for (Counter& counter : counters_)
    if (counter.hits->is_with(this)) withdraw(counter, 0);
}

std::uint64_t IgnoredCounts::withdraw(Counter& counter, std::uint64_t most) const {
  const bool is_there = link_.incarnation() == incarnation_ && link_.has_process();
  const auto set = [&](std::size_t field, std::uint64_t value) {
    if (is_there && most != 0)
      link_.write(counter.address + field, view_of(static_cast<std::uint32_t>(value)));
  };
  set(offsetof(abi::Counter, is_frozen), 1);
  abi::Counter found{};
  if (is_there &&
      link_.process().read({}, generic_address(counter.address), mutable_view_of(found)) == sizeof found)
    counter.count = std::min<std::uint64_t>(counter.count, found.count);
  const std::uint64_t before = counter.count;
  counter.count -= std::min(most, before);
  set(offsetof(abi::Counter, count), counter.count);
  set(offsetof(abi::Counter, is_frozen), 0);
  return before;
}

}  // namespace lanedb::vgpu
