// Saving the process as a core file.
#include "arch/x86_kept_registers.h"
#include "backends/linux/core_dump.h"
#include "backends/linux/process.h"
#include "base/scope_exit.h"

namespace lanedb::native {

Bytes Process::signal_info(ThreadId id) {
  const std::optional<siginfo_t>& signal = stopped(id).state.signal;
  return signal ? bytes_of(*signal) : Bytes();
}

void Process::save_core(const CoreRequest& request) {
  // A device's driver may have been left some threads to run.
  pause();
  const ScopeExit carry_on([] { wake_status_fd(); });
  std::vector<DumpedThread> dumped;
  for (const ThreadId id : threads()) {
    Thread& thread = *find(id);
    Tracee& tracee = thread.tracee;
    dumped.push_back(
        {id, tracee.task(), tracee.registers(), tracee.extended_registers(), thread.state.signal});
    Bytes& kept = dumped.back().kept_registers;
    for (const Register each : x86::kKeptRegisters) {
      const Bytes value = read_kept_register(thread, x86::kept(each)).value_or(Bytes());
      kept.insert(kept.end(), value.begin(), value.end());
    }
  }
  std::vector<PcRange> own = trampolines_.mapped();
  for (const PcRange range : step_over_.mapped()) own.push_back(range);
  dump_core(request, pid_, std::move(dumped), *memory_, std::move(own));
}

}  // namespace lanedb::native
