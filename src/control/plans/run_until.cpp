#include "control/plans/run_until.h"

#include <algorithm>

namespace lanedb {

Decision RunUntil::start(ThreadView& thread) {
  frame_ = thread.frame(level_)->id.physical();
  return_ = ReturnTo::caller_of(thread, level_);
  return with_places(return_ ? return_->start(thread) : Decision{});
}

Decision RunUntil::on_stop(ThreadView& thread) {
  const FrameView top = thread.top();
  if (std::find(places_.begin(), places_.end(), top.pc) != places_.end() &&
      (!only_in_frame_ || top.id.physical() == frame_) && thread.is_in_other_work_item() != true)
    return Decision::done();
  return with_places(return_ ? return_->on_stop(thread) : Decision{});
}

Decision RunUntil::with_places(Decision decision) const {
  decision.sites.insert(decision.sites.end(), places_.begin(), places_.end());
  return decision;
}

}  // namespace lanedb
