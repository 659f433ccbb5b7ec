#include "frontends/cli/flags/flags.h"

#include <fmt/core.h>

#include <utility>

#include "base/text.h"
#include "frontends/cli/options.h"

namespace lanedb::cli {
namespace {

template <auto Member, auto Value>
void set(Options& options, const std::string& /*value*/) {
  options.*Member = Value;
}

template <auto Member>
void keep(Options& options, const std::string& value) {
  options.*Member = value;
}

template <auto Member, bool IsFile>
void add_step(Options& options, const std::string& value) {
  (options.*Member).push_back({IsFile, value});
}

std::vector<Flag> target_flags() {
  return {
      {{"--args"},
       "",
       "The rest of the line is the program and its arguments",
       set<&Options::has_arguments, true>},
      {{"-e", "-se", "--exec"}, "PROGRAM", "Debug this program", keep<&Options::program>},
      {{"-p", "--pid"}, "PID", "Attach to a running process", keep<&Options::pid>},
      {{"-c", "--core"}, "FILE", "Open a core file", keep<&Options::core_file>},
      {{"-cd"}, "FOLDER", "Work in this folder", keep<&Options::working_directory>},
      {{"-d", "--directory"},
       "FOLDER",
       "Look for source files here too",
       [](Options& options, const std::string& value) { options.source_directories.push_back(value); }},
      {{"-t", "--tty"}, "DEVICE", "Give the program this terminal", keep<&Options::terminal>},
  };
}

std::vector<Flag> command_flags() {
  return {
      {{"-ex", "--eval-command"}, "COMMAND", "Run a command", add_step<&Options::steps, false>},
      {{"-x", "--command"}, "FILE", "Run the commands in a file", add_step<&Options::steps, true>},
      {{"-iex", "--init-eval-command"},
       "COMMAND",
       "Run a command before the program is loaded",
       add_step<&Options::early_steps, false>},
      {{"-ix", "--init-command"},
       "FILE",
       "Run a file before the program is loaded",
       add_step<&Options::early_steps, true>},
      {{"-n", "-nx", "-nh"}, "", "Do not read ~/.lanedbinit", set<&Options::reads_init_file, false>},
  };
}

std::vector<Flag> check_flags() {
  return {
      {{"--check"},
       "",
       "Run the program on the virtual GPU with every check but nan, and print the findings. The exit status "
       "is 0 for none, 1 for some, and 2 if it failed or ran no kernel there",
       set<&Options::is_check, true>},
      {{"--report"}, "FILE", "Write the findings as SARIF too", keep<&Options::report>},
  };
}

std::vector<Flag> job_flags() {
  return {
      {{"--rank"},
       "RANKS",
       "Debug only these ranks, such as 2 or 0,4-7. The others just run the program",
       keep<&Options::ranks>},
      {{"--console"},
       "DEVICE",
       "Show the prompt on this terminal. The program keeps the job's input and output",
       keep<&Options::console>},
      {{"--open-console"},
       "",
       "Make this terminal a device for --console, and print its name",
       set<&Options::action, Options::Action::OpenConsole>},
  };
}

std::vector<Flag> manner_flags() {
  return {
      {{"-q", "--quiet", "--silent"}, "", "Leave out the greeting", set<&Options::is_quiet, true>},
      {{"-batch"},
       "",
       "Exit after the commands, with status 1 if the last one failed",
       set<&Options::is_batch, true>},
      {{"-batch-silent"},
       "",
       "As -batch, showing only errors",
       [](Options& options, const std::string&) { options.is_batch = options.is_silent = true; }},
      {{"-return-child-result"},
       "",
       "Exit with the program's own status",
       set<&Options::returns_child_result, true>},
      {{"-i", "--interpreter"},
       "NAME",
       "Talk to an editor: mi, mi2, mi3 or dap",
       keep<&Options::interpreter>,
       {"console", "mi", "mi2", "mi3", "dap"}},
      {{"--gdb"},
       "",
       "Start with GDB's prompt and defaults. So does starting by a name with \"gdb\" in it",
       set<&Options::imitates_gdb, true>},
      {{"-nw", "--nowindows"},
       "",
       "Has no effect. Tools pass it to GDB",
       [](Options&, const std::string&) {}},
  };
}

std::vector<Flag> question_flags() {
  return {
      {{"--doctor"},
       "",
       "List this machine's runtimes, devices and permissions, and how to get the missing ones",
       set<&Options::action, Options::Action::Doctor>},
      {{"--configuration"},
       "",
       "Show how lanedb was built",
       set<&Options::action, Options::Action::Configuration>},
      {{"-v", "--version"}, "", "Show the version", set<&Options::action, Options::Action::Version>},
      {{"-h", "--help"}, "", "List the flags", set<&Options::action, Options::Action::Help>},
  };
}

std::string describe(const Flag& flag) {
  constexpr std::size_t kHelpColumn = 30;
  constexpr std::size_t kWidth = 100;
  std::string text;
  std::string line = fmt::format("  {}{}{}", join({flag.names.begin(), flag.names.end()}, ", "),
                                 flag.value.empty() ? "" : " ", flag.value);
  bool has_room = line.size() < kHelpColumn;
  for (const std::string_view word : split_words(flag.help)) {
    if (!std::exchange(has_room, true) || line.size() + 1 + word.size() > kWidth)
      text += std::exchange(line, "") + '\n';
    line = fmt::format("{:{}} {}", line, kHelpColumn, word);
  }
  return text + line + '\n';
}

}  // namespace

const std::vector<FlagGroup>& flag_groups() {
  static const std::vector<FlagGroup> groups{{"What to debug", target_flags()},
                                             {"Commands to run, in the order given", command_flags()},
                                             {"Testing kernels, with no prompt", check_flags()},
                                             {"Under mpirun or srun", job_flags()},
                                             {"How to behave", manner_flags()},
                                             {"About lanedb and this machine", question_flags()}};
  return groups;
}

const std::vector<std::string_view>& usage_forms() {
  static const std::vector<std::string_view> forms{
      "[OPTION...] [PROGRAM [CORE|PID]]", "[OPTION...] --args PROGRAM [ARGUMENT...]",
      "[OPTION...] --check [--report FILE] PROGRAM [ARGUMENT...]"};
  return forms;
}

std::string usage_text() {
  std::string text =
      "Debug SYCL, OpenCL, Numba and CUDA kernels, and the programs around them, with GDB's "
      "commands.\n\nUsage:\n";
  for (const std::string_view form : usage_forms()) text += fmt::format("  lanedb {}\n", form);
  for (const FlagGroup& group : flag_groups()) {
    text += fmt::format("\n{}:\n", group.title);
    for (const Flag& flag : group.flags) text += describe(flag);
  }
  return text +
         "\nOne dash does as well as two. In a FILE or DEVICE, %r is the MPI rank and %% is %.\n"
         "At the prompt, \"help\" lists the commands.\n";
}

}  // namespace lanedb::cli
