#pragma once

#include <optional>
#include <string>

// Why Linux refuses to let one process trace another. It says only EPERM, whatever the reason.
namespace lanedb {

// What the answer depends on.
struct TracingFacts {
  struct Process {
    int pid = 0;
    bool is_zombie = false;
    bool is_kernel_thread = false;
    int tracer = 0;
    std::string tracer_name;
    std::string other_owner;  // a user or group of the process that is not the debugger's
    bool has_more_capabilities = false;
    bool is_dumpable = true;
  };

  bool is_root = false;
  bool has_capability = false;  // CAP_SYS_PTRACE
  bool is_in_container = false;
  bool is_filtered = false;  // by seccomp, so that even the debugger's own child cannot be traced
  int yama_scope = 0;
  std::optional<Process> process;  // absent for a question about any process of the user's
};

// Starts a child and waits for it. `pid` is 0 for none.
TracingFacts gather_tracing_facts(int pid = 0);

// These give the reason and what to do, in whole sentences on one line; nothing if no obstacle is known.
std::string obstacle_to_launching(const TracingFacts& facts);
std::string obstacle_to_attaching(const TracingFacts& facts);

}  // namespace lanedb
