#include "frontends/mi/server.h"

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <thread>

#include "base/error.h"
#include "base/scope_exit.h"
#include "base/text.h"
#include "control/breakpoints.h"
#include "control/stop.h"
#include "debugger/core_files.h"
#include "debugger/debugger.h"
#include "frontends/cli/view/thread_ids.h"
#include "frontends/mi/mi.h"
#include "frontends/mi/records.h"
#include "target/target.h"

namespace lanedb::mi {
namespace {

using editor::Message;
using editor::Urgency;

constexpr const char* kPrompt = "(gdb) \n";

// A record for each line.
std::string stream_records(char kind, std::string_view text) {
  std::string records;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
    records += kind + c_string(line) + '\n';
    text.remove_prefix(line.size());
  }
  return records;
}

class Lines : public editor::Dialect {
 public:
  std::optional<Message> take_message(std::string& input) override {
    constexpr std::size_t kKept = 64;  // enough for the token
    const std::size_t end = input.find('\n');
    if (std::min(end, input.size()) > editor::longest_message()) {
      input.erase(kKept, std::min(end, input.size()) - kKept);
      is_too_long_ = true;
      return take_message(input);
    }
    if (end == std::string::npos) return std::nullopt;
    Message message = {.text = input.substr(0, end > 0 && input[end - 1] == '\r' ? end - 1 : end)};
    input.erase(0, end + 1);
    editor::drop_byte_order_mark(message.text);
    if (std::exchange(is_too_long_, false)) message.problem = editor::too_long_message();
    return message;
  }

  // Without mi-async, commands wait their turn, so that a script can be sent all at once.
  Urgency urgency(const Message& message, bool is_first) override {
    std::string_view line = trim(message.text);
    take_token(line);
    const std::string_view name = take_word(line);
    if (name == "-exec-interrupt" && (is_async || is_first)) return Urgency::Pause;
    if (!is_async) return Urgency::Waits;
    return message.is_end || name == "-gdb-exit" ? Urgency::End : Urgency::Brief;
  }

  std::string wrap_output(std::string_view text, bool is_from_program) override {
    return stream_records(is_from_program ? '@' : '~', text);
  }

  std::atomic<bool> is_async = false;
  const bool is_on_terminal = isatty(STDOUT_FILENO) != 0;

 private:
  bool is_too_long_ = false;
};

// The lines of a block, such as `commands`, which follow it from the client.
class ClientInput : public cli::Input {
 public:
  ClientInput(editor::Channel& channel, cli::Console& console) : channel_(channel), console_(console) {}

  std::optional<std::string> read_line(const std::string& prompt) override {
    console_.write_unlogged(prompt);
    const Message message = channel_.next();
    if (!message.problem.empty()) throw Error(ErrorKind::Usage, "{}", message.problem);
    return message.is_end ? std::nullopt : std::optional(message.text);
  }

 private:
  editor::Channel& channel_;
  cli::Console& console_;
};

bool is_mi_command(std::string_view line) {
  return line.starts_with('-');
}

}  // namespace

Server::Server(cli::Session& session, int version)
    : editor::Server(session, std::make_unique<Lines>()),
      nests_locations(version >= 3),
      lists_scripts(version >= 4) {
  for (const auto add : {add_break_commands, add_data_commands, add_run_commands, add_session_commands,
                         add_stack_commands, add_thread_commands, add_variable_commands})
    add(commands);
  session.console.sink = [this](std::string_view text, bool is_error) {
    send(stream_records(is_error ? '&' : '~', text));
  };
  session.interpreter.prompt = "(gdb) ";
  std::atomic<bool>& is_async = static_cast<Lines&>(dialect()).is_async;
  for (const char* name : {"mi-async", "target-async"}) {
    session.commands.add_setting(
        {.name = name,
         .help = "Whether MI commands are answered while the program runs, instead of at its next stop.",
         .value = cli::bind_bool([&is_async] { return is_async.load(); },
                                 [&is_async](bool value) { is_async = value; })});
  }
  report_process();
}

bool Server::is_async() const {
  return static_cast<Lines&>(dialect()).is_async;
}

void Server::serve() {
  report_process();
  report_breakpoints();
  send(kPrompt);
  editor::Server::serve();
}

void Server::send(const std::string& records) {
  if (!has_exited_) channel().send([&] { return records; });
}

void Server::reply(std::string_view kind, const Fields& fields) {
  if (token_) send(fields.record(fmt::format("{}^{}", *token_, kind)));
  token_.reset();
}

