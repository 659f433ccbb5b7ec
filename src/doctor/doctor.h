#pragma once

namespace lanedb {

// Prints the report, and gives the exit status: 0 if programs can be debugged here, or else 1. It forks, so
// the process must have no threads and no launcher yet.
int run_doctor();

}  // namespace lanedb
