#pragma once

#include "target/launcher.h"

namespace lanedb {

// The debugger's own variables, which a program starts with.
Environment own_environment();

}  // namespace lanedb
