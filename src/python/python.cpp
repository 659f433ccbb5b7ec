// Ties Python into a session: its commands, and all the places where scripts have a say.
#include "python/python.h"

#include "base/error.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "control/signals.h"
#include "control/stop.h"
#include "debugger/debugger.h"
#include "expr/stage.h"
#include "frontends/cli/inspect/printer_list.h"
#include "frontends/cli/interpreter/scripting.h"
#include "frontends/cli/view/filtered_stack.h"
#include "python/auto_load.h"
#include "python/script_values.h"
#include "values/parts.h"

namespace lanedb::python {
namespace {

using cli::Topic;

class PythonScripting final : public cli::Scripting {
 public:
  explicit PythonScripting(cli::Session& session);
  ~PythonScripting() override;

  void source_python(const std::string& path) override { host_->call("source", path); }
  void source_local_init_file() override { auto_load_.run_local_init_file(); }
  void check_command(const cli::Command& command) override;
  void after_command() override;
  void before_prompt() override;
  void before_exit(int status) override;
  void on_resume(bool is_call) override;
  void on_stop(const Stop& stop) override;
  void on_thread(const ThreadKey& thread, bool has_started) override;
  void list_printers(std::vector<cli::PrinterList>& lists) override;
  void enable_printers(const std::vector<cli::PrinterList>& lists) override;
  std::string with_type_printers(const Type& type, std::string text, bool is_ptype) override;
  bool filter_frames(const Focus& lane, cli::FilteredStack& stack) override;

  void note_process() { ++host_->process; }
  void note_modules();
  bool supplies(const Value& object, std::string_view name, bool is_system);
  std::optional<Value> method(const Value& object, std::string_view name, std::span<const Value> arguments,
                              bool is_system);

 private:
  void add_commands();
  void add_lister(const std::string& noun, const std::string& things, const std::string& usage);
  std::optional<Rendering> render(const Value& value, const PrintOptions& options, bool is_system);
  cli::FilteredFrame decode_frame(const Datum& datum);
  // For an event in the middle of run control, which must not be left half done.
  template <typename... Arguments>
  void notify(const char* function, const Arguments&... arguments);

  cli::Session& session_;
  cli::Scripting* const usual_;
  // It ends Python, whose last words may still come here.
  Host* const host_;
  AutoLoad auto_load_;
  std::string print_stack_ = "message";
};

// Outlives the session, as the debugger does. One comes before all other runtimes, and one after them.
class ScriptRuntime final : public Runtime, public LoweringRules {
 public:
  ScriptRuntime(std::shared_ptr<PythonScripting*> scripting, bool is_system)
      : scripting_(std::move(scripting)), is_system_(is_system) {}

  void begin_process(LaunchSpec* /*spec*/) override { end_process(); }
  void end_process() override {
    if (*scripting_ != nullptr && !is_system_) (*scripting_)->note_process();
  }
  std::vector<Pc> on_module_loaded(const Module& /*module*/, const Viewpoint& /*program*/) override {
    if (*scripting_ != nullptr && is_system_) (*scripting_)->note_modules();
    return {};
  }

  std::optional<Value> method(const Value& object, std::string_view name,
                              std::span<const Value> arguments) const override {
    if (*scripting_ == nullptr || !object.layout().is_record()) return std::nullopt;
    return (*scripting_)->method(object, name, arguments, is_system_);
  }
  std::optional<Value> index(const Value& object, std::span<const Subscript> subscripts) const override {
    if (subscripts.size() != 1 || !subscripts[0].index) return std::nullopt;
    return method(object, "operator[]", {&*subscripts[0].index, 1});
  }
  std::optional<Value> unary(Operator op, const Value& operand) const override {
    if (!operand.layout().is_record()) return std::nullopt;
    std::optional<Value> result = method(operand, fmt::format("operator{}", spelling(op)), {});
    if (result || op != Operator::Dereference) return result;
    result = method(operand, "operator->", {});
    return result ? std::optional(dereference(*result)) : std::nullopt;
  }
  std::optional<Value> binary(Operator op, const Value& left, const Value& right) const override {
    if (!left.layout().is_record()) return std::nullopt;
    return method(left, fmt::format("operator{}", spelling(op)), {&right, 1});
  }

