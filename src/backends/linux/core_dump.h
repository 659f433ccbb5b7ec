#pragma once

#include <sys/types.h>

#include <csignal>
#include <optional>
#include <vector>

#include "backends/linux/memory.h"
#include "backends/linux/register_layout.h"
#include "target/core_file.h"

namespace lanedb::native {

struct DumpedThread {
  ThreadId id{};
  pid_t task = 0;
  GeneralRegisters registers{};
  Bytes extended_registers;
  std::optional<siginfo_t> signal;  // that it is about to get
  Bytes kept_registers;
};

// Writes an ELF core file of a stopped process. `excluded` is what the debugger has mapped in it.
void dump_core(const CoreRequest& request, pid_t pid, std::vector<DumpedThread> threads, const Memory& memory,
               std::vector<PcRange> excluded);

}  // namespace lanedb::native
