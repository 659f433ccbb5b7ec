#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "frontends/cli/view/session.h"
#include "symbols/location_spec.h"

namespace lanedb::cli {

std::string_view language_name(Language language);
// Where a variable lives, as it follows "Symbol x is ".
std::string storage_text(const Session& session, const VariableRef& variable);
// All of `text` as a location.
LocationSpec parse_whole_location(std::string_view text);
// The places of a breakpoint there. The user's own code is preferred to a library's, and the selected frame's
// module to others, since a kernel's lines are in the host program too. Throws if there are none.
std::vector<CodeLocation> resolve_nearby(Session& session, const LocationSpec& spec);
// Throws unless a program is loaded.
void require_symbols(const Session& session);

}  // namespace lanedb::cli
