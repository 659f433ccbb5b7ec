#include "control/plans/return_to.h"

#include <algorithm>

namespace lanedb {
namespace {

bool is_among(const std::vector<Pc>& places, Pc pc) {
  return std::find(places.begin(), places.end(), pc) != places.end();
}

}  // namespace

std::optional<ReturnTo> ReturnTo::caller_of(ThreadView& thread, std::size_t level) {
  std::optional<FrameView> frame = thread.frame(level);
  while (frame && frame->kind == FrameKind::Inlined) frame = thread.frame(++level);
  do {
    frame = thread.frame(++level);
  } while (frame && frame->kind == FrameKind::TailCall);
  if (!frame) return std::nullopt;
  return ReturnTo(frame->id, frame->pc);
}

Decision ReturnTo::start(ThreadView& thread) const {
  const NonlocalExits& exits = thread.nonlocal_exits();
  std::vector<Pc> sites = {pc_};
  for (const std::vector<Pc>* more : {&exits.long_jumps, &exits.landing_pad_setters, &landing_pads_})
    sites.insert(sites.end(), more->begin(), more->end());
  return Decision::run_to(std::move(sites));
}

Decision ReturnTo::on_stop(ThreadView& thread) {
  const FrameView top = thread.top();
  if (long_jump_) return follow_long_jump(thread, top);
  // A deeper activation of a recursive function returns to the same address.
  if ((top.pc == pc_ || is_among(landing_pads_, top.pc)) && has_arrived(top)) {
    has_returned_ = top.pc == pc_;
    return Decision::done();
  }
  const NonlocalExits& exits = thread.nonlocal_exits();
  if (is_among(exits.long_jumps, top.pc)) {
    long_jump_ = top.id;
    return follow_long_jump(thread, top);
  }
  if (is_among(exits.landing_pad_setters, top.pc)) {
    const Pc pad = thread.landing_pad();
    if (!is_among(landing_pads_, pad)) landing_pads_.push_back(pad);
  }
  return start(thread);
}

// The C library scrambles the address in a jump buffer, so the only way to learn it is to go there.
Decision ReturnTo::follow_long_jump(ThreadView& thread, const FrameView& top) {
  if (was_at_jump_ && top.id.cfa > long_jump_->cfa) {
    long_jump_.reset();
    was_at_jump_ = false;
    return has_arrived(top) ? Decision::done() : start(thread);
  }
  const std::optional<Instruction> instruction = thread.instruction();
  was_at_jump_ = instruction && instruction->kind == InstructionKind::Jump && !instruction->target;
  return Decision::one_instruction();
}

}  // namespace lanedb
