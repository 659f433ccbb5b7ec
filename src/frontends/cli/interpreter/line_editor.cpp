#include "frontends/cli/interpreter/line_editor.h"

#include <langinfo.h>
#include <poll.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <clocale>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cwchar>

#include "base/interrupt.h"
#include "base/text.h"
#include "base/visible.h"
#include "frontends/cli/interpreter/binding.h"

namespace lanedb::cli {
namespace {

// Brackets the parts of a prompt that take no room.
constexpr char kInvisible = '\1';

int read_character(EditLine*, wchar_t* character) {
  std::mbstate_t state{};
  while (true) {
    const int byte = read_input_byte();
    if (byte < 0) return byte == kEndOfInput ? 0 : -1;
    const char text = static_cast<char>(byte);
    const std::size_t result = std::mbrtowc(character, &text, 1, &state);
    if (result == static_cast<std::size_t>(-1)) state = {};
    if (result <= 1) return 1;
  }
}

termios editing_modes;

// After Ctrl-Z and `fg`, the terminal has the shell's modes.
void restore_editing_modes(int) {
  const int saved_errno = errno;
  tcsetattr(STDIN_FILENO, TCSANOW, &editing_modes);
  errno = saved_errno;
}

std::string mark_colours(std::string_view prompt) {
  std::string marked;
  bool in_colour = false;
  for (const char c : prompt) {
    if (c == '\1' || c == '\2') continue;  // readline's own markers
    if (c == '\033' && !std::exchange(in_colour, true)) marked += kInvisible;
    marked += c;
    if (c == 'm' && std::exchange(in_colour, false)) marked += kInvisible;
  }
  return marked;
}

std::string_view common_start(const std::vector<std::string>& sorted) {
  const std::string& first = sorted.front();
  const std::string& last = sorted.back();
  return {first.begin(), std::mismatch(first.begin(), first.end(), last.begin(), last.end()).first};
}

}  // namespace

int read_input_byte() {
  while (true) {
    std::array<pollfd, 2> sources{{{interrupt_fd(), POLLIN, 0}, {STDIN_FILENO, POLLIN, 0}}};
    if (poll(sources.data(), sources.size(), -1) < 0 && errno != EINTR) return kEndOfInput;
    if (sources[0].revents != 0) return kInterrupted;
    if (sources[1].revents == 0) continue;
    unsigned char byte = 0;
    const ssize_t count = read(STDIN_FILENO, &byte, 1);
    if (count == 1) return byte;
    if (count == 0 || (errno != EINTR && errno != EAGAIN)) return kEndOfInput;
  }
}

LineEditor::LineEditor(Interpreter& interpreter) : interpreter_(interpreter) {
  // In the plain C locale libedit would drop every letter outside ASCII.
  if (std::setlocale(LC_CTYPE, "") == nullptr || contains(nl_langinfo(CODESET), "ANSI"))
    std::setlocale(LC_CTYPE, "C.UTF-8");
  history_ = history_init();
  HistEvent event{};
  history(history_, &event, H_SETSIZE, 100000);
  editor_ = el_init("lanedb", stdin, stdout, stderr);
  el_set(editor_, EL_CLIENTDATA, this);
  el_set(editor_, EL_EDITOR, "emacs");
  el_set(editor_, EL_HIST, history, history_);
  el_wset(editor_, EL_GETCFN, read_character);
  el_set(
      editor_, EL_PROMPT_ESC, +[](EditLine* editor) { return of(editor).prompt_.data(); }, kInvisible);
  el_set(
      editor_, EL_ADDFN, "complete", "Complete the word",
      +[](EditLine* editor, int) { return of(editor).complete(); });
  constexpr std::array<std::array<const char*, 2>, 9> kKeys{{{"^I", "complete"},
                                                             {"^R", "em-inc-search-prev"},
                                                             {"^W", "ed-delete-prev-word"},
                                                             {"^U", "vi-kill-line-prev"},
                                                             {"\\e[3~", "ed-delete-next-char"},
                                                             {"\\e[1~", "ed-move-to-beg"},
                                                             {"\\e[4~", "ed-move-to-end"},
                                                             {"\\e[1;5C", "em-next-word"},
                                                             {"\\e[1;5D", "ed-prev-word"}}};
  for (const auto& [key, action] : kKeys) el_set(editor_, EL_BIND, key, action, nullptr);
  // Left to itself, libedit reads the current folder's file when HOME is empty, and that can bind keys to
  // commands.
  const char* chosen = std::getenv("EDITRC");
  const std::string bindings = chosen != nullptr ? chosen : expand_home("~/.editrc");
  if (bindings.starts_with('/')) el_source(editor_, bindings.c_str());
}

LineEditor::~LineEditor() {
  el_end(editor_);
  history_end(history_);
}

LineEditor& LineEditor::of(EditLine* editor) {
  void* self = nullptr;
  el_get(editor, EL_CLIENTDATA, &self);
  return *static_cast<LineEditor*>(self);
}

void LineEditor::remember(const std::string& line) {
  HistEvent event{};
  history(history_, &event, H_ENTER, line.c_str());
}

std::optional<std::string> LineEditor::read_line(const std::string& prompt) {
  prompt_ = mark_colours(prompt);
  el_resize(editor_);
  // Before the prompt shows, or the terminal would echo and edit what is typed at once.
  el_set(editor_, EL_PREP_TERM, 1);
  tcgetattr(STDIN_FILENO, &editing_modes);
  const auto old_handler = std::signal(SIGCONT, restore_editing_modes);
  int count = 0;
  const char* line = el_gets(editor_, &count);
  std::signal(SIGCONT, old_handler);
  if (take_interrupt()) {
    std::fputs("\n", stdout);
    request_interrupt();
    check_interrupt();
  }
  if (line == nullptr || count <= 0) return std::nullopt;
  return TextInput(line).read_line("").value_or("");
}

unsigned char LineEditor::complete() {
  const LineInfo* info = el_line(editor_);
  const std::string line(info->buffer, info->cursor);
  Completion found;
  try {
    found = complete_line(interpreter_, line);
  } catch (const std::exception&) {
    return CC_ERROR;  // nothing may unwind through libedit
  }
  if (found.candidates.empty()) return CC_ERROR;
  const std::string_view typed = std::string_view(line).substr(found.start);
  std::string replacement(common_start(found.candidates));
  if (found.candidates.size() == 1 && !replacement.ends_with('/') && !replacement.ends_with(':'))
    replacement += ' ';
  if (replacement.size() <= typed.size()) {
    list(found.candidates);
    return CC_REDISPLAY;
  }
  el_deletestr(editor_, static_cast<int>(display_width(typed)));
  el_insertstr(editor_, replacement.c_str());
  return CC_REFRESH;
}

void LineEditor::list(const std::vector<std::string>& candidates) const {
  const std::size_t count = std::min<std::size_t>(candidates.size(), interpreter_.max_completions);
  std::size_t cell = 2;
  for (std::size_t i = 0; i < count; ++i) cell = std::max(cell, display_width(candidates[i]) + 2);
  const std::size_t columns =
      std::max<std::size_t>(1, interpreter_.console.options.width.value_or(80) / cell);
  const std::size_t rows = (count + columns - 1) / columns;
  std::string text = "\n";
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t i = row; i < count; i += rows) {
      text += candidates[i];
      if (i + rows < count) text.append(cell - display_width(candidates[i]), ' ');
    }
    text += '\n';
  }
  if (count < candidates.size()) text += "*** List may be truncated, max-completions reached. ***\n";
  std::fputs(visible_output(text).c_str(), stdout);
}

}  // namespace lanedb::cli
