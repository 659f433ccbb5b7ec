#pragma once

#include <string>
#include <vector>

namespace lanedb::cli {

// A command of -ex, or a file of -x.
struct StartupStep {
  bool is_file = false;
  std::string text;
};

struct Options {
  enum class Action { Debug, Help, Version, Configuration, Doctor };

  Action action = Action::Debug;
  std::string interpreter = "console";
  std::string program;
  std::vector<std::string> program_arguments;
  std::string pid;
  std::string core_file;
  std::string working_directory;
  std::string terminal;
  std::string report;  // where --check writes SARIF
  std::vector<std::string> source_directories;
  std::vector<StartupStep> early_steps;  // before the program is loaded
  std::vector<StartupStep> steps;
  bool is_check = false;
  bool is_quiet = false;
  bool is_batch = false;
  bool is_silent = false;
  bool reads_init_file = true;
  bool returns_child_result = false;
  bool imitates_gdb = false;
};

// `words` begins with the name that the debugger was started by. Throws Error(Usage).
Options parse_options(std::vector<std::string> words);

}  // namespace lanedb::cli
