#include "frontends/cli/interpreter/rank.h"

#include <fmt/core.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <limits>

#include "base/text.h"
#include "frontends/cli/interpreter/console.h"

namespace lanedb::cli {
namespace {

bool are_ranks_several = false;
// Unlike a process id, this cannot come to mean another process.
std::atomic<int> program_pidfd = -1;

void pass_signal(int signal) {
  const int saved = errno;
  syscall(SYS_pidfd_send_signal, program_pidfd.load(), signal, nullptr, 0);
  errno = saved;
}

struct Convention {
  const char* rank;
  const char* size;
};

// Slurm's come last: the ranks of an mpirun inside an allocation inherit those of the script that ran it.
constexpr Convention kConventions[] = {{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
                                       {"PMI_RANK", "PMI_SIZE"},
                                       {"PMIX_RANK", "SLURM_STEP_NUM_TASKS"},
                                       {"PMI_ID", "PMI_SIZE"},
                                       {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"},
                                       {"PALS_RANKID", "PMI_SIZE"},
                                       {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"}};

std::optional<int> number_in(const char* variable) {
  const char* text = std::getenv(variable);
  const std::optional<std::int64_t> number = text != nullptr ? parse_integer(text) : std::nullopt;
  if (!number || *number < 0 || *number > std::numeric_limits<int>::max()) return std::nullopt;
  return static_cast<int>(*number);
}

// An sbatch script and salloc's shell are task 0 of no step, or of one whose number is out of range.
bool is_slurm_script(const Rank& rank) {
  return std::string_view(rank.variable) == "SLURM_PROCID" && rank.number == 0 && !rank.job_size &&
         number_in("SLURM_JOB_ID") && !number_in("SLURM_STEP_ID");
}

std::optional<Rank> find_rank() {
  for (const Convention& convention : kConventions) {
    const std::optional<int> number = number_in(convention.rank);
    if (!number) continue;
    Rank rank{*number, number_in(convention.size), convention.rank};
    if (rank.job_size && *rank.job_size <= rank.number) rank.job_size.reset();
    return is_slurm_script(rank) ? std::nullopt : std::optional(rank);
  }
  return std::nullopt;
}

// What follows `start` in the first record of a process's file that begins with it.
std::optional<std::string> find_record(int pid, const char* file, char separator, const std::string& start) {
  std::ifstream records(fmt::format("/proc/{}/{}", pid, file));
  for (std::string record; std::getline(records, record, separator);)
    if (record.starts_with(start)) return record.substr(start.size());
  return std::nullopt;
}

int find_launcher() {
  int pid = getppid();
  const std::optional<Rank>& rank = job_rank();
  while (rank && find_record(pid, "environ", '\0', rank->variable + std::string("="))) {
    const std::string parent = find_record(pid, "status", '\n', "PPid:").value_or("");
    const auto next = static_cast<int>(parse_integer(trim(parent)).value_or(0));
    if (next <= 1) break;
    pid = next;
  }
  return pid;
}

}  // namespace

const std::optional<Rank>& job_rank() {
  static const std::optional<Rank> rank = find_rank();
  return rank;
}

int rank_number() {
  return job_rank().value_or(Rank{}).number;
}

int launcher_process() {
  static const int pid = find_launcher();
  return pid;
}

std::string expand_rank(std::string_view path) {
  std::string expanded;
  while (!path.empty()) {
    const bool is_rank = path.starts_with("%r");
    expanded += is_rank ? std::to_string(rank_number()) : std::string(1, path.front());
    path.remove_prefix(is_rank || path.starts_with("%%") ? 2 : 1);
  }
  return expanded;
}

bool is_own_file(std::string_view path) {
  if (contains(path, "%r") || path.starts_with("/dev/")) return true;
  constexpr std::string_view kDigits = "0123456789";
  std::string_view name = base_name(path);
  for (std::size_t start = 0; (start = name.find_first_of(kDigits)) != std::string_view::npos;) {
    name.remove_prefix(start);
    const std::string digits(name.substr(0, name.find_first_not_of(kDigits)));
    if (std::strtoll(digits.c_str(), nullptr, 10) == rank_number()) return true;
    name.remove_prefix(digits.size());
  }
  return false;
}

void note_several_ranks() {
  are_ranks_several = true;
}

std::string file_to_write(std::string_view path, Console& console) {
  if (are_ranks_several && !is_own_file(path))
    console.warning(fmt::format("Other ranks may write {} too: put %r in the name, for the rank.", path));
  return expand_rank(path);
}

void pass_job_signals_to(int pid) {
  if (!job_rank()) return;
  const int previous = program_pidfd.exchange(static_cast<int>(syscall(SYS_pidfd_open, pid, 0)));
  if (previous >= 0) close(previous);
  struct sigaction action {};
  action.sa_handler = pass_signal;
  action.sa_flags = SA_RESTART;
  for (const int signal : {SIGUSR1, SIGUSR2}) sigaction(signal, &action, nullptr);
}

}  // namespace lanedb::cli
