#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "control/breakpoint.h"
#include "frontends/cli/view/session.h"

// What the breakpoint commands share.
namespace lanedb::cli {

// "Hardware watchpoint", "Temporary breakpoint" and so on.
std::string breakpoint_title(BreakpointKind kind, bool is_temporary, bool is_hardware = true);
// "throw", "fork": the word after `catch`.
std::string_view event_name(BreakpointKind kind);
// What the spec counts from. An offset starts where the program stands, whatever has been listed since.
SourceLine origin_of(const Session& session, const LocationSpec& spec);
// Returns the sentence that confirms it.
std::string set_ignore_count(Breakpoint& breakpoint, std::int64_t count);
// All of `text` as numbers and ranges. Says so for each one that is no breakpoint, and leaves it out.
std::vector<int> existing_breakpoints(Session& session, std::string_view text);

}  // namespace lanedb::cli
