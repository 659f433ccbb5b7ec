#pragma once

#include "frontends/cli/protocol.h"

namespace lanedb {

class Debugger;

// The whole command line program: reads the flags, runs the session, and returns the exit status. Destroying
// the debugger afterwards is what kills or detaches from the program.
int run_command_line(int argc, char** argv, Debugger& debugger, const cli::Protocols& protocols);

}  // namespace lanedb
