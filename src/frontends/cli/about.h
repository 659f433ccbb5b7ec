#pragma once

#include <string>

#include "frontends/cli/flags/flags.h"

namespace lanedb::cli {

// Tools that start GDB look for its name, so the GDB preset says which version's commands it takes.
std::string version_text(bool imitates_gdb);
std::string configuration_text();

}  // namespace lanedb::cli
