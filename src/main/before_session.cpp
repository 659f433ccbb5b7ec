#include "main/before_session.h"

#include <unistd.h>

#include <cstdio>

#include "backends/vgpu/undebugged.h"
#include "base/error.h"
#include "doctor/doctor.h"
#include "frontends/cli/check/unattended.h"
#include "frontends/cli/interpreter/rank.h"
#include "frontends/cli/job.h"
#include "frontends/cli/own_terminal.h"

namespace lanedb {
namespace {

std::optional<int> prepare(const cli::Options& options) {
  using Action = cli::Options::Action;
  if (options.action == Action::Doctor) return run_doctor();
  if (options.action == Action::OpenConsole) return cli::open_console();
  if (options.action != Action::Debug) return std::nullopt;
  if (cli::runs_undebugged(options)) {
    const std::string& folder = options.working_directory;
    if (!folder.empty() && chdir(folder.c_str()) != 0) throw_system_error(folder);
    offer_virtual_gpu_without_debugger(cli::find_program(options));
    cli::become_program(options);
  }
  cli::check_flags_of_rank(options);
  if (!options.console.empty()) cli::take_console(options.console);
  return std::nullopt;
}

}  // namespace

std::optional<int> run_before_session(int argc, char** argv) {
  cli::Options options;
  try {
    options = cli::parse_options({argv, argv + argc});
  } catch (const Error&) {
    return std::nullopt;  // the command line reports it
  }
  try {
    return prepare(options);
  } catch (const Error& error) {
    const std::string mark = cli::job_rank() ? fmt::format("[rank {}] ", cli::rank_number()) : "";
    fmt::print(stderr, "{}lanedb: {}\n", mark, error.what());
    return options.is_check ? cli::kNotChecked : 1;
  }
}

}  // namespace lanedb
