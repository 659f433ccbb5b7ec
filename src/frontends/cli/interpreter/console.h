#pragma once

#include <fmt/core.h>

#include <cstdio>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace lanedb::cli {

enum class Style { File, Function, Variable, Address, Metadata, Title, Highlight, Keyword, Literal, Comment };

// The answer that a question assumes when nobody can give one. With None, a person must type y or n.
enum class DefaultAnswer { None, Yes, No };

// Everything that the user sees goes through here: it is coloured, paged, logged or captured.
class Console {
 public:
  struct Options {
    bool confirm = true;
    bool silent = false;  // only errors are shown
    bool styled = true;
    bool pagination = true;
    std::optional<unsigned> height;  // absent for unlimited
    std::optional<unsigned> width;
  };
  // Shows a prompt and reads the user's reply; absent at the end of input.
  using Asker = std::function<std::optional<std::string>(const std::string& prompt)>;

  Console();
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  ~Console();

  // These throw Error(Interrupted) if the user quits at the pager's prompt. Control characters are escaped,
  // except by write_raw(), which is for text that the user has asked for byte by byte.
  void write(std::string_view text);
  void write_raw(std::string_view text);
  template <typename... Args>
  void print(fmt::format_string<Args...> format, Args&&... args) {
    write(fmt::format(format, std::forward<Args>(args)...));
  }
  // A line about something that happens while the program runs. It is never paged, so it never throws.
  void notice(std::string_view line);
  // Each is one line on standard error; the newline, and "warning: ", are added.
  void error(std::string_view message);
  void warning(std::string_view message);
  // Output is buffered. Flush before the program or a child may write, and before a long wait.
  void flush();

  bool shows_colour() const { return options.styled && is_colour_terminal_ && captured_ == nullptr; }
  // `text`, with colour if the output can show it.
  std::string styled(Style style, std::string_view text) const;
  // Asks "QUESTION(y or n) ". With `confirm` off it is not shown; where nobody is typing it is shown with
  // its answer. Either way it gets its default, or yes.
  bool query(std::string_view question, DefaultAnswer answer = DefaultAnswer::None);
  // Runs `action` with the output appended to `text` instead of shown. What it wrote before throwing is kept.
  void capture(std::string& text, const std::function<void()>& action);

  // Copies all output to a file; with `redirect`, the file alone gets it.
  void start_log(const std::string& path, bool overwrite, bool redirect);
  void stop_log();
  void write_unlogged(std::string_view text);
  bool is_logging() const { return log_ != nullptr; }

  // Set only while a person is typing. Without it nothing is paged, and questions answer themselves.
  void set_asker(Asker asker) { asker_ = std::move(asker); }
  // Begins a fresh page. Called at each prompt.
  void start_page();
  // Whether standard output has been closed by its reader.
  bool is_broken() const;

  Options options;
  // If set, it gets the text in place of standard output and standard error.
  std::function<void(std::string_view text, bool is_error)> sink;

 private:
  void write_paged(std::string_view text);
  void write_unpaged(std::string_view text);
  void wait_for_reader();
  // Returns whether the text should still be shown.
  bool write_to_log(std::string_view text);

  Asker asker_;
  std::string* captured_ = nullptr;
  std::FILE* log_ = nullptr;
  bool log_redirects_ = false;
  bool is_colour_terminal_ = false;
  bool paging_declined_ = false;
  std::pair<unsigned, unsigned> terminal_size_;
  unsigned rows_used_ = 0;
  unsigned column_ = 0;
};

// How many columns `text` takes: colour takes none, and a UTF-8 sequence one.
std::size_t display_width(std::string_view text);

}  // namespace lanedb::cli
