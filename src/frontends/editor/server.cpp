#include "frontends/editor/server.h"

#include <unistd.h>

#include <filesystem>
#include <utility>

#include "base/error.h"
#include "base/scope_exit.h"
#include "debugger/debugger.h"
#include "debugger/execution.h"
#include "debugger/sources.h"
#include "frontends/cli/interpreter/scripting.h"
#include "frontends/cli/view/thread_ids.h"
#include "values/convert.h"
#include "values/parts.h"

namespace lanedb::editor {
namespace {

int pid_of(const Debugger& debugger) {
  return debugger.is_live() ? debugger.host().target()->info().pid : 0;
}

}  // namespace

Server::Server(cli::Session& session, std::unique_ptr<Dialect> dialect)
    : session(session), debugger(session.debugger), dialect_(std::move(dialect)), channel_(*dialect_) {
  session.listener = this;
  session.console.options.styled = session.console.options.confirm = false;
  debugger.execution().launch_spec.terminal = channel_.terminal();
}

Server::~Server() {
  session.listener = nullptr;
  session.console.sink = nullptr;
  try {
    if (debugger.is_live() && !debugger.host().target()->info().was_attached) debugger.execution().kill();
  } catch (const std::exception&) {
    // The debugger tries once more when it is destroyed.
  }
}

void Server::serve() {
  // The flags may have attached.
  if (debugger.is_live() && !debugger.execution().last_stop()) report_stop(nullptr);
  for (Message message = channel_.next(); !message.is_end; message = channel_.next()) {
    // A program that shared the debugger's terminal would take the client's input.
    std::string& terminal = debugger.execution().launch_spec.terminal;
    if (terminal.empty()) terminal = channel_.terminal();
    handle(message);
  }
}

std::optional<std::string> Server::attempt(const std::function<void()>& action) {
  const unsigned moves = moves_;
  const int pid = pid_of(debugger);
  std::optional<std::string> failure;
  {
    // The interpreter reports an error to the console, and tidies up after it.
    cli::Console& console = session.console;
    auto sink = console.sink;
    const ScopeExit restore([&] { console.sink = std::move(sink); });
    session.interpreter.report_errors([&] {
      try {
        action();
        if (!is_running_) session.interpreter.scripting->after_command();
      } catch (const std::exception&) {
        if (moves == moves_)
          console.sink = [&](std::string_view text, bool) { failure = text.substr(0, text.size() - 1); };
        throw;
      }
    });
  }
  channel_.stop_interrupting();
  if (is_held_) return failure;
  const bool is_new = debugger.is_live() && pid != pid_of(debugger) && moves == moves_;
  if (std::exchange(is_running_, false) || is_new) report_stop(nullptr);
  return failure;
}

void Server::execute(const std::string& line) {
  cli::TextInput nothing("");
  session.interpreter.execute_unreported(line, nothing, false);
}

std::string Server::execute_quietly(const std::string& line) {
  std::string text;
  session.console.capture(text, [&] { execute(line); });
  return text;
}

void Server::execute_typed(const std::string& line, cli::Input& input) {
  if (is_running_ && session.commands.resolve(line).node->command.topic != cli::Topic::Breakpoints)
    throw Error(ErrorKind::Usage, "Cannot execute this command while the target is running.");
  const ScopedValue typed(is_typed_, true);
  session.interpreter.execute_unreported(line, input, true);
}

void Server::run_freely(const std::string& line) {
  const ScopeExit finished([&] { is_free_ = is_held_ = false; });
  const Focus before = debugger.focus();
  // `run` moves every thread, whatever scheduler-locking says.
  const std::string resume = line == "run" ? "with scheduler-locking off -- continue" : "continue";
  for (std::string command = line;; command = resume) {
    is_held_ = false;
    is_free_ = true;
    execute(command);
    if (!is_held_) return;
    // The hold may have moved the focus, which decides what runs under scheduler-locking.
    const bool is_back = before.thread && cli::is_alive(session, before.key());
    debugger.set_focus(is_back ? debugger.focus_on(before.key()) : debugger.focus_on(debugger.host()));
    while (const std::optional<Message> message = channel_.take(Urgency::Brief)) handle(*message);
  }
}

void Server::begin_running() {
  if (std::exchange(is_running_, true)) return;
  ++moves_;
  report_running();
}

void Server::on_resume(bool is_call) {
  if (!is_call) begin_running();
  channel_.interrupt_from(is_free_ && !is_call ? Urgency::Brief : Urgency::Pause);
}

bool Server::on_arrival(const Stop& stop) {
  channel_.stop_interrupting();
  begin_running();
  const bool is_interrupt = stop.reason == Stop::Reason::Interrupted;
  is_held_ = std::exchange(is_free_, false) && is_interrupt && channel_.most_urgent() == Urgency::Brief;
  if (is_held_) return false;
  if (is_typed_) return true;
  if (stop.reason != Stop::Reason::PlanDone) return !is_interrupt || narrates_pauses_;
  return stop.result || stop.unknown_result != nullptr || !stop.passed.empty() ||
         !stop.finished_work_item.empty() || !stop.unknown_work_item.empty();
}

void Server::on_stop(const Stop& stop) {
  if (is_held_) return;
  channel_.stop_interrupting();
  is_running_ = false;
  report_stop(&stop);
}

std::string Server::path_of(const SourceFile& file) const {
  Sources& sources = debugger.sources();
  const std::string usual = sources.substituted(file.path);
  if (usual.starts_with('/') && access(usual.c_str(), R_OK) == 0) return usual;
  try {
    const std::string found = sources.text(file)->path;
    return found.empty() ? usual : std::filesystem::absolute(found).lexically_normal().string();
  } catch (const Error&) {
    return usual;
  }
}

void Server::write_memory(const Focus& focus, Address address, ByteView bytes) {
  debugger.viewpoint(focus).write(address, bytes);
  debugger.context(focus)->program_changed();
}

Value Server::assign(const Focus& focus, const Value& target, const std::string& expression) {
  Value result = lanedb::assign(referent(target), debugger.evaluate(expression, focus));
  debugger.context(focus)->program_changed();
  return result;
}

int Server::number_of(ThreadKey thread) const {
  return debugger.global_number(thread);
}

ThreadKey Server::thread_numbered(std::int64_t number) const {
  for (const Inferior* inferior : debugger.inferiors()) {
    const std::int64_t before_first = number_of({inferior->number()});
    if (number <= before_first) continue;
    const ThreadKey thread = {inferior->number(), static_cast<ThreadId>(number - before_first)};
    if (cli::is_alive(session, thread)) return thread;
  }
  throw Error(ErrorKind::NotFound, "Invalid thread id: {}", number);
}

}  // namespace lanedb::editor
