#include "control/breakpoints.h"

#include <algorithm>

#include "base/error.h"
#include "control/offloader.h"
#include "control/resolver.h"
#include "control/watch.h"
#include "runtimes/runtimes.h"
#include "stack/stack.h"
#include "target/target.h"

namespace lanedb {
namespace {

bool has_spec(const Breakpoint& breakpoint) {
  return breakpoint.kind == BreakpointKind::Code || breakpoint.kind == BreakpointKind::Dprintf;
}

bool is_by_address(const Breakpoint& breakpoint) {
  return has_spec(breakpoint) && breakpoint.spec.kind == LocationSpec::Kind::Address;
}

const char* exception_function(BreakpointKind kind) {
  if (kind == BreakpointKind::Throw) return "__cxa_throw";
  if (kind == BreakpointKind::Rethrow) return "__cxa_rethrow";
  return kind == BreakpointKind::Catch ? "__cxa_begin_catch" : nullptr;
}

// The inlined calls that begin at the location but lie below what the user named.
int hidden_calls(const ModuleList& modules, const CodeLocation& code) {
  if (code.scope == nullptr) return 0;
  const std::vector<const Scope*> calls = inlined_calls_starting_at(modules, code.pc);
  return static_cast<int>(std::count_if(calls.begin(), calls.end(), [&](const Scope* call) {
    return call->inline_depth() > code.scope->inline_depth();
  }));
}

bool is_for(const HitFilter& filter, int inferior) {
  return filter.inferior.value_or(inferior) == inferior &&
         (!filter.thread || filter.thread->inferior == inferior);
}

bool awaits_device(const Breakpoint& breakpoint) {
  return std::any_of(breakpoint.candidates.begin(), breakpoint.candidates.end(),
                     [](const Breakpoint::Candidate& one) { return one.resolution.awaits_device; });
}

}  // namespace

Breakpoints::Breakpoints(Services& services)
    : services_(services), offloader_(std::make_unique<Offloader>(services)) {}

Breakpoints::~Breakpoints() = default;

Breakpoint& Breakpoints::add(const BreakpointRequest& request, const Focus& focus, bool may_be_pending) {
  Breakpoint draft;
  static_cast<BreakpointRequest&>(draft) = request;
  draft.number = last_number_ + 1;
  if (is_watchpoint(request.kind))
    draft.watch = std::make_shared<Watch>(request, focus, services_, uses_hardware_watchpoints);
  try {
    find_candidates_of(draft, focus);
    relocate(draft);
    if (!request.forces_condition) require_valid_condition(draft, request.condition);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::NotFound) throw;
    throw Error(ErrorKind::Usage, "{}", error.what());
  }
  if (has_spec(draft) && draft.locations.empty() && !may_be_pending && !awaits_device(draft))
    throw_unresolved(draft.spec, draft.candidates, services_.inferiors().host());
  if (focus.thread) resolve_indirect(draft, focus);
  update_sites(draft);

  Breakpoint& added = by_number_[++last_number_] = std::move(draft);
  warn_of_invalid_conditions(added);
  explain(added, services_.inferiors().at(focus.inferior), nullptr, false);
  return added;
}

Breakpoint& Breakpoints::hide_last() {
  auto node = by_number_.extract(last_number_--);
  CHECK(!node.empty());
  node.key() = node.mapped().number = --last_hidden_number_;
  return by_number_.insert(std::move(node)).position->second;
}

void Breakpoints::remove(int number) {
  by_number_.erase(number);
}

void Breakpoints::set_enabled(Breakpoint& breakpoint, bool is_enabled) {
  if (breakpoint.is_enabled == is_enabled) return;
  breakpoint.is_enabled = is_enabled;
  breakpoint.revision++;
  try {
    update_sites(breakpoint);
  } catch (const Error&) {
    breakpoint.is_enabled = false;
    update_sites(breakpoint);
    throw;
  }
}

void Breakpoints::set_enabled(Breakpoint& breakpoint, BreakpointLocation& location, bool is_enabled) {
  location.is_enabled = is_enabled;
  breakpoint.revision++;
  update_sites(breakpoint);
}

