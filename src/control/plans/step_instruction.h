#pragma once

#include <optional>

#include "control/plans/return_to.h"

namespace lanedb {

// `stepi`, and `nexti`, which counts a call as one instruction.
class StepInstruction : public Plan {
 public:
  explicit StepInstruction(bool over_calls) : over_calls_(over_calls) {}

  std::string_view name() const override { return "instruction"; }
  bool is_step() const override { return true; }
  bool keeps_work_item() const override { return false; }
  Decision start(ThreadView& thread) override;
  Decision on_stop(ThreadView& thread) override;

 private:
  bool over_calls_;
  std::optional<ReturnTo> call_;
};

}  // namespace lanedb
