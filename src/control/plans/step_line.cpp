#include "control/plans/step_line.h"

#include <utility>

namespace lanedb {
namespace {

bool is_same_file(const SourceFile* first, const SourceFile* second) {
  return first == second || (first != nullptr && second != nullptr && first->path == second->path);
}

}  // namespace

Decision StepLine::start(ThreadView& thread) {
  const FrameView top = thread.top();
  adopt(top);
  first_ = origin_;
  began_in_skipped_ = top.is_skipped;
  if (const std::optional<std::size_t> level = thread.kernel_level())
    kernel_body_ = thread.after_prologue(*level);

  if (!top.line) {
    if (top.kind == FrameKind::Signal) return decide(thread);
    const std::optional<ReturnTo> caller = ReturnTo::caller_of(thread, 0);

    return caller ? wait(thread, caller) : Decision::run_to({});
  }
  if (kind_ == Kind::Into && thread.enter_inlined_call()) return Decision::done();
  if (kind_ == Kind::Forward) behind_ = {top.id.function, thread.row().end};
  return Decision::through(thread.row());
}

Decision StepLine::on_stop(ThreadView& thread) {
  if (return_) {
    if (const FrameView top = thread.top(); top.pc == body_) return arrive_in_body(thread, top);
    const Decision decision = return_->on_stop(thread);
    if (!decision.is_done) return with_body(decision);
    return_.reset();
    body_.reset();
  }
  return decide(thread);
}

Decision StepLine::on_rejoin(ThreadView& thread) {
  origin_ = first_;
  return_.reset();
  body_.reset();
  const FrameView top = thread.top();
  return top.id.physical() == origin_.frame.physical() ? decide_in_frame(thread, top) : Decision::done();
}

// A function that has a barrier is called once for the whole group, when all its items have reached the call.
bool StepLine::rejoins_for_any_item(const FrameView& top) const {
  return kind_ == Kind::Into && top.id == first_.frame && top.line && top.line->line == first_.line;
}

Decision StepLine::decide(ThreadView& thread) {
  const FrameView top = thread.top();
  if (top.kind == FrameKind::Signal) {
    is_leaving_handler_ = true;
    return Decision::one_instruction();
  }
  // The interrupted code may be on another stack, so its frame cannot be compared with the handler's.
  const bool has_left_handler = std::exchange(is_leaving_handler_, false);
  const FrameId from = origin_.frame.physical();
  if (top.id.physical() == from) return decide_in_frame(thread, top);

  const bool is_at_entry = top.pc == top.id.function || top.is_trampoline;
  const bool is_call = top.id.cfa < from.cfa ? is_at_entry || top.id.function != from.function
                                             : top.id.cfa == from.cfa && is_at_entry;
  if (is_call && !has_left_handler) return enter_call(thread, top);
  if (top.is_skipped && !began_in_skipped_) return leave_skipped_frames(thread);
  // Back in a caller, perhaps inside one of its inlined calls: that is now the frame to step in.
  origin_.frame = top.id;
  return decide_in_frame(thread, top);
}

Decision StepLine::decide_in_frame(ThreadView& thread, const FrameView& top) {
  if (!top.line) return Decision::done();
  const bool is_passing_through = (top.is_skipped && !began_in_skipped_) || top.line->is_generated ||
                                  (kind_ != Kind::Into && is_inside_origin(thread, top)) ||
                                  (top.id == first_.frame && behind_.contains(top.pc));
  if (is_passing_through) return Decision::through(thread.row());

  const bool is_new_line = top.line->line != origin_.line || !is_same_file(top.line->file, origin_.file);
  if (thread.is_at_inlined_call()) {
    const bool stops = is_new_line || (kind_ == Kind::Into && thread.enter_inlined_call());
    return stops ? Decision::done() : Decision::through(thread.row());
  }
  if (is_new_line && top.pc == top.line->range.begin) {
    if (top.line->is_statement) return Decision::done();
    // A stray instruction of another line does not count as having been there.
    if (top.id == origin_.frame) return Decision::through(thread.row());
  }
  adopt(top);
  return Decision::through(thread.row());
}

Decision StepLine::enter_call(ThreadView& thread, const FrameView& top) {
  if (kind_ == Kind::Into && top.is_trampoline) {
    const std::optional<Instruction> instruction = thread.instruction();
    if (!instruction || instruction->kind != InstructionKind::Call) return Decision::one_instruction();
    // The resolver's frame is hard to unwind, and it does not recurse: any depth will do.
    return wait(thread, ReturnTo({}, top.pc + instruction->size));
  }
  const std::optional<ReturnTo> caller = ReturnTo::caller_of(thread, 0);
  if (kind_ != Kind::Into || !top.line || (top.is_skipped && !began_in_skipped_)) return wait(thread, caller);
  const Pc body = thread.after_prologue(0);
  return body == top.pc || top.pc != top.id.function ? arrive_in_body(thread, top)
                                                     : wait(thread, caller, body);
}

// A function's first statement may begin inside a library function that is inlined there.
Decision StepLine::arrive_in_body(ThreadView& thread, const FrameView& top) {
  if (!top.is_skipped || began_in_skipped_) return Decision::done();
  return_.reset();
  body_.reset();
  origin_ = {top.id.physical()};
  return Decision::through(thread.row());
}

// A step that returns into a library goes on to the user's code that called it. A kernel has no such caller:
// what its thread does next for the user is the next work-item.
Decision StepLine::leave_skipped_frames(ThreadView& thread) {
  std::size_t level = 0;
  for (auto next = thread.frame(1); next && next->is_skipped; next = thread.frame(level + 1)) level++;
  const std::optional<FrameView> outermost = thread.frame(level);
  const std::optional<FrameView> wanted = thread.frame(level + 1);
  const FrameView top = thread.top();
  if (!kernel_body_ && (!wanted || !wanted->line)) {
    began_in_skipped_ = true;
    origin_.frame = top.id;
    return decide_in_frame(thread, top);
  }
  if (!wanted) return Decision::run_to({});
  origin_.frame = wanted->id;
  if (wanted->id.physical() == top.id.physical()) return Decision::through(thread.row());
  if (outermost->kind == FrameKind::Inlined)
    return wait(thread, ReturnTo(wanted->id, wanted->pc), kernel_body_);
  return wait(thread, ReturnTo::caller_of(thread, level), kernel_body_);
}

Decision StepLine::wait(ThreadView& thread, const std::optional<ReturnTo>& until, std::optional<Pc> or_body) {
  if (!until) return Decision::done();
  return_ = until;
  body_ = or_body;
  return with_body(return_->start(thread));
}

Decision StepLine::with_body(Decision decision) const {
  if (body_) decision.sites.push_back(*body_);
  return decision;
}

// Whether the thread is in a function that is inlined into the frame being stepped.
bool StepLine::is_inside_origin(ThreadView& thread, const FrameView& top) const {
  const int depth = top.id.inline_depth - origin_.frame.inline_depth;
  if (depth <= 0) return false;
  const std::optional<FrameView> outer = thread.frame(depth);
  return outer && outer->id == origin_.frame;
}

void StepLine::adopt(const FrameView& frame) {
  origin_ = {frame.id, frame.line ? frame.line->file : nullptr, frame.line ? frame.line->line : 0};
}

}  // namespace lanedb