  std::optional<Value> lower_method(Stage& /*stage*/, const Value& object, std::string_view name,
                                    Arguments /*arguments*/) const override {
    return refuse_xmethod(object, name);
  }
  std::optional<Value> lower_index(Stage& /*stage*/, const Value& object,
                                   Arguments /*indices*/) const override {
    return refuse_xmethod(object, "operator[]");
  }
  std::optional<Value> lower_unary(Stage& /*stage*/, Operator op, const Value& operand) const override {
    if (op == Operator::Dereference) refuse_xmethod(operand, "operator->");
    return refuse_xmethod(operand, fmt::format("operator{}", spelling(op)));
  }
  std::optional<Value> lower_binary(Stage& /*stage*/, Operator op, const Value& left,
                                    const Value& /*right*/) const override {
    return refuse_xmethod(left, fmt::format("operator{}", spelling(op)));
  }

 private:
  // A script's answer may depend on anything, so it must be asked at each hit.
  std::optional<Value> refuse_xmethod(const Value& object, std::string_view name) const {
    if (*scripting_ != nullptr && object.layout().is_record() &&
        (*scripting_)->supplies(object, name, is_system_))
      cannot_lower("it uses a script's xmethod");
    return std::nullopt;
  }

  std::shared_ptr<PythonScripting*> scripting_;
  bool is_system_;
};

PythonScripting::PythonScripting(cli::Session& session)
    : session_(session),
      usual_(std::exchange(session.interpreter.scripting, this)),
      host_(new Host(session)),
      auto_load_(*host_) {
  add_commands();
  host_->add("add_function", [this](const std::string& name) {
    session_.debugger.store.set_variable(name, make_convenience_function(name));
  });
  host_->on_start = [this] { auto_load_.run_waiting(); };
  PrinterRegistry& printers = session.debugger.printers;
  printers.preferred = [this](const Value& value, const PrintOptions& options) {
    return render(value, options, false);
  };
  printers.fallback = [this](const Value& value, const PrintOptions& options) {
    return render(value, options, true);
  };
}

PythonScripting::~PythonScripting() {
  delete host_;
  session_.debugger.printers.preferred = session_.debugger.printers.fallback = nullptr;
  session_.interpreter.scripting = usual_;
}

template <typename... Arguments>
void PythonScripting::notify(const char* function, const Arguments&... arguments) {
  if (!host_->is_started()) return;
  try {
    session_.console.start_page();
    host_->call_in_place(function, arguments...);
    session_.console.flush();
  } catch (const Error& error) {
    // Run control takes it up when it can.
    error.kind() == ErrorKind::Interrupted ? request_interrupt() : session_.console.error(error.what());
  }
}

void PythonScripting::check_command(const cli::Command& command) {
  if (!host_->holds_program()) return;
  std::string_view rest = command.name;
  const std::string_view word = take_word(rest);
  const bool moves = command.topic == Topic::Running && word != "info" && word != "skip" && word != "handle";
  // Scripts do quit from `stop`, and nothing is used after that.
  if (moves || (command.is_drastic && word != "quit"))
    throw Error(ErrorKind::Usage, "Cannot execute this command while the target is running.");
}

void PythonScripting::note_modules() {
  for (const Objfiles::Change change : host_->objfiles.take_changes()) {
    const Module* module = change.is_load ? host_->objfiles.find(change.number) : nullptr;
    if (module != nullptr) auto_load_.on_load(change.number, *module);
    if (module != nullptr || !change.is_load) notify("on_objfile", change.number, change.is_load);
  }
}

void PythonScripting::after_command() {
  if (host_->holds_program()) return;
  note_modules();
  if (host_->is_started()) host_->call("after_command");
}

void PythonScripting::before_prompt() {
  if (host_->is_started()) host_->call("before_prompt");
}

void PythonScripting::before_exit(int status) {
  try {
    if (host_->is_started()) session_.interpreter.report_errors([&] { host_->call("before_exit", status); });
  } catch (const cli::QuitRequest&) {
    // It is doing that already.
  }
}

void PythonScripting::on_resume(bool is_call) {
  ++host_->resumes;
  notify("on_resume", is_call);
}

void PythonScripting::on_stop(const Stop& stop) {
  if (!host_->is_started()) return;
  if (stop.reason == Stop::Reason::Exited) {
    host_->call("on_exit", stop.exit.signal == 0 ? std::optional(stop.exit.code) : std::nullopt);
    return;
  }
  std::string signal;
  if (stop.reason == Stop::Reason::Signal)
    signal = stop.signal.signal != 0 ? signal_name(stop.signal.signal) : stop.signal.name;
  if (stop.reason == Stop::Reason::Interrupted) signal = "SIGINT";
  host_->call("on_stop", host_->each(stop.hits, [](const Hit& hit) { return hit.number; }), signal,
              stop.result);
}

void PythonScripting::on_thread(const ThreadKey& thread, bool has_started) {
  notify("on_thread", thread.inferior, raw(thread.thread), has_started);
}

std::optional<Rendering> PythonScripting::render(const Value& value, const PrintOptions& options,
                                                 bool is_system) {
  if (is_system && !options.summary && value.layout().is_record()) auto_load_.need(value.type());
  if (!host_->is_started() || (is_system && !value.layout().is_record())) return std::nullopt;
  return render_by_script(*host_, value, options, is_system);
}

std::optional<Value> PythonScripting::method(const Value& object, std::string_view name,
                                             std::span<const Value> arguments, bool is_system) {
  if (is_system) auto_load_.need(object.type());
  if (!host_->is_started()) return std::nullopt;
  if (std::optional<Value> result =
          name == "operator()" ? call_convenience_function(*host_, object, arguments) : std::nullopt)
    return result;
  return call_xmethod(*host_, object, name, arguments, is_system);
}

bool PythonScripting::supplies(const Value& object, std::string_view name, bool is_system) {
  if (is_system) auto_load_.need(object.type());
  return host_->is_started() && has_xmethod(*host_, object, name, is_system);
}

void PythonScripting::list_printers(std::vector<cli::PrinterList>& lists) {
  auto_load_.need_all();
  if (!host_->is_started()) return;
  for (const Datum& place : host_->call("list_printers").list) {
    cli::PrinterList& list =
        lists.emplace_back(cli::PrinterList{place.list.at(0).text, place.list.at(1).text});
    for (const Datum& printer : place.list.at(2).list) {
      list.groups.push_back(
          {.name = printer.list.at(0).text, .is_enabled = host_->decode<bool>(printer.list.at(1))});
      for (const Datum& part : printer.list.at(2).list)
        list.groups.back().entries.push_back(
            {.name = part.list.at(0).text, .is_enabled = host_->decode<bool>(part.list.at(1))});
    }
  }
}

void PythonScripting::enable_printers(const std::vector<cli::PrinterList>& lists) {
  if (!host_->is_started()) return;
  std::vector<bool> marks;
  for (const cli::PrinterList& list : lists) {
    for (const PrinterGroup& group : list.groups) {
      marks.push_back(group.is_enabled);
      for (const PrinterGroup::Entry& entry : group.entries) marks.push_back(entry.is_enabled);
    }
  }
  host_->call("enable_printers", marks);
}

std::string PythonScripting::with_type_printers(const Type& type, std::string text, bool is_ptype) {
  auto_load_.need(innermost_type(type));
  return host_->is_started() ? host_->call_in_place("with_type_printers", type, text, is_ptype).text : text;
}

cli::FilteredFrame PythonScripting::decode_frame(const Datum& datum) {
  Host& host = *host_;
  const std::vector<Datum>& parts = datum.list;
  const auto variables = [&](const Datum& pairs) {
    std::vector<NamedValue> all;
    for (const Datum& pair : pairs.list)
      all.push_back({pair.list.at(0).text, host.decode<Value>(pair.list.at(1))});
    return all;
  };
  cli::FilteredFrame frame{.level = host.decode<std::size_t>(parts.at(0)),
                           .address = host.decode<std::optional<std::uint64_t>>(parts.at(1)),
                           .function = host.decode<std::optional<std::string>>(parts.at(2)),
                           .file = host.decode<std::optional<std::string>>(parts.at(3)),
                           .line = host.decode<std::optional<int>>(parts.at(4)),
                           .arguments = variables(parts.at(5)),
                           .locals = variables(parts.at(6))};
  for (const Datum& elided : parts.at(7).list) frame.elided.push_back(decode_frame(elided));
  return frame;
}

bool PythonScripting::filter_frames(const Focus& lane, cli::FilteredStack& stack) {
  if (!host_->is_started()) return false;
  const Frame& top = session_.debugger.frame({lane.inferior, lane.thread, lane.lane});
  const Datum answer = host_->call_in_place("filter_frames", top, stack.first, stack.end,
                                            stack.wants_arguments, stack.wants_locals);
  if (answer.kind == Datum::Kind::None) return false;
  for (const Datum& frame : answer.list.at(0).list) stack.frames.push_back(decode_frame(frame));
  stack.has_more = host_->decode<bool>(answer.list.at(1));
  return true;
}

// `info`, `enable` and `disable` for one kind of thing that scripts register.
void PythonScripting::add_lister(const std::string& noun, const std::string& things,
                                 const std::string& usage) {
  for (const auto& [verb, help] :
       {std::pair{"info", "List the {}."}, {"enable", "Use {} again."}, {"disable", "Stop using {}."}}) {
    const std::string word = verb;
    session_.commands.add(
        {.name = fmt::format("{} {}{}", verb, noun, word == "info" && noun == "type-printer" ? "s" : ""),
         .topic = noun == "frame-filter" ? Topic::Stack : Topic::Data,
         .usage = word == "info" && noun != "xmethod" ? "" : usage,
         .help = fmt::format(fmt::runtime(help), things),
         .run = [this, word, noun](std::string_view text) {
           auto_load_.need_all();
           if (word == "info" && noun == "frame-filter" && !host_->is_started())
             session_.console.write("No frame filters.\n");
           if (word != "info" || host_->is_started()) host_->call("manage", word, noun, text);
         }});
  }
}

void PythonScripting::add_commands() {
  cli::CommandTable& table = session_.commands;
  table.add({.name = "python",
             .aliases = {"py"},
             .usage = "[CODE]",
             .help = "Run a line of Python, or the lines that follow, up to \"end\".\nThe module \"gdb\" is "
                     "imported already.",
             .run =
                 [this](std::string_view code) {
                   host_->call("run", code.empty() ? join(session_.interpreter.read_text(""), "\n")
                                                   : std::string(code));
                 },
             .opens_text = true});
  table.add({.name = "python-interactive",
             .aliases = {"pi"},
             .usage = "[CODE]",
             .help = "Show the value of a Python expression, or start Python's prompt, which Ctrl-D leaves.",
             .repeats = false,
             .run = [this](std::string_view code) { host_->call("interact", code); }});
  table.add_setting_group("python", "How Python scripts run.");
  const std::vector<std::string> modes = {"none", "message", "full"};
  cli::Binding mode = cli::bind_string(print_stack_);
  mode.set = [this, modes](std::string_view text) { print_stack_ = modes[cli::parse_choice(text, modes)]; };
  mode.syntax = join(modes, "|");
  mode.choices = modes;
  table.add_setting({.name = "python print-stack",
                     .help = "How much is said of an exception in a printer, a filter or another callback.",
                     .shown = "The mode of Python stack printing on error is \"{}\".",
                     .value = mode});
  add_lister("frame-filter", "scripts' frame filters", "all | global NAME | progspace NAME | OBJFILE NAME");
  add_lister("xmethod", "scripts' xmethods", "[PLACE-REGEXP [MATCHER-REGEXP[;METHOD-REGEXP]]]");
  add_lister("type-printer", "scripts' type printers", "NAME...");
  for (const std::string verb : {"set", "show"}) {
    if (verb == "set") table.add_setting_group("frame-filter", "The order of frame filters.");
    table.add(
        {.name = verb + " frame-filter priority",
         .topic = Topic::Stack,
         .usage = verb == "set" ? "PLACE NAME PRIORITY" : "PLACE NAME",
         .help = "A frame filter's priority. The highest sees the frames first.",
         .run = [this, verb](std::string_view text) { host_->call("manage", verb, "frame-filter", text); }});
  }
}

}  // namespace
}  // namespace lanedb::python

namespace lanedb {

SessionAddition add_python(Debugger& debugger) {
  using namespace python;
  const auto current = std::make_shared<PythonScripting*>();
  debugger.add_runtime(std::make_unique<ScriptRuntime>(current, false));
  return [current](cli::Session& session) {
    session.debugger.add_runtime(std::make_unique<ScriptRuntime>(current, true));
    *current = new PythonScripting(session);
    return std::shared_ptr<void>(*current, [current](PythonScripting* scripting) {
      delete scripting;
      *current = nullptr;
    });
  };
}

}  // namespace lanedb
