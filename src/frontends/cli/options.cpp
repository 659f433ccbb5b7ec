#include "frontends/cli/options.h"

#include <getopt.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "frontends/cli/flags/flags.h"
#include "frontends/cli/interpreter/rank.h"

namespace lanedb::cli {
namespace {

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
  else if (exists(expand_rank(word)) || (!options.working_directory.empty() && !word.starts_with('/')))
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

// A file whose name only looks like a pattern is still found.
void expand_existing(std::string& path) {
  if (!exists(path) || exists(expand_rank(path))) path = expand_rank(path);
}

void expand_ranks(Options& options) {
  options.has_own_report = is_own_file(options.report);
  options.report = expand_rank(options.report);
  for (std::string* path : {&options.core_file, &options.terminal, &options.console}) expand_existing(*path);
  for (std::vector<StartupStep>* steps : {&options.early_steps, &options.steps})
    for (StartupStep& step : *steps)
      if (step.is_file) expand_existing(step.text);
}

bool has_no_input() {
  struct stat input {};
  struct stat nothing {};
  return fstat(STDIN_FILENO, &input) != 0 ||
         (stat("/dev/null", &nothing) == 0 && S_ISCHR(input.st_mode) && input.st_rdev == nothing.st_rdev);
}

void settle_job(Options& options) {
  if (options.action != Options::Action::Debug) return;
  if (!options.ranks.empty() &&
      (options.program.empty() || !options.pid.empty() || !options.core_file.empty()))
    throw Error(ErrorKind::Usage, "`--rank' needs a program to start, and no process id or core file");
  if (!options.console.empty() && options.interpreter != "console")
    throw Error(ErrorKind::Usage, "`--console' does not go with `--interpreter'");
  if (job_rank() && options.interpreter == "console" && options.console.empty() && !options.is_batch &&
      has_no_input())
    options.is_batch = options.lacks_prompt = true;
}

}  // namespace

bool lists_rank(std::string_view list, int rank, std::optional<int> job_size) {
  bool is_listed = false;
  for (const std::string_view item : split(list, ',')) {
    const std::vector<std::string_view> ends = split(item, '-');
    const std::int64_t first = ends.empty() ? -1 : parse_integer(trim(ends.front())).value_or(-1);
    const std::int64_t last = ends.empty() ? -1 : parse_integer(trim(ends.back())).value_or(-1);
    if (ends.size() > 2 || first < 0 || last < first)
      throw Error(ErrorKind::Usage, "\"{}\" is not a list of ranks, such as 2 or 0,4-7", list);
    if (job_size && last >= *job_size)
      throw Error(ErrorKind::Usage, "there is no rank {}: the job's last is {}", last, *job_size - 1);
    is_listed = is_listed || (first <= rank && rank <= last);
  }
  return is_listed;
}

Options parse_options(std::vector<std::string> words) {
  constexpr int kOperand = 1;
  constexpr int kFirstFlag = 256;
  Options options{.imitates_gdb = !words.empty() && contains(base_name(words.front()), "gdb")};
  std::vector<const Flag*> flags;
  std::vector<option> table;
  for (const FlagGroup& group : flag_groups()) {
    for (const Flag& flag : group.flags) {
      for (const char* name : flag.names) {
        table.push_back({name + std::string_view(name).find_first_not_of('-'),
                         flag.value.empty() ? no_argument : required_argument, nullptr,
                         kFirstFlag + static_cast<int>(flags.size())});
      }
      flags.push_back(&flag);
    }
  }
  table.push_back({});
  std::vector<char*> argv;
  for (std::string& word : words) argv.push_back(word.data());

  std::vector<std::string> operands;
  optind = 0;
  while (!options.has_arguments) {
    // The "-" keeps operands in their places, and the ":" leaves the messages to us.
    const int found =
        getopt_long_only(static_cast<int>(argv.size()), argv.data(), "-:", table.data(), nullptr);
    if (found == -1) break;
    if (found == kOperand) {
      operands.emplace_back(optarg);
      if (options.is_check) break;
    } else if (found >= kFirstFlag) {
      flags[found - kFirstFlag]->apply(options, optarg != nullptr ? optarg : "");
    } else if (found == ':') {
      throw Error(ErrorKind::Usage, "option '{}' requires an argument", words[optind - 1]);
    } else {
      throw Error(ErrorKind::Usage, "unrecognized option '{}'", words[optind - 1]);
    }
  }
  operands.insert(operands.end(), words.begin() + std::min<std::size_t>(optind, words.size()), words.end());
  settle_check(options, operands);
  if (!options.has_arguments && (!options.is_check || operands.empty())) {
    take_operands(std::move(operands), options);
  } else if (operands.empty()) {
    throw Error(ErrorKind::Usage, "`--args' specified but no program specified");
  } else {
    options.program = operands.front();
    options.program_arguments.assign(operands.begin() + 1, operands.end());
  }
  if (!options.pid.empty() && !options.core_file.empty())
    throw Error(ErrorKind::Usage, "Can't attach to process and specify a core file at the same time.");
  expand_ranks(options);
  settle_job(options);
  return options;
}

}  // namespace lanedb::cli
