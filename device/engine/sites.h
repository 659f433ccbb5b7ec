#pragma once

#include <span>
#include <vector>

#include "device/engine/machine.h"

namespace lanedb::engine {

// The debugger's breakpoints, planted in a kernel's operations.
class Sites {
 public:
  Sites() { planted_.reserve(abi::max_sites); }

  // Replaces those that are planted. The records must stay where they are.
  void plant(Code& code, const abi::LaunchRecord& launch, std::span<abi::SiteRecord> records);
  void lift();

  // While it is set, every thread that reaches this operation waits there, even if it does not hit.
  const Op* gathering_point = nullptr;
  bool are_ignored = false;

 private:
  struct Planted {
    Op* op;
    const abi::SiteRecord* record;
  };

  static const Op* reach_site(Machine& machine, const Op* op);
  bool passes_filter(const Machine& machine, const abi::SiteRecord& record) const;

  const abi::LaunchRecord* launch_ = nullptr;
  std::vector<Planted> planted_;  // sorted by operation
};

}  // namespace lanedb::engine
