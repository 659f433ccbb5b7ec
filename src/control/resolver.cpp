#include "control/resolver.h"

#include <algorithm>
#include <functional>
#include <limits>

#include "base/error.h"
#include "base/interrupt.h"
#include "runtimes/runtimes.h"
#include "values/convert.h"

namespace lanedb {
namespace {

using CandidateSpan = std::span<const Breakpoint::Candidate>;

int distance(const Resolution& resolution, const CodeLocation& code) {
  if (code.is_plt_stub) return std::numeric_limits<int>::max();
  return resolution.slid ? code.line.line : 0;
}

int least_distance(CandidateSpan candidates) {
  int best = std::numeric_limits<int>::max();
  for (const Breakpoint::Candidate& candidate : candidates) {
    for (const CodeLocation& code : candidate.resolution.locations)
      best = std::min(best, distance(candidate.resolution, code));
    if (best == 0) break;
  }
  return best;
}

bool is_before(const BreakpointLocation& a, const BreakpointLocation& b) {
  return std::pair(a.inferior, a.code.pc) < std::pair(b.inferior, b.code.pc);
}

std::vector<BreakpointLocation> locations_at(int wanted, CandidateSpan candidates) {
  std::vector<BreakpointLocation> locations;
  for (const Breakpoint::Candidate& candidate : candidates) {
    for (const CodeLocation& code : candidate.resolution.locations) {
      if (distance(candidate.resolution, code) == wanted) locations.push_back({candidate.inferior, code});
    }
  }
  std::stable_sort(locations.begin(), locations.end(), is_before);
  locations.erase(std::unique(locations.begin(), locations.end(), std::not_fn(is_before)), locations.end());
  return locations;
}

}  // namespace

void add_candidate(Candidates& candidates, const LocationSpec& spec, const Inferior& inferior,
                   const Module& module, const Runtimes& runtimes) {
  Resolution resolution = runtimes.resolve(spec, module);
  if (resolution.has_file || !resolution.locations.empty())
    candidates.push_back({inferior.number(), &module, std::move(resolution)});
}

CodeLocation location_at(const ModuleList& modules, Pc pc) {
  const CodePlace place = modules.describe(pc);
  CodeLocation location = {
      .pc = pc, .module = place.module, .function = place.function, .scope = place.scope};
  if (place.line) location.line = {place.line->file, place.line->line};
  if (place.symbol) location.symbol = place.symbol->name();
  return location;
}

Candidates find_candidates(const LocationSpec& spec, const Focus& focus, Services& services) {
  if (spec.kind == LocationSpec::Kind::Address) {
    const Pc pc = to_address(evaluate(spec.expression, *services.context(focus))).offset;
    const CodeLocation location = location_at(services.inferiors().at(focus.inferior).modules(), pc);
    return {{focus.inferior, location.module, {.locations = {location}}}};
  }
  Candidates candidates;
  for (const Inferior* inferior : services.inferiors().current()) {
    for (const Module* module : inferior->modules().modules()) {
      check_interrupt();
      add_candidate(candidates, spec, *inferior, *module, services.runtimes());
    }
  }
  return candidates;
}

std::vector<BreakpointLocation> choose_locations(const Candidates& candidates) {
  return locations_at(least_distance(candidates), candidates);
}

std::optional<std::vector<BreakpointLocation*>> add_locations(Breakpoint& breakpoint, std::size_t known) {
  const CandidateSpan all = breakpoint.candidates;
  std::vector<BreakpointLocation>& locations = breakpoint.locations;
  const int best = least_distance(all.first(known));
  const auto is_enabled = [](const BreakpointLocation& location) { return location.is_enabled; };
  if (least_distance(all.subspan(known)) < best ||
      !std::all_of(locations.begin(), locations.end(), is_enabled))
    return std::nullopt;
  // They come in order, so that none moves an earlier one.
  std::vector<std::ptrdiff_t> places;
  for (BreakpointLocation& location : locations_at(best, all.subspan(known))) {
    const auto place = std::lower_bound(locations.begin(), locations.end(), location, is_before);
    if (place != locations.end() && !is_before(location, *place)) continue;
    places.push_back(place - locations.begin());
    locations.insert(place, std::move(location));
  }
  std::vector<BreakpointLocation*> added;
  for (const std::ptrdiff_t place : places) added.push_back(&locations[place]);
  return added;
}

bool drop_locations(Breakpoint& breakpoint, std::span<const Module* const> unloaded) {
  std::erase_if(breakpoint.locations, [&](const BreakpointLocation& location) {
    return std::find(unloaded.begin(), unloaded.end(), location.code.module) != unloaded.end();
  });
  std::size_t exact = 0;
  for (const Breakpoint::Candidate& candidate : breakpoint.candidates) {
    for (const CodeLocation& code : candidate.resolution.locations)
      exact += distance(candidate.resolution, code) == 0 ? 1 : 0;
  }
  return exact != 0 && exact == breakpoint.locations.size();
}

void throw_unresolved(const LocationSpec& spec, const Candidates& candidates, const Inferior& host) {
  const std::span<const Module* const> modules = host.modules().modules();
  const bool has_file = std::any_of(candidates.begin(), candidates.end(),
                                    [](const Breakpoint::Candidate& one) { return one.resolution.has_file; });
  if (modules.empty() ||
      (!spec.file.empty() && !has_file && modules.size() == 1 && !modules[0]->has_debug_info()))
    throw Error(ErrorKind::NotFound, "No symbol table is loaded.  Use the \"file\" command.");
  if (!spec.file.empty() && !has_file)
    throw Error(ErrorKind::NotFound, "No source file named {}.", spec.file);
  if (spec.kind != LocationSpec::Kind::Function)
    throw Error(ErrorKind::NotFound, "No line {} in file \"{}\".", spec.line, spec.file);
  if (spec.file.empty()) throw Error(ErrorKind::NotFound, "Function \"{}\" not defined.", spec.function);
  throw Error(ErrorKind::NotFound, "Function \"{}\" not defined in \"{}\".", spec.function, spec.file);
}

}  // namespace lanedb
