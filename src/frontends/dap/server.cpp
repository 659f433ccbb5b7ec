#include "frontends/dap/server.h"

#include <unistd.h>

#include <algorithm>
#include <cctype>

#include "base/scope_exit.h"
#include "base/text.h"
#include "control/signals.h"
#include "control/stop.h"
#include "debugger/core_files.h"
#include "debugger/debugger.h"
#include "debugger/execution.h"
#include "debugger/sources.h"
#include "frontends/dap/dap.h"
#include "frontends/dap/findings.h"
#include "frontends/dap/wire.h"
#include "frontends/editor/bytes_text.h"
#include "target/core_file.h"
#include "values/unicode.h"

namespace lanedb::dap {
namespace {

constexpr std::string_view kScheme = "file://";

std::string to_uri(std::string_view path) {
  std::string uri(kScheme);
  for (const char letter : path) {
    const auto byte = static_cast<unsigned char>(letter);
    uri += std::isalnum(byte) || contains("/-._~", {&letter, 1}) ? std::string(1, letter)
                                                                 : fmt::format("%{:02X}", byte);
  }
  return uri;
}

std::string from_uri(std::string_view uri) {
  std::string path;
  for (std::size_t i = kScheme.size(); i < uri.size(); i += uri[i] == '%' ? 3 : 1)
    path += uri[i] == '%' ? load<char>(editor::from_hex(uri.substr(i + 1, 2))) : uri[i];
  return path;
}

bool is_utf8(std::string_view text) {
  while (take_utf8(text)) continue;
  return text.empty();
}

Object exception_info(std::string_view id, std::string_view description) {
  return Object().text("exceptionId", id).text("description", description).text("breakMode", "always");
}

}  // namespace

Page page_of(const Arguments& arguments, const std::string& start, const std::string& count) {
  Page page = {arguments.count(start, 0)};
  if (arguments.count(count, 0) != 0) page.end = page.start + arguments.count(count);
  return page;
}

Server::Server(cli::Session& session) : editor::Server(session, std::make_unique<Wire>()) {
  narrates_pauses_ = false;
  session.console.sink = [this](std::string_view text, bool is_error) { show(text, is_error); };
  for (const auto add_requests : {add_run_requests, add_breakpoint_requests, add_stack_requests,
                                  add_variable_requests, add_memory_requests})
    add_requests(*this);
}

void Server::show(std::string_view text, bool is_error) {
  if (!has_client_) {
    early_output_ += text;
  } else if (typed_output_) {
    *typed_output_ += text;
  } else {
    send_event("output", Object().text("category", is_error ? "stderr" : "console").text("output", text));
  }
}

void Server::send_event(std::string_view name, const Object& body) {
  channel().send([&] { return static_cast<Wire&>(dialect()).wrap(make_event(name, body)); });
}

void Server::send_response(const Unanswered& request, Object response) {
  response.text("type", "response").number("request_seq", request.number).text("command", request.command);
  channel().send([&] { return static_cast<Wire&>(dialect()).wrap(response); });
}

void Server::respond(const Object& body) {
  if (const std::optional<Unanswered> request = std::exchange(unanswered_, std::nullopt))
    send_response(*request, Object().flag("success").object("body", body));
}

void Server::handle(const editor::Message& message) {
  unanswered_ = Unanswered{0, ""};
  const std::optional<std::string> failure = attempt([&] {
    try {
      respond(run_request(message));
    } catch (const cli::QuitRequest&) {
      respond(running_body);
      terminate();
      throw;
    }
  });
  if (failure && unanswered_) {
    const Object error = Object()
                             .number("id", 1)
                             .text("format", "{text}")
                             .object("variables", Object().text("text", *failure));
    send_response(*unanswered_, Object()
                                    .flag("success", false)
                                    .text("message", *failure)
                                    .object("body", Object().object("error", error)));
  } else if (failure) {
    session.console.error(*failure);
  }
  unanswered_.reset();
  if (!std::exchange(has_client_, true) && !early_output_.empty()) show(early_output_, false);
  if (!is_running()) report_outcome();
}

Object Server::run_request(const editor::Message& message) {
  if (!message.problem.empty()) throw Error(ErrorKind::Usage, "{}", message.problem);
  const Arguments whole = Arguments::parse(message.text);
  unanswered_->number = whole.number("seq");
  const std::string command = unanswered_->command = whole.text("command");
  if (whole.text("type") != "request") throw Error(ErrorKind::Usage, "The message is not a request.");
  const auto found = requests.find(command);
  if (found == requests.end())
    throw Error(ErrorKind::Unsupported, "The request \"{}\" is not supported.", command);
  if (is_running() && found->second.when == Request::When::Stopped)
    throw Error(ErrorKind::Usage, "notStopped");
  running_body = Object();
  return found->second.run(whole.object("arguments"));
}

void Server::execute_console(const std::string& text) {
  const Focus before = debugger.focus();
  running_body.text("result", "").number("variablesReference", 0);
  typed_output_.emplace();
  const ScopeExit show_rest([&] {
    if (const std::optional<std::string> rest = std::exchange(typed_output_, std::nullopt);
        rest && !rest->empty())
      show(*rest, false);
  });
  cli::TextInput lines(text);
  while (const std::optional<std::string> line = lines.read_line("")) execute_typed(*line, lines);
  if (!typed_output_) return;
  std::string result = *std::exchange(typed_output_, std::nullopt);
  if (result.ends_with('\n')) result.pop_back();
  respond(running_body.text("result", result));
  if (is_running() || stop_ || !debugger.focus().thread) return;
  // A stop is the protocol's only way to move the editor to another thread, and to make it read the stack
  // again.
  if (debugger.focus().key() != before.key() || debugger.focus().lane != before.lane) {
    stop_ = Object().text("reason", "goto").text("description", "Selected");
  } else if (takes_invalidation) {
    send_event("invalidated", Object().texts("areas", {"variables"}));
  }
}

void Server::forget_stop() {
  ++stop_number_;
  frames_.clear();
  for (const std::function<void()>& action : when_moved) action();
}

void Server::report_running() {
  const std::optional<std::string> typed = std::exchange(typed_output_, std::nullopt);
  if (typed) running_body.text("result", trim(*typed));
  respond(running_body);
  report_process();
  if (typed)
    send_event("continued",
               Object().number("threadId", number_of(debugger.focus().key())).flag("allThreadsContinued"));
  stop_.reset();
  exception.reset();
  forget_stop();
}

Object Server::describe_stop(const Stop& stop) {
  Object body;
  if (stop.reason == Stop::Reason::Interrupted) return body.text("reason", "pause");
  if (stop.reason == Stop::Reason::Signal) {
    const SignalReceived& signal = stop.signal;
    const std::string name = signal.signal != 0 ? signal_name(signal.signal) : signal.name;
    std::string meaning = signal.description.empty() ? signal_description(signal.signal) : signal.description;
    if (!signal.detail.empty()) meaning += ". " + signal.detail;
    exception = exception_info(name, meaning);
    return body.text("reason", "exception").text("text", name).text("description", meaning);
  }
  if (stop.reason == Stop::Reason::Finding) {
    const FindingReport& report = debugger.execution().findings().report_of(stop);
    exception = exception_info(report.title, describe_finding(report));
    return body.text("reason", "exception")
        .text("text", report.title)
        .text("description", report.title + ": " + report.message);
  }
  if (stop.reason == Stop::Reason::EndOfHistory)
    return body.text("reason", "entry").text("description", "Paused at the start of history");
  if (stop.hits.empty()) return body.text("reason", "step");
  const Hit& hit = stop.hits.front();
  std::vector<std::int64_t> numbers;
  for (const Hit& each : stop.hits) numbers.push_back(each.number);
  body.numbers("hitBreakpointIds", numbers);
  if (is_catchpoint(hit.kind) && hit.kind <= BreakpointKind::Catch) {
    exception = exception_info(
        "C++ exception", hit.kind == BreakpointKind::Catch ? "It has been caught." : "It is being thrown.");
    return body.text("reason", "exception");
  }
  if (is_at_entry && hit.is_temporary) return body.text("reason", "entry");
  return body.text("reason", hit.watch                          ? "data breakpoint"
                             : hit_reasons.contains(hit.number) ? hit_reasons.at(hit.number)
                                                                : "breakpoint");
}

void Server::report_stop(const Stop* stop) {
  forget_stop();
  const StoredProcess* core = open_core_file(debugger);
  const Stop last_signal{.reason = Stop::Reason::Signal,
                         .signal = {.signal = core != nullptr ? core->signal : 0}};
  if (last_signal.signal.signal != 0) stop = &last_signal;
  stop_ = stop != nullptr ? describe_stop(*stop) : Object().text("reason", is_at_entry ? "entry" : "pause");
  if (stop != nullptr && stop->reason == Stop::Reason::Exited) exit_code_ = debugger.exit_code();
}

void Server::report_process() {
  if (!debugger.is_live()) return;
  const TargetInfo info = debugger.host().target()->info();
  if (std::exchange(pid_, info.pid) == info.pid) return;
  has_terminated_ = false;
  send_event("process",
             Object()
                 .text("name", debugger.program())
                 .number("systemProcessId", info.pid)
                 .flag("isLocalProcess")
                 .text("startMethod", info.was_attached || !info.core_file.empty() ? "attach" : "launch"));
}

void Server::report_outcome() {
  report_process();
  for (const std::function<void()>& action : when_idle) action();
  std::optional<Object> stop = std::exchange(stop_, std::nullopt);
  if (!debugger.is_live()) {
    if (std::exchange(pid_, 0) == 0) return;
    forget_stop();
    if (exit_code_)
      send_event("exited", Object().number("exitCode", *std::exchange(exit_code_, std::nullopt)));
    return terminate();
  }
  if (!stop || !is_configured || channel().most_urgent() == editor::Urgency::End) return;
  is_at_entry = false;
  while (const std::optional<editor::Message> pause = channel().take(editor::Urgency::Pause)) handle(*pause);
  if (debugger.focus().thread) stop->number("threadId", number_of(debugger.focus().key()));
  send_event("stopped", stop->flag("allThreadsStopped"));
}

void Server::terminate() {
  if (!std::exchange(has_terminated_, true)) send_event("terminated");
}

Focus Server::focus_of(const Arguments& arguments) const {
  if (!arguments.has("frameId")) return debugger.focus();
  const Focus frame = frames_.at(arguments.number("frameId"), "frame");
  Focus focus = debugger.focus_on(frame.key());
  focus.level = frame.level;
  return focus;
}

Object Server::source_of(const SourceFile& file) {
  const std::string path = path_of(file);
  Object source = Object().text("name", base_name(file.name));
  // JSON cannot hold a path that is not UTF-8, so the editor must ask for such a file's text.
  if (path.starts_with('/') && access(path.c_str(), R_OK) == 0 && (uses_uris || is_utf8(path)))
    return source.text("path", uses_uris ? to_uri(path) : path);
  try {
    debugger.sources().text(file);
  } catch (const Error&) {
    return source.text("path", uses_uris ? to_uri(path) : path).text("presentationHint", "deemphasize");
  }
  // The text has come from a module or a runtime.
  auto known = std::find_if(referenced_files_.begin(), referenced_files_.end(), [&](const SourceFile* other) {
    return other->path == file.path &&
           debugger.runtimes.source_text(*other) == debugger.runtimes.source_text(file) &&
           other->text == file.text;
  });
  if (known == referenced_files_.end()) known = referenced_files_.insert(known, &file);
  return source.number("sourceReference", known - referenced_files_.begin() + 1);
}

const SourceFile* Server::referenced_file(const Arguments& source) const {
  const std::uint64_t reference = source.count("sourceReference", 0);
  if (reference > referenced_files_.size())
    throw Error(ErrorKind::NotFound, "No source has the number {}.", reference);
  return reference == 0 ? nullptr : referenced_files_[reference - 1];
}

std::string Server::path_in(const Arguments& source) const {
  if (const SourceFile* file = referenced_file(source)) return file->path;
  std::string path = source.text("path");
  if (path.starts_with(kScheme)) path = from_uri(path);
  for (const Sources::Substitution& rule : debugger.sources().substitutions) {
    if (path.starts_with(rule.to + "/")) return rule.from + path.substr(rule.to.size());
  }
  return path;
}

}  // namespace lanedb::dap

namespace lanedb {

void add_debug_adapter(cli::Protocols& protocols) {
  protocols["dap"] = [](cli::Session& session) { return std::make_unique<dap::Server>(session); };
}

}  // namespace lanedb
