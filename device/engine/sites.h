#pragma once

#include <span>
#include <vector>

#include "device/engine/site_tests.h"

namespace lanedb::engine {

// The debugger's breakpoints, planted in a kernel's operations.
class Sites {
 public:
  Sites();

  // Where the debugger writes the conditions that its records name.
  abi::Filters& filters() const { return filters_[0]; }
  // Replaces those that are planted.
  void plant(Code& code, const abi::LaunchRecord& launch, std::span<abi::SiteRecord> records);
  void lift();

  // Of the site at an operation. Null if every hit matters.
  const SiteTest* test_at(const Op* op) const;
  // Counts the hits of all threads that stand at a site, if the debugger would ignore every one of them. They
  // must be of one breakpoint. It leaves any thread with the processor.
  bool ignore_hits(Machine& machine, std::span<Thread> threads) const;
  std::uint8_t* scratch() const { return tests_.scratch(); }

  // While it is set, every thread that reaches this operation waits there, even if it does not hit.
  const Op* gathering_point = nullptr;
  bool are_ignored = false;
  // While these allow, a thread whose condition is false waits too, so that the threads keep together as they
  // do when the debugger tests it. That costs a turn each time, which only so many are worth.
  bool gathers_misses = false;
  std::uint32_t misses_left = 0;
  // Where the running thread has had its wait already. Its condition is tested again, as it may have changed.
  const Op* waited_at = nullptr;

 private:
  struct Planted {
    Op* op;
    const Function* function;
    const abi::SiteRecord* record;
    std::optional<SiteTest> test;  // in the first at its operation, for them all
  };

  static const Op* reach_site(Machine& machine, const Op* op);
  std::optional<SiteTest> make_test(std::span<const Planted> sites);
  void forget_traces() const;

  const Code* code_ = nullptr;
  std::vector<Planted> planted_;  // sorted by operation
  MappedArray<abi::Filters> filters_;
  SiteTests tests_;
};

}  // namespace lanedb::engine
