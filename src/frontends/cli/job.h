// Being one rank of an MPI job.
#pragma once

#include "frontends/cli/options.h"

namespace lanedb::cli {

struct Session;

// Whether --rank leaves this rank to run the program by itself. Throws Error(Usage) for a bad list.
bool runs_undebugged(const Options& options);
// Throws Error(Usage) if this rank would overwrite the others' report, or could be told nothing.
void check_flags_of_rank(const Options& options);
// Becomes the program. Returns only by throwing.
[[noreturn]] void become_program(const Options& options);
// The file that `become_program` would run.
std::string find_program(const Options& options);

// Adds `set mpi` and $_rank, and starts to mark the output.
void add_job_settings(Session& session, const Options& options);
// A launcher ends all ranks as soon as one fails or its program is killed. So such a rank, if it has no
// prompt, first gives the debuggers of its node the time to finish their scripts and reports.
void wait_for_other_ranks(Session& session, int status = 1);

}  // namespace lanedb::cli