void Server::handle(const Message& message) {
  std::string_view line = trim(message.text);
  const ScopedValue<std::optional<std::string>> token(token_, take_token(line));
  Fields result;
  const std::optional<std::string> failure = attempt([&] {
    if (!message.problem.empty()) throw Error(ErrorKind::Usage, "{}", message.problem);
    try {
      result = run_command(line);
    } catch (const cli::QuitRequest&) {
      reply("exit", {});
      has_exited_ = true;
      throw;
    }
  });
  report_process();
  report_breakpoints();
  report_deleted_breakpoints();
  if (failure) {
    result = Fields().add("msg", *failure);
    if (failure->starts_with("Undefined MI command")) result.add("code", "undefined-command");
  }
  if (!token_) return;
  reply(failure ? "error" : "done", result);
  send(kPrompt);
}

Fields Server::run_command(std::string_view line) {
  if (!is_mi_command(line)) {
    send(stream_records('&', fmt::format("{}\n", line)));
    execute_console(std::string(line));
    return {};
  }
  const std::string name(take_word(line));
  const auto found = commands.find(name);
  if (found == commands.end()) throw Error(ErrorKind::Usage, "Undefined MI command: {}", name.substr(1));
  const Command& command = found->second;
  if (is_running() && command.kind < Command::Kind::Breakpoints)
    throw Error(ErrorKind::Usage, "Cannot execute this command while the target is running.");
  if (command.kind == Command::Kind::Changes) program_changed();
  Arguments arguments(name, line);
  Fields result = run_in_focus(command, arguments);
  if (command.kind == Command::Kind::Breakpoints && !is_running()) {
    report_breakpoints(true);
    report_deleted_breakpoints(true);
  }
  return result;
}

Focus Server::chosen_focus(const Arguments::Options& options) const {
  Focus focus = debugger.focus();
  if (const auto group = options.find("--thread-group"); group != options.end()) {
    const Inferior& inferior = group_named(*this, group->second);
    if (inferior.number() != focus.inferior) focus = debugger.focus_on(inferior);
  }
  if (const auto thread = options.find("--thread"); thread != options.end()) {
    const ThreadKey key = thread_numbered(parse_number(thread->second));
    if (key != focus.key()) focus = debugger.focus_on(key);
  }
  if (const auto lane = options.find("--lane"); lane != options.end())
    focus = in_lane(*this, focus, parse_number(lane->second));
  if (const auto level = options.find("--frame"); level != options.end()) {
    focus.level = parse_number(level->second);
    if (debugger.find_frame(focus) == nullptr)
      throw Error(ErrorKind::Usage, "Invalid frame id: {}", level->second);
  }
  return focus;
}

// --thread, --lane and --frame last for one command, unless that moves the focus on.
Fields Server::run_in_focus(const Command& command, Arguments& arguments) {
  const Focus before = debugger.focus();
  const Focus chosen = chosen_focus(arguments.take_common_options());
  if (chosen == before) return command.run(*this, arguments);
  const Focus remembered = chosen.thread ? debugger.focus_on(chosen.key()) : chosen;
  const unsigned stops = stops_;
  debugger.set_focus(chosen);
  const ScopeExit restore([&] {
    if (command.kind == Command::Kind::Selects || stops != stops_ || debugger.focus() != chosen) return;
    debugger.set_focus(remembered);
    debugger.set_focus(before);
  });
  return command.run(*this, arguments);
}

void Server::execute_console(const std::string& text) {
  const Focus before = debugger.focus();
  const unsigned stops = stops_;
  program_changed();
  cli::TextInput lines(text);
  ClientInput client(channel(), session.console);
  cli::Input& blocks = contains(trim(text), "\n") ? static_cast<cli::Input&>(lines) : client;
  try {
    while (const std::optional<std::string> line = lines.read_line("")) execute_typed(*line, blocks);
  } catch (const Error& error) {
    // GDB's clients look for the message in the log, as well as in the result.
    if (token_) send(stream_records('&', fmt::format("{}\n", error.what())));
    throw;
  }
  const Focus& focus = debugger.focus();
  if (focus == before || stops != stops_ || !before.thread || !focus.thread) return;
  Fields fields = Fields().number("id", number_of(focus.key()));
  if (debugger.inferior(focus).is_device()) fields.number("lane", focus.lane);
  send(fields.tuple("frame", frame_fields(*this, debugger.frame(focus))).record("=thread-selected"));
}

void Server::report_connected(const Fields& fields) {
  report_process();
  report_breakpoints();
  reply("connected", fields);
  send(kPrompt);
}

void Server::report_running() {
  report_process();
  report_breakpoints();
  reply("running", {});
  send(Fields().add("thread-id", "all").record("*running") + kPrompt);
  // Clients built on expect, such as Numba's, discard whatever one read brings along with "^running".
  if (static_cast<Lines&>(dialect()).is_on_terminal)
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
}

