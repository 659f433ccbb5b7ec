#include "frontends/cli/interpreter/keyboard.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "frontends/cli/interpreter/line_editor.h"
#include "frontends/cli/interpreter/signals.h"

namespace lanedb::cli {
namespace {

bool terminal_can_edit() {
  const char* term = std::getenv("TERM");
  return isatty(STDIN_FILENO) && isatty(STDOUT_FILENO) && term != nullptr && *term != '\0' &&
         std::string_view(term) != "dumb";
}

std::optional<std::string> read_plain_line() {
  // A line ends at LF, CR LF or a lone CR, and what follows a CR cannot be waited for.
  static bool follows_return = false;
  std::string line;
  while (true) {
    const int byte = read_input_byte();
    if (byte == kInterrupted) check_interrupt();
    if (byte == kEndOfInput && line.empty()) return std::nullopt;
    if (std::exchange(follows_return, byte == '\r') && byte == '\n') continue;
    if (byte == kEndOfInput || byte == '\n' || byte == '\r') break;
    if (byte >= 0) line += static_cast<char>(byte);
  }
  return TextInput(line).read_line("").value_or("");
}

// The file's lines; none if it cannot be read, as on the first use.
std::deque<std::string> read_history(const std::string& path) {
  std::deque<std::string> lines;
  if (access(path.c_str(), R_OK) != 0) return lines;
  TextInput input(read_text_file(path));
  while (auto line = input.read_line("")) lines.push_back(std::move(*line));
  return lines;
}

}  // namespace

Keyboard::Keyboard(Interpreter& interpreter)
    : interpreter_(interpreter),
      editing_(terminal_can_edit()),
      history_file_(expand_home("~/.lanedb_history")) {
  add_settings();
}

Keyboard::~Keyboard() = default;

bool Keyboard::is_terminal() const {
  return isatty(STDIN_FILENO) != 0;
}

std::optional<std::string> Keyboard::ask(const std::string& prompt) {
  if (termination_requested()) throw QuitRequest{};
  // An editor redraws only the last line of its prompt.
  const bool edits = editing_ && terminal_can_edit();
  const std::size_t written = edits ? prompt.rfind('\n') + 1 : prompt.size();
  std::fwrite(prompt.data(), 1, written, stdout);
  interpreter_.console.flush();
  if (!edits) return read_plain_line();
  if (!editor_) {
    editor_ = std::make_unique<LineEditor>(interpreter_);
    for (const std::string& line : history_) editor_->remember(line);
  }
  return editor_->read_line(prompt.substr(written));
}

std::optional<std::string> Keyboard::read_line(const std::string& prompt) {
  std::optional<std::string> line = ask(prompt);
  if (line && is_terminal() && !trim(*line).empty() && (history_.empty() || history_.back() != *line)) {
    remember(*line);
    ++unsaved_;
  }
  return line;
}

void Keyboard::remember(const std::string& line) {
  history_.push_back(line);
  for (; history_.size() > history_size_; ++forgotten_) history_.pop_front();
  if (editor_) editor_->remember(line);
}

void Keyboard::load_history() {
  if (!saves_history_) return;
  for (const std::string& line : read_history(history_file_)) remember(line);
  forgotten_ = 0;
}

// Adds to what the file holds now, since another session may have ended meanwhile.
void Keyboard::save_history() {
  if (!saves_history_ || unsaved_ == 0 || history_file_.empty()) return;
  std::deque<std::string> lines = read_history(history_file_);
  lines.insert(lines.end(), history_.end() - std::min(unsaved_, history_.size()), history_.end());
  while (lines.size() > history_size_) lines.pop_front();
  std::string text;
  for (const std::string& line : lines) text += line + "\n";
  const int file = open(history_file_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
  if (file < 0) throw_system_error(history_file_);
  const bool is_whole = write(file, text.data(), text.size()) == static_cast<ssize_t>(text.size());
  if (close(file) != 0 || !is_whole) throw_system_error(history_file_);
  unsaved_ = 0;
}

void Keyboard::add_settings() {
  CommandTable& table = interpreter_.commands;
  table.add_setting({.name = "editing",
                     .help =
                         "Whether the line can be edited with Emacs keys, completed with Tab and searched "
                         "for with Ctrl-R.\n~/.editrc can bind other keys.",
                     .shown = "Editing of command lines as they are typed is {}.",
                     .value = bind_bool(editing_)});
  table.add_setting_group("history", "The history of typed commands.");
  table.add_setting(
      {.name = "history save",
       .help = "Whether the history is kept from one session to the next. Set it in ~/.lanedbinit.",
       .shown = "Saving of the history record on exit is {}.",
       .value = bind_bool(saves_history_)});
  table.add_setting({.name = "history filename",
                     .help = "Where the history is kept: ~/.lanedb_history at first.",
                     .shown = "The filename in which to record the command history is \"{}\".",
                     .value = bind_path(history_file_)});
  table.add_setting({.name = "history size",
                     .help = "How many commands the history holds.",
                     .shown = "The size of the command history is {}.",
                     .value = bind_limit(history_size_, -1)});
  table.add({.name = "show commands",
             .help = "Show the last ten commands that you typed.",
             .run = [this](std::string_view) {
               for (std::size_t i = history_.size() - std::min<std::size_t>(history_.size(), 10);
                    i < history_.size(); ++i)
                 interpreter_.console.print("{:5}  {}\n", forgotten_ + i + 1, history_[i]);
             }});
}

}  // namespace lanedb::cli
