#pragma once

#include "frontends/cli/view/session.h"

namespace lanedb::cli {

// What `backtrace full` shows below a frame.
void print_indented_locals(Session& session, const Frame& frame);

}  // namespace lanedb::cli
