#include "control/watch.h"

#include <algorithm>

#include "base/error.h"
#include "control/lane_view.h"
#include "stack/locate.h"
#include "target/timeline.h"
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

bool is_among(std::span<const SiteId> sites, SiteId site) {
  return std::find(sites.begin(), sites.end(), site) != sites.end();
}

}  // namespace

Watch::Watch(const BreakpointRequest& request, const Focus& focus, Services& services, bool allows_hardware)
    : services_(services), kind_(request.kind), text_(request.text), owner_(focus) {
  is_from_device_ = home().is_device();
  if (home().target() != nullptr && !home().target()->info().core_file.empty())
    throw Error(ErrorKind::Unsupported,
                "Cannot watch anything in a core file: the program is not being run.");
  if (is_from_device_ && home().target()->timeline() == nullptr)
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
    // Global memory is the host's, and is there between launches too.
    if (is_from_device_ && !is_in_lane_memory(*location_->address())) owner_ = {};
  } else if (scope != nullptr) {
    bind_to_frame(*scope, focus);
  }
  read(home().is_device() || !is_from_device_ ? focus : owner_);
  if (dependencies_.memory.empty() && !dependencies_.uses_registers) {
    if (!value_) expression_->evaluate(*context).fetch();
    if (!text_.starts_with('$')) throw Error(ErrorKind::Usage, "Cannot watch constant value `{}'.", text_);
  }
  is_in_lane_memory_ = home().is_device() &&
                       std::any_of(dependencies_.memory.begin(), dependencies_.memory.end(),
                                   [](const MemoryRange& range) { return is_in_lane_memory(range.address); });
  if (home().is_device() && !frame_ && dependencies_.uses_registers)
    bind_to_frame(*home().stack(focus.lane_ref()).frame(focus.level));
  is_hardware_ =
      is_from_device_ || (allows_hardware && !dependencies_.uses_registers && !dependencies_.memory.empty() &&
                          total_size(dependencies_.memory) <= kHardwareBytes);
  if (!is_hardware_ && allows_hardware) is_hardware_ = leave_to_devices();
  const bool is_in_register =
      is_from_device_ && (dependencies_.memory.empty() ||
                          (dependencies_.uses_registers && !expression_->evaluate(*context).address()));
  if ((!is_hardware_ || is_in_register) && kind_ != BreakpointKind::Write)
    throw Error(ErrorKind::Unsupported, "Expression cannot be implemented with read/access watchpoint.");
}

Watch::~Watch() {
  try {
    disarm();
  } catch (const Error&) {
    // The process has died, and its debug registers with it.
  }
}

// Stepping the host through an OpenCL runtime would take hours, and it is the kernels that matter.
bool Watch::leave_to_devices() {
  Target* host = home().target();
  if (!value_ || !value_->address() || host == nullptr) return false;
  try {
    host->remove(
        host->insert({SiteKind::Write, *value_->address(), std::max(value_->size(), 2 * kHardwareBytes)}));
    return false;
  } catch (const Error& error) {
    if (dynamic_cast<const OnlyDeviceCanWatch*>(&error) == nullptr) return false;
  }
  if (!location_) text_ = "-location " + text_;
  location_ = value_;
  is_from_device_ = true;
  frame_.reset();
  return_pc_.reset();
  read(owner_ = {});
  services_.observer().on_warning(
      "the processor has no room for this watchpoint, so it sees kernels on the virtual GPU, and not the "
      "host.");
  return true;
}

void Watch::bind_to_frame(const Scope& scope, const Focus& focus) {
  if (!focus.thread) throw Error(ErrorKind::Usage, "No frame selected.");
  const Frame* frame = home().stack(focus.lane_ref()).frame(focus.level);
  const Frame* own = find_frame_of(scope, *frame);
  bind_to_frame(own != nullptr ? *own : *frame);
}

