#pragma once

#include <memory>
#include <span>
#include <vector>

#include "control/backtrack.h"
#include "control/coordinator.h"
#include "control/plans/step_line.h"
#include "target/launcher.h"

namespace lanedb {

class Debugger;
class Findings;

// Starts, moves and ends the program. What moves it acts on the debugger's focus, returns when everything has
// stopped again, and leaves the focus at that stop.
class Execution {
 public:
  Execution(Debugger& debugger, Services& services, std::unique_ptr<Launcher> launcher);
  ~Execution();

  // Both leave the process stopped: launch() before its first instruction.
  void launch();
  void attach(int pid);
  // In place of any process. If the file cannot be opened, nothing changes. Both detach() and kill() close
  // it.
  void open_core(const std::string& path);
  void detach();
  void kill();

  // Runs every thread, whatever scheduler-locking says: after launch().
  Stop run();
  Stop resume();
  Stop step(StepLine::Kind kind);
  Stop step_instruction(bool over_calls);
  Stop finish();
  Stop run_until(const std::vector<CodeLocation>& places, bool only_in_frame);
  Stop jump(Pc pc);
  // Goes back to just before the latest write to an object in memory. Throws, and stays, if history has none.
  Stop go_to_last_write(const Value& object);
  // To the start of history or to the present, passing all breakpoints.
  Stop go_to_end_of_history(bool is_present);
  // Why the focus's thread cannot run backwards, as one line; empty if it can.
  std::string why_not_backwards() const;
  // Pops the selected frame and those inside it, without running anything.
  void force_return(const std::optional<Value>& result);
  // Runs the focus's thread alone out of library code, if the user's own has called it.
  std::optional<Stop> leave_library();
  // For the focus's thread, at its next resume; 0 for none.
  void set_signal(int signal);
  // Throws if the function does not return. It may be used while a condition is being evaluated.
  Bytes call(const Focus& focus, Pc function, const Type& result, std::span<const CallArgument> arguments);

  // Throws "The program is not being run." unless there is a process, which a core file is not.
  void require_process() const;
  // Throws "The program is not being run." or the like, unless the focus has a thread to move.
  void require_thread() const;
  // Throws why_not_backwards().
  void require_history() const;
  // Absent before the first stop of a process.
  const std::optional<Stop>& last_stop() const { return last_stop_; }
  Coordinator& control() { return coordinator_; }
  Findings& findings() const { return *findings_; }

  LaunchSpec launch_spec;  // but for its program, which is the debugger's
  bool unwinds_on_signal = true;
  // Turns resume(), step(), step_instruction() and finish() round. They may then stop with EndOfHistory.
  bool runs_backwards = false;

 private:
  void adopt(std::shared_ptr<Target> target);
  void end(Coordinator::Ending how);
  Stop move(Plan& plan);
  Stop move_back(Backtrack::Kind kind);
  void require_forwards(const char* command) const;
  Stop arrive(Stop stop);
  [[noreturn]] void fail_call(const Focus& focus, Pc function, std::unique_ptr<PendingCall> call, Stop stop);

  Debugger& debugger_;
  Services& services_;
  std::unique_ptr<Launcher> launcher_;
  std::unique_ptr<Findings> findings_;
  Coordinator coordinator_;
  std::optional<Stop> last_stop_;
};

}  // namespace lanedb
