#pragma once

#include <optional>
#include <vector>

#include "control/plans/plan.h"

namespace lanedb {

// A part of other plans: runs until a frame is the innermost again, or until an exception or a longjmp lands
// in it or further out.
class ReturnTo {
 public:
  ReturnTo(FrameId frame, Pc pc) : frame_(frame.physical()), pc_(pc) {}
  // To the nearest frame that is really on the stack outside the physical frame of `level`, if there is one.
  static std::optional<ReturnTo> caller_of(ThreadView& thread, std::size_t level);

  Decision start(ThreadView& thread) const;
  Decision on_stop(ThreadView& thread);
  // Once done: whether it was by an ordinary return.
  bool has_returned() const { return has_returned_; }

 private:
  Decision follow_long_jump(ThreadView& thread, const FrameView& top);
  bool has_arrived(const FrameView& top) const { return top.id.cfa >= frame_.cfa; }

  FrameId frame_;
  Pc pc_;
  std::vector<Pc> landing_pads_;
  std::optional<FrameId> long_jump_;  // the frame of the longjmp that is being followed
  bool was_at_jump_ = false;
  bool has_returned_ = false;
};

}  // namespace lanedb
