#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "target/checks.h"
#include "target/event.h"

namespace lanedb::vgpu {

class EngineLink;

// The debugger's end of the driver's log of findings.
class FindingLog final : public Checks {
 public:
  explicit FindingLog(const EngineLink& link) : link_(link) {}

  // The driver has been loaded, and has its log at this address.
  void connect(std::uint64_t address);
  void enable(CheckSet checks) override;

  // The engine must be at its hook. Gives what is new, and brings the counts of the rest up to date.
  std::vector<Event> take_new();
  // The user has written to memory, which so counts as initialized.
  void note_assignment(LaneRef lane, std::uint64_t pointer, std::uint64_t size) const;

 private:
  bool is_connected() const;
  void tell_lapses(std::uint32_t lapses);

  const EngineLink& link_;
  std::uint64_t address_ = 0;
  CheckSet enabled_;
  std::uint32_t told_lapses_ = 0;
  std::size_t inherited_ = 0;  // found under an earlier debugger
  std::vector<std::shared_ptr<std::uint64_t>> counts_;
};

}  // namespace lanedb::vgpu
