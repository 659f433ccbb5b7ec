#pragma once

#include "frontends/cli/protocol.h"

namespace lanedb {

// "mi2", "mi3", "mi4", and "mi" for the latest.
void add_machine_interface(cli::Protocols& protocols);

}  // namespace lanedb
