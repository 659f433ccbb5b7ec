#pragma once

#include "frontends/cli/protocol.h"

namespace lanedb {

void add_debug_adapter(cli::Protocols& protocols);

}  // namespace lanedb
