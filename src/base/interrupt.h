#pragma once

namespace lanedb {

// The user's wish to stop what is going on. Safe in a signal handler and from any thread.
void request_interrupt();
// Whether one was requested; forgets it.
bool take_interrupt();
// Throws Error(Interrupted) if one was requested. Call it in every loop whose length the input decides.
void check_interrupt();
// Readable while a request waits, for poll().
int interrupt_fd();

}  // namespace lanedb
