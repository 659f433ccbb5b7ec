#pragma once

#include <deque>
#include <memory>
#include <string>

#include "frontends/cli/interpreter/interpreter.h"

namespace lanedb::cli {

class LineEditor;

// Standard input: edited, with history and completion, on a capable terminal, and read plainly otherwise.
// Adds its settings to the interpreter, which must outlive it.
class Keyboard : public Input {
 public:
  explicit Keyboard(Interpreter& interpreter);
  ~Keyboard() override;

  std::optional<std::string> read_line(const std::string& prompt) override;
  bool is_terminal() const override;
  // As read_line, for a reply that does not belong in the history.
  std::optional<std::string> ask(const std::string& prompt);

  void load_history();
  void save_history();

 private:
  void add_settings();
  void remember(const std::string& line);

  Interpreter& interpreter_;
  std::unique_ptr<LineEditor> editor_;
  bool editing_ = false;
  std::deque<std::string> history_;
  std::size_t forgotten_ = 0;  // lines that have dropped off the front
  std::size_t unsaved_ = 0;
  std::size_t history_size_ = 256;
  bool saves_history_ = false;
  std::string history_file_;
};

}  // namespace lanedb::cli
