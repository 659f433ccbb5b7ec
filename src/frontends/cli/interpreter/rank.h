// This process's place in a job that mpirun, mpiexec or srun has started.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace lanedb::cli {

class Console;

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
// Whether ranks that are all given this name get different files: by "%r", or by a wrapper script's own
// means.
bool is_own_file(std::string_view path);
void note_several_ranks();
// The same as expand_rank, for a file to write. After note_several_ranks, it warns unless is_own_file.
std::string file_to_write(std::string_view path, Console& console);

// Launchers signal a rank to ask for a checkpoint, say. In a job, SIGUSR1 and SIGUSR2 go on to this process.
void pass_job_signals_to(int pid);

}  // namespace lanedb::cli
