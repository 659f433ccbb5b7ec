#include "backends/vgpu/undebugged.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include "backends/vgpu/launcher.h"
#include "backends/vgpu/vendors.h"
#include "base/text.h"
#include "target/environment.h"

namespace lanedb {
namespace {

namespace fs = std::filesystem;

// The dynamic linker's list, as ldd prints it. The program does not run.
std::string list_libraries(const std::string& program) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) return "";
  const native::FileDescriptor reader(ends[0]);
  const pid_t child = fork();
  if (child == 0) {
    dup2(ends[1], STDOUT_FILENO);
    dup2(ends[1], STDERR_FILENO);
    execl("/lib64/ld-linux-x86-64.so.2", "ld.so", "--list", program.c_str(), nullptr);
    _exit(127);
  }
  close(ends[1]);
  std::string text;
  char chunk[4096];
  for (ssize_t count = 0; (count = read(reader.get(), chunk, sizeof chunk)) > 0;) text.append(chunk, count);
  if (child > 0) waitpid(child, nullptr, 0);
  return text;
}

// Nobody will see which loader the program opens, and each has its own vendors. SYCL's lies beside libsycl,
// and a Python environment's in its lib folder.
std::string likely_loader(const std::string& program) {
  std::error_code ignored;
  fs::path folder = fs::canonical(program, ignored).parent_path().parent_path() / "lib";
  const std::string libraries = list_libraries(program);
  for (std::string_view line : split(libraries, '\n')) {
    const std::string_view name = take_word(line);
    if (take_word(line) != "=>") continue;
    const fs::path path = line.substr(0, line.rfind(" ("));
    if (name.starts_with("libOpenCL")) return path;
    if (name.starts_with("libsycl.")) folder = path.parent_path();
  }
  return folder / "libOpenCL.so.1";
}

// Leaves the list to a process that is no child of ours, which the program could notice, and that holds
// none of the job's streams, which the launcher would wait for.
void remove_after_our_end(std::unique_ptr<vgpu::VendorList> vendors) {
  const native::FileDescriptor ourselves(static_cast<int>(syscall(SYS_pidfd_open, getpid(), 0)));
  const pid_t child = ourselves ? fork() : -1;
  if (child == 0) {
    setsid();
    if (fork() != 0) _exit(0);
    std::error_code error;
    for (fs::directory_iterator entry("/proc/self/fd", error), end; !error && entry != end;
         entry.increment(error)) {
      const auto file = static_cast<int>(parse_integer(entry->path().filename().string()).value_or(-1));
      if (fcntl(file, F_GETFD) == 0) close(file);  // ours are all close-on-exec
    }
    pollfd end{ourselves.get(), POLLIN, 0};
    while (poll(&end, 1, -1) < 0 && errno == EINTR) continue;
    vendors.reset();
    _exit(0);
  }
  if (child > 0) waitpid(child, nullptr, 0);
  vendors->keep();
}

}  // namespace

void offer_virtual_gpu_without_debugger(const std::string& program) {
  LaunchSpec spec{.environment = own_environment()};
  if (is_virtual_gpu_disabled(spec)) return;
  auto vendors = vgpu::VendorList::add_driver(virtual_gpu_library(), spec.environment);
  if (!vendors) return;
  const std::string loader = likely_loader(program);
  if (access(loader.c_str(), R_OK) == 0) vendors->on_library_loaded(loader);
  for (const auto& [name, value] : spec.environment) setenv(name.c_str(), value.c_str(), 1);
  remove_after_our_end(std::move(vendors));
}

}  // namespace lanedb
