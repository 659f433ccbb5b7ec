#pragma once

namespace lanedb::cli {

// Makes Ctrl-C an interrupt, SIGTERM and SIGHUP an interrupt and a request to end, and a closed pipe an
// error.
void install_signal_handlers();
// Whether SIGTERM or SIGHUP has come.
bool termination_requested();

}  // namespace lanedb::cli
