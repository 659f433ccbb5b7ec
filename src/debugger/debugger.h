#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "control/focus.h"
#include "control/inferior.h"
#include "expr/context.h"
#include "runtimes/runtimes.h"
#include "values/printers.h"

namespace lanedb {

class Breakpoints;
class Execution;
class Launcher;
class Observer;
class Sources;

// One debugging session. It returns data and prints nothing; failures are Errors. Everything is stopped
// between calls. See also execution.h, control/breakpoints.h and sources.h.
class Debugger {
 public:
  explicit Debugger(std::unique_ptr<Launcher> launcher);
  // Kills a program that it launched, and detaches from any other.
  ~Debugger();
  void add_runtime(std::unique_ptr<Runtime> runtime);
  // Null for none. It must be taken away before it is destroyed.
  void set_observer(Observer* observer);
  Observer& observer() const;

  // A name without a slash is also looked for in PATH. Empty forgets the program.
  void load_program(const std::string& name);
  // The same for a process that is already running it, and has its own list of modules.
  void note_program(const std::string& path);
  // Absolute; empty if there is none.
  const std::string& program() const;
  bool is_live() const { return host().target() != nullptr; }
  // Of the last program that ended; 128 plus the signal if one killed it.
  std::optional<int> exit_code() const;

  Inferior& host() const;
  // The host, and then each live device.
  std::vector<Inferior*> inferiors() const;
  // Null unless it is one of inferiors().
  Inferior* find_inferior(int number) const;
  Inferior& inferior(const Focus& focus) const;
  // Unique among all inferiors.
  int global_number(ThreadKey thread);

  // The user's selection. Stops move it. Setting it also makes the thread remember that lane.
  const Focus& focus() const { return focus_; }
  void set_focus(const Focus& focus);
  // The innermost frame of a live thread, in its default lane.
  Focus focus_on(ThreadKey thread) const;
  // The same for the inferior's first thread, if it has any.
  Focus focus_on(const Inferior& inferior) const;

  // Null if there is no such frame. Valid as long as Inferior::stack() says.
  const Frame* find_frame(const Focus& focus) const;
  // Throws "No stack."
  const Frame& frame(const Focus& focus) const;
  Viewpoint viewpoint(const Focus& focus) const;
  Viewpoint viewpoint(const Frame& frame) const;
  // As the runtimes present them. `runtimes` also gives a frame's name, role and work-item.
  std::vector<NamedValue> arguments(const Frame& frame) const;
  std::vector<NamedValue> locals(const Frame& frame) const;

  // For expr/expression.h. It stays usable across calls into the program, which may drop any Frame.
  std::unique_ptr<EvalContext> context(const Focus& focus);
  Value evaluate(std::string_view text, const Focus& focus);
  // The convenience variables that the debugger works out, without their `$`.
  static std::span<const std::string_view> computed_variable_names();

  // In every module of every inferior, as a breakpoint would be. A bare line or an offset counts from
  // `current`. Throws Error(NotFound) in GDB's words if nothing matches.
  std::vector<CodeLocation> resolve(const LocationSpec& spec, SourceLine current, const Focus& focus);
  // The same spec with a file and a line, in place of a bare line or an offset.
  LocationSpec anchored(LocationSpec spec, SourceLine current) const;
  // The first line of `main`'s body, if it has one.
  SourceLine main_line() const;

  Execution& execution() const;
  Breakpoints& breakpoints() const;
  Sources& sources() const;

  Runtimes runtimes;
  ValueStore store;
  PrinterRegistry printers;
  PrintOptions print_options;  // its `printers` is the registry above

 private:
  struct Parts;

  Focus focus_;
  std::unique_ptr<Parts> parts_;
};

}  // namespace lanedb
