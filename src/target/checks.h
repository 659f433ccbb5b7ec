#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "device/abi/findings.h"

namespace lanedb {

using abi::Check;

struct CheckSet {
  std::uint32_t bits = abi::default_checks;

  bool contains(Check check) const { return (bits & abi::bit_of(check)) != 0; }
  void set(Check check, bool is_on) { bits = is_on ? bits | abi::bit_of(check) : bits & ~abi::bit_of(check); }
};

// The checks of a device that has them. Its host offers them too, from before the device appears. What they
// find comes as FindingRaised, once for each place in the code.
class Checks {
 public:
  virtual ~Checks() = default;

  // Those of abi::probing_checks start with the next launch; all else takes effect at once.
  virtual void enable(CheckSet checks) = 0;

  // Told, once for each reason, that a check may have missed something.
  std::function<void(const std::string& message)> on_lapse;
};

}  // namespace lanedb
