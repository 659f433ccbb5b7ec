#include "backends/linux/waiting.h"

#include <sys/eventfd.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstddef>
#include <deque>
#include <utility>

#include "base/error.h"

namespace lanedb::native {
namespace {

int wake_fd = -1;
std::atomic<bool> is_awake = false;
std::deque<Status> unclaimed;
bool is_emergency = false;

// A handler, and not signalfd, because libraries start threads of their own that do not block the signal.
void on_child_signal(int) {
  const int saved = errno;
  wake_status_fd();
  errno = saved;
}

// A task that is held at its exit would hold up an exec, a join or the end of its process.
void release_exiting(Status& status) {
  status.kind = Status::Kind::Exiting;
  status.exits_alone =
      ptrace(PTRACE_PEEKUSER, status.task, offsetof(user_regs_struct, orig_rax), 0) == SYS_exit;
  ptrace(PTRACE_CONT, status.task, 0, 0);
}

Status decode(pid_t task, int word) {
  using enum Status::Kind;
  if (WIFEXITED(word)) return {task, Ended, 0, WEXITSTATUS(word)};
  if (WIFSIGNALED(word)) return {task, Ended, WTERMSIG(word)};
  Status status{task, Paused};
  const int event = word >> 16;
  if (event == PTRACE_EVENT_EXIT) release_exiting(status);
  if (event == PTRACE_EVENT_EXEC) status.kind = Executed;
  if (event == PTRACE_EVENT_CLONE || event == PTRACE_EVENT_FORK || event == PTRACE_EVENT_VFORK)
    status.kind = Spawned;
  if (event == 0) status = {task, WSTOPSIG(word) == (SIGTRAP | 0x80) ? SystemCall : Signal, WSTOPSIG(word)};
  return status;
}

std::optional<Status> next_status(const TaskFilter& is_wanted, int flags) {
  const auto kept = std::find_if(unclaimed.begin(), unclaimed.end(),
                                 [&](const Status& each) { return is_wanted(each.task); });
  if (kept != unclaimed.end()) {
    const Status status = *kept;
    unclaimed.erase(kept);
    return status;
  }
  for (;;) {
    int word = 0;
    // Traced tasks of every kind match whatever the flags say, and __WCLONE rules out ordinary children.
    const pid_t task = waitpid(-1, &word, static_cast<int>(__WCLONE) | flags);
    if (task < 0 && errno == EINTR) continue;
    if (task <= 0) return std::nullopt;
    const Status status = decode(task, word);
    if (is_wanted(task)) return status;
    unclaimed.push_back(status);
    wake_status_fd();
  }
}

Status wait_for_one_alone(pid_t task) {
  for (Status& kept : unclaimed)
    if (kept.task == task) return std::exchange(kept, Status{});
  int word = 0;
  while (waitpid(task, &word, __WALL) < 0)
    if (errno != EINTR) return {task, Status::Kind::Ended};
  return decode(task, word);
}

}  // namespace

int status_fd() {
  if (wake_fd >= 0) return wake_fd;
  wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  if (wake_fd < 0) throw_system_error("eventfd");
  struct sigaction action {};
  action.sa_handler = on_child_signal;
  action.sa_flags = SA_RESTART;
  sigaction(SIGCHLD, &action, nullptr);
  sigaddset(&action.sa_mask, SIGCHLD);
  pthread_sigmask(SIG_UNBLOCK, &action.sa_mask, nullptr);
  return wake_fd;
}

void wake_status_fd() {
  if (!is_awake.exchange(true)) eventfd_write(wake_fd, 1);
}

std::optional<Status> poll_status(const TaskFilter& is_wanted) {
  // In this order, a signal between the two steps is covered by the wait that follows.
  if (eventfd_t count = 0; is_awake && eventfd_read(wake_fd, &count) == 0) is_awake = false;
  return next_status(is_wanted, WNOHANG);
}

Status wait_for_status(const TaskFilter& is_wanted) {
  const std::optional<Status> status = next_status(is_wanted, 0);
  if (!status) throw_system_error("waitpid");
  return *status;
}

Status wait_for_status(pid_t task) {
  if (is_emergency) return wait_for_one_alone(task);
  return wait_for_status([task](pid_t other) { return other == task; });
}

Emergency::Emergency() {
  is_emergency = true;
}

Emergency::~Emergency() {
  is_emergency = false;
}

void put_back(const Status& status) {
  unclaimed.push_front(status);
  wake_status_fd();
}

}  // namespace lanedb::native
