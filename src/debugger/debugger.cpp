#include "debugger/debugger.h"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include <algorithm>
#include <limits>
#include "base/error.h"
#include "base/text.h"
#include "control/resolver.h"
#include "debugger/core_files.h"
#include "debugger/execution.h"
#include "debugger/focus_context.h"
#include "debugger/sources.h"
#include "expr/frame_variables.h"
#include "target/core_file.h"

namespace lanedb {
namespace {

std::string find_program(const std::string& name) {
  const char* path = std::getenv("PATH");
  if (contains(name, "/") || path == nullptr || std::filesystem::is_regular_file(name)) return name;
  for (std::string_view folder : split(path, ':')) {
    std::string candidate = fmt::format("{}/{}", folder.empty() ? "." : folder, name);
    if (access(candidate.c_str(), X_OK) == 0 && std::filesystem::is_regular_file(candidate)) return candidate;
  }
  return name;
}

}  // namespace

struct Debugger::Parts : Services {
  explicit Parts(Debugger& owner) : debugger(owner), sources(owner.runtimes), breakpoints(*this) {}

  Inferiors& inferiors() override { return all_inferiors; }
  const Runtimes& runtimes() override { return debugger.runtimes; }
  Observer& observer() override { return listener != nullptr ? *listener : nobody; }
  std::unique_ptr<EvalContext> context(const Focus& focus) override { return debugger.context(focus); }
  std::unique_ptr<EvalContext> context_at(const Focus& focus, const LookupContext& place) override {
    return std::make_unique<FocusContext>(debugger, focus, place);
  }
  const PrintOptions& print_options() override { return debugger.print_options; }

