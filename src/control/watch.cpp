#include "control/watch.h"

#include <algorithm>

#include "base/error.h"
#include "control/lane_view.h"
#include "stack/locate.h"
#include "target/target.h"
#include "values/parts.h"

namespace lanedb {
namespace {

// Larger values are compared by this much of their start.
constexpr std::uint64_t kMaxWatchedSize = std::uint64_t{1} << 24;
// x86-64 has four debug registers of eight bytes.
constexpr std::uint64_t kHardwareBytes = 32;

bool differ(const std::optional<Value>& first, const std::optional<Value>& second) {
  return first && second ? !first->has_same_contents(*second) : first.has_value() != second.has_value();
}

std::uint64_t total_size(const std::vector<MemoryRange>& ranges) {
  std::uint64_t size = 0;
  for (const MemoryRange& range : ranges) size += range.size;
  return size;
}

}  // namespace

Watch::Watch(const BreakpointRequest& request, const Focus& focus, Services& services, bool allows_hardware)
    : services_(services), kind_(request.kind), text_(request.text), owner_(focus) {
  if (home().is_device())
    throw Error(ErrorKind::Unsupported, "Watchpoints are not supported on this device.");
  const std::unique_ptr<EvalContext> context = services_.context(focus);
  place_ = context->place();
  expression_ = Expression::parse(request.text, *context);
  const Scope* scope = expression_->check_names(*context);
  if (request.watches_location) {
    location_ = referent(expression_->evaluate(*context));
    if (!location_->address())
      throw Error(ErrorKind::Usage, "Attempt to take address of value not located in memory.");
    text_ = "-location " + text_;
  } else if (scope != nullptr) {
    bind_to_frame(*scope, focus);
  }
  read(focus);
  if (dependencies_.memory.empty() && !dependencies_.uses_registers) {
    if (!value_) expression_->evaluate(*context).fetch();
    if (!text_.starts_with('$')) throw Error(ErrorKind::Usage, "Cannot watch constant value `{}'.", text_);
  }
  is_hardware_ = allows_hardware && !dependencies_.uses_registers && !dependencies_.memory.empty() &&
                 total_size(dependencies_.memory) <= kHardwareBytes;
  if (!is_hardware_ && kind_ != BreakpointKind::Write)
    throw Error(ErrorKind::Unsupported, "Expression cannot be implemented with read/access watchpoint.");
}

Watch::~Watch() {
  try {
    disarm();
  } catch (const Error&) {
    // The process has died, and its debug registers with it.
  }
}

void Watch::bind_to_frame(const Scope& scope, const Focus& focus) {
  if (!focus.thread) throw Error(ErrorKind::Usage, "No frame selected.");
  const Frame* frame = home().stack(focus.lane_ref()).frame(focus.level);
  if (const Frame* own = find_frame_of(scope, *frame)) frame = own;
  frame_ = frame->id();
  while (frame != nullptr && frame->id().cfa == frame_->cfa) frame = frame->caller();
  if (frame != nullptr) return_pc_ = frame->pc();
}

void Watch::arm() {
  if (home().target() == nullptr) return;
  // In a new run, the same file is another module.
  for (const Module* module : home().modules().modules()) {
    if (!frame_ && place_.module != nullptr && module->path() == place_.module->path())
      place_.module = module;
  }
  if (const std::optional<Focus> focus = frame_ ? find_frame() : any_focus()) read(*focus);
  place_sites();
  if (return_pc_) return_site_ = home().sites().lease(*return_pc_);
  is_armed_ = true;
}

void Watch::disarm() {
  const std::vector<SiteId> sites = sites_;
  forget_sites();
  if (home().target() == nullptr) return;
  for (SiteId site : sites) home().target()->remove(site);
}

void Watch::forget_sites() {
  is_armed_ = false;
  sites_.clear();
  watched_.clear();
  return_site_.reset();
}

void Watch::place_sites() {
  if (!is_hardware_ || watched_ == dependencies_.memory) return;
  Target& target = *home().target();
  for (SiteId site : std::exchange(sites_, {})) target.remove(site);
  watched_ = dependencies_.memory;
  const SiteKind own_kind = kind_ == BreakpointKind::Write  ? SiteKind::Write
                            : kind_ == BreakpointKind::Read ? SiteKind::Read
                                                            : SiteKind::Access;
  try {
    for (auto range = watched_.begin(); range != watched_.end(); ++range) {
      if (range->size == 0 || std::find(range + 1, watched_.end(), *range) != watched_.end()) continue;
      // What was read on the way to the value matters only when it changes.
      const SiteKind kind = range + 1 == watched_.end() ? own_kind : SiteKind::Write;
      sites_.push_back(target.insert({kind, range->address, range->size}));
    }
  } catch (const Error& error) {
    for (SiteId site : std::exchange(sites_, {})) target.remove(site);
    watched_.clear();
    if (error.kind() != ErrorKind::Unsupported || kind_ != BreakpointKind::Write) throw;
    is_hardware_ = false;
  }
}

void Watch::read(const Focus& focus) {
  // A name must not come to mean a local of whatever code touches the value.
  const std::unique_ptr<EvalContext> context = services_.context_at(focus, place_);
  dependencies_ = {};
  try {
    Value value;
    if (location_) {
      const unsigned bits = location_->bit_size();
      value = Value::at(location_->type(), *location_->address(), context->viewpoint());
      dependencies_.memory = {
          {*value.address(), bits == 0 ? value.size() : (location_->bit_offset() + bits + 7) / 8}};
      if (bits != 0) value = value.bit_field(value.type(), location_->bit_offset(), bits);
    } else {
      value = expression_->evaluate(*context, dependencies_);
    }
    value_ = value.snapshot(kMaxWatchedSize);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::Interrupted) throw;
    value_.reset();
  }
}

