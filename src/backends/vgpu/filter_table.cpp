#include "backends/vgpu/filter_table.h"

#include <cstddef>

namespace lanedb::vgpu {

void FilterTable::add(const SiteFilter& filter, abi::SiteRecord& record, IgnoredCounts& counts) {
  const std::size_t first = conditions_.size();
  const std::size_t first_node = nodes_.size();
  for (const ThreadId thread : filter.threads) conditions_.push_back({.thread = raw(thread)});
  for (const Dim3& item : filter.work_items) conditions_.push_back({.has_item = 1, .item = item});
  for (const SiteCondition& condition : filter.conditions) {
    conditions_.push_back({condition.thread ? raw(*condition.thread) : 0, condition.work_item.has_value(),
                           condition.work_item.value_or(Dim3{}), static_cast<std::uint32_t>(nodes_.size()),
                           static_cast<std::uint32_t>(condition.predicate.size()),
                           counts.counter_for(condition.ignored)});
    nodes_.insert(nodes_.end(), condition.predicate.begin(), condition.predicate.end());
  }
  if (conditions_.size() > abi::Filters::max_conditions || nodes_.size() > abi::Filters::max_nodes) {
    conditions_.resize(first);
    nodes_.resize(first_node);
  }
  record.first_condition = static_cast<std::uint32_t>(first);
  record.condition_count = static_cast<std::uint32_t>(conditions_.size() - first);
}

void FilterTable::write(const EngineLink& link) const {
  link.write(link.arena().filters + offsetof(abi::Filters, conditions), conditions_);
  link.write(link.arena().filters + offsetof(abi::Filters, nodes), nodes_);
}

}  // namespace lanedb::vgpu
