// What lets the engine pass over hits of a site that cannot matter. The debugger writes it with the sites.
#pragma once

#include <array>
#include <cstdint>

#include "predicate/predicate.h"

namespace lanedb::abi {

// It holds in a lane where all that is set does. A predicate that fails holds.
struct ConditionRecord {
  std::uint64_t thread;  // 0 for any
  std::uint64_t has_item;
  std::array<std::uint64_t, 3> item;  // a global id
  std::uint32_t first_node;
  std::uint32_t node_count;  // 0 for no predicate
  std::uint64_t counter;     // the place in Filters::counters, from 1, of the hits to ignore; or 0
};

// The engine changes it all at once, and not while it is frozen. So the debugger can take from it at any
// time.
struct alignas(8) Counter {
  std::uint32_t count;
  std::uint32_t is_frozen;
};

struct Filters {
  static constexpr std::uint32_t max_conditions = 1 << 14;
  static constexpr std::uint32_t max_nodes = 1 << 16;
  static constexpr std::uint32_t max_counters = 256;

  std::array<ConditionRecord, max_conditions> conditions;
  std::array<predicate::Node, max_nodes> nodes;
  std::array<Counter, max_counters> counters;
};

}  // namespace lanedb::abi
