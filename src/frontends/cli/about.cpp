#include "frontends/cli/about.h"

#include <fmt/core.h>

#include "arch/architecture.h"

namespace lanedb::cli {

std::string version_text(bool imitates_gdb) {
  return fmt::format("lanedb {}{}\nA debugger for data-parallel kernels. MIT licence.\n", LANEDB_VERSION,
                     imitates_gdb ? ", with the commands of GNU gdb 13.1" : "");
}

std::string configuration_text() {
  return fmt::format(
      "This lanedb was configured as follows:\n"
      "  version:     {}\n"
      "  host:        x86_64-linux-gnu ({})\n"
      "  compiler:    {}\n"
      "  devices:     the CPU, and the built-in virtual GPU\n"
      "  debug files: /usr/lib/debug\n"
      "  init file:   ~/.lanedbinit\n"
      "  NVIDIA back end: {}\n",
      LANEDB_VERSION, x86_64_architecture().name(), __VERSION__, LANEDB_HAS_NVIDIA ? "yes" : "no");
}

std::string_view usage_text() {
  return R"(Debug SYCL, OpenCL and Numba kernels, and the programs around them, with GDB's commands.

Usage:
  lanedb [OPTION...] [PROGRAM [CORE|PID]]
  lanedb [OPTION...] --args PROGRAM [ARGUMENT...]
  lanedb [OPTION...] --check [--report FILE] PROGRAM [ARGUMENT...]

What to debug:
  --args                 The rest of the line is the program and its arguments
  -p, --pid PID          Attach to a running process
  -c, --core FILE        Open a core file
  -cd FOLDER             Work in this folder
  -d, --directory FOLDER Look for source files here too
  -tty DEVICE            Give the program this terminal

Commands to run, in the order given:
  -ex COMMAND            Run a command
  -x FILE                Run the commands in a file
  -iex COMMAND, -ix FILE The same, before the program is loaded
  -nx                    Do not read ~/.lanedbinit

Testing kernels, with no prompt:
  --check                Run the program on the virtual GPU with every check but nan, and print the findings.
                         The exit status is 0 for none, 1 for some, and 2 if it failed or ran no kernel there
  --report FILE          Write them as SARIF too

How to behave:
  -q, --quiet            Leave out the greeting
  -batch                 Exit after those commands, with status 1 if the last one failed
  -batch-silent          The same, showing only errors
  -return-child-result   Exit with the program's own status
  --interpreter=NAME     Talk to an editor: mi, mi2, mi3 or dap
  --gdb                  Start with GDB's prompt and defaults, as when started by a name with "gdb" in it

  --version, --configuration, --help

One dash does as well as two. At the prompt, "help" lists the commands.
)";
}

}  // namespace lanedb::cli
