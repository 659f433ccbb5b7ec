#pragma once

#include <array>
#include <cstdint>
#include <optional>

namespace lanedb {

// X, Y, Z, with X varying fastest. SYCL counts the other way round.
using Dim3 = std::array<std::uint64_t, 3>;

// Where a lane stands in its launch. Whatever a runtime cannot tell is absent, never guessed.
struct WorkItem {
  Dim3 global_id{};
  std::optional<Dim3> local_id;
  std::optional<Dim3> group_id;
  std::optional<Dim3> local_size;
  std::optional<Dim3> global_size;
  std::optional<Dim3> global_offset;
  std::optional<int> dimensions;
  std::optional<std::uint64_t> launch;  // unique for each submission
};

}  // namespace lanedb