void Breakpoints::set_condition(Breakpoint& breakpoint, const std::string& condition, bool force) {
  if (!force) require_valid_condition(breakpoint, condition);
  breakpoint.condition = condition;
  breakpoint.revision++;
  for (BreakpointLocation& location : breakpoint.locations) check_condition(condition, location);
  warn_of_invalid_conditions(breakpoint);
  update_sites(breakpoint);
}

std::map<int, Breakpoint>& Breakpoints::all() {
  offloader_->settle_counts(by_number_);
  return by_number_;
}

Breakpoint* Breakpoints::find(int number) {
  offloader_->settle_counts(by_number_);
  const auto found = by_number_.find(number);
  return found == by_number_.end() ? nullptr : &found->second;
}

bool Breakpoints::needs_single_steps() const {
  return std::any_of(by_number_.begin(), by_number_.end(), [](const auto& entry) {
    return entry.second.is_enabled && entry.second.watch && !entry.second.watch->is_hardware();
  });
}

void Breakpoints::restart() {
  std::erase_if(by_number_, [](const auto& entry) {
    return entry.second.watch && entry.second.watch->is_bound_to_frame();
  });
  for (auto& [number, breakpoint] : by_number_) {
    breakpoint.warnings.clear();
    breakpoint.was_reached = false;
    breakpoint.revision++;
    if (breakpoint.watch) breakpoint.watch->forget_sites();
    for (BreakpointLocation& location : breakpoint.locations) location.site.reset();
    try {
      find_candidates_of(breakpoint, Focus{});
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::Interrupted) throw;
      breakpoint.candidates.clear();
    }
    relocate(breakpoint);
    if (!breakpoint.watch) update_sites_or_warn(breakpoint);
  }
}

void Breakpoints::modules_changed(Inferior& inferior, std::span<const Module* const> loaded,
                                  std::span<const Module* const> unloaded) {
  for (auto& [number, breakpoint] : by_number_) {
    if (breakpoint.watch) {
      // Its variable may be in one of these modules.
      if (breakpoint.is_enabled && !loaded.empty() && !breakpoint.watch->is_armed()) breakpoint.watch->arm();
      continue;
    }
    const std::size_t dropped =
        std::erase_if(breakpoint.candidates, [&](const Breakpoint::Candidate& candidate) {
          return std::find(unloaded.begin(), unloaded.end(), candidate.module) != unloaded.end();
        });
    const std::size_t kept = breakpoint.candidates.size();
    for (const Module* module : loaded) add_candidate_in(breakpoint, inferior, *module);
    if (dropped > 0) {
      if (!loaded.empty() || !drop_locations(breakpoint, unloaded)) relocate(breakpoint);
    } else if (breakpoint.candidates.size() > kept) {
      const auto added = add_locations(breakpoint, kept);
      if (!added) relocate(breakpoint);
      for (BreakpointLocation* location : added.value_or(std::vector<BreakpointLocation*>{})) {
        location->hidden_inlined = hidden_calls(inferior.modules(), location->code);
        check_condition(breakpoint.condition, *location);
      }
    }
    warn_of_invalid_conditions(breakpoint);
    update_sites_or_warn(breakpoint);
    for (const Module* module : loaded) explain(breakpoint, inferior, module, false);
  }
  if (!unloaded.empty()) offloader_->forget_addresses(by_number_);
}

void Breakpoints::inferior_ended(Inferior& inferior) {
  for (auto& [number, breakpoint] : by_number_) {
    if (breakpoint.watch && breakpoint.watch->inferior() == inferior.number())
      breakpoint.watch->forget_sites();
    for (BreakpointLocation& location : breakpoint.locations) {
      if (location.inferior == inferior.number()) location.site.reset();
    }
    std::erase_if(breakpoint.candidates, [&](const Breakpoint::Candidate& candidate) {
      return candidate.inferior == inferior.number() &&
             (inferior.is_device() ||
              (candidate.module != nullptr && candidate.module->kind() == ModuleKind::Jit));
    });
    relocate(breakpoint);
  }
}

