#include "control/plans/step_instruction.h"

namespace lanedb {

Decision StepInstruction::start(ThreadView& thread) {
  const std::optional<Instruction> instruction = over_calls_ ? thread.instruction() : std::nullopt;
  if (!instruction || instruction->kind != InstructionKind::Call) return Decision::one_instruction();
  const FrameView top = thread.top();
  call_.emplace(top.id, top.pc + instruction->size);
  return call_->start(thread);
}

Decision StepInstruction::on_stop(ThreadView& thread) {
  return call_ ? call_->on_stop(thread) : Decision::done();
}

}  // namespace lanedb
