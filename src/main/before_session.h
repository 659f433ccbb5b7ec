#pragma once

#include <optional>

namespace lanedb {

// Does what must come before there is a debugger: --doctor, the console, and becoming the program in a rank
// that is not debugged. Gives the exit status if no session is to follow.
std::optional<int> run_before_session(int argc, char** argv);

}  // namespace lanedb
