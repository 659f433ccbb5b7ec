// Questions to the machine. Each is asked in a process of its own, so a driver may crash or hang.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace lanedb::doctor {

enum class State : char { Fine, Limited, Missing, Broken };

struct Answer {
  State state = State::Fine;
  std::string subject;
  std::string text;
  std::string advice;  // how to get what is missing
};
using Answers = std::vector<Answer>;

struct Probe {
  std::string subject;
  // If it throws Error, crashes or hangs, the subject is reported as broken, with `advice`.
  std::function<Answers()> ask;
  std::string advice;
};

// Runs them side by side, in the root folder, and gives each one's answers. Throws Error(Interrupted).
std::vector<Answers> run_probes(const std::vector<Probe>& probes);

// The rest is for use inside a probe.

struct Output {
  bool has_succeeded = false;
  std::string text;  // standard output and error
};
Output run_program(std::vector<std::string> words);
std::string last_line(std::string_view text);
// Searches the absolute folders of the PATH, and then `more_folders`. Empty if it is in none.
std::string find_on_path(const std::string& name, const std::vector<std::string>& more_folders = {});
std::string value_of_variable(const char* name);
// The file that a loaded library came from.
std::string path_of_library(void* handle);
// The command that installs these packages of Debian's, or their names on another distribution.
std::string how_to_install(const std::string& packages);

// Throws if the library lacks it.
void* find_function(void* library, const char* name);
template <typename Function>
Function* function_in(void* library, const char* name) {
  return reinterpret_cast<Function*>(find_function(library, name));
}

}  // namespace lanedb::doctor
