#pragma once

#include <sys/types.h>
#include <termios.h>

#include <optional>

#include "backends/linux/files.h"

namespace lanedb::native {

// The debugger's controlling terminal, as it passes between the debugger and a program's process group. Each
// side gets it back in the modes that it left it in.
class SharedTerminal {
 public:
  SharedTerminal();
  SharedTerminal(const SharedTerminal&) = delete;
  SharedTerminal& operator=(const SharedTerminal&) = delete;
  ~SharedTerminal() { take_back(); }

  // Does nothing unless the debugger has a terminal and is in its foreground.
  void lend(pid_t process);
  void take_back();

 private:
  FileDescriptor terminal_;
  bool is_lent_ = false;
  termios own_modes_{};
  std::optional<termios> program_modes_;
  pid_t program_group_ = 0;
};

}  // namespace lanedb::native
