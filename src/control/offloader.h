#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "control/breakpoint.h"
#include "control/services.h"

namespace lanedb {

class IgnoredHits;

// Hands breakpoints' conditions, filters and ignore counts to their targets, and keeps those up to date.
class Offloader {
 public:
  explicit Offloader(Services& services);

  // Gives the location a site, or a new filter if its old one is out of date. Throws if it cannot be
  // inserted.
  void place(const Breakpoint& breakpoint, BreakpointLocation& location);
  // Before the program resumes: the user may have changed counts, settings or convenience variables.
  void prepare(std::map<int, Breakpoint>& breakpoints, bool was_program_changed = false);
  // After a module has been unloaded: a lowered condition has the addresses of globals in it.
  void forget_addresses(std::map<int, Breakpoint>& breakpoints);
  // After a hit has been judged, which may have assigned a convenience variable or taught a runtime
  // something.
  void review(std::map<int, Breakpoint>& breakpoints, int inferior, Pc pc);

  // Brings hit_count and ignore_count up to date with what targets have counted, and the reverse.
  void settle_counts(std::map<int, Breakpoint>& breakpoints);
  // Whether the breakpoint ignores this hit, which is then counted.
  bool ignores_hit(Breakpoint& breakpoint);

  // Which way the location runs and why. Absent if it has no site, or every hit stops.
  std::optional<std::string> describe(const Breakpoint& breakpoint, const BreakpointLocation& location) const;

  bool is_enabled;
  bool is_listed = true;  // whether `info breakpoints` has what describe() says

 private:
  struct Placement;
  struct Count {
    std::shared_ptr<IgnoredHits> hits;
    int settled = 0;  // the breakpoint's ignore_count when the two last agreed
  };

  bool is_current(const Breakpoint& breakpoint, const BreakpointLocation& location) const;
  void replace(const Breakpoint& breakpoint, BreakpointLocation& location, int reviews);
  std::optional<SiteFilter> make_filter(const Breakpoint& breakpoint, const BreakpointLocation& location,
                                        Placement& placement);
  std::shared_ptr<IgnoredHits> count_of(const Breakpoint& breakpoint) const;
  static void settle(Breakpoint& breakpoint, Count& count);

  Services& services_;
  std::map<int, Count> counts_;  // by breakpoint
};

}  // namespace lanedb
