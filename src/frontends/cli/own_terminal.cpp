#include "frontends/cli/own_terminal.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <termios.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "base/error.h"
#include "base/scope_exit.h"

namespace lanedb::cli {
namespace {

std::array<int, 3> job_streams{};
pid_t former_foreground = 0;

// lanedb forks only to start a program. Shell commands are spawned, and stay on the console.
void give_job_streams_to_child() {
  for (int stream = 0; stream < std::ssize(job_streams); ++stream) dup2(job_streams[stream], stream);
}

void set_foreground(pid_t group) {
  const auto before = std::signal(SIGTTOU, SIG_IGN);
  tcsetpgrp(STDIN_FILENO, group);
  std::signal(SIGTTOU, before);
}

bool take_control_of_input() {
  if (tcgetsid(STDIN_FILENO) == getsid(0)) {
    former_foreground = tcgetpgrp(STDIN_FILENO);
    if (former_foreground == getpgrp()) return true;
    set_foreground(getpgrp());
    std::atexit([] { set_foreground(former_foreground); });
    return true;
  }
  // A group's leader, as a rank is, cannot start a session. Afterwards it leads its group again, so the
  // launcher's signals still arrive.
  if (getpgrp() == getpid()) setpgid(0, getpgid(getppid()));
  setsid();
  return ioctl(STDIN_FILENO, TIOCSCTTY, 0) == 0;
}

// False at the end of `from`.
bool copy_some(int from, int to) {
  std::array<char, 1024> buffer{};
  const ssize_t count = read(from, buffer.data(), buffer.size());
  for (ssize_t done = 0, written = 0; done < count; done += written)
    if ((written = write(to, buffer.data() + done, count - done)) <= 0) return false;
  return count > 0;
}

void copy_window_size(int to) {
  if (winsize size{}; ioctl(STDIN_FILENO, TIOCGWINSZ, &size) == 0) ioctl(to, TIOCSWINSZ, &size);
}

void relay(int master, const termios& modes) {
  sigset_t watched;
  sigemptyset(&watched);
  for (const int signal : {SIGWINCH, SIGTERM, SIGHUP, SIGINT}) sigaddset(&watched, signal);
  sigprocmask(SIG_BLOCK, &watched, nullptr);
  const int signals = signalfd(-1, &watched, SFD_CLOEXEC);
  termios raw = modes;
  cfmakeraw(&raw);
  tcsetattr(STDIN_FILENO, TCSANOW, &raw);
  const ScopeExit restore([&] { tcsetattr(STDIN_FILENO, TCSADRAIN, &modes); });
  copy_window_size(master);
  for (;;) {
    std::array<pollfd, 3> sources{{{master, POLLIN, 0}, {STDIN_FILENO, POLLIN, 0}, {signals, POLLIN, 0}}};
    if (poll(sources.data(), sources.size(), -1) < 0 && errno != EINTR) return;
    if (sources[2].revents != 0) {
      signalfd_siginfo signal{};
      if (read(signals, &signal, sizeof signal) < 0 || signal.ssi_signo != SIGWINCH) return;
      copy_window_size(master);
    }
    if (sources[0].revents != 0 && !copy_some(master, STDOUT_FILENO)) return;
    if (sources[0].revents == 0 && sources[1].revents != 0 && !copy_some(STDIN_FILENO, master)) return;
  }
}

}  // namespace

void take_console(const std::string& device) {
  const int terminal = open(device.c_str(), O_RDWR | O_NOCTTY | O_CLOEXEC);
  if (terminal < 0) throw_system_error(device);
  const ScopeExit close_terminal([terminal] { close(terminal); });
  if (isatty(terminal) == 0) throw Error(ErrorKind::Usage, "{} is not a terminal", device);
  if (flock(terminal, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK && device != "/dev/tty")
    throw Error(ErrorKind::Usage, "another lanedb has its prompt on {}: choose one rank with --rank", device);
  for (int stream = 0; stream < std::ssize(job_streams); ++stream) {
    job_streams[stream] = fcntl(stream, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    dup2(terminal, stream);
  }
  pthread_atfork(nullptr, nullptr, give_job_streams_to_child);
  if (!take_control_of_input()) {
    std::fputs(
        "warning: This terminal belongs to a shell, which gets its Ctrl-C and may take its input. Run\n"
        "`lanedb --open-console` in it, and give --console the device that it names.\n",
        stderr);
  }
}

int open_console() {
  termios modes{};
  if (tcgetattr(STDIN_FILENO, &modes) != 0)
    throw Error(ErrorKind::Usage, "`--open-console' needs a terminal");
  const int master = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
  if (master < 0 || grantpt(master) != 0 || unlockpt(master) != 0)
    throw_system_error("Cannot make a terminal");
  const std::string device = ptsname(master);
  // Held until the debugger speaks, so that one which fails before that does not use the console up.
  const int slave = open(device.c_str(), O_RDWR | O_NOCTTY | O_CLOEXEC);
  tcsetattr(slave, TCSANOW, &modes);
  copy_window_size(master);
  fmt::print("Waiting for: mpirun ... lanedb --rank RANK --console {} PROGRAM\n", device);
  std::fflush(stdout);
  pollfd first_output{master, POLLIN, 0};
  while (poll(&first_output, 1, -1) < 0 && errno == EINTR) continue;
  close(slave);
  relay(master, modes);
  return 0;
}

}  // namespace lanedb::cli
