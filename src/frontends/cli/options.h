#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace lanedb::cli {

// A command of -ex, or a file of -x.
struct StartupStep {
  bool is_file = false;
  std::string text;
};

struct Options {
  enum class Action { Debug, Help, Version, Configuration, Doctor, OpenConsole };

  Action action = Action::Debug;
  std::string interpreter = "console";
  std::string program;
  std::vector<std::string> program_arguments;
  std::string pid;
  std::string core_file;
  std::string working_directory;
  std::string terminal;
  std::string report;   // where --check writes SARIF
  std::string ranks;    // those of a job that are to be debugged; empty for all
  std::string console;  // a terminal for the debugger itself
  std::vector<std::string> source_directories;
  std::vector<StartupStep> early_steps;  // before the program is loaded
  std::vector<StartupStep> steps;
  bool has_arguments = false;
  bool has_own_report = false;  // no other rank writes that file
  bool is_check = false;
  bool is_quiet = false;
  bool is_batch = false;
  bool lacks_prompt = false;  // made a batch because it is a rank that gets no input
  bool is_silent = false;
  bool reads_init_file = true;
  bool returns_child_result = false;
  bool imitates_gdb = false;
};

// Whether a list such as "0,4-7" has `rank`. Throws Error(Usage) if it is no such list, or goes past
// `job_size`.
bool lists_rank(std::string_view list, int rank, std::optional<int> job_size);

// `words` begins with the name that the debugger was started by. Throws Error(Usage).
Options parse_options(std::vector<std::string> words);

}  // namespace lanedb::cli
