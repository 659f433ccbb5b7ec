#pragma once

#include <memory>

#include "frontends/cli/view/session.h"

namespace lanedb::cli {

class Reporter;

void add_core_commands(Session& session, const std::shared_ptr<Reporter>& reporter);
void add_debuginfod_commands(Session& session);

// Opens the core file afresh if there is one, for when the program or the places of libraries have changed.
void reopen_core(Session& session);
// Says so, as `core-file` with no file does.
void close_core(Session& session);

}  // namespace lanedb::cli
