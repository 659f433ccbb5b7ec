// This process's place in a job that mpirun, mpiexec or srun has started.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace lanedb::cli {

struct Rank {
  int number = 0;
  std::optional<int> job_size;  // not every launcher tells
  const char* variable = "";    // the one that gave the number
};

// Absent outside a job.
const std::optional<Rank>& job_rank();
// Outside a job it is 0, as MPI has it for a program that is started alone.
int rank_number();
// The nearest ancestor that is no rank itself: mpirun or its daemon, which all ranks of this node share.
int launcher_process();

// Replaces "%r" with the rank and "%%" with "%". Any other "%" stays.
std::string expand_rank(std::string_view path);

}  // namespace lanedb::cli
