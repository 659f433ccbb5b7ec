#include "control/plans/step_out.h"

#include "base/error.h"

namespace lanedb {

Decision StepOut::start(ThreadView& thread) {
  const FrameView frame = *thread.frame(level_);
  if (frame.kind == FrameKind::Inlined) {
    inlined_ = frame.id;
    if (thread.top().id.physical() == frame.id.physical()) return Decision::through(thread.row());
    return_.emplace(frame.id, frame.pc);
  } else {
    return_ = ReturnTo::caller_of(thread, level_);
    if (!return_) throw Error(ErrorKind::Usage, "\"finish\" not meaningful in the outermost frame.");
  }
  return return_->start(thread);
}

Decision StepOut::on_stop(ThreadView& thread) {
  if (return_) {
    Decision decision = return_->on_stop(thread);
    if (!decision.is_done) return decision;
    has_returned_ = has_result_ = !inlined_ && return_->has_returned();
    return_.reset();
  }
  return inlined_ ? leave_inlined(thread) : Decision::done();
}

Decision StepOut::on_rejoin(ThreadView& thread) {
  has_result_ = false;
  // An inlined function with a barrier is left and entered again at each change of work-item.
  return inlined_ ? leave_inlined(thread) : Decision::done();
}

Decision StepOut::leave_inlined(ThreadView& thread) {
  const FrameView top = thread.top();
  if (top.id.cfa < inlined_->cfa) {
    return_ = ReturnTo::caller_of(thread, 0);
    return return_ ? return_->start(thread) : Decision::done();
  }
  const int depth = top.id.inline_depth - inlined_->inline_depth;
  const std::optional<FrameView> frame = depth >= 0 ? thread.frame(depth) : std::nullopt;
  return frame && frame->id == *inlined_ ? Decision::through(thread.row()) : Decision::done();
}

}  // namespace lanedb