void Breakpoints::explain_misses() {
  for (auto& [number, breakpoint] : all()) {
    explain(breakpoint, services_.inferiors().host(), nullptr, true);
    const std::optional<Dim3>& id = breakpoint.filter.work_item;
    if (id && breakpoint.is_enabled && breakpoint.hit_count == 0 && breakpoint.warnings.empty()) {
      warn_once(breakpoint,
                fmt::format("Breakpoint {}: work-item {{{}, {}, {}}} never reached it{}. Ids have X first, "
                            "the reverse of SYCL's order.",
                            number, (*id)[0], (*id)[1], (*id)[2],
                            breakpoint.condition.empty() ? "" : " with its condition true"));
    }
  }
}

void Breakpoints::arm_watchpoints() {
  offloader_->prepare(by_number_, has_user_changed_program_);
  const bool is_stale = std::exchange(has_user_changed_program_, false);
  for (auto& [number, breakpoint] : by_number_) {
    if (breakpoint.watch && breakpoint.is_enabled && (is_stale || !breakpoint.watch->is_armed()))
      breakpoint.watch->arm();
  }
}

void Breakpoints::resolve_indirect(Breakpoint& breakpoint, const Focus& focus) {
  const ModuleList& modules = services_.inferiors().at(focus.inferior).modules();
  bool has_moved = false;
  for (Breakpoint::Candidate& candidate : breakpoint.candidates) {
    for (CodeLocation& code : candidate.resolution.locations) {
      if (!code.is_indirect_function || candidate.inferior != focus.inferior) continue;
      const Type& address = builtin_type(BuiltinType::UnsignedLong);
      const Pc entry = load<Pc>(services_.context(focus)->call(code.pc, address, {}));
      const Module* module = modules.module_at(entry);
      code = location_at(modules, module != nullptr ? module->after_prologue(entry) : entry);
      has_moved = true;
    }
  }
  if (!has_moved) return;
  relocate(breakpoint);
  update_sites(breakpoint);
}

void Breakpoints::warn_once(Breakpoint& breakpoint, const std::string& message) {
  if (breakpoint.warnings.insert(message).second) services_.observer().on_warning(message);
}

void Breakpoints::find_candidates_of(Breakpoint& breakpoint, const Focus& focus) {
  breakpoint.candidates.clear();
  if (has_spec(breakpoint)) {
    breakpoint.candidates = find_candidates(breakpoint.spec, focus, services_);
    return;
  }
  const Inferior& host = services_.inferiors().host();
  for (const Module* module : host.modules().modules()) add_candidate_in(breakpoint, host, *module);
}

void Breakpoints::add_candidate_in(Breakpoint& breakpoint, const Inferior& inferior, const Module& module) {
  try {
    if (is_by_address(breakpoint)) {
      // The address may name a symbol of this module, or have been unmapped until now.
      if (!inferior.is_device() &&
          (breakpoint.candidates.empty() || breakpoint.candidates[0].module == nullptr))
        find_candidates_of(breakpoint, Focus{});
    } else if (has_spec(breakpoint)) {
      add_candidate(breakpoint.candidates, breakpoint.spec, inferior, module, services_.runtimes());
    } else if (const char* function = exception_function(breakpoint.kind)) {
      if (const std::optional<Symbol> symbol = module.find_symbol(function))
        breakpoint.candidates.push_back(
            {inferior.number(), &module, {{location_at(inferior.modules(), symbol->address)}}});
    }
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::Interrupted) throw;
    if (!is_by_address(breakpoint)) warn_once(breakpoint, fmt::format("{}: {}", module.path(), error.what()));
  }
}

// Chooses among the candidates again. A location that stays keeps its site and its state.
void Breakpoints::relocate(Breakpoint& breakpoint) {
  std::vector<BreakpointLocation> locations = choose_locations(breakpoint.candidates);
  std::map<std::pair<const Module*, Pc>, BreakpointLocation*> old;
  for (BreakpointLocation& location : breakpoint.locations)
    old[{location.code.module, location.code.pc}] = &location;
  for (BreakpointLocation& location : locations) {
    if (const auto kept = old.find({location.code.module, location.code.pc}); kept != old.end()) {
      location = std::move(*kept->second);
      continue;
    }
    location.hidden_inlined =
        hidden_calls(services_.inferiors().at(location.inferior).modules(), location.code);
    check_condition(breakpoint.condition, location);
    // In a new run the same code has another module and perhaps another address.
    for (const auto& [key, earlier] : old) {
      if (!earlier->is_enabled && key.first != nullptr && location.code.module != nullptr &&
          key.first->path() == location.code.module->path() &&
          key.first->file_address(key.second) == location.code.module->file_address(location.code.pc))
        location.is_enabled = false;
    }
  }
  breakpoint.locations = std::move(locations);
}

