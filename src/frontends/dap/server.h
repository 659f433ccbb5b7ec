#pragma once

#include <limits>
#include <map>
#include <vector>

#include "base/error.h"
#include "frontends/dap/json.h"
#include "frontends/editor/server.h"
#include "symbols/source.h"

namespace lanedb::dap {

class Server;

struct Request {
  enum class When { Stopped, Always };

  When when = When::Stopped;
  // Returns the response's body.
  std::function<Object(const Arguments&)> run;
};

// Each keeps its state for as long as the server has its requests.
void add_run_requests(Server& server);
void add_breakpoint_requests(Server& server);
void add_stack_requests(Server& server);
void add_variable_requests(Server& server);
void add_memory_requests(Server& server);

// Numbers for things that last until the program runs. A number is never used again.
template <typename Item>
class Handles {
 public:
  std::int64_t add(Item item) {
    items_.push_back(std::move(item));
    return first_ + std::ssize(items_) - 1;
  }
  // A copy, since using it may add more.
  Item at(std::int64_t handle, std::string_view what) const {
    if (handle < first_ || handle >= first_ + std::ssize(items_))
      throw Error(ErrorKind::NotFound, "No {} has the number {} at this stop.", what, handle);
    return items_[handle - first_];
  }
  void clear() {
    first_ += std::ssize(items_);
    items_.clear();
  }

 private:
  std::int64_t first_ = 1;
  std::vector<Item> items_;
};

struct Page {
  std::size_t start = 0;
  std::size_t end = std::numeric_limits<std::size_t>::max();
};
// A count of zero means all the rest.
Page page_of(const Arguments& arguments, const std::string& start, const std::string& count);

// Something that the client may set a data breakpoint on.
struct Watchable {
  std::string expression;
  Focus focus;
  bool is_location = false;
  unsigned stop = 0;  // at which the focus meant that
};

// Answers the requests of the Debug Adapter Protocol, and sends its events.
class Server : public editor::Server {
 public:
  explicit Server(cli::Session& session);

  void add(const std::string& name, Request::When when, Object (*answer)(Server&, const Arguments&)) {
    requests[name] = {when, [this, answer](const Arguments& arguments) { return answer(*this, arguments); }};
  }
  template <typename Owner>
  void add(const std::string& name, Request::When when, std::shared_ptr<Owner> owner,
           Object (Owner::*answer)(const Arguments&)) {
    requests[name] = {when,
                      [owner, answer](const Arguments& arguments) { return ((*owner).*answer)(arguments); }};
  }

  void send_event(std::string_view name, const Object& body = {});
  // Answers the request now, for events that must follow the response.
  void respond(const Object& body = {});
  // Runs what the user has typed in the debug console, and answers with what it prints.
  void execute_console(const std::string& text);
  // Tells the client of the stop that the program is at already.
  void stay_stopped() { report_stop(nullptr); }
  // Tells the client that the session is over, once.
  void terminate();
  // Changes whenever the program has run.
  unsigned stop_number() const { return stop_number_; }

  std::int64_t frame_number(const Focus& focus) { return frames_.add(focus); }
  // Of `frameId`, in its thread's selected lane; the user's own focus if there is none.
  Focus focus_of(const Arguments& arguments) const;
  Object source_of(const SourceFile& file);
  // By `sourceReference`. Null if it has none.
  const SourceFile* referenced_file(const Arguments& source) const;
  // By `path`, or else by reference.
  std::string path_in(const Arguments& source) const;
  std::int64_t to_client_line(int line) const { return line - 1 + first_line; }
  // On a device, it also names the address space and the lane.
  std::string memory_reference(Address address, const Focus& focus) const;
  std::pair<Address, Focus> referenced_memory(const std::string& reference, std::int64_t offset) const;

  std::map<std::string, Request> requests;
  // What the response says if the request leaves the program running.
  Object running_body;
  std::vector<std::function<void()>> when_moved;
  // Called after each request, and before a stop is told.
  std::vector<std::function<void()>> when_idle;
  std::vector<Watchable> watchables;
  // The reason to give for a breakpoint's hit, where it is not "breakpoint".
  std::map<int, std::string> hit_reasons;
  // Of the signal or C++ exception that the program has stopped at.
  std::optional<Object> exception;
  bool is_configured = false;
  bool is_at_entry = false;  // the next stop is the one that the launch asked for

  // As the client has said.
  int first_line = 1;
  int first_column = 1;
  bool uses_uris = false;
  bool takes_invalidation = false;

 private:
  struct Unanswered {
    std::int64_t number = 0;
    std::string command;
  };

  void handle(const editor::Message& message) override;
  void report_running() override;
  void report_stop(const Stop* stop) override;

  Object run_request(const editor::Message& message);
  void send_response(const Unanswered& request, Object response);
  void show(std::string_view text, bool is_error);
  Object describe_stop(const Stop& stop);
  void report_process();
  void report_outcome();
  void forget_stop();

  std::optional<Unanswered> unanswered_;
  std::optional<std::string> typed_output_;
  // A stop is told when the request is over, since a breakpoint's commands may continue.
  std::optional<Object> stop_;
  std::optional<int> exit_code_;
  int pid_ = 0;
  unsigned stop_number_ = 0;
  bool has_terminated_ = false;
  bool has_client_ = false;
  std::string early_output_;  // no event may come before the first response
  Handles<Focus> frames_;
  std::vector<const SourceFile*> referenced_files_;
};

}  // namespace lanedb::dap
