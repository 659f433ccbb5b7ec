#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "frontends/cli/interpreter/interpreter.h"

namespace lanedb {
class Debugger;
class Frame;
class Inferior;
class Value;
class Viewpoint;
}  // namespace lanedb

namespace lanedb::cli {

class RunListener;
struct ViewState;

// What a command works with. It outlives every command.
struct Session {
  Session(Debugger& debugger, Interpreter& interpreter);
  ~Session();

  // All of these are about the user's focus.
  Value evaluate(std::string_view expression) const;
  std::int64_t evaluate_integer(std::string_view expression) const;
  const Frame* find_frame() const;
  // Throws `complaint` if there is none.
  const Frame& frame(std::string_view complaint = "No stack.") const;
  Viewpoint viewpoint() const;
  Inferior& inferior() const;

  Debugger& debugger;
  Interpreter& interpreter;
  Console& console;
  CommandTable& commands;
  // Display settings, the place that `list` goes on from, and the auto-displays.
  const std::unique_ptr<ViewState> view;
  RunListener* listener = nullptr;
};

}  // namespace lanedb::cli