bool Watch::owns_any(std::span<const SiteId> sites) const {
  return std::find_first_of(sites.begin(), sites.end(), sites_.begin(), sites_.end()) != sites.end();
}

bool Watch::ends_at(ThreadKey thread, Pc pc) {
  return pc == return_pc_ && thread == owner_.key() && !find_frame();
}

std::optional<WatchReport> Watch::check(ThreadKey thread, std::span<const SiteId> fired) {
  WatchReport report = {.expression = text_, .is_hardware = is_hardware_, .old_value = value_};
  if (frame_ && !find_frame()) {
    report.has_left_scope = true;
    return report;
  }
  const Focus focus = focus_for(thread);
  // Once the epilogue has taken the frame down, its locals cannot be found and would seem to have changed.
  if (frame_ && focus.level == 0 && is_about_to_return(focus)) return std::nullopt;
  // The last site is on the value itself. A write to a pointer that leads there is no access to it.
  const bool was_accessed =
      !sites_.empty() && std::find(fired.begin(), fired.end(), sites_.back()) != fired.end();
  read(focus);
  place_sites();
  if (kind_ != BreakpointKind::Write && !was_accessed) return std::nullopt;
  report.new_value = value_;
  report.has_changed = differ(report.old_value, value_);
  if (kind_ == BreakpointKind::Read) report.has_changed = false;
  return report.has_changed || kind_ != BreakpointKind::Write ? std::optional(report) : std::nullopt;
}

bool Watch::is_about_to_return(const Focus& focus) const {
  const std::optional<Instruction> instruction = instruction_at(home(), focus.lane_ref());
  return instruction && instruction->kind == InstructionKind::Return;
}

Focus Watch::focus_for(ThreadKey thread) {
  if (frame_) return find_frame().value_or(owner_);
  return {thread.inferior, thread.thread};
}

std::optional<Focus> Watch::find_frame() {
  if (!home().target()->is_alive(*owner_.thread)) return std::nullopt;
  const Frame* frame = home().stack(owner_.lane_ref()).find(*frame_);
  if (frame == nullptr) return std::nullopt;
  Focus focus = owner_;
  focus.level = frame->level();
  return focus;
}

Focus Watch::any_focus() const {
  Target& target = *home().target();
  if (owner_.thread && target.is_alive(*owner_.thread) && !target.is_running(*owner_.thread))
    return {owner_.inferior, owner_.thread};
  for (ThreadId thread : target.threads()) {
    if (!target.is_running(thread)) return {owner_.inferior, thread};
  }
  return {owner_.inferior};
}

}  // namespace lanedb