  Debugger& debugger;
  Observer nobody;
  Observer* listener = nullptr;
  std::string program;
  Inferiors all_inferiors;
  Sources sources;
  Breakpoints breakpoints;
  std::optional<Execution> execution;
};

Debugger::Debugger(std::unique_ptr<Launcher> launcher) : parts_(std::make_unique<Parts>(*this)) {
  parts_->execution.emplace(*this, *parts_, std::move(launcher));
  print_options.printers = &printers;
}

Debugger::~Debugger() {
  set_observer(nullptr);
  if (!is_live()) return;
  try {
    host().target()->info().was_attached ? execution().detach() : execution().kill();
  } catch (const std::exception&) {
    // Destroying the target tries the same once more.
  }
}

void Debugger::add_runtime(std::unique_ptr<Runtime> runtime) {
  runtime->add_printers(printers);
  runtimes.add(std::move(runtime));
}

void Debugger::set_observer(Observer* observer) {
  parts_->listener = observer;
}

Observer& Debugger::observer() const {
  return parts_->observer();
}

void Debugger::load_program(const std::string& name) {
  if (name.empty()) {
    parts_->program.clear();
    if (!is_live()) host().modules().clear();
  } else {
    const std::string found = find_program(name);
    if (access(found.c_str(), F_OK) != 0) throw_system_error(name);
    // Links stay as they are: a Python in a virtual environment is known by its link.
    const std::string path = std::filesystem::absolute(found).lexically_normal();
    if (!is_live()) host().modules().load_executable(path);
    if (open_core_file(*this) != nullptr) ModuleList().load_executable(path);
    parts_->program = path;
  }
  if (!is_live()) breakpoints().restart();
  if (StoredProcess* core = open_core_file(*this)) {
    core->has_named_program = !name.empty();
    execution().open_core(host().target()->info().core_file);
  }
}

void Debugger::note_program(const std::string& path) {
  parts_->program = path;
}

const std::string& Debugger::program() const {
  return parts_->program;
}

std::optional<int> Debugger::exit_code() const {
  const std::optional<Exited>& exit = execution().control().last_exit();
  if (!exit) return std::nullopt;
  return exit->signal != 0 ? 128 + exit->signal : exit->code;
}

Inferior& Debugger::host() const {
  return parts_->all_inferiors.host();
}

std::vector<Inferior*> Debugger::inferiors() const {
  return parts_->all_inferiors.current();
}

Inferior* Debugger::find_inferior(int number) const {
  for (Inferior* inferior : inferiors()) {
    if (inferior->number() == number) return inferior;
  }
  return nullptr;
}

Inferior& Debugger::inferior(const Focus& focus) const {
  return parts_->all_inferiors.at(focus.inferior);
}

// Worked out, not stored: a device may start millions of threads.
int Debugger::global_number(ThreadKey thread) {
  constexpr int kThreadsOfHost = 1'000'000;
  constexpr int kThreadsOfDevice = 100'000'000;
  const int first = thread.inferior == 1 ? 0 : kThreadsOfHost + (thread.inferior - 2) * kThreadsOfDevice;
  return first + static_cast<int>(raw(thread.thread));
}

void Debugger::set_focus(const Focus& focus) {
  focus_ = focus;
  if (focus.thread && inferior(focus).is_device()) inferior(focus).remember_lane(focus.lane_ref());
}

Focus Debugger::focus_on(ThreadKey thread) const {
  return {thread.inferior, thread.thread,
          parts_->all_inferiors.at(thread.inferior).default_lane(thread.thread)};
}

Focus Debugger::focus_on(const Inferior& inferior) const {
  const std::vector<ThreadId> threads =
      inferior.target() ? inferior.target()->threads() : std::vector<ThreadId>{};
  return threads.empty() ? Focus{inferior.number()} : focus_on({inferior.number(), threads.front()});
}

const Frame* Debugger::find_frame(const Focus& focus) const {
  Inferior& owner = inferior(focus);
  if (owner.target() == nullptr || !focus.thread || !owner.target()->is_alive(*focus.thread)) return nullptr;
  return owner.stack(focus.lane_ref()).frame(focus.level);
}

const Frame& Debugger::frame(const Focus& focus) const {
  const Frame* found = find_frame(focus);
  if (found == nullptr) throw Error(ErrorKind::Usage, "No stack.");
  return *found;
}

Viewpoint Debugger::viewpoint(const Focus& focus) const {
  const Inferior& owner = inferior(focus);
  return {owner.modules(), owner.target(), focus.lane_ref(), [this, focus]() -> std::optional<WorkItem> {
            const Frame* frame = find_frame(focus);
            return frame != nullptr ? runtimes.work_item(*frame).item : std::nullopt;
          }};
}

Viewpoint Debugger::viewpoint(const Frame& frame) const {
  for (const Inferior* inferior : inferiors()) {
    if (inferior->target() != &frame.stack().target()) continue;
    const LaneRef lane = frame.stack().lane();
    return viewpoint(Focus{inferior->number(), lane.thread, lane.lane, frame.level()});
  }
  return Viewpoint(frame);
}

std::vector<NamedValue> Debugger::arguments(const Frame& frame) const {
  return frame_arguments(frame, viewpoint(frame), runtimes.extensions());
}

std::vector<NamedValue> Debugger::locals(const Frame& frame) const {
  return frame_locals(frame, viewpoint(frame), runtimes.extensions());
}

std::unique_ptr<EvalContext> Debugger::context(const Focus& focus) {
  return std::make_unique<FocusContext>(*this, focus);
}

Value Debugger::evaluate(std::string_view text, const Focus& focus) {
  FocusContext context(*this, focus);
  return lanedb::evaluate(text, context);
}

std::span<const std::string_view> Debugger::computed_variable_names() {
  return FocusContext::computed_names();
}

std::vector<CodeLocation> Debugger::resolve(const LocationSpec& spec, SourceLine current,
                                            const Focus& focus) {
  const LocationSpec whole = anchored(spec, current);
  const Candidates candidates = find_candidates(whole, focus, *parts_);
  std::vector<CodeLocation> places;
  for (BreakpointLocation& location : choose_locations(candidates))
    places.push_back(std::move(location.code));
  if (!places.empty()) return places;
  if (spec.file.empty() && spec.kind != LocationSpec::Kind::Function)
    throw Error(ErrorKind::NotFound, "No line {} in the current file.", whole.line);
  throw_unresolved(whole, candidates, host());
}

LocationSpec Debugger::anchored(LocationSpec spec, SourceLine current) const {
  using Kind = LocationSpec::Kind;
  if (spec.kind == Kind::Function || spec.kind == Kind::Address ||
      (spec.kind == Kind::Line && !spec.file.empty()))
    return spec;
  if (current.file == nullptr)
    throw Error(ErrorKind::Usage, "No symbol table is loaded.  Use the \"file\" command.");
  if (spec.kind != Kind::Line)
    spec.line = static_cast<int>(
        std::clamp<std::int64_t>(std::int64_t{current.line} + spec.line, 1, std::numeric_limits<int>::max()));
  spec.kind = Kind::Line;
  spec.file = current.file->path;
  return spec;
}

SourceLine Debugger::main_line() const {
  const ModuleList& modules = host().modules();
  const std::optional<Pc> entry = modules.main_entry();
  const Module* module = entry ? modules.module_at(*entry) : nullptr;
  const std::optional<LineInfo> line =
      module ? module->line_at(module->after_prologue(*entry)) : std::nullopt;
  if (!line) return {};
  // Optimised code may begin in a header that is inlined there.
  const Function* main = module->function_at(*entry);
  const SourceLine declaration = main != nullptr ? main->declaration : SourceLine{};
  return declaration.file != nullptr && declaration.file->path != line->file->path
             ? declaration
             : SourceLine{line->file, line->line};
}

Execution& Debugger::execution() const {
  return *parts_->execution;
}

Breakpoints& Debugger::breakpoints() const {
  return parts_->breakpoints;
}

Sources& Debugger::sources() const {
  return parts_->sources;
}

}  // namespace lanedb
