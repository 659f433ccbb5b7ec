#pragma once

#include <memory>

#include "debugger/debugger.h"
#include "frontends/cli/interpreter/scripting.h"
#include "frontends/cli/options.h"
#include "frontends/cli/view/session.h"

namespace lanedb::fuzz {

// A debugger on a StillProcess of the sample program, stopped in its function `inspect`. Its launcher
// refuses, so it can neither start a process nor attach to one.
std::unique_ptr<Debugger> make_still_debugger();

// A session of such a debugger, with the real commands. Those that allowed_commands.txt does not list refuse,
// so no input can write a file, start or signal a process, or reach a network.
class Sandbox : private cli::Scripting {
 public:
  Sandbox();

  const std::unique_ptr<Debugger> debugger = make_still_debugger();
  const cli::Options options;
  cli::Interpreter interpreter;
  cli::Session session{*debugger, interpreter};

 private:
  // Ends `while 1`.
  void check_command(const cli::Command& command) override;

  int commands_run_ = 0;
};

// Whether a command, an MI command or a DAP request is listed.
bool is_allowed(std::string_view name);

}  // namespace lanedb::fuzz
