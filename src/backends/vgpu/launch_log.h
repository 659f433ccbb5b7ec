#pragma once

#include <cstdint>

#include "target/launches.h"

namespace lanedb::abi {
struct LaunchEntry;
}

namespace lanedb::vgpu {

class EngineLink;

// From the address of an abi::HostStack. Empty for 0, and if it cannot be read.
HostStack read_host_stack(const EngineLink& link, std::uint64_t address);

// The driver's log of launches.
class LaunchLog final : public Launches {
 public:
  // With no address, it is found in the driver's symbols.
  explicit LaunchLog(const EngineLink& link, std::uint64_t address = 0) : link_(link), address_(address) {}

  std::vector<LaunchInfo> list(std::size_t most) override;
  Progress group_progress(const LaunchInfo& launch, const Dim3& group_id) override;

 private:
  std::uint64_t address();
  LaunchInfo describe(const abi::LaunchEntry& entry) const;
  void add_progress(LaunchInfo& launch) const;

  const EngineLink& link_;
  std::uint64_t address_;
};

}  // namespace lanedb::vgpu
