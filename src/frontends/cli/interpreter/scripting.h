#pragma once

#include <string>
#include <vector>

namespace lanedb {
class Type;
struct Focus;
struct Stop;
struct ThreadKey;
}  // namespace lanedb

namespace lanedb::cli {

struct Command;
struct FilteredStack;
struct PrinterList;

// What commands tell the user's scripts, and ask of them. The defaults are those of a debugger that has none.
class Scripting {
 public:
  virtual ~Scripting() = default;

  virtual void source_python(const std::string& path);
  // Runs the current folder's init file, if there is one and the user trusts it.
  virtual void source_local_init_file() {}

  // Throws for a command that would pull the program from under a script that is running.
  virtual void check_command(const Command& /*command*/) {}
  // After each command at any depth, unless it has failed.
  virtual void after_command() {}
  virtual void before_prompt() {}
  virtual void before_exit(int /*status*/) {}
  // `is_call` if the program runs only for a call in an expression.
  virtual void on_resume(bool /*is_call*/) {}
  // After the stop has been reported. A script may move the program again.
  virtual void on_stop(const Stop& /*stop*/) {}
  virtual void on_thread(const ThreadKey& /*thread*/, bool /*has_started*/) {}

  // Appends the scripts' pretty-printers, and takes the same lists back with other marks of what is enabled.
  virtual void list_printers(std::vector<PrinterList>& /*lists*/) {}
  virtual void enable_printers(const std::vector<PrinterList>& /*lists*/) {}
  // `text` is what `whatis` or `ptype` says of `type`. The result has the type printers' names in it.
  virtual std::string with_type_printers(const Type& /*type*/, std::string text, bool /*is_ptype*/) {
    return text;
  }
  // Fills in the frames of view/filtered_stack.h. False if no filter is enabled, or one has failed.
  virtual bool filter_frames(const Focus& /*lane*/, FilteredStack& /*stack*/) { return false; }
};

}  // namespace lanedb::cli
