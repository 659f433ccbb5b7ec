#pragma once

#include <string>

#include "base/ids.h"

namespace lanedb {

class Debugger;
class Target;
class Value;
struct StoredProcess;

// Null unless a core file is open. Execution opens one.
StoredProcess* open_core_file(const Debugger& debugger);

// Saves the stopped program. The file opens with the selection that the user has now.
void save_core_file(Debugger& debugger, const std::string& path);

// What the kernel said of a thread's signal, as GDB's `$_siginfo`; void if it has none.
Value signal_information(Target& target, ThreadId thread);

}  // namespace lanedb
