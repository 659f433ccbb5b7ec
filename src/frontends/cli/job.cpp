#include "frontends/cli/job.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "debugger/debugger.h"
#include "frontends/cli/interpreter/node_lock.h"
#include "frontends/cli/interpreter/rank.h"
#include "frontends/cli/interpreter/rank_output.h"
#include "frontends/cli/interpreter/signals.h"
#include "frontends/cli/view/session.h"
#include "target/target.h"
#include "values/convert.h"

namespace lanedb::cli {
namespace {

// If the program has failed or still lives, the other ranks may be waiting for it, and never finish.
constexpr int kLongestWaitAfterFailure = 10;

struct Membership {
  std::optional<NodeLock> running;  // shared by the debuggers that have not finished
  bool waits = false;
  int wait_seconds = 60;
};

Membership& membership() {
  static Membership own;
  return own;
}

bool debugs_several_ranks(const Options& options, const Rank& rank) {
  if (!options.ranks.empty()) return !parse_integer(trim(options.ranks));
  // A shell of "srun --pty", or a window for each rank.
  if (isatty(STDIN_FILENO) != 0) return false;
  // With "mpirun A : B", the others may have flags of their own, or no debugger.
  const char* commands = std::getenv("OMPI_NUM_APP_CTX");
  if (commands != nullptr && parse_integer(commands).value_or(1) > 1) return false;
  return rank.job_size.value_or(rank.number + 1) > 1;
}

bool starts_marked(const Options& options) {
  if (!job_rank() || options.interpreter != "console" || !options.console.empty()) return false;
  const bool has_terminal = isatty(STDIN_FILENO) != 0;
  if (options.is_batch) return !has_terminal || job_rank()->job_size != 1;
  return !has_terminal && debugs_several_ranks(options, *job_rank());
}

}  // namespace

bool runs_undebugged(const Options& options) {
  const std::optional<Rank>& rank = job_rank();
  if (!rank && !options.ranks.empty() && !lists_rank(options.ranks, 0, std::nullopt))
    throw Error(ErrorKind::Usage, "`--rank {}' needs a job: start lanedb with mpirun or srun", options.ranks);
  return rank && !options.ranks.empty() && !lists_rank(options.ranks, rank->number, rank->job_size);
}

void check_flags_of_rank(const Options& options) {
  const std::optional<Rank>& rank = job_rank();
  if (!rank) return;
  const bool are_several = debugs_several_ranks(options, *rank);
  if (are_several && !options.report.empty() && !options.has_own_report)
    throw Error(ErrorKind::Usage, "several ranks would write {}: put %r in the name, for the rank",
                options.report);
  if (options.lacks_prompt && options.steps.empty()) {
    throw Error(
        ErrorKind::Usage,
        "this rank has no commands and no input. Give lanedb {}--console DEVICE, or give mpirun --stdin {}",
        are_several ? "-batch and a script. For a prompt, choose one rank with --rank, and give lanedb " : "",
        are_several ? "RANK" : std::to_string(rank->number));
  }
}

std::string find_program(const Options& options) {
  // As the `file` command has it: the working folder comes before the PATH.
  const std::string& name = options.program;
  if (contains(name, "/")) return name;
  const char* path = std::getenv("PATH");
  const std::string folders = fmt::format(".:{}", path != nullptr ? path : "");
  for (const std::string_view folder : split(folders, ':')) {
    std::string candidate = fmt::format("{}/{}", folder, name);
    if (access(candidate.c_str(), X_OK) == 0 && access((candidate + "/.").c_str(), F_OK) != 0)
      return candidate;
  }
  return name;
}

void become_program(const Options& options) {
  std::vector<std::string> words{find_program(options)};
  words.insert(words.end(), options.program_arguments.begin(), options.program_arguments.end());
  std::vector<char*> argv(words.size() + 1);
  std::transform(words.begin(), words.end(), argv.begin(), [](std::string& word) { return word.data(); });
  execv(argv[0], argv.data());
  throw_system_error(options.program);
}

void add_job_settings(Session& session, const Options& options) {
  Membership& own = membership();
  own.waits = job_rank() && job_rank()->job_size != 1 && options.is_batch && options.core_file.empty();
  if (job_rank()) own.running.emplace(NodeLock::Purpose::Running).share();
  if (job_rank() && debugs_several_ranks(options, *job_rank())) note_several_ranks();
  rank_output().set_marked(starts_marked(options));
  session.debugger.store.set_variable("_rank", make_int(rank_number()));

  CommandTable& table = session.commands;
  table.add_setting_group("mpi", "Running as a rank of an MPI job. $_rank is that rank, or 0 outside a job.");
  table.add_setting({.name = "mpi mark-output",
                     .help = "Whether each of lanedb's lines begins with \"[rank N]\".\n"
                             "It starts on in a job, except at a prompt that one rank has to itself.",
                     .shown = "Marking of output by rank is {}.",
                     .value = bind_bool([] { return rank_output().is_marked(); },
                                        [](bool is_marked) { rank_output().set_marked(is_marked); })});
  table.add_setting(
      {.name = "mpi exit-wait",
       .help = "How many seconds a failing -batch or --check waits for the node's other ranks.\n"
               "mpirun ends them all when one fails. The wait is at most 10 seconds if this rank's\n"
               "program has failed or still lives, since the others may be waiting for it.",
       .shown = "The longest wait for other ranks is {} seconds.",
       .value = bind_integer(own.wait_seconds)});
}

void wait_for_other_ranks(Session& session, int status) {
  Membership& own = membership();
  if (!own.running) return;
  session.console.flush();
  rank_output().finish();
  own.running->release();
  const Target* target = session.debugger.host().target();
  if (!own.waits || (target != nullptr && target->info().was_attached)) return;
  const bool has_succeeded = target == nullptr && session.debugger.exit_code() == 0;
  if (has_succeeded && status == 0) return;
  const int seconds = has_succeeded ? own.wait_seconds : std::min(own.wait_seconds, kLongestWaitAfterFailure);
  wait_until([&own] { return termination_requested() || take_interrupt() || own.running->try_to_own(); },
             std::chrono::seconds(seconds));
  own.running.reset();
}

}  // namespace lanedb::cli
