#pragma once

#include <optional>
#include <string>

namespace lanedb::cli {

// Where commands come from: the user, a file or a stored list.
class Input {
 public:
  virtual ~Input() = default;
  // The next line without its ending; absent when there are no more. Only the user's input shows the prompt,
  // and it throws Error(Interrupted) at Ctrl-C.
  virtual std::optional<std::string> read_line(const std::string& prompt) = 0;
  virtual bool is_terminal() const { return false; }
};

}  // namespace lanedb::cli
