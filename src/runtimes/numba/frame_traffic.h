#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "runtimes/numba/code_graph.h"

// What each block of a function reads from and writes to its stack frame.
namespace lanedb::numba {

// An offset from the stack pointer or from the frame pointer.
struct Place {
  Register base{};
  std::int64_t offset = 0;

  Place operator+(std::int64_t bytes) const { return {base, offset + bytes}; }
  auto operator<=>(const Place&) const = default;
};

struct Extent {
  Place place;
  std::int64_t size = 0;

  bool overlaps(const Extent& other) const {
    return place.base == other.place.base && place.offset < other.place.offset + other.size &&
           other.place.offset < place.offset + size;
  }
};

struct StackAccess {
  Pc pc = 0;
  Extent extent;
  bool is_store = false;
  std::optional<std::uint64_t> constant;  // that it stores
  std::vector<Place> copies;              // other places that are known to hold what it stores
  bool is_low_bit = false;                // it stores just that of the copies, as for a bool
  bool stores_first_argument = false;

  bool stores_zero() const { return constant == 0U; }
};

struct FrameTraffic {
  std::vector<std::vector<StackAccess>> accesses;  // for each block of the graph
  std::set<Place> cleared;                         // as every place is that is not a spill slot
  std::set<Place> escapes;                         // whose addresses are taken
  std::map<Pc, Place> first_arguments;  // of the calls that pass an address on the stack, by return address
  bool moves_stack = false;             // so that an offset from the stack pointer names no one place

  bool may_escape(Place place) const;
  // Whether a store through a pointer may reach it.
  bool changes_unseen(Place place) const;
};

FrameTraffic trace_frame(const CodeGraph& graph, bool has_frame_pointer);

}  // namespace lanedb::numba
