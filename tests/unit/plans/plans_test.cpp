#include <gtest/gtest.h>

#include "base/error.h"
#include "control/plans/run_until.h"
#include "control/plans/stay_in_work_item.h"
#include "control/plans/step_instruction.h"
#include "control/plans/step_line.h"
#include "control/plans/step_out.h"
#include "tests/unit/plans/scripted_thread.h"

namespace lanedb {
namespace {

constexpr Pc kMain = 0x1000;
constexpr Pc kWork = 0x2000;
constexpr Pc kHelper = 0x3000;
constexpr Pc kUnwinder = 0x4000;

class Plans : public testing::Test {
 protected:
  Plans() {
    thread.call(kMain);
    thread.go_to(2);
    thread.call(kWork);
    thread.go_to(3);
  }

  ScriptedThread thread;
  const Pc after_call = ScriptedThread::address(kWork, 3) + 8;
};

TEST_F(Plans, NextEndsAtTheStartOfAnotherLineButNotInItsMiddle) {
  StepLine plan(StepLine::Kind::Over);
  EXPECT_EQ(plan.start(thread).range, (PcRange{0x2030, 0x2040}));
  thread.go_to(6, 4);
  EXPECT_EQ(plan.on_stop(thread).range, (PcRange{0x2060, 0x2070}));
  thread.go_to(7);
  EXPECT_TRUE(plan.on_stop(thread).is_done);
}

TEST_F(Plans, NextIgnoresItsReturnAddressInADeeperRecursion) {
  StepLine plan(StepLine::Kind::Over);
  plan.start(thread);
  thread.call(kWork);
  EXPECT_TRUE(stops_at(plan.on_stop(thread), after_call));
  thread.go_to(3, 8);
  EXPECT_TRUE(stops_at(plan.on_stop(thread), after_call));
  thread.leave();
  EXPECT_EQ(plan.on_stop(thread).mode, ResumeMode::Range);
}

TEST_F(Plans, StepEndsAfterTheCalleesPrologue) {
  StepLine plan(StepLine::Kind::Into);
  plan.start(thread);
  thread.call(kHelper);
  EXPECT_TRUE(stops_at(plan.on_stop(thread), ScriptedThread::address(kHelper, 1)));
  thread.go_to(1);
  EXPECT_TRUE(plan.on_stop(thread).is_done);
}

TEST_F(Plans, StepPassesOverSkippedCodeAndCodeWithoutLines) {
  for (const bool is_skipped : {true, false}) {
    thread.go_to(3);
    StepLine plan(StepLine::Kind::Into);
    plan.start(thread);
    thread.call(kHelper, is_skipped);
    if (!is_skipped) thread.lose_lines();
    EXPECT_EQ(plan.on_stop(thread).sites, std::vector{after_call});
    thread.leave();
  }
}

TEST_F(Plans, StepReturnsThroughALibraryToItsCaller) {
  thread.call(kHelper, true);
  thread.call(kUnwinder);
  thread.go_to(4);
  StepLine plan(StepLine::Kind::Over);
  plan.start(thread);
  thread.leave();
  EXPECT_EQ(plan.on_stop(thread).sites, std::vector{after_call});
}

TEST_F(Plans, UntilDoesNotGoBackRoundALoop) {
  StepLine plan(StepLine::Kind::Forward);
  plan.start(thread);
  thread.go_to(2);
  EXPECT_FALSE(plan.on_stop(thread).is_done);
  thread.go_to(4);
  EXPECT_TRUE(plan.on_stop(thread).is_done);
}

TEST_F(Plans, NextFollowsAnExceptionToItsHandler) {
  thread.exits.landing_pad_setters = {kUnwinder};
  thread.pad = ScriptedThread::address(kMain, 5);
  StepLine plan(StepLine::Kind::Over);
  plan.start(thread);
  thread.call(kHelper);
  EXPECT_TRUE(stops_at(plan.on_stop(thread), kUnwinder));
  thread.call(kUnwinder);
  EXPECT_TRUE(stops_at(plan.on_stop(thread), thread.pad));
  for (int i = 0; i < 3; i++) thread.leave();
  thread.go_to(5);
  EXPECT_TRUE(plan.on_stop(thread).is_done);
}

TEST_F(Plans, NextiRunsAWholeCall) {
  thread.next_instruction = {.size = 8, .kind = InstructionKind::Call};
  EXPECT_TRUE(stops_at(StepInstruction(true).start(thread), after_call));
  EXPECT_EQ(StepInstruction(false).start(thread).mode, ResumeMode::Instruction);
}

TEST_F(Plans, FinishHasAResultOnlyAfterAReturn) {
  StepOut plan(0);
  EXPECT_TRUE(stops_at(plan.start(thread), ScriptedThread::address(kMain, 2) + 8));
  thread.leave();
  EXPECT_TRUE(plan.on_stop(thread).is_done);
  EXPECT_TRUE(plan.has_result());
  EXPECT_THROW(StepOut(0).start(thread), Error);
}

TEST_F(Plans, UntilALocationWaitsForItsOwnFrameAndAdvanceDoesNot) {
  RunUntil until({ScriptedThread::address(kWork, 5)}, 0, true);
  RunUntil advance({ScriptedThread::address(kWork, 5)}, 0, false);
  until.start(thread);
  advance.start(thread);
  thread.call(kWork);
  thread.go_to(5);
  EXPECT_FALSE(until.on_stop(thread).is_done);
  EXPECT_TRUE(advance.on_stop(thread).is_done);
}

TEST_F(Plans, AStepOverABarrierWaitsForItsOwnWorkItem) {
  thread.kernel = kWork;
  StepLine line(StepLine::Kind::Over);
  StayInWorkItem plan(line);
  plan.start(thread);
  thread.is_other = true;
  for (const int other_line : {1, 2, 3, 4}) {
    thread.go_to(other_line);
    EXPECT_TRUE(stops_at(plan.on_stop(thread), ScriptedThread::address(kWork, 4)));
  }
  thread.is_other = false;
  EXPECT_TRUE(plan.on_stop(thread).is_done);
  EXPECT_FALSE(plan.is_finishing());
}

TEST_F(Plans, AStepOffTheKernelsEndTakesTheNextWorkItem) {
  thread.kernel = kWork;
  thread.go_to(ScriptedThread::kLastLine);
  StepLine line(StepLine::Kind::Over);
  StayInWorkItem plan(line);
  plan.start(thread);
  thread.is_other = true;
  thread.go_to(1);
  EXPECT_TRUE(plan.on_stop(thread).is_done);
  EXPECT_TRUE(plan.is_finishing());
}

}  // namespace
}  // namespace lanedb
