#include "frontends/cli/options.h"

#include <getopt.h>
#include <unistd.h>

#include <functional>

#include "base/error.h"
#include "base/text.h"

namespace lanedb::cli {
namespace {

struct Flag {
  std::vector<const char*> names;
  bool takes_value = false;
  std::function<void(const std::string& value)> apply;
};

std::vector<Flag> flags_of(Options& options, bool& saw_args) {
  const auto set = [](auto& variable, auto value) {
    return [&variable, value](const std::string&) { variable = value; };
  };
  const auto keep = [](std::string& variable) {
    return [&variable](const std::string& value) { variable = value; };
  };
  const auto step = [](std::vector<StartupStep>& steps, bool is_file) {
    return [&steps, is_file](const std::string& value) { steps.push_back({is_file, value}); };
  };
  return {
      {{"args"}, false, set(saw_args, true)},
      {{"check"}, false, set(options.is_check, true)},
      {{"report"}, true, keep(options.report)},
      {{"pid", "p"}, true, keep(options.pid)},
      {{"core", "c"}, true, keep(options.core_file)},
      {{"exec", "e", "se"}, true, keep(options.program)},
      {{"quiet", "q", "silent"}, false, set(options.is_quiet, true)},
      {{"eval-command", "ex"}, true, step(options.steps, false)},
      {{"command", "x"}, true, step(options.steps, true)},
      {{"init-eval-command", "iex"}, true, step(options.early_steps, false)},
      {{"init-command", "ix"}, true, step(options.early_steps, true)},
      {{"batch"}, false, set(options.is_batch, true)},
      {{"batch-silent"}, false, [&](const std::string&) { options.is_batch = options.is_silent = true; }},
      {{"nx", "n", "nh"}, false, set(options.reads_init_file, false)},
      {{"nowindows", "nw"}, false, [](const std::string&) {}},
      {{"cd"}, true, keep(options.working_directory)},
      {{"tty", "t"}, true, keep(options.terminal)},
      {{"directory", "d"},
       true,
       [&](const std::string& value) { options.source_directories.push_back(value); }},
      {{"return-child-result"}, false, set(options.returns_child_result, true)},
      {{"gdb"}, false, set(options.imitates_gdb, true)},
      {{"interpreter", "i"}, true, keep(options.interpreter)},
      {{"help", "h"}, false, set(options.action, Options::Action::Help)},
      {{"version", "v"}, false, set(options.action, Options::Action::Version)},
      {{"configuration"}, false, set(options.action, Options::Action::Configuration)},
  };
}

bool exists(const std::string& path) {
  return access(path.c_str(), F_OK) == 0;
}

bool is_process_id(const std::string& word) {
  return parse_integer(word) && (!exists(word) || exists("/proc/" + word));
}

// `PROG`, `PROG PID`, `PROG CORE`, or Numba's `attach PID`.
void take_operands(std::vector<std::string> operands, Options& options) {
  constexpr std::string_view kHint = "To give the program arguments, put --args before it.";
  if (!operands.empty() && options.program.empty()) {
    const bool is_verb = operands.size() > 1 && operands.front() == "attach" && access("attach", X_OK) != 0;
    if (!is_verb) options.program = operands.front();
    operands.erase(operands.begin());
  }
  if (operands.empty()) return;
  if (operands.size() > 1 || !options.pid.empty() || !options.core_file.empty())
    throw Error(ErrorKind::Usage, "\"{}\" is one argument too many. {}", operands.back(), kHint);
  const std::string& word = operands.front();
  if (is_process_id(word))
    options.pid = word;
  else if (exists(word) || (!options.working_directory.empty() && !word.starts_with('/')))
    options.core_file = word;
  else
    throw Error(ErrorKind::Usage, "{}: No such file or directory. {}", word, kHint);
}

void settle_check(Options& options, const std::vector<std::string>& operands) {
  if (!options.is_check && !options.report.empty())
    throw Error(ErrorKind::Usage, "`--report' needs `--check'");
  if (!options.is_check || options.action != Options::Action::Debug) return;
  if (operands.empty()) throw Error(ErrorKind::Usage, "`--check' specified but no program specified");
  if (!options.pid.empty() || options.interpreter != "console")
    throw Error(ErrorKind::Usage, "`--check' goes with neither `--pid' nor `--interpreter'");
  if (!options.core_file.empty()) throw Error(ErrorKind::Usage, "`--check' does not go with `--core'");
  options.is_batch = true;
  options.reads_init_file = false;
}

}  // namespace

Options parse_options(std::vector<std::string> words) {
  constexpr int kOperand = 1;
  constexpr int kFirstFlag = 256;
  Options options{.imitates_gdb = !words.empty() && contains(base_name(words.front()), "gdb")};
  bool saw_args = false;
  const std::vector<Flag> flags = flags_of(options, saw_args);
  std::vector<option> table;
  for (std::size_t index = 0; index < flags.size(); ++index) {
    for (const char* name : flags[index].names) {
      table.push_back({name, flags[index].takes_value ? required_argument : no_argument, nullptr,
                       kFirstFlag + static_cast<int>(index)});
    }
  }
  table.push_back({});
  std::vector<char*> argv;
  for (std::string& word : words) argv.push_back(word.data());

  std::vector<std::string> operands;
  optind = 0;
  while (!saw_args) {
    // The "-" keeps operands in their places, and the ":" leaves the messages to us.
    const int found =
        getopt_long_only(static_cast<int>(argv.size()), argv.data(), "-:", table.data(), nullptr);
    if (found == -1) break;
    if (found == kOperand) {
      operands.emplace_back(optarg);
      if (options.is_check) break;
    } else if (found >= kFirstFlag) {
      flags[found - kFirstFlag].apply(optarg != nullptr ? optarg : "");
    } else if (found == ':') {
      throw Error(ErrorKind::Usage, "option '{}' requires an argument", words[optind - 1]);
    } else {
      throw Error(ErrorKind::Usage, "unrecognized option '{}'", words[optind - 1]);
    }
  }
  operands.insert(operands.end(), words.begin() + std::min<std::size_t>(optind, words.size()), words.end());
  settle_check(options, operands);
  if (!saw_args && (!options.is_check || operands.empty())) {
    take_operands(std::move(operands), options);
  } else if (operands.empty()) {
    throw Error(ErrorKind::Usage, "`--args' specified but no program specified");
  } else {
    options.program = operands.front();
    options.program_arguments.assign(operands.begin() + 1, operands.end());
  }
  if (!options.pid.empty() && !options.core_file.empty())
    throw Error(ErrorKind::Usage, "Can't attach to process and specify a core file at the same time.");
  return options;
}

}  // namespace lanedb::cli
