#include "stack/frame_environment.h"

#include "arch/architecture.h"
#include "base/error.h"
#include "stack/activation.h"
#include "stack/call_sites.h"
#include "stack/unwind.h"

namespace lanedb {
namespace {

constexpr int kMaxDepth = 12;

// The innermost frame of the activation that called the frame's own.
const Frame* calling_frame(const Frame& frame) {
  const Frame* caller = &frame;
  while (caller && &caller->activation() == &frame.activation()) caller = caller->caller();
  return caller;
}

}  // namespace

FrameEnvironment::FrameEnvironment(const Module& module, const Frame& frame, int depth)
    : module_(module),
      modules_(frame.stack().modules()),
      target_(&frame.stack().target()),
      lane_(frame.stack().lane()),
      frame_(frame.place().module == &module ? &frame : nullptr),
      depth_(depth) {}

FrameEnvironment::FrameEnvironment(const Module& module, const ModuleList& modules, Target* target,
                                   LaneRef lane)
    : module_(module), modules_(modules), target_(target), lane_(lane) {}

Bytes FrameEnvironment::read_memory(Address address, std::size_t size) const {
  if (target_) return read_exactly(*target_, lane_, address, size);
  Bytes bytes(size);
  if (modules_.read(address.offset, bytes) != size)
    throw Error(ErrorKind::Memory, "Cannot access memory at address {:#x}", address.offset);
  return bytes;
}

std::optional<Bytes> FrameEnvironment::read_register(Register id) const {
  if (!frame_) return std::nullopt;
  std::optional<Bytes> bytes = frame_->read_register(id);
  if (bytes || !has_spared_registers_ || target_->architecture().is_callee_saved(id)) return bytes;
  return frame_->activation().last_interrupted().read_register(id);
}

FrameEnvironment FrameEnvironment::with_spared_registers() const {
  FrameEnvironment copy = *this;
  copy.has_spared_registers_ = true;
  return copy;
}

std::optional<Address> FrameEnvironment::cfa() const {
  return frame_ ? frame_->cfa() : std::nullopt;
}

std::optional<Address> FrameEnvironment::frame_address(std::uint64_t offset) const {
  if (!frame_ || depth_ > kMaxDepth) return std::nullopt;
  const Activation& activation = frame_->activation();
  if (activation.device) return activation.device->base + offset;
  const Function* function = frame_->place().function;
  if (!function || activation.tail_depth != 0) return std::nullopt;
  const LocationProgram& program = function->frame_base().at(module_.file_address(frame_->lookup_pc()));
  const std::optional<MachineValue> base = compute(program, FrameEnvironment(module_, *frame_, depth_ + 1));
  if (!base) return std::nullopt;
  // Until the prologue has run, only what the caller put on the stack can be found, and only from the CFA.
  const bool is_fixed = program.size() == 1 && program.front().op == Op::Cfa;
  if (!(is_fixed && static_cast<std::int64_t>(offset) >= 0) && frame_->is_in_prologue()) return std::nullopt;
  // After the epilogue, a frame pointer is the caller's again.
  if (!is_fixed && activation.was_interrupted() && activation.cfa && base->word() > activation.cfa->offset)
    return std::nullopt;
  return base->address() + offset;
}

std::optional<Address> FrameEnvironment::thread_local_address(std::uint64_t offset) const {
  if (!target_)
    throw Error(ErrorKind::Usage,
                "Cannot find thread-local storage for process 0, executable file {}: no process.",
                module_.path());
  const std::optional<Address> address = target_->thread_local_address(lane_.thread, module_.id(), offset);
  if (!address)
    throw Error(ErrorKind::Unavailable,
                "The inferior has not yet allocated storage for thread-local variables in `{}' for {}",
                module_.path(), target_->describe(lane_.thread).target_id);
  return address;
}

std::optional<MachineValue> FrameEnvironment::entry_value(const Operation& operation) const {
  const Frame* caller = frame_ && depth_ <= kMaxDepth ? calling_frame(*frame_) : nullptr;
  const CallSite* site = caller ? call_site_at(caller->place(), caller->pc()) : nullptr;
  if (!site || caller->activation().was_interrupted()) return std::nullopt;
  FrameEnvironment there(*caller->place().module, *caller, depth_ + 1);
  there.has_spared_registers_ = caller->activation().tail_depth == 0 &&
                                caller->place().function->unit->info().producer.starts_with("GNU ");
  try {
    const Pc entry = frame_->activation().function;
    if (!calls_directly(modules_, there.module(), *site, frame_->place())) {
      const std::optional<MachineValue> target = compute(site->callee_address, there);
      if (!target || target->word() != entry) return std::nullopt;
    }
    if (may_tail_call_itself(modules_, entry)) return std::nullopt;
    for (const CallSite::Argument& argument : site->arguments)
      if (operation.op == Op::Parameter ? argument.parameter_key == operation.a
                                        : argument.in_register == Register(operation.a))
        return compute(operation.b == 1 ? argument.pointee : argument.value, there);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::Memory) throw;
  }
  return std::nullopt;
}

}  // namespace lanedb
