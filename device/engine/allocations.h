#pragma once

#include <cstdint>
#include <vector>

namespace lanedb::engine {

struct Allocation {
  std::uint64_t begin = 0;
  std::uint64_t size = 0;

  bool contains(std::uint64_t address, std::uint64_t bytes) const {
    return bytes <= size && address - begin <= size - bytes;
  }
  auto operator<=>(const Allocation&) const = default;
};

// The engine's own copy of the registered allocations, which it reads without a lock. While a launch is
// open, memory that is released stays allocated.
class AllocationTable {
 public:
  void open_launch();
  void close_launch();

  // The allocation that holds an address, or an empty one. `hint` remembers where it was found.
  Allocation find(std::uint64_t address, std::uint32_t& hint) {
    if (hint < sorted_.size() && sorted_[hint].contains(address, 1)) return sorted_[hint];
    return search(address, hint);
  }

  // Whether any allocation has a byte in this range.
  bool overlaps(Allocation range) const;

 private:
  Allocation search(std::uint64_t address, std::uint32_t& hint);
  bool refresh();

  std::vector<Allocation> sorted_;  // and disjoint
  std::uint64_t generation_ = 0;
};

}  // namespace lanedb::engine
