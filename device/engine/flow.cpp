#include "device/engine/flow.h"

#include <algorithm>

#include "base/lanes.h"
#include "device/engine/allocations.h"
#include "device/engine/faults.h"
#include "device/engine/sites.h"
#include "device/engine/traces.h"
#include "device/engine/vectors.h"

namespace lanedb::engine {
namespace {

// By then an operation's branches have shown which way they go.
constexpr std::uint8_t heat_of_a_trace = 6;

const Op* const nowhere = reinterpret_cast<const Op*>(UINTPTR_MAX);

const Op* target_of(const Op* op, Operand distance) {
  return op + static_cast<Distance>(distance);
}

const Op* lowest_waiting(const Thread& thread) {
  return thread.path_count > thread.frame().first_path ? thread.paths[thread.path_count - 1].op : nowhere;
}

void wait_at(Thread& thread, const Op* op, Mask lanes) {
  Path* const first = &thread.paths[thread.frame().first_path];
  Path* const end = &thread.paths[thread.path_count];
  Path* place = end;
  while (place != first && place[-1].op < op) --place;
  if (place != first && place[-1].op == op) {
    place[-1].lanes |= lanes;
    return;
  }
  for (Path* later = end; later != place; --later) *later = later[-1];
  *place = {op, lanes};
  ++thread.path_count;
}

[[gnu::always_inline]] inline const Op* take_lowest_path(Machine& machine) {
  Thread& thread = *machine.thread;
  const Path path = thread.paths[--thread.path_count];
  machine.waiting = lowest_waiting(thread);
  set_active(machine, path.lanes);
  return path.op;
}

[[gnu::always_inline]] inline const Op* go_to(Machine& machine, const Op* target) {
  if (target < machine.waiting) return target;
  Thread& thread = *machine.thread;
  if (target == machine.waiting)
    thread.paths[thread.path_count - 1].lanes |= machine.active;
  else
    wait_at(thread, target, machine.active);
  return take_lowest_path(machine);
}

const Op* spend(Machine& machine, std::int64_t cost, const Op* next) {
  machine.budget -= cost;
  return machine.budget > 0 ? next : suspend(machine, next, abi::Stop::None);
}

[[gnu::always_inline]] inline const Op* jump(Machine& machine, const Op* op) {
  return go_to(machine, target_of(op, op->a));
}

[[gnu::always_inline]] inline const Op* branch(Machine& machine, const Op* op) {
  const U32x8* condition = as_chunks(machine.at(op->c));
  Mask taken = 0;
  for (unsigned chunk = 0; chunk < machine.width / 8; ++chunk)
    taken |= sign_bits(condition[chunk] << 31) << 8 * chunk;
  taken &= machine.active;
  op->hint += (taken == machine.active) - (taken == 0);
  if (taken == machine.active) return go_to(machine, target_of(op, op->a));
  if (taken == 0) return go_to(machine, target_of(op, op->b));
  Path first{target_of(op, op->a), taken};
  Path second{target_of(op, op->b), machine.active & ~taken};
  if (second.op < first.op) std::swap(first, second);
  wait_at(*machine.thread, second.op, second.lanes);
  machine.waiting = std::min(machine.waiting, second.op);
  set_active(machine, first.lanes);
  return go_to(machine, first.op);
}

[[gnu::cold, gnu::noinline]] const Op* overflow_stack(Machine& machine, const Op* op) {
  return fault(machine, op, abi::Stop::StackOverflow, machine.active, "stack overflow");
}

[[gnu::always_inline]] inline bool add_frame(Thread& thread, const Function& function, const Op* call,
                                             Mask lanes) {
  const std::uint32_t base = (thread.top + function.frame_alignment - 1) & -function.frame_alignment;
  if (thread.frame_count == abi::max_frames || std::uint64_t{base} + function.frame_size > thread.stack_size)
    return false;
  thread.frames[thread.frame_count++] = {&function, call, base, thread.top, thread.path_count, lanes, lanes};
  thread.top = base + function.frame_size;
  return true;
}

[[gnu::always_inline]] inline const Op* call(Machine& machine, const Op* op) {
  const auto& detail = detail_of<CallDetail>(op);
  const Function& callee = *detail.callee;
  if (!add_frame(*machine.thread, callee, op, machine.active)) return overflow_stack(machine, op);
  std::uint8_t* frame = machine.frame_of(*machine.thread);
  const Chunks chunks(machine);
  U32x8* parameter = as_chunks(frame);
  for (const Operand argument : detail.arguments) {
    chunks.copy(parameter, as_chunks(machine.at(argument)), 1);
    parameter += chunks.count;
  }
  machine.bases[0] = frame;
  machine.waiting = nowhere;
  return spend(machine, static_cast<std::int64_t>(callee.ops.size()), callee.ops.data());
}

[[gnu::always_inline]] inline const Op* leave(Machine& machine, const Op* op) {
  Thread& thread = *machine.thread;
  Frame& frame = thread.frame();
  const bool is_kernel = thread.frame_count == 1;
  std::uint8_t* caller = is_kernel ? nullptr : thread.stack + std::size_t{(&frame)[-1].base} * machine.width;
  if (!is_kernel) {
    const Chunks chunks(machine);
    chunks.copy(as_chunks(caller + frame.call->result), as_chunks(machine.at(op->a)), op->number);
    chunks.copy(as_chunks(caller + frame.call->b), as_chunks(machine.at(op->b)),
                std::min(op->c, frame.call->c));
  }
  frame.lanes &= ~machine.active;
  if (frame.lanes != 0) return take_lowest_path(machine);
  if (is_kernel) {
    thread.is_finished = true;
    return suspend(machine, op, abi::Stop::None);
  }
  --thread.frame_count;
  thread.top = frame.caller_top;
  machine.bases[0] = caller;
  machine.waiting = lowest_waiting(thread);
  if (machine.active != frame.entered) set_active(machine, frame.entered);
  return frame.call + 1;
}

}  // namespace

Handler jump_handler() {
  return vectorised<jump>();
}

Handler branch_handler() {
  return vectorised<branch>();
}

Handler call_handler() {
  return vectorised<call>();
}

Handler return_handler() {
  return vectorised<leave>();
}

const Op* switch_on(Machine& machine, const Op* op) {
  const auto& table = detail_of<SwitchTable>(op);
  for (const int lane : LaneMask(machine.active)) {
    const std::uint64_t value = machine.get(op->a, lane, op->format.bits);
    const auto found = std::partition_point(table.cases.begin(), table.cases.end(),
                                            [&](const SwitchTable::Case& row) { return row.value < value; });
    const bool matches = found != table.cases.end() && found->value == value;
    wait_at(*machine.thread, op + (matches ? found->target : table.otherwise), Mask{1} << lane);
  }
  return take_lowest_path(machine);
}

const Op* repeat(Machine& machine, const Op* op) {
  const Op* head = target_of(op, op->a);
  return spend(machine, op - head, head);
}

bool stops_partial_sub_group(Machine& machine, const Op* op) {
  return machine.active != machine.thread->frames[0].entered && machine.checker &&
         machine.checker->stops_partial_sub_group(machine, op);
}

const Op* barrier(Machine& machine, const Op* op) {
  const auto scope = static_cast<spv::Scope>(machine.at(op->a)[LaneMask(machine.active).lowest()]);
  if (scope == spv::Scope::Subgroup && stops_partial_sub_group(machine, op))
    return stop_for_finding(machine, op);
  if (scope == spv::Scope::Subgroup || scope == spv::Scope::Invocation) return op + 1;
  // The rest of the work-group is not in a call that the debugger made, and would never arrive.
  return machine.thread->debugger_calls != 0 ? op + 1 : suspend(machine, op, abi::Stop::Barrier);
}

const Op* unreachable(Machine& machine, const Op* op) {
  return fault(machine, op, abi::Stop::Trap, machine.active, "reached code that was compiled as unreachable");
}

const Op* grow_stack(Machine& machine, const Op* op) {
  Thread& thread = *machine.thread;
  std::uint64_t count = 0;
  for (const int lane : LaneMask(machine.active)) count = std::max(count, machine.get(op->a, lane, 64));
  const std::uint64_t start = round_up(thread.top, 16);
  std::uint64_t size = 0;
  if (__builtin_mul_overflow(count, op->number, &size) || size > thread.stack_size ||
      start + round_up(size, 8) > thread.stack_size)
    return overflow_stack(machine, op);
  thread.top = static_cast<std::uint32_t>(start + round_up(size, 8));
  for (const int lane : LaneMask(machine.active))
    machine.set(op->result, lane, 64, abi::private_space + start);
  return op + 1;
}

const Op* save_stack(Machine& machine, const Op* op) {
  for (const int lane : LaneMask(machine.active))
    machine.set(op->result, lane, 64, abi::private_space + machine.thread->top);
  return op + 1;
}

const Op* restore_stack(Machine& machine, const Op* op) {
  Thread& thread = *machine.thread;
  const Frame& frame = thread.frame();
  // Lanes share the top, so it stays where it is while any others may still need their arrays.
  if (machine.active != frame.lanes) return op + 1;
  std::uint64_t top = frame.base + frame.function->frame_size;
  for (const int lane : LaneMask(machine.active))
    top = std::max(top, machine.get(op->a, lane, 64) - abi::private_space);
  thread.top = static_cast<std::uint32_t>(std::min<std::uint64_t>(top, thread.top));
  return op + 1;
}

void run_from(Machine& machine, const Op* op) {
  Traces* traces =
      machine.watches || machine.thread->debugger_calls != 0 ? nullptr : machine.code->traces.get();
  while (op && !traces) op = op->run(machine, op);
  while (op) {
    const bool has_all_lanes = machine.has_all_lanes();
    if (const void* trace = op->native[has_all_lanes])
      op = traces->run(machine, trace);
    else if (++op->heat[has_all_lanes] == heat_of_a_trace)
      traces->compile(machine, op);
    else
      op = op->run(machine, op);
  }
}

void switch_to(Machine& machine, Thread& thread) {
  machine.thread = &thread;
  machine.bases[0] = machine.frame_of(thread);
  machine.bases[1] = reinterpret_cast<std::uint8_t*>(const_cast<Chunk*>(machine.code->pool.data())) - 1;
  machine.bases[InStack] = thread.stack - InStack;
  machine.bases[InScratch] = machine.sites->scratch() - InScratch;
  machine.origin_distance = origin_distance(thread.stack_size, machine.width);
  machine.seal = machine.allocations->seal();
  machine.waiting = lowest_waiting(thread);
  if (machine.active != thread.active) set_active(machine, thread.active);
}

bool push_frame(Thread& thread, const Function& function, const Op* call, Mask lanes) {
  return add_frame(thread, function, call, lanes);
}

}  // namespace lanedb::engine
