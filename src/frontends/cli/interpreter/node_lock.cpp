#include "frontends/cli/interpreter/node_lock.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <string>

#include "frontends/cli/interpreter/rank.h"

namespace lanedb::cli {

NodeLock::NodeLock(Purpose purpose) {
  const std::string path =
      fmt::format("/proc/{}/{}", launcher_process(), purpose == Purpose::Running ? "" : "task");
  file_ = open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

NodeLock::~NodeLock() {
  if (file_ >= 0) close(file_);
}

void NodeLock::share() const {
  // An owner lets go at once, unless it has been stopped.
  wait_until([this] { return flock(file_, LOCK_SH | LOCK_NB) == 0 || errno != EWOULDBLOCK; },
             std::chrono::seconds(1));
}

bool NodeLock::try_to_own() const {
  return flock(file_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

void NodeLock::release() const {
  flock(file_, LOCK_UN);
}

bool wait_until(const std::function<bool()>& is_done, std::chrono::milliseconds limit) {
  const auto deadline = std::chrono::steady_clock::now() + limit;
  for (useconds_t pause = 50; !is_done(); pause = std::min<useconds_t>(pause * 3 / 2, 10'000)) {
    if (std::chrono::steady_clock::now() >= deadline) return false;
    usleep(pause);
  }
  return true;
}

}  // namespace lanedb::cli
