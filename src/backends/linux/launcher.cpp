#include "backends/linux/launcher.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/personality.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <set>

#include "backends/linux/process.h"
#include "base/error.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "base/tracing_rights.h"

namespace lanedb {
namespace native {
namespace {

constexpr long kStartingOptions = PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT | PTRACE_O_TRACESYSGOOD;
constexpr long kOptions = kStartingOptions | PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK;

std::string shell_word(std::string_view word) {
  std::string text = "'";
  for (const char letter : word) text += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
  return text + "'";
}

std::vector<char*> null_terminated(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  for (std::string& each : strings) pointers.push_back(each.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::string absolute(const std::string& path) {
  return path.starts_with('/')
             ? path
             : read_link("/proc/self/cwd") + "/" + path.substr(path.starts_with("./") ? 2 : 0);
}

// The user's, if it is known to take the same commands as sh and to run no other program in its own place.
std::string shell() {
  const char* own = std::getenv("SHELL");
  for (const std::string_view known : {"bash", "zsh", "ksh"})
    if (own && *own == '/' && base_name(own) == known && access(own, X_OK) == 0) return own;
  return "/bin/sh";
}

FileDescriptor open_if_named(const std::string& path, int flags) {
  if (path.empty()) return FileDescriptor();
  FileDescriptor file(open(path.c_str(), flags | O_CLOEXEC));
  if (!file) throw_system_error(path);
  return file;
}

// Runs in the child of a process that may have threads, so it only makes system calls.
void prepare_child(const LaunchSpec& spec, const FileDescriptor& directory, const FileDescriptor& terminal) {
  if (terminal) {
    setsid();
    ioctl(terminal.get(), TIOCSCTTY, 0);
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(terminal.get(), stream);
  } else {
    setpgid(0, 0);
  }
  if (directory && fchdir(directory.get()) != 0) _exit(126);
  if (spec.disable_randomization)
    personality(static_cast<unsigned long>(personality(0xffffffff)) | ADDR_NO_RANDOMIZE);
  for (const int own : {SIGINT, SIGQUIT, SIGPIPE, SIGTSTP, SIGTTIN, SIGTTOU, SIGCHLD}) signal(own, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
}

void kill_and_wait(pid_t pid) {
  kill(pid, SIGKILL);
  while (wait_for_status(pid).kind != Status::Kind::Ended) {
  }
}

std::string or_unknown(const std::string& obstacle) {
  return !obstacle.empty()
             ? obstacle
             : "A security module such as SELinux or AppArmor may forbid it, or a container may "
               "lack the SYS_PTRACE capability.";
}

// Starts a traced shell that will exec the program.
pid_t start_shell(const LaunchSpec& spec, const std::string& program) {
  const FileDescriptor directory = open_if_named(spec.directory, O_PATH | O_DIRECTORY);
  const FileDescriptor terminal = open_if_named(spec.terminal, O_RDWR | O_NOCTTY);
  std::vector<std::string> words{shell(), "-c",
                                 fmt::format("exec {} {}", shell_word(program), spec.arguments)};
  std::vector<std::string> variables;
  for (const auto& [name, value] : spec.environment) variables.push_back(name + "=" + value);
  const std::vector<char*> argv = null_terminated(words), envp = null_terminated(variables);

  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) throw_system_error("pipe");
  const FileDescriptor gate(ends[0]), key(ends[1]);
  char go = 0;
  const pid_t pid = fork();
  if (pid < 0) throw_system_error("fork");
  if (pid == 0) {
    close(key.get());
    prepare_child(spec, directory, terminal);
    if (read(gate.get(), &go, 1) == 1) execve(argv[0], argv.data(), envp.data());
    _exit(127);
  }
  if (ptrace(PTRACE_SEIZE, pid, 0, kStartingOptions | PTRACE_O_EXITKILL) != 0 ||
      write(key.get(), &go, 1) != 1) {
    const int reason = errno;
    const std::string why = or_unknown(obstacle_to_launching(gather_tracing_facts(pid)));
    kill(pid, SIGKILL);
    waitpid(pid, nullptr, 0);
    throw Error(ErrorKind::System, "Could not trace the program: {}. {}", std::strerror(reason), why);
  }
  return pid;
}

// A redirection can block for good, so Ctrl-C must get through.
Status wait_for_shell(pid_t pid) {
  for (;;) {
    if (const auto status = poll_status([pid](pid_t task) { return task == pid; })) return *status;
    pollfd sources[] = {{status_fd(), POLLIN, 0}, {interrupt_fd(), POLLIN, 0}};
    poll(sources, std::size(sources), -1);
    if (!take_interrupt()) continue;
    kill_and_wait(pid);
    throw Error(ErrorKind::Interrupted, "Quit");
  }
}

void run_to_program(pid_t pid) {
  // The first exec is the shell's own.
  for (int execs = 0; execs < 2;) {
    const Status status = wait_for_shell(pid);
    if (status.kind == Status::Kind::Ended && status.signal == 0)
      throw Error(ErrorKind::System, "During startup program exited with code {}.", status.exit_code);
    if (status.kind == Status::Kind::Ended)
      throw Error(ErrorKind::System, "During startup program terminated with signal SIG{}, {}.",
                  sigabbrev_np(status.signal) ? sigabbrev_np(status.signal) : "RT", strsignal(status.signal));
    if (status.kind == Status::Kind::Executed) ++execs;
    if (status.is_stop() && execs < 2)
      ptrace(PTRACE_CONT, pid, 0, status.kind == Status::Kind::Signal ? status.signal : 0);
  }
}

[[noreturn]] void explain_refusal(pid_t task, int reason) {
  const std::string why =
      reason == ESRCH ? "" : " " + or_unknown(obstacle_to_attaching(gather_tracing_facts(task)));
  throw Error(ErrorKind::System, "ptrace: {}.{}", std::strerror(reason), why);
}

void detach_all(const std::vector<Status>& stops) {
  for (const Status& stop : stops) ptrace(PTRACE_DETACH, stop.task, 0, stop.signal);
}

// Threads that still run can start others, so the list is read until it brings nothing new.
std::vector<Status> seize_all(pid_t pid) {
  std::vector<Status> stops;
  std::set<pid_t> seen;
  int refusal = ESRCH;
  pid_t left_out = 0;
  for (std::size_t before = ~std::size_t{0}; before != seen.size();) {
    before = seen.size();
    std::vector<pid_t> seized;
    for (const pid_t task : list_tasks(pid)) {
      if (!seen.insert(task).second) continue;
      if (ptrace(PTRACE_SEIZE, task, 0, kStartingOptions) == 0 && ptrace(PTRACE_INTERRUPT, task, 0, 0) == 0) {
        seized.push_back(task);
      } else if (const int reason = errno; reason != ESRCH) {
        if (left_out == 0 && status_field(task, "State").find_first_of("RSDTt") == 0) left_out = task;
        if (task == pid || task == left_out) refusal = reason;
      }
    }
    for (const pid_t task : seized) {
      Status status = wait_for_status(task);
      if (status.kind == Status::Kind::Exiting && task != pid) status = wait_for_status(task);
      if (status.is_stop()) stops.push_back(status);
    }
  }
  if (!stops.empty() && left_out == 0) return stops;
  // A live thread that is not traced would die of the first trap.
  detach_all(stops);
  explain_refusal(left_out != 0 ? left_out : pid, refusal);
}

void require_x86_64(Process& process) {
  if (process.modules().empty())
    throw Error(ErrorKind::Unsupported, "\"{}\": not an x86-64 program.", process.info().executable);
}

class LinuxLauncher final : public Launcher {
 public:
  explicit LinuxLauncher(const LinuxOptions& options) : options_(options) { status_fd(); }

  std::shared_ptr<Target> launch(const LaunchSpec& spec) override {
    const std::string program = absolute(spec.program);
    const pid_t pid = start_shell(spec, program);
    run_to_program(pid);
    std::shared_ptr<Process> process;
    try {
      ptrace(PTRACE_SETOPTIONS, pid, 0, kOptions | PTRACE_O_EXITKILL);
      Tracee tracee(pid);
      tracee.note_stop({pid, Status::Kind::Executed});
      tracee.settle();
      process = std::make_shared<Process>(
          Process::Start{pid, {{pid}}, program, false, spec.terminal.empty(), spec.prepare_child}, options_);
    } catch (...) {
      kill_and_wait(pid);
      throw;
    }
    require_x86_64(*process);
    return process;
  }

  std::shared_ptr<Target> attach(int task) override {
    const auto pid = static_cast<pid_t>(parse_integer(status_field(task, "Tgid")).value_or(task));
    if (pid == getpid()) throw Error(ErrorKind::Usage, "The debugger cannot attach to itself.");
    const EndDeferral whole;
    const std::vector<Status> stops = seize_all(pid);
    std::shared_ptr<Process> process;
    try {
      for (const Status& stop : stops) ptrace(PTRACE_SETOPTIONS, stop.task, 0, kOptions);
      process = std::make_shared<Process>(Process::Start{pid, stops, "", true, false}, options_);
    } catch (...) {
      detach_all(stops);
      throw;
    }
    require_x86_64(*process);
    return process;
  }

 private:
  LinuxOptions options_;
};

}  // namespace
}  // namespace native

std::unique_ptr<Launcher> make_linux_launcher(const LinuxOptions& options) {
  return std::make_unique<native::LinuxLauncher>(options);
}

}  // namespace lanedb
