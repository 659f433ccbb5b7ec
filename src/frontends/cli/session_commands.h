#pragma once

#include "frontends/cli/options.h"
#include "frontends/cli/view/session.h"

namespace lanedb::cli {

// Adds every command and setting, and connects the command language to the debugger.
void add_all_commands(Session& session, const Options& options);

}  // namespace lanedb::cli
