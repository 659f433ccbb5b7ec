#pragma once

#include <span>
#include <vector>

#include "base/error.h"
#include "control/breakpoints.h"
#include "control/stop.h"

namespace lanedb {

// Decides which breakpoints want a stop. A hit that is ignored or printed is counted at once; one that stops
// is counted when it is committed, which may be much later or never.
class HitJudge {
 public:
  HitJudge(Breakpoints& breakpoints, Services& services) : breakpoints_(breakpoints), services_(services) {}

  // The thread stands at `pc`.
  std::vector<Hit> at_site(ThreadKey thread, Pc pc, LaneMask lanes);
  // With everything stopped.
  std::vector<Hit> after_access(ThreadKey thread, std::span<const SiteId> sites);
  // For watchpoints that have no hardware, after each instruction.
  std::vector<Hit> after_instruction(ThreadKey thread);
  std::vector<Hit> on_event(ThreadKey thread, BreakpointKind kind, const std::string& detail);

  // Whether hits that were judged earlier still stand.
  bool is_current(const std::vector<Hit>& hits) const;
  // Counts them, and deletes or disables the breakpoints that they use up.
  void commit(std::vector<Hit>& hits);

 private:
  std::optional<Hit> judge_location(Breakpoint& breakpoint, ThreadKey thread, Pc pc, LaneMask lanes);
  std::optional<Hit> judge_watch(Breakpoint& breakpoint, ThreadKey thread,
                                 std::span<const SiteId> fired = {});
  // Makes the error a reason to stop. Throws it again if it is that the program has ended in a call.
  void note_problem(const Error& error, Hit& hit);
  bool is_in_work_item(Breakpoint& breakpoint, const Focus& focus, Hit& hit);
  bool holds(const Expression& condition, const Focus& focus, Hit& hit);
  bool holds(const std::string& condition, const Focus& focus, Hit& hit);
  bool throws_wanted_type(const Breakpoint& breakpoint, const Focus& focus);
  void print(const std::string& format, ThreadKey thread, Hit& hit);
  bool is_ignored(Breakpoint& breakpoint);

  Breakpoints& breakpoints_;
  Services& services_;
};

}  // namespace lanedb
