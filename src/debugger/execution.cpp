#include "debugger/execution.h"

#include <unistd.h>

#include <algorithm>

#include "base/error.h"
#include "base/interrupt.h"
#include "control/plans/run_until.h"
#include "control/plans/step_instruction.h"
#include "control/plans/step_out.h"
#include "control/rewind.h"
#include "control/run.h"
#include "debugger/core_files.h"
#include "debugger/debugger.h"
#include "debugger/findings.h"
#include "debugger/sources.h"
#include "symbols/build_time.h"
#include "symbols/elf/debuginfod.h"
#include "target/calls.h"
#include "target/core_file.h"
#include "target/environment.h"
#include "values/convert.h"

namespace lanedb {
namespace {

FrameId top_of(const Debugger& debugger, const Focus& focus) {
  return debugger.inferior(focus).stack(focus.lane_ref()).top().id();
}

// Null for a function that returns nothing, or has no debug information.
const Type* result_type(const Frame& frame) {
  if (frame.function() == nullptr || frame.kind() == FrameKind::Inlined) return nullptr;
  const Type& result = frame.function()->type()->target();
  return result.resolved().kind() == TypeKind::Void ? nullptr : &result;
}

// A call by the wrong convention would give a wrong result, or write through a pointer that was never passed.
void require_usual_convention(const Debugger& debugger, const Focus& focus, Pc entry, const Type& result) {
  const CodePlace callee = debugger.host().modules().describe(entry);
  if (callee.function == nullptr) return;
  const std::string& name = callee.function->qualified_name;
  if (!callee.function->is_callable)
    throw Error(ErrorKind::Unsupported, "Cannot call {}: the compiler has changed its parameters.", name);
  if (callee.module->kind() != ModuleKind::Jit || !result.resolved().is_record()) return;
  const WorkItemAnswer answer = debugger.runtimes.work_item(debugger.frame(focus));
  if (answer.item || !answer.why_unknown.empty())
    throw Error(ErrorKind::Unsupported, "Cannot call {}: this runtime returns structs in its own way.", name);
}

// A download has lines of its own to say, which must not fall in the middle of the stop's report.
void download_source_of(const Debugger& debugger, const Focus& focus) {
  if (debuginfod().generation() == 0) return;
  try {
    const Frame* frame = debugger.find_frame(focus);
    if (frame != nullptr && frame->place().line) debugger.sources().text(*frame->place().line->file);
  } catch (const Error& error) {
    // The report says what is missing, and the stop must be reported.
    if (error.kind() == ErrorKind::Interrupted) request_interrupt();
  }
}

}  // namespace

Execution::Execution(Debugger& debugger, Services& services, std::unique_ptr<Launcher> launcher)
    : debugger_(debugger),
      services_(services),
      launcher_(std::move(launcher)),
      findings_(std::make_unique<Findings>(debugger)),
      coordinator_(services, debugger.breakpoints()) {
  launch_spec.environment = own_environment();
  coordinator_.take_finding = [this](Stop& stop) { return findings_->take(stop); };
}

Execution::~Execution() = default;

void Execution::launch() {
  if (debugger_.program().empty())
    throw Error(ErrorKind::Usage,
                "No executable file specified.\nUse the \"file\" or \"exec-file\" command.");
  kill();
  if (const Module* old = debugger_.host().modules().executable(); old != nullptr && has_been_rebuilt(*old))
    debugger_.observer().on_notice(fmt::format("`{}' has changed; re-reading symbols.", old->path()));
  LaunchSpec spec = launch_spec;
  spec.program = debugger_.program();
  for (const std::unique_ptr<Runtime>& runtime : debugger_.runtimes.all()) runtime->begin_process(&spec);
  adopt(launcher_->launch(spec));
}

void Execution::attach(int pid) {
  kill();
  std::shared_ptr<Target> target = launcher_->attach(pid);
  if (debugger_.program().empty()) debugger_.note_program(target->info().executable);
  for (const std::unique_ptr<Runtime>& runtime : debugger_.runtimes.all()) runtime->begin_process(nullptr);
  adopt(std::move(target));
  if (pid != getppid()) return;
  Inferior& host = debugger_.host();
  for (const ThreadId thread : host.target()->threads()) {
    for (const std::unique_ptr<Runtime>& runtime : debugger_.runtimes.all())
      runtime->on_summoned(host.stack({thread}).top());
  }
  host.forget_stacks();
}

void Execution::open_core(const std::string& path) {
  const StoredProcess* earlier = open_core_file(debugger_);
  const std::string program = earlier != nullptr && !earlier->has_named_program ? "" : debugger_.program();
  std::shared_ptr<Target> target = launcher_->open_core(path, program);
  if (!target) throw Error(ErrorKind::Unsupported, "Core files cannot be opened.");
  debugger_.is_live() && debugger_.host().target()->info().was_attached ? detach() : kill();

  StoredProcess& process = *stored_process(target.get());
  process.warn = [this](const std::string& message) { services_.observer().on_warning(message); };
  for (const std::string& warning : process.warnings) process.warn(warning);
  debugger_.note_program(target->info().executable);
  for (const std::unique_ptr<Runtime>& runtime : debugger_.runtimes.all()) runtime->begin_process(nullptr);
  adopt(std::move(target));
  if (const std::optional<LaneRef> lane = process.device_lane)
    debugger_.set_focus({debugger_.inferiors().back()->number(), lane->thread, lane->lane});
  debugger_.store.set_variable("_exitcode", Value());
  debugger_.store.set_variable("_exitsignal", process.signal != 0 ? make_int(process.signal) : Value());
}

void Execution::adopt(std::shared_ptr<Target> target) {
  last_stop_.reset();
  runs_backwards = false;
  coordinator_.adopt(std::move(target));
  findings_->begin_process();
  debugger_.set_focus(debugger_.focus_on(debugger_.host()));
}

void Execution::detach() {
  end(Coordinator::Ending::Detach);
}

void Execution::kill() {
  end(Coordinator::Ending::Kill);
}

void Execution::end(Coordinator::Ending how) {
  const bool was_core = open_core_file(debugger_) != nullptr;
  coordinator_.end(how);
  last_stop_.reset();
  debugger_.set_focus({});
  if (!was_core) return;
  // The core file's modules may be another machine's, or have been distrusted.
  const std::string program = debugger_.program();
  try {
    debugger_.load_program(program);
  } catch (const Error&) {
    debugger_.load_program("");
    debugger_.note_program(program);
  }
}

void Execution::require_process() const {
  if (!debugger_.is_live() || open_core_file(debugger_) != nullptr)
    throw Error(ErrorKind::Usage, "The program is not being run.");
}

void Execution::require_thread() const {
  require_process();
  const Focus& focus = debugger_.focus();
  if (!focus.thread || !debugger_.inferior(focus).target()->is_alive(*focus.thread))
    throw Error(ErrorKind::Usage, "Cannot execute this command without a live selected thread.");
}

Stop Execution::run() {
  require_process();
  Stop stop = Run(coordinator_, Run::Purpose::Continue, debugger_.focus(), false).until_stop();
  return arrive(std::move(stop));
}

Stop Execution::resume() {
  if (runs_backwards) {
    require_history();
    return arrive(Rewind(coordinator_, debugger_.focus()).resume());
  }
  if (!coordinator_.options.locking.in_continue) return run();
  require_thread();
  Stop stop = Run(coordinator_, Run::Purpose::Continue, debugger_.focus(), true).until_stop();
  return arrive(std::move(stop));
}

Stop Execution::move(Plan& plan) {
  require_thread();
  const Focus focus = debugger_.focus();
  const FrameId before = top_of(debugger_, focus);
  const SchedulerLocking& locking = coordinator_.options.locking;
  // As in GDB, `finish`, `until LOCATION` and `advance` count as continuing.
  const bool is_step = plan.is_step();
  Stop stop =
      Run(coordinator_, Run::Purpose::Plan, focus, is_step ? locking.in_steps : locking.in_continue, &plan)
          .until_stop();
  if (stop.reason == Stop::Reason::PlanDone && is_step)
    stop.is_in_new_frame = top_of(debugger_, stop.focus) != before || !stop.finished_work_item.empty();
  return arrive(std::move(stop));
}

std::string Execution::why_not_backwards() const {
  if (!debugger_.is_live() || open_core_file(debugger_) != nullptr) return "The program is not being run.";
  const Focus& focus = debugger_.focus();
  Target& target = *debugger_.inferior(focus).target();
  const auto has_launch = [](const Inferior* inferior) {
    return inferior->target()->timeline() != nullptr && inferior->target()->timeline()->state().has_launch;
  };
  const std::vector<Inferior*> all = debugger_.inferiors();
  if (const auto busy = std::find_if(all.begin(), all.end(), has_launch);
      busy != all.end() && (*busy)->number() != focus.inferior)
    return fmt::format("Only kernels on the virtual GPU can run backwards: select one with \"inferior {}\".",
                       (*busy)->number());
  if (target.timeline() == nullptr)
    return fmt::format("Only kernels on the virtual GPU can run backwards, and this thread is on {}.",
                       target.info().device ? target.info().device->name : "the host");
  if (!target.timeline()->state().has_launch)
    return "Cannot run backwards: no kernel is running, and history ends with its launch.";
  if (coordinator_.options.history_limit == 0)
    return "Cannot run backwards: \"set record size 0\" has turned recording off.";
  return "";
}

void Execution::require_history() const {
  if (const std::string reason = why_not_backwards(); !reason.empty())
    throw Error(ErrorKind::Unsupported, "{}", reason);
}

void Execution::require_forwards(const char* command) const {
  if (runs_backwards)
    throw Error(ErrorKind::Usage, "\"{}\" cannot run backwards. Use \"set exec-direction forward\".",
                command);
}

Stop Execution::move_back(Backtrack::Kind kind) {
  require_history();
  require_thread();
  const FrameId before = top_of(debugger_, debugger_.focus());
  Stop stop = Rewind(coordinator_, debugger_.focus()).move(kind);
  if (stop.reason == Stop::Reason::PlanDone && kind != Backtrack::Kind::Call)
    stop.is_in_new_frame = top_of(debugger_, stop.focus) != before;
  return arrive(std::move(stop));
}

Stop Execution::go_to_last_write(const Value& object) {
  require_history();
  return arrive(Rewind(coordinator_, debugger_.focus()).to_last_write(object));
}

Stop Execution::go_to_end_of_history(bool is_present) {
  require_history();
  return arrive(Rewind(coordinator_, debugger_.focus()).to_end(is_present));
}

Stop Execution::arrive(Stop stop) {
  debugger_.set_focus(stop.focus);
  last_stop_ = stop;
  download_source_of(debugger_, stop.focus);
  if (stop.reason != Stop::Reason::Exited) return stop;
  last_stop_.reset();
  debugger_.store.set_variable("_exitcode", stop.exit.signal == 0 ? make_int(stop.exit.code) : Value());
  debugger_.store.set_variable("_exitsignal", stop.exit.signal != 0 ? make_int(stop.exit.signal) : Value());
  return stop;
}

Stop Execution::step(StepLine::Kind kind) {
  if (runs_backwards)
    return move_back(kind == StepLine::Kind::Into ? Backtrack::Kind::Line : Backtrack::Kind::LineOverCalls);
  require_thread();
  const Frame& top = debugger_.inferior(debugger_.focus()).stack(debugger_.focus().lane_ref()).top();
  if (!top.place().line && !top.place().symbol && top.kind() != FrameKind::Signal)
    throw Error(ErrorKind::Usage, "Cannot find bounds of current function");
  StepLine plan(kind);
  return move(plan);
}

Stop Execution::step_instruction(bool over_calls) {
  if (runs_backwards)
    return move_back(over_calls ? Backtrack::Kind::InstructionOverCalls : Backtrack::Kind::Instruction);
  StepInstruction plan(over_calls);
  return move(plan);
}

Stop Execution::finish() {
  if (runs_backwards) return move_back(Backtrack::Kind::Call);
  require_thread();
  const Frame& frame = debugger_.frame(debugger_.focus());
  const Type* type = result_type(frame);
  Runtime::ResultReader reader;
  for (const std::unique_ptr<Runtime>& runtime : debugger_.runtimes.all()) {
    if (!reader && frame.kind() != FrameKind::Inlined) reader = runtime->prepare_result(frame);
  }
  const ThreadKey thread = debugger_.focus().key();
  const Frame* caller = frame.caller();
  while (caller != nullptr && caller->kind() == FrameKind::TailCall) caller = caller->caller();
  const std::pair<Pc, std::uint64_t> return_to = {caller ? caller->pc() : 0, caller ? caller->id().cfa : 0};

  StepOut plan(frame.level());
  Stop stop = move(plan);
  if ((type == nullptr && !reader) || !stop.focus.thread || stop.focus.key() != thread) return stop;
  // A breakpoint on the return address takes the stop from the plan, but the result is there all the same.
  const Frame& top = debugger_.frame(stop.focus);
  const bool has_result =
      stop.reason == Stop::Reason::PlanDone
          ? plan.has_result()
          : stop.reason == Stop::Reason::Hit && return_to == std::pair(top.pc(), top.id().cfa);
  if (has_result) {
    const Viewpoint viewpoint = debugger_.viewpoint(stop.focus);
    if (reader) {
      stop.result = reader(viewpoint);
      return stop;
    }
    if (std::optional<Bytes> bytes = viewpoint.target()->returned_value(stop.focus.lane_ref(), *type))
      stop.result = Value::of(*type, std::move(*bytes), viewpoint);
  }
  if (!stop.result && plan.has_returned()) stop.unknown_result = type;
  return stop;
}

Stop Execution::run_until(const std::vector<CodeLocation>& places, bool only_in_frame) {
  require_forwards(only_in_frame ? "until" : "advance");
  require_thread();
  const ModuleList& modules = debugger_.inferior(debugger_.focus()).modules();
  std::vector<Pc> addresses;
  for (const CodeLocation& place : places) {
    if (place.module == modules.module_at(place.pc)) addresses.push_back(place.pc);
  }
  if (addresses.empty())
    throw Error(ErrorKind::Usage, "That location has no code in the selected thread's inferior.");
  RunUntil plan(std::move(addresses), debugger_.focus().level, only_in_frame);
  return move(plan);
}

Stop Execution::jump(Pc pc) {
  require_forwards("jump");
  require_thread();
  const Focus& focus = debugger_.focus();
  Inferior& inferior = debugger_.inferior(focus);
  inferior.target()->write_register(focus.lane_ref(), inferior.architecture().pc_register(), view_of(pc));
  inferior.forget_stacks();
  return resume();
}

void Execution::force_return(const std::optional<Value>& result) {
  require_process();
  Focus focus = debugger_.focus();
  const Frame& frame = debugger_.frame(focus);
  Inferior& inferior = debugger_.inferior(focus);
  if (inferior.is_device())
    throw Error(ErrorKind::Unsupported, "\"return\" is not supported on this device.");
  const Type* type = frame.function() != nullptr ? result_type(frame) : result ? &result->type() : nullptr;
  Bytes bytes;
  if (result && type != nullptr) {
    for (const std::unique_ptr<Runtime>& runtime : debugger_.runtimes.all()) {
      if (runtime->prepare_result(frame))
        throw Error(ErrorKind::Unsupported, "Cannot set the result of {}.",
                    debugger_.runtimes.frame_name(frame));
    }
    const Value converted = cast(*result, *type);
    bytes.assign(converted.bytes().begin(), converted.bytes().end());
  }
  // Storing the result can fail, and the frame must then still be there.
  if (!bytes.empty() && frame.caller() != nullptr)
    inferior.target()->set_returned_value(focus.lane_ref(), *type, bytes);
  frame.stack().pop(frame);
  inferior.forget_stacks();
  focus.level = 0;
  debugger_.set_focus(focus);
  if (!bytes.empty()) inferior.target()->set_returned_value(focus.lane_ref(), *type, bytes);
}

std::optional<Stop> Execution::leave_library() {
  const Focus focus = debugger_.focus();
  const Frame* last = nullptr;
  const Frame* frame = &debugger_.frame(focus);
  while (frame != nullptr && debugger_.runtimes.role(frame->place()) == CodeRole::Library)
    last = std::exchange(frame, frame->caller());
  if (last == nullptr || frame == nullptr || debugger_.runtimes.role(frame->place()) != CodeRole::User)
    return std::nullopt;
  StepOut plan(last->level());
  Stop stop = Run(coordinator_, Run::Purpose::Plan, focus, true, &plan).until_stop();
  return arrive(std::move(stop));
}

void Execution::set_signal(int signal) {
  require_thread();
  debugger_.inferior(debugger_.focus()).target()->set_signal(*debugger_.focus().thread, signal);
}

Bytes Execution::call(const Focus& focus, Pc function, const Type& result,
                      std::span<const CallArgument> arguments) {
  Inferior& inferior = debugger_.inferior(focus);
  if (inferior.target() == nullptr || !focus.thread || open_core_file(debugger_) != nullptr)
    throw Error(ErrorKind::Usage, "You can't do that without a process to debug.");
  Calls* calls = inferior.target()->calls();
  if (calls == nullptr) throw Error(ErrorKind::Unsupported, "Calls are not supported on this device.");
  if (!inferior.target()->lanes(*focus.thread).active.contains(focus.lane))
    throw Error(ErrorKind::Usage, "Cannot run inferior calls for inactive lanes: lane {}", focus.lane);

  if (!inferior.is_device()) require_usual_convention(debugger_, focus, function, result);
  const int hidden = inferior.stack(focus.lane_ref()).hidden_inlined();
  const SchedulerLocking& locking = coordinator_.options.locking;
  const bool is_locked = device_in_past(services_.inferiors()) != nullptr
                             ? locking.replay_calls
                             : locking.in_calls || locking.in_continue;
  if (!inferior.is_device()) coordinator_.return_to_present();
  std::unique_ptr<PendingCall> pending = calls->begin(focus.lane_ref(), function, result, arguments);
  debugger_.breakpoints().note_program_changed();
  Stop stop;
  Bytes bytes;
  try {
    stop = Run(coordinator_, Run::Purpose::Call, focus, is_locked).until_stop();
    if (stop.reason == Stop::Reason::CallReturned) bytes = pending->result();
  } catch (const Error&) {
    if (inferior.target() != nullptr) pending->restore();
    inferior.forget_stacks();
    throw;
  }
  if (stop.reason != Stop::Reason::CallReturned)
    fail_call(focus, function, std::move(pending), std::move(stop));
  pending->restore();
  inferior.forget_stacks(*focus.thread);
  inferior.hide_inlined(focus.lane_ref(), hidden);
  return bytes;
}

void Execution::fail_call(const Focus& focus, Pc function, std::unique_ptr<PendingCall> call, Stop stop) {
  Inferior& inferior = debugger_.inferior(focus);
  const std::optional<Symbol> symbol = inferior.modules().symbol_at(function);
  const std::string name = symbol ? symbol->name() : fmt::format("at {:#x}", function);
  const bool is_in_condition = coordinator_.is_running();
  const bool is_gone = stop.reason == Stop::Reason::Exited || stop.reason == Stop::Reason::ThreadExited;
  const bool stays =
      !is_gone && !is_in_condition &&
      (stop.reason == Stop::Reason::Hit || (stop.reason == Stop::Reason::Signal && !unwinds_on_signal));
  if (is_gone || stays) {
    if (stays) coordinator_.leave_call(focus.key(), std::move(call));
    const Focus before = debugger_.focus();
    if (!is_in_condition) services_.observer().on_call_stopped(arrive(std::move(stop)), before);
    if (is_gone)
      throw Error(ErrorKind::Usage,
                  "The program being debugged exited while in a function called from lanedb.\n"
                  "Evaluation of the expression containing the function\n({}) will be abandoned.",
                  name);
    throw Error(ErrorKind::Usage,
                "The program being debugged stopped while in a function called from lanedb.\n"
                "Evaluation of the expression containing the function\n({}) will be abandoned.\n"
                "When the function is done executing, it will silently stop.",
                name);
  }
  call->restore();
  inferior.forget_stacks();
  if (stop.reason == Stop::Reason::Signal) {
    const SignalReceived& signal = stop.signal;
    throw Error(ErrorKind::Usage,
                "The call to {} was abandoned: the program received signal {}, {}. "
                "Its thread is back where it was.",
                name, signal.signal != 0 ? signal_name(signal.signal) : signal.name,
                signal.description.empty() ? signal_description(signal.signal) : signal.description);
  }
  if (stop.reason == Stop::Reason::Blocked)
    throw Error(ErrorKind::Usage, "The call to {} was abandoned: it waits for a thread that is stopped.",
                name);
  throw Error(ErrorKind::Interrupted, "The call to {} was interrupted. Its thread is back where it was.",
              name);
}

}  // namespace lanedb
