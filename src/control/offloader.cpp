#include "control/offloader.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <utility>

#include "base/error.h"
#include "control/site_holder.h"
#include "expr/lowering.h"
#include "target/site_filter.h"
#include "target/target.h"

namespace lanedb {
namespace {

// Lowering costs more than a trap, so a variable that other conditions keep assigning must not cause it each
// time.
constexpr int kMostReviews = 16;

bool is_plain(const Breakpoint& breakpoint) {
  return breakpoint.kind == BreakpointKind::Code || breakpoint.kind == BreakpointKind::Dprintf;
}

bool can_count(const Breakpoint& breakpoint) {
  return is_plain(breakpoint) && breakpoint.ignore_count > 0 && !breakpoint.wants_stop;
}

std::optional<SiteFilter> coarse_filter(const HitFilter& filter) {
  if (filter.work_item) return SiteFilter{.work_items = {*filter.work_item}};
  if (filter.thread) return SiteFilter{.threads = {filter.thread->thread}};
  return std::nullopt;
}

// As the innermost frame has it at a stop there.
LookupContext place_of(const BreakpointLocation& location, const ModuleList& modules) {
  const CodePlace place = modules.describe(location.code.pc);
  const Scope* scope = place.scope;
  for (int i = 0; scope != nullptr && i < location.hidden_inlined; ++i)
    scope = scope->function_scope().parent;
  return {place.module, scope};
}

bool may_be_address(const predicate::Node& node) {
  constexpr std::int64_t kFirstPage = 4096;
  return static_cast<std::int64_t>(node.number) >= kFirstPage;
}

// A message as a clause.
std::string without_period(std::string text) {
  if (text.ends_with('.')) text.pop_back();
  return text;
}

}  // namespace

// What a location's SiteLease points to.
struct Offloader::Placement {
  static const Placement& of(const BreakpointLocation& location) {
    return *static_cast<const Placement*>(location.site.get());
  }

  SiteLease site;
  // What it was made from.
  std::uint64_t revision = 0;
  bool was_enabled = false;
  std::shared_ptr<IgnoredHits> count;
  std::vector<NamedValue> assumed;
  int reviews = 0;
  mutable std::uint64_t hits = 0;  // that the debugger has judged
  bool is_filtered = false;
  bool may_hold_address = false;
  bool may_improve = false;  // whether it can fail for want of something that a runtime learns at a hit
  std::string problem;       // why the filter leaves some of the work to the debugger
};

Offloader::Offloader(Services& services)
    : is_enabled(std::getenv("LANEDB_NO_FAST_PATHS") == nullptr), services_(services) {}

std::shared_ptr<IgnoredHits> Offloader::count_of(const Breakpoint& breakpoint) const {
  const auto found = counts_.find(breakpoint.number);
  return found != counts_.end() && can_count(breakpoint) ? found->second.hits : nullptr;
}

bool Offloader::is_current(const Breakpoint& breakpoint, const BreakpointLocation& location) const {
  const Placement& placement = Placement::of(location);
  if (placement.revision != breakpoint.revision || placement.was_enabled != is_enabled ||
      placement.count != count_of(breakpoint))
    return false;
  return std::all_of(placement.assumed.begin(), placement.assumed.end(), [&](const NamedValue& old) {
    const Value now = services_.context({location.inferior})->store().variable(old.name);
    return &now.type() == &old.value.type() && now.has_same_contents(old.value);
  });
}

std::optional<SiteFilter> Offloader::make_filter(const Breakpoint& breakpoint,
                                                 const BreakpointLocation& location, Placement& placement) {
  const HitFilter& filter = breakpoint.filter;
  const Inferior& inferior = services_.inferiors().at(location.inferior);
  if (!is_plain(breakpoint) || location.code.is_indirect_function) return coarse_filter(filter);
  if (!is_enabled) {
    placement.problem = "condition-evaluation is set to host";
    return coarse_filter(filter);
  }
  SiteCondition wanted = {.ignored = placement.count};
  LoweringRequest request = {
      location.code.pc, location.condition ? &*location.condition : nullptr, {}, filter.lane};
  placement.may_improve = false;
  // Of devices, only the virtual GPU counts, and only it has a timeline.
  if (inferior.is_device() && inferior.target()->timeline() == nullptr &&
      std::exchange(wanted.ignored, nullptr))
    placement.problem = "it counts the ignored hits";
  if (filter.thread) wanted.thread = filter.thread->thread;
  (inferior.is_device() ? wanted.work_item : request.work_item) = filter.work_item;
  // Without its condition, a filter can still pass over other work-items.
  while (request.condition || request.work_item || request.lane) {
    try {
      const auto context = services_.context_at({location.inferior}, place_of(location, inferior.modules()));
      predicate::Predicate nodes = lower(request, *context, placement.assumed);
      if (request.condition && !placement.assumed.empty() && placement.reviews >= kMostReviews) {
        placement.assumed.clear();
        throw Error(ErrorKind::Unsupported, "a convenience variable in it keeps changing");
      }
      placement.may_improve =
          !inferior.is_device() && std::any_of(nodes.begin(), nodes.end(), [](const predicate::Node& node) {
            return node.code == predicate::Code::Fail;
          });
      placement.may_hold_address = std::any_of(nodes.begin(), nodes.end(), may_be_address);
      wanted.predicate = std::move(nodes);
      break;
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::Interrupted) throw;
      placement.problem = without_period(error.what());
      wanted.ignored.reset();
      if (!std::exchange(request.condition, nullptr)) break;
    }
  }
  if (wanted.predicate.empty() && !wanted.ignored && (inferior.is_device() || !wanted.thread)) {
    return inferior.is_device() ? coarse_filter(filter) : std::nullopt;
  }
  return SiteFilter{.conditions = {std::move(wanted)}};
}

