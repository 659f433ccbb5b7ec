#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "base/address.h"
#include "base/bytes.h"
#include "control/focus.h"
#include "frontends/cli/protocol.h"
#include "frontends/cli/run/run_listener.h"
#include "frontends/cli/view/session.h"
#include "frontends/editor/channel.h"

namespace lanedb {
struct SourceFile;
}

namespace lanedb::editor {

// A session that an editor drives. The program is moved by the command line's own commands, so that
// breakpoint lists, hooks and settings work as they do there.
class Server : public cli::Protocol, private cli::RunListener {
 public:
  Server(cli::Session& session, std::unique_ptr<Dialect> dialect);
  ~Server() override;

  void serve() override;

  // Runs a command for the protocol's own purposes: it asks nothing. Errors are thrown.
  void execute(const std::string& line);
  // The same, and what it prints is returned instead of shown.
  std::string execute_quietly(const std::string& line);
  // Runs what the user has typed. A block's lines are read from `input`.
  void execute_typed(const std::string& line, cli::Input& input);
  // For `run` and `continue`: while the program runs, it is held for a moment to answer brief messages.
  void run_freely(const std::string& line);

  // As far as the client knows.
  bool is_running() const { return is_running_; }
  // Throws unless the thread of that global number is alive.
  ThreadKey thread_numbered(std::int64_t number) const;
  int number_of(ThreadKey thread) const;
  // Where an editor can open it, as far as that is known.
  std::string path_of(const SourceFile& file) const;
  const std::string& own_terminal() const { return channel_.terminal(); }
  void write_memory(const Focus& focus, Address address, ByteView bytes);
  // Returns the new value.
  Value assign(const Focus& focus, const Value& target, const std::string& expression);

  cli::Session& session;
  Debugger& debugger;

 protected:
  virtual void handle(const Message& message) = 0;
  virtual void report_running() = 0;
  // `stop` is null if a command has failed, or has made a process, and left it stopped.
  virtual void report_stop(const Stop* stop) = 0;

  // Runs a message's action, and returns its error. If the client was told that the program runs, it has been
  // told of the stop too, and the error has gone to the console.
  std::optional<std::string> attempt(const std::function<void()>& action);
  Dialect& dialect() const { return *dialect_; }
  Channel& channel() { return channel_; }

  // Whether a stop that the client did not type a command for is also told on the console.
  bool narrates_pauses_ = true;

 private:
  void on_resume(bool is_call) override;
  bool on_arrival(const Stop& stop) override;
  void on_stop(const Stop& stop) override;
  void begin_running();

  std::unique_ptr<Dialect> dialect_;
  Channel channel_;
  bool is_running_ = false;
  bool is_free_ = false;
  bool is_held_ = false;
  bool is_typed_ = false;
  unsigned moves_ = 0;
};

}  // namespace lanedb::editor
