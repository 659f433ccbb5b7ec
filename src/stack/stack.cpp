#include "stack/stack.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "arch/architecture.h"
#include "base/error.h"
#include "base/interrupt.h"
#include "stack/activation.h"
#include "stack/call_sites.h"
#include "stack/unwind.h"

namespace lanedb {
namespace {

constexpr std::size_t kMaxActivations = 2'000'000;

void place_on_device(Activation& activation, const std::vector<DeviceFrame>& frames, std::size_t index) {
  activation.device = frames[index];
  activation.cfa = frames[index].base;
  activation.position = std::numeric_limits<std::uint32_t>::max() - (frames.size() - index);
  activation.function = activation.place().function_entry().value_or(0);
}

// For a caller that lies no further out than its callee. A real stack does that only where it moves to
// another, as coroutines and signal handlers do.
bool goes_in_circles(const std::vector<std::unique_ptr<Activation>>& inner, const Activation& caller) {
  constexpr int kMostMoves = 1000;
  int moves = 0;
  for (std::size_t i = 0; i < inner.size(); ++i) {
    if (inner[i]->position == caller.position && inner[i]->function == caller.function) return true;
    if (i > 0 && inner[i]->position < inner[i - 1]->position) ++moves;
  }
  return moves > kMostMoves;
}

bool starts_at(const Scope& call, FileAddress address) {
  return call.entry == address || !call.contains(FileAddress{raw(address) - 1});
}

std::vector<const Scope*> inlined_calls_starting_at(const CodePlace& place) {
  std::vector<const Scope*> calls;
  for (const Scope* scope = place.scope; scope; scope = scope->parent) {
    if (scope->kind != ScopeKind::InlinedCall) continue;
    if (!starts_at(*scope, place.module->file_address(place.pc))) break;
    calls.push_back(scope);
  }
  return calls;
}

}  // namespace

std::vector<const Scope*> inlined_calls_starting_at(const ModuleList& modules, Pc pc) {
  return inlined_calls_starting_at(modules.describe(pc));
}

Stack::Stack(Target& target, const ModuleList& modules, LaneRef lane, int hidden_inlined)
    : target_(target), modules_(modules), lane_(lane), hidden_inlined_(hidden_inlined) {}

Stack::~Stack() = default;

const Frame& Stack::top() {
  if (!frames_.empty()) return frames_.front();
  auto activation = std::make_unique<Activation>(target_, modules_, lane_);
  const int most = static_cast<int>(inlined_calls_starting_at(activation->place()).size());
  hidden_inlined_ = std::clamp(hidden_inlined_, 0, most);
  if (std::optional<std::vector<DeviceFrame>> frames = target_.call_stack(lane_)) {
    device_frames_ = frames->empty() ? std::vector<DeviceFrame>{{activation->pc()}} : std::move(*frames);
    place_on_device(*activation, device_frames_, 0);
  } else if (std::optional<UnwindRow> row = prepare_to_unwind(*activation)) {
    last_row_ = std::make_unique<UnwindRow>(std::move(*row));
  }
  add(std::move(activation));
  return frames_.front();
}

void Stack::add(std::unique_ptr<Activation> activation) {
  int hidden = activations_.empty() ? hidden_inlined_ : 0;
  Frame frame;
  frame.stack_ = this;
  frame.activation_ = activation.get();
  frame.pc_ = activation->pc();
  frame.place_ = activation->place();
  while (frame.place_.scope && frame.place_.scope->function_scope().kind == ScopeKind::InlinedCall &&
         frame.place_.scope->function_scope().parent) {
    frame.kind_ = FrameKind::Inlined;
    frame.level_ = frames_.size();
    if (hidden-- <= 0) frames_.push_back(frame);
    const Scope& call = frame.place_.scope->function_scope();
    frame.has_inlined_callee_ = true;
    frame.place_.scope = call.parent;
    frame.place_.line.reset();
    if (call.call_site.file)
      frame.place_.line = LineInfo{call.call_site.file, call.call_site.line, 0, {frame.pc_, frame.pc_}};
  }
  frame.kind_ = activation->is_signal_frame   ? FrameKind::Signal
                : activation->tail_depth != 0 ? FrameKind::TailCall
                                              : FrameKind::Physical;
  frame.level_ = frames_.size();
  frames_.push_back(frame);
  activations_.push_back(std::move(activation));
}

std::unique_ptr<Activation> Stack::find_caller() {
  const Activation& callee = *activations_.back();
  if (!device_frames_.empty()) {
    const std::size_t index = activations_.size();
    if (index == device_frames_.size()) return nullptr;
    const Pc pc = device_frames_[index].pc;
    auto caller = std::make_unique<Activation>(
        callee, pc, false,
        Activation::Homes{{target_.architecture().pc_register(), {RegisterHome::Kind::Known, pc}}});
    place_on_device(*caller, device_frames_, index);
    return caller;
  }
  if (!last_row_) {
    std::uint8_t code = 0;
    if (!callee.was_interrupted() &&
        target_.read(lane_, generic_address(callee.pc()), mutable_view_of(code)) == 0)
      stop_reason_ =
          fmt::format("there is no code at the return address {:#x} (corrupt stack?)", callee.pc());
    return nullptr;
  }
  Unwound unwound = unwind(callee, *last_row_);
  stop_reason_ = std::move(unwound.problem);
  if (!unwound.caller) return nullptr;
  Activation& caller = *unwound.caller;
  std::optional<UnwindRow> row = prepare_to_unwind(caller);
  last_row_ = row ? std::make_unique<UnwindRow>(std::move(*row)) : nullptr;
  if (!caller.cfa) caller.position = callee.position + 1;
  // A handler may run on another stack, so only a signal frame may break the order.
  const bool is_ordinary = !callee.is_signal_frame && !caller.is_signal_frame;
  if (caller.position == callee.position && caller.function == callee.function) {
    stop_reason_ = "previous frame identical to this frame (corrupt stack?)";
  } else if (caller.position <= callee.position &&
             ((is_ordinary && caller.position < callee.position && !caller.place().symbol) ||
              goes_in_circles(activations_, caller))) {
    stop_reason_ = "previous frame inner to this frame (corrupt stack?)";
  } else if (activations_.size() >= kMaxActivations) {
    stop_reason_ = fmt::format("more than {} frames, which is the most that are read", kMaxActivations);
  }
  return stop_reason_.empty() ? std::move(unwound.caller) : nullptr;
}

void Stack::add_tail_calls(const Activation& callee, const Activation& caller) {
  const std::optional<Register> stack_register = target_.architecture().stack_register();
  const CallSite* site = caller.was_interrupted() ? nullptr : call_site_at(caller.place(), caller.pc());
  if (!site || !stack_register || !callee.cfa ||
      calls_directly(modules_, *caller.place().module, *site, callee.place()))
    return;
  const std::optional<Pc> first = callee_of(modules_, *caller.place().module, *site);
  const std::vector<Pc> jumps =
      first ? tail_calls_between(modules_, *first, callee.function) : std::vector<Pc>{};
  int depth = 0;
  for (auto jump = jumps.rbegin(); jump != jumps.rend(); ++jump) {
    // At its jump it had restored the caller's registers, and had only the return address left on the stack.
    Activation::Homes homes{{target_.architecture().pc_register(), {RegisterHome::Kind::Known, *jump}},
                            {*stack_register, {RegisterHome::Kind::Known, callee.cfa->offset - sizeof(Pc)}}};
    homes.insert(homes.end(), caller.homes().begin(), caller.homes().end());
    auto replaced = std::make_unique<Activation>(callee, *jump, false, std::move(homes));
    replaced->cfa = callee.cfa;
    replaced->position = callee.position;
    replaced->function = replaced->place().function_entry().value_or(0);
    replaced->tail_depth = ++depth;
    add(std::move(replaced));
  }
}

bool Stack::unwind_one() {
  if (is_complete_) return false;
  check_interrupt();
  std::unique_ptr<Activation> caller = find_caller();
  is_complete_ = !caller;
  if (is_complete_) return false;
  add_tail_calls(*activations_.back(), *caller);
  add(std::move(caller));
  return true;
}

const Frame* Stack::frame(std::size_t level) {
  top();
  while (level >= frames_.size())
    if (!unwind_one()) return nullptr;
  return &frames_[level];
}

const Frame* Stack::find(const FrameId& id) {
  // Past a signal frame may lie another stack, with lower addresses, and there is no telling that a frame is
  // in a handler without unwinding it. So look a little further than the order alone would require.
  constexpr int kLookAhead = 32;
  int beyond = 0;
  for (const Frame* next = &top(); next && beyond < kLookAhead; next = next->caller()) {
    if (next->id() == id) return next;
    beyond = next->id().cfa > id.cfa ? beyond + 1 : 0;
    if (beyond > 0 && next->id().cfa - id.cfa < (1 << 16)) break;
  }
  return nullptr;
}

std::size_t Stack::size() {
  frame(std::numeric_limits<std::size_t>::max());
  return frames_.size();
}

void Stack::pop(const Frame& frame) {
  if (frame.kind() == FrameKind::Inlined)
    throw Error(ErrorKind::Usage, "Can not force return from an inlined function.");
  if (!device_frames_.empty()) throw Error(ErrorKind::Unsupported, "Can not force a return on this device.");
  const Frame* caller = frame.caller();
  while (caller && caller->activation().tail_depth != 0) caller = caller->caller();
  if (!caller) throw Error(ErrorKind::Usage, "Cannot pop the outermost frame.");
  std::vector<std::pair<Register, Bytes>> values;
  for (const auto& entry : caller->activation().homes())
    if (std::optional<Bytes> value = caller->read_register(entry.first))
      values.emplace_back(entry.first, std::move(*value));
  for (const auto& [id, value] : values) target_.write_register(lane_, id, value);
}

}  // namespace lanedb
