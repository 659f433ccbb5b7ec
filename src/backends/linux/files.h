#pragma once

#include <sys/types.h>
#include <unistd.h>

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/address.h"

// File descriptors, and what /proc tells about a task. A task that is gone gives empty answers.
namespace lanedb::native {

class FileDescriptor {
 public:
  explicit FileDescriptor(int fd = -1) : fd_(fd) {}
  FileDescriptor(FileDescriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  FileDescriptor& operator=(FileDescriptor other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~FileDescriptor() {
    if (fd_ >= 0) close(fd_);
  }

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_;
};

struct Mapping {
  PcRange range;
  std::string path;
};

std::string read_file(const std::string& path);
std::string read_link(const std::string& path);
bool is_same_file(const std::string& first, const std::string& second);

std::string proc_path(pid_t task, std::string_view name);
// A line of /proc/TASK/status, such as "TracerPid".
std::string status_field(pid_t task, std::string_view name);
// Ascending, but the leader comes first.
std::vector<pid_t> list_tasks(pid_t pid);
std::vector<Mapping> list_mappings(pid_t task);
std::map<std::uint64_t, std::uint64_t> read_auxiliary_vector(pid_t task);
// Whether it sleeps in a system call that something other than a clock must end. The kernel does not say
// which call a task has restarted, so `interrupted_call` does.
bool waits_for_something(pid_t task, long interrupted_call);

}  // namespace lanedb::native
