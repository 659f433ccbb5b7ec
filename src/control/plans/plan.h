#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include "control/plans/thread_view.h"
#include "target/target.h"

namespace lanedb {

// How a plan wants its thread to go on, or that it is over.
struct Decision {
  bool is_done = false;
  ResumeMode mode = ResumeMode::Continue;
  PcRange range;
  std::vector<Pc> sites;  // where to stop it; these replace those of the last decision

  static Decision done() { return {.is_done = true}; }
  static Decision one_instruction() { return {.mode = ResumeMode::Instruction}; }
  static Decision through(PcRange range) { return {.mode = ResumeMode::Range, .range = range}; }
  static Decision run_to(std::vector<Pc> sites) { return {.sites = std::move(sites)}; }
};

// Moves one lane for one command. It is asked at the end of each step and at every site that the lane
// reaches, its own or not, so it decides from where the lane is and never from why it stopped.
class Plan {
 public:
  virtual ~Plan() = default;
  virtual std::string_view name() const = 0;
  // Whether it is one of `step`, `next`, `stepi` and `nexti`, which `scheduler-locking step` is for.
  virtual bool is_step() const { return false; }
  // Whether it must end in the work-item in which it began.
  virtual bool keeps_work_item() const { return true; }
  // Throws, with nothing changed, if the command makes no sense here.
  virtual Decision start(ThreadView& thread) = 0;
  virtual Decision on_stop(ThreadView& thread) = 0;
  // Asked instead of on_stop when the thread has run other work-items and has come back to its own.
  virtual Decision on_rejoin(ThreadView& /*thread*/) { return Decision::done(); }
  // Whether on_rejoin should be asked at this statement even in another work-item.
  virtual bool rejoins_for_any_item(const FrameView& /*top*/) const { return false; }
};

}  // namespace lanedb
