#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

namespace lanedb {

enum class ErrorKind {
  Usage,        // the command or expression is wrong
  NotFound,     // no such symbol, file, line or thread
  Memory,       // an address cannot be read or written
  Unavailable,  // optimised out, or not known at this place
  BadInput,     // damaged debug information, binary or module
  Unsupported,  // this target or build cannot do it
  System,       // the operating system refused
  Interrupted,  // the user pressed Ctrl-C; never swallow this one
};

// A failed command. The message is one line, in GDB's wording where GDB has one.
class Error : public std::runtime_error {
 public:
  template <typename... Args>
  Error(ErrorKind kind, fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)), kind_(kind) {}

  ErrorKind kind() const { return kind_; }

 private:
  ErrorKind kind_;
};

// A broken invariant. It unwinds instead of aborting, so that the program being debugged is cleaned up.
class InternalError : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

// Throws "WHAT: <the text of errno>."
[[noreturn]] void throw_system_error(std::string_view what);
[[noreturn]] void fail_check(const char* condition, const char* file, int line);

}  // namespace lanedb

#define CHECK(condition) ((condition) ? void() : ::lanedb::fail_check(#condition, __FILE__, __LINE__))
