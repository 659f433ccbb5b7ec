// What target/target.h promises, checked on every back end.
#include <algorithm>

#include "arch/architecture.h"
#include "base/error.h"
#include "tests/unit/conformance/subject.h"

namespace lanedb {

void Conformance::SetUp() {
  if (!GetParam().lack.empty()) GTEST_SKIP() << GetParam().lack;
  const std::string name = testing::UnitTest::GetInstance()->current_test_info()->name();
  if (const auto skip = GetParam().skips.find(name.substr(0, name.find('/'))); skip != GetParam().skips.end())
    GTEST_SKIP() << skip->second;
  subject_ = GetParam().start();
  at_ = subject_->landmarks();
}

LaneRef Conformance::run_to(Pc pc) {
  const SiteId site = break_at(pc);
  target().resume_all({});
  const Event event = subject_->wait().value();
  target().stop_all();
  target().remove(site);
  at_ = subject_->landmarks();
  return {event.thread.value(), std::get<SiteHit>(event.what).lanes.lowest()};
}

int Conformance::count_hits(bool stops_all) {
  int hits = 0;
  target().resume_all({});
  while (const std::optional<Event> event = subject_->wait()) {
    hits += std::get<SiteHit>(event->what).lanes.count();
    if (stops_all) {
      target().stop_all();
      target().resume_all({});
    } else {
      target().resume({{Resume{*event->thread}}});
    }
  }
  EXPECT_EQ(subject_->wrong_results(), 0);
  return hits;
}

Event Conformance::step(LaneRef lane, ResumeMode mode, PcRange range) {
  target().resume({{Resume{lane.thread, mode, range, lane.lane}}});
  Event event = subject_->wait().value();
  EXPECT_EQ(event.thread, lane.thread);
  return event;
}

TEST_P(Conformance, RunsToTheEndWithoutSites) {
  EXPECT_EQ(count_hits(false), 0);
}

TEST_P(Conformance, AHitStopsItsThreadBeforeTheInstruction) {
  const SiteId site = break_at(at_.store.begin);
  target().resume_all({});
  const Event event = subject_->wait().value();
  const SiteHit hit = std::get<SiteHit>(event.what);
  EXPECT_EQ(hit.site, site);
  EXPECT_FALSE(target().is_running(*event.thread));
  target().stop_all();
  EXPECT_EQ(target().pc({*event.thread, hit.lanes.lowest()}), at_.store.begin);
  EXPECT_EQ(target().lanes(*event.thread).active & hit.lanes, hit.lanes);
}

TEST_P(Conformance, CountsEveryHitWhileOtherThreadsRun) {
  break_at(at_.store.begin);
  EXPECT_EQ(count_hits(false), at_.items);
}

TEST_P(Conformance, CountsEveryHitAcrossStopsOfAll) {
  break_at(at_.call.begin);
  break_at(at_.store.begin);
  EXPECT_EQ(count_hits(true), 2 * at_.items);
}

TEST_P(Conformance, ASiteOnEveryInstructionChangesNoResult) {
  const LaneRef lane = run_to(at_.call.begin);
  for (int steps = 0; target().pc(lane) != at_.store.end; ++steps) {
    ASSERT_LT(steps, 100);
    break_at(target().pc(lane));
    step(lane, ResumeMode::Instruction);
  }
  EXPECT_GT(count_hits(false), 0);
}

TEST_P(Conformance, DropsKeptHitsOfARemovedSite) {
  run_to(at_.store.begin);
  EXPECT_EQ(count_hits(false), 0);
}

TEST_P(Conformance, ThreadsAreAscendingAndStoppedAfterStopAll) {
  const LaneRef lane = run_to(at_.store.begin);
  const std::vector<ThreadId> threads = target().threads();
  EXPECT_TRUE(std::is_sorted(threads.begin(), threads.end()));
  EXPECT_EQ(std::count(threads.begin(), threads.end(), lane.thread), 1);
  for (const ThreadId thread : threads) {
    EXPECT_TRUE(target().is_alive(thread));
    EXPECT_FALSE(target().is_running(thread));
    EXPECT_NE(target().describe(thread).target_id, "");
  }
  EXPECT_FALSE(target().is_alive(ThreadId{1000000}));
}

TEST_P(Conformance, ReadsNeverShowAPatch) {
  const LaneRef lane = run_to(at_.call.begin);
  Bytes before(4), after(4);
  ASSERT_EQ(target().read(lane, generic_address(at_.store.begin), before), before.size());
  break_at(at_.store.begin);
  target().read(lane, generic_address(at_.store.begin), after);
  EXPECT_EQ(before, after);
}

TEST_P(Conformance, ReadsWhatItWrote) {
  const LaneRef lane = run_to(at_.store.begin);
  std::int32_t seen = 0;
  EXPECT_EQ(target().write(lane, at_.out, view_of(std::int32_t{-7})), sizeof seen);
  EXPECT_EQ(target().read(lane, at_.out, mutable_view_of(seen)), sizeof seen);
  EXPECT_EQ(seen, -7);
  EXPECT_EQ(target().read(lane, generic_address(8), mutable_view_of(seen)), 0U);
  EXPECT_EQ(target().write(lane, generic_address(8), view_of(seen)), 0U);
}

TEST_P(Conformance, ThePcIsARegister) {
  const LaneRef lane = run_to(at_.store.begin);
  EXPECT_EQ(load<Pc>(target().read_register(lane, target().architecture().pc_register()).value()),
            at_.store.begin);
}

TEST_P(Conformance, AnInstructionStepLeavesItsSiteWithoutAHit) {
  const LaneRef lane = run_to(at_.store.begin);
  break_at(at_.store.begin);
  EXPECT_TRUE(std::holds_alternative<StepDone>(step(lane, ResumeMode::Instruction).what));
  EXPECT_GT(target().pc(lane), at_.store.begin);
  EXPECT_LT(target().pc(lane), at_.store.end);
}

TEST_P(Conformance, ARangeStepEndsWhereTheRangeDoes) {
  const LaneRef lane = run_to(at_.store.begin);
  EXPECT_TRUE(std::holds_alternative<StepDone>(step(lane, ResumeMode::Range, at_.store).what));
  EXPECT_EQ(target().pc(lane), at_.store.end);
}

TEST_P(Conformance, ARangeStepEndsInACallee) {
  const LaneRef lane = run_to(at_.call.begin);
  EXPECT_TRUE(std::holds_alternative<StepDone>(step(lane, ResumeMode::Range, at_.call).what));
  EXPECT_FALSE((PcRange{at_.call.begin, at_.store.end + 1}.contains(target().pc(lane))));
}

TEST_P(Conformance, AStepThatLandsOnASiteIsDoneAndDoesNotHitItLater) {
  const LaneRef lane = run_to(at_.store.begin);
  break_at(at_.store.end);
  EXPECT_TRUE(std::holds_alternative<StepDone>(
      step(lane, ResumeMode::Range, {at_.store.begin, at_.store.end + 64}).what));
  EXPECT_EQ(target().pc(lane), at_.store.end);
  const int passed = target().lanes(lane.thread).active.count();
  EXPECT_EQ(count_hits(false), at_.items - passed);
}

TEST_P(Conformance, HeldThreadsStayWhereTheyAre) {
  const LaneRef lane = run_to(at_.store.begin);
  break_at(at_.store.end);
  target().resume_all({{lane.thread}});
  EXPECT_NE(subject_->wait().value().thread, lane.thread);
  target().stop_all();
  EXPECT_EQ(target().pc(lane), at_.store.begin);
}

TEST_P(Conformance, AWatchpointStopsJustAfterTheWrite) {
  run_to(at_.store.begin);
  const Address last = at_.out + sizeof(std::int32_t) * static_cast<std::uint64_t>(at_.items - 1);
  const SiteId site = target().insert({SiteKind::Write, last, sizeof(std::int32_t)});
  target().resume_all({});
  const Event event = subject_->wait().value();
  const WatchHit hit = std::get<WatchHit>(event.what);
  EXPECT_EQ(hit.sites, std::vector{site});
  target().stop_all();
  std::int32_t value = 0;
  target().read({*event.thread, hit.lanes.lowest()}, last, mutable_view_of(value));
  EXPECT_EQ(value, at_.items);
  target().remove(site);
  EXPECT_EQ(count_hits(false), 0);
}

TEST_P(Conformance, RefusesASiteOutsideTheProgram) {
  EXPECT_THROW(break_at(8), Error);
  EXPECT_EQ(count_hits(false), 0);
}

}  // namespace lanedb
