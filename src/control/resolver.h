#pragma once

#include <optional>
#include <span>
#include <vector>

#include "control/breakpoint.h"
#include "control/services.h"

// From what the user typed to addresses, across modules and inferiors.
namespace lanedb {

using Candidates = std::vector<Breakpoint::Candidate>;

// Adds what the spec, which is no address, means in one module.
void add_candidate(Candidates& candidates, const LocationSpec& spec, const Inferior& inferior,
                   const Module& module, const Runtimes& runtimes);
// In every module. An address is evaluated at `focus`.
Candidates find_candidates(const LocationSpec& spec, const Focus& focus, Services& services);
// A line with code beats a later line, and a function beats a stub that leads to it.
std::vector<BreakpointLocation> choose_locations(const Candidates& candidates);
// Gives the breakpoint the locations of its candidates after the first `known`, and returns them. That spares
// choosing again for each of a thousand JIT objects. Absent, with nothing done, if the others may be
// affected.
std::optional<std::vector<BreakpointLocation*>> add_locations(Breakpoint& breakpoint, std::size_t known);
// For a breakpoint that has lost these modules' candidates. False if its locations must be chosen again.
bool drop_locations(Breakpoint& breakpoint, std::span<const Module* const> unloaded);
// A place known only by its address.
CodeLocation location_at(const ModuleList& modules, Pc pc);
// Error(NotFound), saying which part of the spec matched nothing.
[[noreturn]] void throw_unresolved(const LocationSpec& spec, const Candidates& candidates,
                                   const Inferior& host);

}  // namespace lanedb
