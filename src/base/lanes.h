#pragma once

#include <bit>
#include <cstdint>
#include <string>

#include "base/ids.h"

namespace lanedb {

// A set of up to 64 SIMD lanes. Iterating gives the lane numbers, ascending.
class LaneMask {
 public:
  struct Iterator {
    std::uint64_t rest;
    int operator*() const { return std::countr_zero(rest); }
    void operator++() { rest &= rest - 1; }
    bool operator==(const Iterator&) const = default;
  };

  constexpr LaneMask() = default;
  constexpr explicit LaneMask(std::uint64_t bits) : bits_(bits) {}
  static constexpr LaneMask only(int lane) { return LaneMask(std::uint64_t{1} << lane); }
  static constexpr LaneMask first(int count) {
    return LaneMask(count >= 64 ? ~std::uint64_t{0} : (std::uint64_t{1} << count) - 1);
  }

  std::uint64_t bits() const { return bits_; }
  bool empty() const { return bits_ == 0; }
  int count() const { return std::popcount(bits_); }
  int lowest() const { return std::countr_zero(bits_); }
  bool contains(int lane) const { return lane >= 0 && lane < 64 && (bits_ >> lane & 1) != 0; }
  void add(int lane) { bits_ |= only(lane).bits_; }
  void remove(int lane) { bits_ &= ~only(lane).bits_; }

  LaneMask operator&(LaneMask other) const { return LaneMask(bits_ & other.bits_); }
  LaneMask operator|(LaneMask other) const { return LaneMask(bits_ | other.bits_); }
  bool operator==(const LaneMask&) const = default;
  Iterator begin() const { return {bits_}; }
  Iterator end() const { return {0}; }

 private:
  std::uint64_t bits_ = 0;
};

// One lane of one thread. A host thread has only lane 0.
struct LaneRef {
  ThreadId thread{};
  int lane = 0;

  bool operator==(const LaneRef&) const = default;
};

// "4", "[0-7]" or "[0 2 4]". A starred lane is split out of its range: "[0-1 *2 3-7]".
std::string format_lanes(LaneMask lanes, int starred = -1);

}  // namespace lanedb
