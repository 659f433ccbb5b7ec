#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>

// The only code that waits for traced tasks. It leaves the debugger's other children alone.
namespace lanedb::native {

struct Status {
  enum class Kind {
    Signal,      // about to be delivered; traps are signals too
    Paused,      // by PTRACE_INTERRUPT, by job control, or at its birth
    Spawned,     // in clone, fork or vfork
    Executed,    // in execve
    SystemCall,  // at an entry or exit that was asked for
    Exiting,  // it runs no more code and has been let go; Ended follows, for a leader only after all others
    Ended,
  };

  pid_t task = 0;
  Kind kind = Kind::Paused;
  int signal = 0;
  int exit_code = 0;
  bool exits_alone = false;  // Exiting: the rest of its process goes on

  bool is_stop() const { return kind != Kind::Exiting && kind != Kind::Ended; }
};

using TaskFilter = std::function<bool(pid_t)>;

// Readable when a status may have come since the last poll_status().
int status_fd();
void wake_status_fd();

// The statuses of other tasks are kept for whoever asks: a child can stop before its parent tells of it.
std::optional<Status> poll_status(const TaskFilter& is_wanted);
Status wait_for_status(const TaskFilter& is_wanted);
Status wait_for_status(pid_t task);
// While one exists, waiting for one task heeds no other, and so does not allocate.
class Emergency {
 public:
  Emergency();
  Emergency(const Emergency&) = delete;
  Emergency& operator=(const Emergency&) = delete;
  ~Emergency();
};

// Makes it the next status of its task.
void put_back(const Status& status);

}  // namespace lanedb::native
