#pragma once

#include <memory>
#include <vector>

#include "backends/vgpu/engine_link.h"
#include "target/site_filter.h"

namespace lanedb::vgpu {

// The ignore counts that the engine counts down by itself.
class IgnoredCounts {
 public:
  explicit IgnoredCounts(const EngineLink& link) : link_(link), incarnation_(link.incarnation()) {}
  IgnoredCounts(const IgnoredCounts&) = delete;
  IgnoredCounts& operator=(const IgnoredCounts&) = delete;
  ~IgnoredCounts() { clear(); }

  // Gives all counts back, and frees their counters.
  void clear();
  // For ConditionRecord::counter. The engine must be at its hook, here and in borrow().
  std::uint64_t counter_for(const std::shared_ptr<IgnoredHits>& hits);
  // At a hit of a site with this filter.
  void borrow(const SiteFilter& filter);
  // Reads the counters, so that they outlast the process.
  void remember();

 private:
  struct Counter {
    std::shared_ptr<IgnoredHits> hits;
    std::uint64_t address = 0;
    std::uint64_t count = 0;  // as last seen
  };

  std::uint64_t withdraw(Counter& counter, std::uint64_t most) const;

  const EngineLink& link_;
  std::uint64_t incarnation_;
  std::vector<Counter> counters_;
};

}  // namespace lanedb::vgpu
