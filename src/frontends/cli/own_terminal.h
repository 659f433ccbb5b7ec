// A real terminal for a debugger that a launcher has started without one.
#pragma once

#include <string>

namespace lanedb::cli {

// --console: moves the standard streams to `device` and, if it can, makes that the controlling terminal.
// Programs that are started later get the former streams. Throws Error.
void take_console(const std::string& device);

// --open-console: makes a pseudo-terminal that no session controls yet, and joins it to this one until a
// debugger has used and closed it. Returns the exit status, or throws Error.
int open_console();

}  // namespace lanedb::cli
