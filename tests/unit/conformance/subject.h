#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <ostream>
#include <string>

#include "target/target.h"

namespace lanedb {

// Each of `items` work-items, spread over several threads, runs this once, with `out` zeroed at first:
//
//   int value = successor(item);  // call
//   out[item] = value;            // store
struct Landmarks {
  int items = 0;
  PcRange call;   // has a real call in it
  PcRange store;  // runs straight through, and has more than one instruction
  Address out;    // of 32-bit elements; may be known only from the first hit on
};

// A target that is stopped before any of that work has run.
class Subject {
 public:
  virtual ~Subject() = default;
  virtual Target& target() = 0;
  virtual Landmarks landmarks() = 0;
  // Waits for the next SiteHit, WatchHit, StepDone or SignalReceived, and resumes from any other event.
  // Absent when the program has ended.
  virtual std::optional<Event> wait() = 0;
  // How many elements of `out` the program found not to be item + 1. Valid once it has ended.
  virtual int wrong_results() = 0;
};

struct SubjectKind {
  std::string name;
  std::function<std::unique_ptr<Subject>()> start;
  // By the name of the test: why it cannot apply.
  std::map<std::string, std::string> skips;
  // Why none of them can run on this machine.
  std::string lack;
};

inline void PrintTo(const SubjectKind& kind, std::ostream* out) {
  *out << kind.name;
}

// A back end runs the suite with INSTANTIATE_TEST_SUITE_P, in a file of its own in this folder.
class Conformance : public testing::TestWithParam<SubjectKind> {
 protected:
  void SetUp() override;
  SiteId break_at(Pc pc) { return target().insert({SiteKind::Code, generic_address(pc)}); }
  // Runs to the first hit at `pc`, stops everything and removes the site.
  LaneRef run_to(Pc pc);
  // Runs to the end, and counts the lanes of all hits.
  int count_hits(bool stops_all);
  Event step(LaneRef lane, ResumeMode mode, PcRange range = {});
  Target& target() { return subject_->target(); }

  std::unique_ptr<Subject> subject_;
  Landmarks at_;
};

}  // namespace lanedb
