#include "frontends/cli/interpreter/console.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>

#include "base/error.h"
#include "base/scope_exit.h"
#include "base/text.h"
#include "base/visible.h"
#include "frontends/cli/interpreter/rank.h"
#include "frontends/cli/interpreter/rank_output.h"

namespace lanedb::cli {
namespace {

bool continues_a_character(char byte) {
  return (static_cast<unsigned char>(byte) & 0xC0) == 0x80;
}

std::string without_colour(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    const std::size_t length = colour_length(text);
    if (length == 0) plain += text.front();
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return plain;
}

std::string_view colour_of(Style style) {
  switch (style) {
    case Style::File:
      return "32";
    case Style::Function:
      return "33";
    case Style::Variable:
      return "36";
    case Style::Address:
      return "34";
    case Style::Metadata:
    case Style::Comment:
      return "2";
    case Style::Title:
      return "1";
    case Style::Highlight:
      return "31";
    case Style::Keyword:
      return "1;34";
    case Style::Literal:
      return "35";
  }
  return "";
}

bool terminal_shows_colour() {
  const char* term = std::getenv("TERM");
  // Open MPI reads a rank's output from a pseudo-terminal, wherever it then goes.
  if (job_rank() && !isatty(STDIN_FILENO)) return false;
  return isatty(STDOUT_FILENO) && term != nullptr && std::string_view(term) != "dumb";
}

void put(std::string_view text, std::FILE* stream) {
  if (rank_output().is_marked() && (stream == stdout || stream == stderr))
    rank_output().write(text, stream == stderr);
  else
    std::fwrite(text.data(), 1, text.size(), stream);
}

}  // namespace

std::size_t display_width(std::string_view text) {
  if (contains(text, "\033[") && without_colour(text) != text) return display_width(without_colour(text));
  return text.size() - std::count_if(text.begin(), text.end(), continues_a_character);
}

Console::Console() : is_colour_terminal_(terminal_shows_colour()) {
  const char* no_colour = std::getenv("NO_COLOR");
  options.styled = is_colour_terminal_ && (no_colour == nullptr || *no_colour == '\0');
  // Emacs scrolls its own buffer.
  options.pagination = std::getenv("INSIDE_EMACS") == nullptr;
  start_page();
}

Console::~Console() {
  stop_log();
  flush();
  rank_output().finish();
}

void Console::write(std::string_view text) {
  write_raw(visible_output(text));
}

void Console::write_raw(std::string_view text) {
  if (captured_ != nullptr) {
    *captured_ += text;
  } else if (write_to_log(text) && !options.silent) {
    if (sink) return sink(text, false);
    const bool is_paged = asker_ && options.pagination && options.height && !paging_declined_;
    is_paged ? write_paged(text) : put(text, stdout);
  }
}

void Console::write_unpaged(std::string_view text) {
  const ScopedValue unpaged(paging_declined_, true);
  write(text);
}

void Console::write_unlogged(std::string_view text) {
  const ScopedValue<std::FILE*> unlogged(log_, nullptr);
  write(text);
}

void Console::notice(std::string_view line) {
  write_unpaged(fmt::format("{}\n", line));
  flush();
}

void Console::write_paged(std::string_view text) {
  const unsigned page_rows = std::max(*options.height, 2U) - 1;
  while (!text.empty() && !paging_declined_) {
    if (rows_used_ >= page_rows && column_ == 0) wait_for_reader();
    std::size_t length = 0;
    bool row_ended = false;
    while (length < text.size() && !row_ended) {
      const char byte = text[length];
      if (const std::size_t colour = colour_length(text.substr(length))) {
        length += colour;
      } else if (byte == '\n') {
        ++length;
        row_ended = true;
      } else if (continues_a_character(byte)) {
        ++length;
      } else if (options.width && column_ >= *options.width) {
        row_ended = true;
      } else {
        column_ = byte == '\t' ? (column_ / 8 + 1) * 8 : column_ + 1;
        ++length;
      }
    }
    put(text.substr(0, length), stdout);
    if (row_ended) {
      column_ = 0;
      const bool wrapped = length == 0 || text[length - 1] != '\n';
      if (++rows_used_ == page_rows && wrapped) put("\n", stdout);
    }
    text.remove_prefix(length);
  }
  put(text, stdout);
}

void Console::wait_for_reader() {
  rows_used_ = 0;
  // While the program has the terminal, reading it would suspend the debugger.
  const pid_t foreground = tcgetpgrp(STDIN_FILENO);
  if (foreground > 0 && foreground != getpgrp()) return;
  const std::optional<std::string> reply =
      asker_("--Type <RET> for more, q to quit, c to continue without paging--");
  if (!reply || trim(*reply).starts_with('q')) throw Error(ErrorKind::Interrupted, "Quit");
  paging_declined_ = trim(*reply).starts_with('c');
}

void Console::start_page() {
  rows_used_ = column_ = 0;
  paging_declined_ = false;
  winsize size{};
  if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_row == 0 || size.ws_col == 0) return;
  // A size that the user has set stands; one that came from the window follows the window.
  const auto [rows, columns] = std::exchange(terminal_size_, {size.ws_row, size.ws_col});
  if (options.height.value_or(0) == rows) options.height = size.ws_row;
  if (options.width.value_or(0) == columns) options.width = size.ws_col;
}

