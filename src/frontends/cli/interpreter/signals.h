#pragma once

namespace lanedb::cli {

// Makes Ctrl-C an interrupt. SIGTERM, SIGHUP, a SIGQUIT that was not typed and the closing of standard output
// are an interrupt and a request to end; any other closed pipe is an error. Signals that kill run the last
// resorts.
void install_signal_handlers();
// Whether a request to end has come.
bool termination_requested();
// `listener` is called from the handlers, on any thread, after each request to interrupt. Null for none.
void set_interrupt_listener(void (*listener)());

}  // namespace lanedb::cli
