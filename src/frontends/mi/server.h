#pragma once

#include <limits>
#include <map>
#include <set>

#include "frontends/editor/server.h"
#include "frontends/mi/syntax.h"

namespace lanedb::mi {

constexpr std::size_t kAny = std::numeric_limits<std::size_t>::max();

class Server;

struct Command {
  enum class Kind {
    Looks,        // needs the program stopped
    Changes,      // may also write to the program, or move it
    Selects,      // leaves the focus where it has put it
    Breakpoints,  // works while the program runs, and its result tells of its changes
    Always,       // works while the program runs
  };

  Kind kind = Kind::Looks;
  // Returns what follows "^done".
  std::function<Fields(Server&, Arguments&)> run;
};

using Commands = std::map<std::string, Command, std::less<>>;
void add_break_commands(Commands& commands);
void add_data_commands(Commands& commands);
void add_run_commands(Commands& commands);
void add_session_commands(Commands& commands);
void add_stack_commands(Commands& commands);
void add_thread_commands(Commands& commands);
void add_variable_commands(Commands& commands);

// Answers MI commands, and tells the client of whatever changes by other means.
class Server : public editor::Server {
 public:
  Server(cli::Session& session, int version);
  void serve() override;

  // One or more lines that the user has typed.
  void execute_console(const std::string& text);
  void send(const std::string& records);
  // Answers the command that has opened a core file.
  void report_connected(const Fields& fields);
  bool has_command(std::string_view name) const { return commands.contains(name); }
  bool is_async() const;
  // Goes up whenever values that were read earlier may be out of date.
  unsigned epoch() const { return epoch_; }
  void program_changed() { ++epoch_; }

  Commands commands;
  bool nests_locations;        // of a breakpoint, as from MI 3
  bool lists_scripts;          // as from MI 4
  bool uses_printers = false;  // in variable objects
  bool uses_frame_filters = false;
  std::string arrival_reason = "end-stepping-range";  // for a move that ends as planned

 private:
  void handle(const editor::Message& message) override;
  void report_running() override;
  void report_stop(const Stop* stop) override;

  Fields run_command(std::string_view line);
  Fields run_in_focus(const Command& command, Arguments& arguments);
  Focus chosen_focus(const Arguments::Options& options) const;
  void reply(std::string_view kind, const Fields& fields);
  void report_process(const Stop* stop = nullptr);
  void report_threads(int inferior, const std::set<ThreadId>& now);
  void report_libraries();
  void report_breakpoints(bool is_silent = false);
  void report_deleted_breakpoints(bool is_silent = false);

  std::optional<std::string> token_;  // of the command that has yet to be answered
  unsigned epoch_ = 0;
  unsigned stops_ = 0;
  bool has_exited_ = false;

  // What the client has been told.
  std::set<int> groups_;
  std::map<int, int> pids_;
  std::map<int, std::set<ThreadId>> threads_;
  std::set<std::string> libraries_;
  std::map<int, Fields> breakpoints_;
};

}  // namespace lanedb::mi
