#pragma once

#include <optional>

#include "control/plans/return_to.h"

namespace lanedb {

// `step`, `next`, and `until` with no argument.
class StepLine : public Plan {
 public:
  enum class Kind {
    Into,
    Over,
    Forward,  // as Over, but never stops at an earlier address of the function, so it leaves a loop
  };

  explicit StepLine(Kind kind) : kind_(kind) {}

  std::string_view name() const override { return "line"; }
  bool is_step() const override { return true; }
  Decision start(ThreadView& thread) override;
  Decision on_stop(ThreadView& thread) override;
  Decision on_rejoin(ThreadView& thread) override;
  bool rejoins_for_any_item(const FrameView& top) const override;

 private:
  // The line that the step must leave, and the frame in which it runs.
  struct Origin {
    FrameId frame;
    const SourceFile* file = nullptr;
    int line = 0;
  };

  Decision decide(ThreadView& thread);
  Decision decide_in_frame(ThreadView& thread, const FrameView& top);
  Decision enter_call(ThreadView& thread, const FrameView& top);
  Decision arrive_in_body(ThreadView& thread, const FrameView& top);
  Decision leave_skipped_frames(ThreadView& thread);
  Decision wait(ThreadView& thread, const std::optional<ReturnTo>& until, std::optional<Pc> or_body = {});
  Decision with_body(Decision decision) const;
  bool is_inside_origin(ThreadView& thread, const FrameView& top) const;
  void adopt(const FrameView& frame);

  Kind kind_;
  Origin first_;
  Origin origin_;
  PcRange behind_;                  // for Kind::Forward
  bool began_in_skipped_ = false;   // then the user wants to see such code
  std::optional<Pc> kernel_body_;   // where the next work-item begins
  std::optional<ReturnTo> return_;  // set while the thread runs freely,
  std::optional<Pc> body_;          // which also ends the step if it gets here
  bool is_leaving_handler_ = false;
};

}  // namespace lanedb