void Breakpoints::check_condition(const std::string& condition, BreakpointLocation& location) {
  location.condition.reset();
  location.condition_problem.clear();
  if (condition.empty() || location.code.is_indirect_function) return;
  const CodeLocation& code = location.code;
  LookupContext place = {code.module, code.scope};
  if (code.module != nullptr) {
    const Scope* innermost = code.module->describe(code.pc).scope;
    if (code.scope == nullptr || (innermost && &innermost->function_scope() == &code.scope->function_scope()))
      place.scope = innermost;
  }
  try {
    const std::unique_ptr<EvalContext> context = services_.context_at({location.inferior}, place);
    Expression expression = Expression::parse(condition, *context);
    expression.check_names(*context);
    location.condition = std::move(expression);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::Interrupted) throw;
    location.condition_problem = error.what();
  }
}

void Breakpoints::require_valid_condition(const Breakpoint& breakpoint, const std::string& condition) {
  if (condition.empty()) return;
  if (breakpoint.watch) {
    const auto context = services_.context_at({breakpoint.watch->inferior()}, breakpoint.watch->place());
    Expression::parse(condition, *context).check_names(*context);
  }
  std::string problem;
  for (const BreakpointLocation& location : breakpoint.locations) {
    BreakpointLocation trial = {location.inferior, location.code};
    check_condition(condition, trial);
    if (trial.condition_problem.empty()) return;
    problem = trial.condition_problem;
  }
  if (!problem.empty()) throw Error(ErrorKind::Usage, "{}", problem);
}

void Breakpoints::warn_of_invalid_conditions(Breakpoint& breakpoint) {
  for (std::size_t i = 0; i < breakpoint.locations.size(); i++) {
    const std::string& problem = breakpoint.locations[i].condition_problem;
    if (problem.empty()) continue;
    warn_once(breakpoint, fmt::format("failed to validate condition at location {}.{}, disabling: {}",
                                      breakpoint.number, i + 1, problem));
  }
}

void Breakpoints::update_sites(Breakpoint& breakpoint) {
  if (breakpoint.watch) return breakpoint.is_enabled ? breakpoint.watch->arm() : breakpoint.watch->disarm();
  std::string problem;
  for (BreakpointLocation& location : breakpoint.locations) {
    Inferior& inferior = services_.inferiors().at(location.inferior);
    if (!breakpoint.is_enabled || !location.is_enabled || !location.condition_problem.empty() ||
        inferior.target() == nullptr || !is_for(breakpoint.filter, location.inferior)) {
      location.site.reset();
    } else {
      try {
        offloader_->place(breakpoint, location);
      } catch (const Error& error) {
        problem = error.what();
      }
    }
  }
  if (!problem.empty())
    throw Error(ErrorKind::Memory, "Cannot insert breakpoint {}: {}", breakpoint.number, problem);
}

void Breakpoints::update_sites_or_warn(Breakpoint& breakpoint) {
  try {
    update_sites(breakpoint);
  } catch (const Error& error) {
    warn_once(breakpoint, error.what());
  }
}

void Breakpoints::explain(Breakpoint& breakpoint, const Inferior& inferior, const Module* loaded,
                          bool has_exited) {
  if (!has_spec(breakpoint) || is_by_address(breakpoint) || !breakpoint.is_enabled || breakpoint.was_reached)
    return;
  std::vector<CodeLocation> locations;
  for (const BreakpointLocation& location : breakpoint.locations) locations.push_back(location.code);
  const BreakpointReview review = {breakpoint.spec, locations, inferior.modules(), loaded, has_exited};
  for (const std::unique_ptr<Runtime>& runtime : services_.runtimes().all()) {
    if (const std::optional<std::string> reason = runtime->explain(review))
      return warn_once(breakpoint, fmt::format("Breakpoint {}: {}", breakpoint.number, *reason));
  }
}

}  // namespace lanedb
