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

// The lines of a text, which may have a byte-order mark and any kind of line ending.
class TextInput : public Input {
 public:
  explicit TextInput(std::string text);
  std::optional<std::string> read_line(const std::string& prompt) override;
  int line_number() const { return line_number_; }

 private:
  std::string text_;
  std::size_t position_ = 0;
  int line_number_ = 0;
};

// One line, joined with the next for as long as it ends in a backslash.
std::optional<std::string> read_joined_line(Input& input, const std::string& prompt);
// Throws if the file cannot be read.
std::string read_text_file(const std::string& path);

}  // namespace lanedb::cli
