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

}  // namespace lanedb::cli
