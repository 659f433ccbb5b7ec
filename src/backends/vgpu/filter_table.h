#pragma once

#include <vector>

#include "backends/vgpu/engine_link.h"
#include "backends/vgpu/ignored_counts.h"
#include "device/abi/filters.h"
#include "target/site_filter.h"

namespace lanedb::vgpu {

// The filters of all sites, as the engine takes them.
class FilterTable {
 public:
  // Makes a site's record name its filter. One that does not fit is left out, so that every hit is reported.
  void add(const SiteFilter& filter, abi::SiteRecord& record, IgnoredCounts& counts);
  void write(const EngineLink& link) const;

 private:
  std::vector<abi::ConditionRecord> conditions_;
  std::vector<predicate::Node> nodes_;
};

}  // namespace lanedb::vgpu
