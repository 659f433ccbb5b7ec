#include "backends/linux/terminal.h"

#include <fcntl.h>

#include <csignal>
#include <utility>

namespace lanedb::native {

SharedTerminal::SharedTerminal() : terminal_(open("/dev/tty", O_RDWR | O_CLOEXEC)) {}

void SharedTerminal::lend(pid_t process) {
  const int fd = terminal_.get();
  if (is_lent_ || !terminal_ || tcgetpgrp(fd) != getpgrp() || tcgetattr(fd, &own_modes_) != 0) return;
  if (program_modes_) tcsetattr(fd, TCSANOW, &*program_modes_);
  // A program with job control of its own may have passed the terminal on.
  is_lent_ =
      (program_group_ > 0 && tcsetpgrp(fd, program_group_) == 0) || tcsetpgrp(fd, getpgid(process)) == 0;
  if (!is_lent_) tcsetattr(fd, TCSANOW, &own_modes_);
}

void SharedTerminal::take_back() {
  if (!std::exchange(is_lent_, false)) return;
  const int fd = terminal_.get();
  // From the background, these calls would stop the debugger with SIGTTOU.
  sigset_t blocked, before;
  sigemptyset(&blocked);
  sigaddset(&blocked, SIGTTOU);
  pthread_sigmask(SIG_BLOCK, &blocked, &before);
  if (termios modes{}; tcgetattr(fd, &modes) == 0) program_modes_ = modes;
  program_group_ = tcgetpgrp(fd);
  tcsetpgrp(fd, getpgrp());
  tcsetattr(fd, TCSANOW, &own_modes_);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (program_group_ == getpgrp()) program_group_ = 0;
}

}  // namespace lanedb::native
