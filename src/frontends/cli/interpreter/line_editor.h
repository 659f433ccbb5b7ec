#pragma once

#include <histedit.h>

#include <optional>
#include <string>

#include "frontends/cli/interpreter/interpreter.h"

namespace lanedb::cli {

constexpr int kEndOfInput = -1;
constexpr int kInterrupted = -2;
// Waits for one byte of standard input. It never reads ahead, since the program may share that input.
int read_input_byte();

// libedit, with the interpreter's completion.
class LineEditor {
 public:
  explicit LineEditor(Interpreter& interpreter);
  LineEditor(const LineEditor&) = delete;
  LineEditor& operator=(const LineEditor&) = delete;
  ~LineEditor();

  // Absent at the end of input. Throws Error(Interrupted) at Ctrl-C.
  std::optional<std::string> read_line(const std::string& prompt);
  void remember(const std::string& line);

 private:
  static LineEditor& of(EditLine* editor);
  unsigned char complete();
  void list(const std::vector<std::string>& candidates) const;

  Interpreter& interpreter_;
  EditLine* editor_ = nullptr;
  History* history_ = nullptr;
  std::string prompt_;
};

}  // namespace lanedb::cli
