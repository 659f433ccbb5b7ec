#pragma once

#include "frontends/cli/view/session.h"
#include "frontends/cli/view/view_state.h"

namespace lanedb::cli {

// Whether its variables exist in the selected frame.
bool is_in_scope(Session& session, const Display& display);
// Prints nothing if it is disabled or out of scope. An error is shown in place of the value.
void print_display(Session& session, const Display& display);

}  // namespace lanedb::cli
