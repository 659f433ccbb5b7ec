// Running the compiler's programs from inside someone else's process.
#pragma once

#include <string>
#include <vector>

namespace lanedb::icd {

// Looks for the command's first word in $PATH and /usr/bin, and runs it with its output in the file `log`.
// Throws Error if it is not installed. A program that ignores SIGCHLD, or reaps every child, leaves no
// status; that counts as success.
bool run_tool(const std::vector<std::string>& command, const std::string& log);

}  // namespace lanedb::icd
