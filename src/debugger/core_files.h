#pragma once

#include <string>

namespace lanedb {

class Debugger;
class Value;
struct StoredProcess;

// Null unless a core file is open. Execution opens one.
StoredProcess* open_core_file(const Debugger& debugger);

// Saves the stopped program. The file opens with the selection that the user has now.
void save_core_file(Debugger& debugger, const std::string& path);

// What the kernel said of the signal, as GDB's `$_siginfo`; void if the core file does not have it.
Value signal_information(const StoredProcess& process);

}  // namespace lanedb
