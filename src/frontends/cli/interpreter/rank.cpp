#include "frontends/cli/interpreter/rank.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <limits>

#include "base/text.h"

namespace lanedb::cli {
namespace {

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

}  // namespace lanedb::cli
