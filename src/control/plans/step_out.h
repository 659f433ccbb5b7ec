#pragma once

#include <optional>

#include "control/plans/return_to.h"

namespace lanedb {

// `finish`: runs until the frame at `level` has ended.
class StepOut : public Plan {
 public:
  explicit StepOut(std::size_t level) : level_(level) {}

  std::string_view name() const override { return "out"; }
  Decision start(ThreadView& thread) override;
  Decision on_stop(ThreadView& thread) override;
  Decision on_rejoin(ThreadView& thread) override;

  // Whether the function has ended by an ordinary return.
  bool has_returned() const { return has_returned_; }
  // Whether the thread stands just after the function's return, so that its result can be read.
  bool has_result() const { return has_result_; }

 private:
  Decision leave_inlined(ThreadView& thread);

  std::size_t level_;
  std::optional<FrameId> inlined_;  // the frame to leave, if it has no return of its own
  std::optional<ReturnTo> return_;
  bool has_returned_ = false;
  bool has_result_ = false;
};

}  // namespace lanedb
