#pragma once

#include <optional>
#include <vector>

#include "symbols/module_list.h"

// What the compiler's descriptions of calls tell about how a function was reached.
namespace lanedb {

// The call in `caller`'s function that returns to `pc`.
const CallSite* call_site_at(const CodePlace& caller, Pc pc);
// Whether the site, which is in `module`, names `callee`.
bool calls_directly(const ModuleList& modules, const Module& module, const CallSite& site,
                    const CodePlace& callee);
// The entry of the function that it names; absent for an indirect call.
std::optional<Pc> callee_of(const ModuleList& modules, const Module& module, const CallSite& site);

// The addresses after the jumps that lead from the function at `first` to the one at `last`, in the order in
// which they ran. Empty unless there is just one way.
std::vector<Pc> tail_calls_between(const ModuleList& modules, Pc first, Pc last);
// If so, the arguments of its caller's call need not be its own.
bool may_tail_call_itself(const ModuleList& modules, Pc entry);

}  // namespace lanedb
