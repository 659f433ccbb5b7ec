#pragma once

#include <memory>

#include "frontends/cli/interpreter/interpreter.h"

namespace lanedb {
class Debugger;
}

namespace lanedb::cli {

struct ViewState;

// What a command works with. It outlives every command.
struct Session {
  Session(Debugger& debugger, Interpreter& interpreter);
  ~Session();

  Debugger& debugger;
  Interpreter& interpreter;
  Console& console;
  CommandTable& commands;
  // Display settings, the place that `list` goes on from, and the auto-displays.
  const std::unique_ptr<ViewState> view;
};

}  // namespace lanedb::cli