void Watch::bind_to_frame(const Frame& own) {
  frame_ = own.id();
  if (home().is_device()) {
    depth_ = physical_depth(own);
    return;
  }
  const Frame* frame = &own;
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

void Watch::catch_up() {
  if (home().target() == nullptr) return;
  // Nothing has seen what the host did to it, and that must not be laid at a work-item's door.
  if (is_from_device_ && sites_.empty()) return arm();
  if (is_armed_ && device_sites_.empty()) {
    for (Inferior* inferior : services_.inferiors().current()) place_device_sites(*inferior);
  }
}

void Watch::disarm() {
  remove_sites();
  forget_sites();
}

void Watch::remove_sites() {
  Target* host = services_.inferiors().host().target();
  for (SiteId site : std::exchange(sites_, {})) {
    if (host != nullptr) host->remove(site);
  }
  for (const DeviceSite& site : std::exchange(device_sites_, {})) {
    if (Target* device = services_.inferiors().at(site.inferior).target()) device->remove(site.id);
  }
  watched_.clear();
}

void Watch::forget_sites() {
  is_armed_ = false;
  sites_.clear();
  device_sites_.clear();
  watched_.clear();
  return_site_.reset();
}

// What was read on the way to the value matters only when it changes.
SiteKind Watch::kind_for(const MemoryRange& range) const {
  if (kind_ == BreakpointKind::Write || &range != &watched_.back()) return SiteKind::Write;
  return kind_ == BreakpointKind::Read ? SiteKind::Read : SiteKind::Access;
}

void Watch::place_sites() {
  std::vector<MemoryRange> wanted;
  for (auto range = dependencies_.memory.begin(); range != dependencies_.memory.end(); ++range) {
    if (range->size != 0 &&
        std::find(range + 1, dependencies_.memory.end(), *range) == dependencies_.memory.end())
      wanted.push_back(*range);
  }
  if (is_armed_ && wanted == watched_) return;
  // Its owner is out of reach for now, further along in history.
  if (is_in_lane_memory_ && !home().target()->is_alive(*owner_.thread) && is_armed_) return;
  remove_sites();
  watched_ = std::move(wanted);
  if (is_hardware_) place_host_sites();
  for (Inferior* inferior : services_.inferiors().current()) place_device_sites(*inferior);
}

void Watch::place_host_sites() {
  Target& host = *services_.inferiors().host().target();
  // A work-item's frame is gone before the host could do much.
  if (is_from_device_ && (is_bound_to_frame() || total_size(watched_) > kHardwareBytes)) return;
  try {
    for (const MemoryRange& range : watched_)
      sites_.push_back(host.insert({kind_for(range), generic_address(range.address.offset), range.size}));
  } catch (const Error& error) {
    for (SiteId site : std::exchange(sites_, {})) host.remove(site);
    if (is_from_device_) return;
    if (error.kind() == ErrorKind::Unsupported && leave_to_devices()) {
      watched_ = dependencies_.memory;
      return;
    }
    if (error.kind() != ErrorKind::Unsupported || kind_ != BreakpointKind::Write) {
      watched_.clear();
      throw;
    }
    is_hardware_ = false;
  }
}

void Watch::place_device_sites(Inferior& device) {
  Timeline* timeline = device.target()->timeline();
  if (timeline == nullptr ||
      (is_bound_to_frame() && &device == &home() && !device.target()->is_alive(*owner_.thread)))
    return;
  const LaneRef owner = owner_.lane_ref();
  for (const MemoryRange& range : watched_) {
    device_sites_.push_back({device.number(),
                             timeline->watch(owner, {kind_for(range), range.address, range.size}),
                             &range == &watched_.back()});
  }
  if (&device != &home() || !frame_) return;
  device_sites_.push_back({device.number(), timeline->watch_frame(owner, depth_, false)});
  if (dependencies_.uses_registers || !value_)
    device_sites_.push_back({device.number(), timeline->watch_frame(owner, depth_, true)});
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
  return std::any_of(sites.begin(), sites.end(), [&](SiteId site) {
    return is_among(sites_, site) || std::any_of(device_sites_.begin(), device_sites_.end(),
                                                 [&](const DeviceSite& own) { return own.id == site; });
  });
}

bool Watch::ends_at(ThreadKey thread, Pc pc) {
  return pc == return_pc_ && thread == owner_.key() && !find_frame();
}

bool Watch::has_left_scope(ThreadKey accessor) {
  if (frame_) return !find_frame();
  return is_in_lane_memory_ && !home().target()->is_alive(accessor.thread);
}

// Returns whether the value itself was touched. A write to a pointer that leads there is no access to it.
bool Watch::note_access(ThreadKey thread, std::span<const SiteId> fired) {
  Timeline* timeline = services_.inferiors().at(thread.inferior).target()->timeline();
  lanes_ = LaneMask::only(0);
  if (timeline == nullptr) return !sites_.empty() && is_among(fired, sites_.back());
  lanes_ = {};
  for (auto site = device_sites_.rbegin(); site != device_sites_.rend(); ++site) {
    if (!is_among(fired, site->id)) continue;
    lanes_ = timeline->lanes_at(site->id);
    if (site->is_on_value) return true;
  }
  return false;
}

std::optional<WatchReport> Watch::check(ThreadKey thread, std::span<const SiteId> fired) {
  WatchReport report = {.expression = text_, .is_hardware = is_hardware_, .old_value = value_};
  const bool was_accessed = note_access(thread, fired);
  if (has_left_scope(thread)) {
    report.has_left_scope = true;
    return report;
  }
  const Focus focus = reading_focus(thread);
  // Once the epilogue has taken the frame down, its locals cannot be found and would seem to have changed.
  if (frame_ && !home().is_device() && focus.level == 0 && is_about_to_return(focus)) return std::nullopt;
  const bool was_readable = value_.has_value();
  read(focus);
  // An optimised kernel's variable comes and goes without changing.
  if (is_from_device_ && frame_ && was_readable && (!value_ || value_->is_wholly_absent()) && !was_accessed) {
    value_ = report.old_value;
    return std::nullopt;
  }
  place_sites();
  if (kind_ != BreakpointKind::Write && !was_accessed) return std::nullopt;
  report.new_value = value_;
  report.has_changed = differ(report.old_value, value_);
  // The write may have been to the part that is not compared.
  if (kind_ == BreakpointKind::Write && was_accessed && value_ && value_->size() > kMaxWatchedSize)
    report.has_changed = true;
  if (kind_ == BreakpointKind::Read) report.has_changed = false;
  return report.has_changed || kind_ != BreakpointKind::Write ? std::optional(report) : std::nullopt;
}

bool Watch::is_about_to_return(const Focus& focus) const {
  const std::optional<Instruction> instruction = instruction_at(home(), focus.lane_ref());
  return instruction && instruction->kind == InstructionKind::Return;
}

Focus Watch::reading_focus(ThreadKey accessor) {
  if (frame_) return find_frame().value_or(owner_);
  if (accessor.inferior != owner_.inferior) return {owner_.inferior};
  // Local memory is watched for as long as any thread of its work-group lives.
  return {accessor.inferior, accessor.thread, lanes_.empty() ? 0 : lanes_.lowest()};
}

Focus Watch::focus_for(ThreadKey thread, int lane) {
  if (frame_) return find_frame().value_or(owner_);
  Focus focus = {thread.inferior, thread.thread, lane};
  Inferior& inferior = services_.inferiors().at(thread.inferior);
  if (inferior.is_device())
    focus.level = user_frame_level(inferior.stack(focus.lane_ref()), services_.runtimes());
  return focus;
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
  if (owner_.thread && target.is_alive(*owner_.thread) &&
      (home().is_device() || !target.is_running(*owner_.thread)))
    return {owner_.inferior, owner_.thread, owner_.lane};
  if (is_from_device_) return {owner_.inferior};
  for (ThreadId thread : target.threads()) {
    if (!target.is_running(thread)) return {owner_.inferior, thread};
  }
  return {owner_.inferior};
}

}  // namespace lanedb
