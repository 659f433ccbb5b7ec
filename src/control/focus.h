#pragma once

#include <cstddef>
#include <optional>

#include "base/lanes.h"

namespace lanedb {

// A thread as the user numbers it: `inferior.thread`.
struct ThreadKey {
  int inferior = 1;
  ThreadId thread{};

  auto operator<=>(const ThreadKey&) const = default;
};

// What a command acts on.
struct Focus {
  int inferior = 1;
  std::optional<ThreadId> thread;  // absent if the inferior has none
  int lane = 0;
  std::size_t level = 0;  // of the frame

  ThreadKey key() const { return {inferior, thread.value_or(ThreadId{})}; }
  LaneRef lane_ref() const { return {thread.value_or(ThreadId{}), lane}; }
  bool operator==(const Focus&) const = default;
};

}  // namespace lanedb