void Offloader::replace(const Breakpoint& breakpoint, BreakpointLocation& location, int reviews) {
  auto placement = std::make_shared<Placement>(
      Placement{{}, breakpoint.revision, is_enabled, count_of(breakpoint), {}, reviews});
  if (location.site) placement->hits = Placement::of(location).hits;
  const std::optional<SiteFilter> filter = make_filter(breakpoint, location, *placement);
  placement->is_filtered = filter.has_value();
  placement->site = services_.inferiors()
                        .at(location.inferior)
                        .sites()
                        .lease(location.code.pc, filter ? &*filter : nullptr);
  location.site = std::move(placement);
}

void Offloader::place(const Breakpoint& breakpoint, BreakpointLocation& location) {
  if (!location.site || !is_current(breakpoint, location)) replace(breakpoint, location, 0);
}

void Offloader::prepare(std::map<int, Breakpoint>& breakpoints, bool was_program_changed) {
  settle_counts(breakpoints);
  for (auto& [number, breakpoint] : breakpoints) {
    if (can_count(breakpoint) && !counts_.contains(number))
      settle(breakpoint, counts_[number] = {std::make_shared<IgnoredHits>()});
    for (BreakpointLocation& location : breakpoint.locations)
      if (location.site && ((was_program_changed && location.condition) || !is_current(breakpoint, location)))
        replace(breakpoint, location, 0);
  }
}

void Offloader::forget_addresses(std::map<int, Breakpoint>& breakpoints) {
  for (auto& [number, breakpoint] : breakpoints) {
    for (BreakpointLocation& location : breakpoint.locations)
      if (location.site && location.condition && Placement::of(location).may_hold_address)
        replace(breakpoint, location, 0);
  }
}

void Offloader::review(std::map<int, Breakpoint>& breakpoints, int inferior, Pc pc) {
  for (auto& [number, breakpoint] : breakpoints) {
    if (breakpoint.condition.empty() && !breakpoint.filter.work_item && !counts_.contains(number)) continue;
    for (BreakpointLocation& location : breakpoint.locations) {
      if (!location.site) continue;
      const Placement& placement = Placement::of(location);
      const bool is_here = location.inferior == inferior && location.code.pc == pc;
      const std::uint64_t hits = placement.hits += is_here ? 1 : 0;
      if (!is_current(breakpoint, location)) {
        replace(breakpoint, location, placement.reviews + 1);
      } else if (is_here && placement.may_improve && std::has_single_bit(hits)) {
        replace(breakpoint, location, placement.reviews);
      }
    }
  }
}

void Offloader::settle(Breakpoint& breakpoint, Count& count) {
  const bool was_changed = breakpoint.ignore_count != count.settled;
  if (was_changed) count.hits->recall();
  const auto remaining = static_cast<int>(count.hits->remaining());
  breakpoint.hit_count += count.settled - remaining;
  if (was_changed)
    count.hits->set(breakpoint.ignore_count);
  else
    breakpoint.ignore_count = remaining;
  count.settled = breakpoint.ignore_count;
}

void Offloader::settle_counts(std::map<int, Breakpoint>& breakpoints) {
  for (auto each = counts_.begin(); each != counts_.end();) {
    if (const auto owner = breakpoints.find(each->first); owner != breakpoints.end()) {
      settle(owner->second, (each++)->second);
    } else {
      each = counts_.erase(each);
    }
  }
}

bool Offloader::ignores_hit(Breakpoint& breakpoint) {
  const auto found = counts_.find(breakpoint.number);
  if (found == counts_.end()) {
    if (breakpoint.ignore_count == 0) return false;
    breakpoint.ignore_count--;
    breakpoint.hit_count++;
    return true;
  }
  settle(breakpoint, found->second);
  const bool is_ignored = found->second.hits->take_one();
  settle(breakpoint, found->second);
  return is_ignored;
}

std::optional<std::string> Offloader::describe(const Breakpoint& breakpoint,
                                               const BreakpointLocation& location) const {
  if (!location.site) return std::nullopt;
  const Placement& placement = Placement::of(location);
  if (!placement.is_filtered) {
    if (placement.problem.empty() ||
        (breakpoint.condition.empty() && !breakpoint.filter.work_item && breakpoint.ignore_count == 0))
      return std::nullopt;
    return "tested by the debugger at each hit: " + placement.problem;
  }
  const FilterState state = SiteHolder::of(placement.site).filter_state();
  if (!state.is_fast || !is_enabled)
    return "tested by the debugger at each hit: " +
           (placement.problem.empty() ? state.text : placement.problem);
  if (placement.problem.empty()) return "tested without stopping: " + state.text;
  return fmt::format("filtered without stopping ({}), then tested by the debugger: {}", state.text,
                     placement.problem);
}

}  // namespace lanedb