void Server::report_stop(const Stop* stop) {
  ++stops_;
  program_changed();
  while (stop != nullptr && stop->reason == Stop::Reason::Interrupted) {
    const std::optional<Message> request = channel().take(Urgency::Pause);
    if (!request) break;
    std::string_view line = trim(request->text);
    send(take_token(line) + "^done\n" + kPrompt);
  }
  report_process(stop);
  report_breakpoints();
  // As in GDB, a core file has no stop.
  if (open_core_file(debugger) != nullptr) return;
  send(stop_fields(*this, stop).record("*stopped"));
  report_deleted_breakpoints();
  if (!token_) send(kPrompt);
}

void Server::report_process(const Stop* stop) {
  std::map<int, int> pids;
  for (const Inferior* inferior : debugger.inferiors()) {
    if (groups_.insert(inferior->number()).second)
      send(Fields().add("id", group_name(inferior->number())).record("=thread-group-added"));
    if (inferior->target() != nullptr) pids[inferior->number()] = inferior->target()->info().pid;
  }
  if (pids != pids_) {
    for (const auto& [number, pid] : std::map(pids_)) {
      if (pids.contains(number) && pids.at(number) == pid) continue;
      report_threads(number, {});
      Fields fields = Fields().add("id", group_name(number));
      if (number == 1 && stop != nullptr && stop->reason == Stop::Reason::Exited && stop->exit.signal == 0)
        fields.add("exit-code", fmt::format("{:#o}", stop->exit.code));
      send(fields.record("=thread-group-exited"));
      pids_.erase(number);
    }
  }
  for (const auto& [number, pid] : pids) {
    if (pids_.emplace(number, pid).second)
      send(Fields().add("id", group_name(number)).number("pid", pid).record("=thread-group-started"));
    const std::vector<ThreadId> threads = debugger.find_inferior(number)->target()->threads();
    report_threads(number, {threads.begin(), threads.end()});
  }
  report_libraries();
}

void Server::report_threads(int inferior, const std::set<ThreadId>& now) {
  std::set<ThreadId>& known = threads_[inferior];
  std::string records;
  const auto note = [&](ThreadId thread, std::string_view head) {
    records += Fields()
                   .number("id", number_of({inferior, thread}))
                   .add("group-id", group_name(inferior))
                   .record(head);
  };
  for (const ThreadId thread : known) {
    if (!now.contains(thread)) note(thread, "=thread-exited");
  }
  for (const ThreadId thread : now) {
    if (!known.contains(thread)) note(thread, "=thread-created");
  }
  known = now;
  if (!records.empty()) send(records);
}

void Server::report_libraries() {
  std::set<std::string> now;
  for (const Module* module : debugger.host().modules().modules()) {
    if (module->kind() != ModuleKind::Library || module->image().contents || !debugger.is_live()) continue;
    if (now.insert(module->path()).second && libraries_.erase(module->path()) == 0)
      send(library_fields(*module).record("=library-loaded"));
  }
  for (const std::string& path : std::exchange(libraries_, now)) {
    Fields fields = Fields().add("id", path).add("target-name", path).add("host-name", path);
    if (debugger.is_live()) send(fields.add("thread-group", group_name(1)).record("=library-unloaded"));
  }
}

void Server::report_breakpoints(bool is_silent) {
  for (const auto& [number, breakpoint] : debugger.breakpoints().all()) {
    if (number < 0) continue;
    const Fields now = breakpoint_result(*this, breakpoint);
    const Fields before = std::exchange(breakpoints_[number], now);
    if (before != now && !is_silent)
      send(now.record(before.empty() ? "=breakpoint-created" : "=breakpoint-modified"));
  }
}

void Server::report_deleted_breakpoints(bool is_silent) {
  std::erase_if(breakpoints_, [&](const auto& known) {
    const bool is_gone = debugger.breakpoints().find(known.first) == nullptr;
    if (is_gone && !is_silent) send(Fields().number("id", known.first).record("=breakpoint-deleted"));
    return is_gone;
  });
}

}  // namespace lanedb::mi

namespace lanedb {

void add_machine_interface(cli::Protocols& protocols) {
  for (const auto& entry : std::map<std::string, int>{{"mi2", 2}, {"mi3", 3}, {"mi4", 4}, {"mi", 4}}) {
    protocols[entry.first] = [version = entry.second](cli::Session& session) {
      return std::make_unique<mi::Server>(session, version);
    };
  }
}

}  // namespace lanedb