void Console::error(std::string_view message) {
  const std::string line = visible_output(message) + '\n';
  // An error that only the log received would leave the user thinking that the command had worked.
  write_to_log(line);
  flush();
  sink ? sink(line, true) : put(line, stderr);
}

void Console::warning(std::string_view message) {
  error(fmt::format("warning: {}", message));
}

void Console::flush() {
  std::fflush(stdout);
  rank_output().flush();
  if (log_ != nullptr) std::fflush(log_);
}

bool Console::is_broken() const {
  return std::ferror(stdout) != 0 || rank_output().is_broken();
}

std::string Console::styled(Style style, std::string_view text) const {
  // A name from the program must not bring colours or lines of its own.
  std::string plain = style == Style::File || style == Style::Function ? visible(text) : std::string(text);
  if (!shows_colour() || text.empty()) return plain;
  return coloured(colour_of(style), plain);
}

bool Console::query(std::string_view question, DefaultAnswer answer) {
  const bool assumed = answer != DefaultAnswer::No;
  if (!options.confirm) return assumed;
  const std::string_view yes = answer == DefaultAnswer::Yes ? "[y]" : "y";
  const std::string_view no = answer == DefaultAnswer::No ? "[n]" : "n";
  const std::string prompt = fmt::format("{}({} or {}) ", question, yes, no);
  const std::string excuse = fmt::format("[answered {}; input not from terminal]\n", assumed ? 'Y' : 'N');
  if (!asker_) {
    write(prompt + excuse);
    return assumed;
  }
  const ScopedValue<std::string*> uncaptured(captured_, nullptr);
  while (true) {
    const std::optional<std::string> reply = asker_(prompt);
    rows_used_ = column_ = 0;
    if (!reply) {
      write("EOF " + excuse);
      return assumed;
    }
    const std::string_view word = trim(*reply);
    if (word.empty() && answer != DefaultAnswer::None) return assumed;
    const int letter = word.empty() ? 0 : std::tolower(static_cast<unsigned char>(word.front()));
    if (letter == 'y' || letter == 'n') return letter == 'y';
    print("Please answer {} or {}.\n", yes, no);
  }
}

void Console::capture(std::string& text, const std::function<void()>& action) {
  const ScopedValue capturing(captured_, &text);
  action();
}

void Console::start_log(const std::string& path, bool overwrite, bool redirect) {
  const std::string own_path = file_to_write(path, *this);
  std::FILE* file = std::fopen(own_path.c_str(), overwrite ? "we" : "ae");
  if (file == nullptr) throw_system_error(own_path);
  stop_log();
  log_ = file;
  log_redirects_ = redirect;
}

void Console::stop_log() {
  if (log_ != nullptr && std::fclose(std::exchange(log_, nullptr)) != 0)
    warning("The log could not be written in full.");
}

bool Console::write_to_log(std::string_view text) {
  if (log_ == nullptr) return true;
  put(without_colour(text), log_);
  return !log_redirects_;
}

}  // namespace lanedb::cli
