#include "device/icd/tool.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "base/error.h"
#include "base/text.h"
#include "device/icd/blocked_signals.h"

namespace lanedb::icd {
namespace {

std::string find_tool(const std::string& name) {
  const char* path = std::getenv("PATH");
  const std::string folders = std::string(path ? path : "") + ":/usr/bin";
  for (const std::string_view folder : split(folders, ':')) {
    std::string candidate = fmt::format("{}/{}", folder, name);
    if (folder.starts_with('/') && access(candidate.c_str(), X_OK) == 0) return candidate;
  }
  throw Error(ErrorKind::NotFound, "Building OpenCL C needs {0}: install the package {0}.", name);
}

struct Child {
  const char* path;
  const char* const* arguments;
  const char* log;
};

template <typename First, typename Second, typename Third>
long call_kernel(long number, First first, Second second, Third third) {
  asm volatile("syscall" : "+a"(number) : "D"(first), "S"(second), "d"(third) : "rcx", "r11", "memory");
  return number;
}

// Shares the program's memory, where any function of the C library may have a breakpoint. The tool gets
// none of the program's environment, whose library path could break it.
int become_tool(void* data) {
  const Child& child = *static_cast<const Child*>(data);
  const char* environment[] = {"LLVM_DISABLE_SYMBOLIZATION=1", nullptr};
  const long log = call_kernel(SYS_open, child.log, O_WRONLY | O_CREAT | O_TRUNC, 0600);
  call_kernel(SYS_dup3, log, STDOUT_FILENO, 0);
  call_kernel(SYS_dup3, log, STDERR_FILENO, 0);
  call_kernel(SYS_execve, child.path, child.arguments, &environment[0]);
  return EXIT_FAILURE;
}

// The child is no part of the program: a debugger does not see it, and the Ctrl-C meant for that debugger
// spares it.
pid_t start(Child child) {
  std::vector<std::max_align_t> stack(4096);
  const BlockedSignals blocked;
  const pid_t id = clone(become_tool, stack.data() + stack.size(),
                         CLONE_VM | CLONE_VFORK | CLONE_UNTRACED | SIGCHLD, &child);
  if (id < 0) throw_system_error(fmt::format("Cannot run {}", child.path));
  return id;
}

}  // namespace

bool run_tool(const std::vector<std::string>& command, const std::string& log) {
  const std::string path = find_tool(command[0]);
  std::vector<const char*> arguments{path.c_str()};
  for (std::size_t i = 1; i < command.size(); ++i) arguments.push_back(command[i].c_str());
  arguments.push_back(nullptr);
  const pid_t child = start({path.c_str(), arguments.data(), log.c_str()});
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  return status == 0;
}

}  // namespace lanedb::icd
