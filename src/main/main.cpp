#include <cstdio>
#include <cstdlib>

#include "backends/core/launcher.h"
#include "backends/cuda/launcher.h"
#include "backends/linux/launcher.h"
#include "backends/vgpu/launcher.h"
#include "backends/vgpu/stored_device.h"
#include "debugger/debugger.h"
#include "debugger/execution.h"
#include "frontends/cli/cli.h"
#include "frontends/dap/dap.h"
#include "frontends/mi/mi.h"
#include "main/before_session.h"
#include "python/python.h"
#include "runtimes/cuda/runtime.h"
#include "runtimes/cxx/runtime.h"
#include "runtimes/numba/runtime.h"
#include "runtimes/opencl/runtime.h"
#include "runtimes/sycl/runtime.h"

int main(int argc, char** argv) {
  using namespace lanedb;
  if (const std::optional<int> status = run_before_session(argc, argv)) return *status;
  // Lets the tests show that no answer depends on a fast path.
  const bool is_fast = std::getenv("LANEDB_NO_FAST_PATHS") == nullptr;
  Debugger debugger(add_core_files(
      add_nvidia_gpus(
          add_virtual_gpu(
              make_linux_launcher(
                  {.displaced_stepping = is_fast, .range_traps = is_fast, .compiled_filters = is_fast}),
              virtual_gpu_library(), [&debugger] { return debugger.execution().launch_spec.vgpu.enabled; }),
          {.fast_paths = is_fast}),
      add_stored_virtual_gpu));
  const SessionAddition python = add_python(debugger);
  debugger.add_runtime(make_numba_runtime(debugger.runtimes.options));
  debugger.add_runtime(make_sycl_runtime(debugger.runtimes.options));
  debugger.add_runtime(make_opencl_runtime(debugger.runtimes.options));
  debugger.add_runtime(make_cuda_runtime(debugger.runtimes.options, has_nvidia_back_end()));
  debugger.add_runtime(make_cxx_runtime(debugger.runtimes.options));
  cli::Protocols protocols;
  add_machine_interface(protocols);
  add_debug_adapter(protocols);
  return run_command_line(argc, argv, debugger, protocols, python);
}
