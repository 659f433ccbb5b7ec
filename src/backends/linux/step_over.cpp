#include "backends/linux/step_over.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include <algorithm>
#include <cstring>

#include "base/text.h"

namespace lanedb::native {
namespace {

constexpr std::uint64_t kLongestInstruction = 15;
constexpr std::uint64_t kSlotSize = 32;
constexpr std::uint64_t kArenaSize = 0x10000;
constexpr std::uint64_t kLowestArena = 0x200000;
constexpr std::uint64_t kGigabyte = 1 << 30;
constexpr std::uint64_t kReach = 2 * kGigabyte - 2 * kArenaSize;
// jmp *0(%rip), which the address follows.
constexpr std::uint8_t kAbsoluteJump[] = {0xff, 0x25, 0, 0, 0, 0};

std::uint64_t distance(std::uint64_t a, std::uint64_t b) {
  return a < b ? b - a : a - b;
}

// Aims well below `near`, where neither the heap, the stack nor the next library will want to be.
std::optional<Pc> free_place(pid_t task, std::uint64_t near) {
  const Pc ideal = (std::max(near, kGigabyte + kLowestArena) - kGigabyte) & ~(kArenaSize - 1);
  std::optional<Pc> best;
  Pc gap_begin = kLowestArena;
  for (const Mapping& mapping : list_mappings(task)) {
    if (mapping.range.begin >= gap_begin + kArenaSize) {
      const Pc place = std::clamp(ideal, gap_begin, mapping.range.begin - kArenaSize);
      if (distance(place, near) < kReach && (!best || distance(place, ideal) < distance(*best, ideal)))
        best = place;
    }
    gap_begin = std::max(gap_begin, mapping.range.end);
  }
  return best;
}

// Unlike /proc/PID/mem, these respect the protection of pages: an access that would fault is not emulated.
std::optional<std::uint64_t> load_as_program(pid_t task, std::uint64_t address) {
  std::uint64_t value = 0;
  const iovec here{&value, sizeof value}, there{reinterpret_cast<void*>(address), sizeof value};
  return process_vm_readv(task, &here, 1, &there, 1, 0) == sizeof value ? std::optional(value) : std::nullopt;
}

bool store_as_program(pid_t task, std::uint64_t address, std::uint64_t value) {
  const iovec here{&value, sizeof value}, there{reinterpret_cast<void*>(address), sizeof value};
  return process_vm_writev(task, &here, 1, &there, 1, 0) == sizeof value;
}

std::optional<Pc> branch_target(const x86::Operand& operand, GeneralRegisters& registers, pid_t task,
                                const Watchpoints& watchpoints) {
  if (operand.is_irregular) return std::nullopt;
  std::uint64_t value = operand.value;
  if (operand.base) value += *find_general(registers, *operand.base);
  if (operand.index) value += *find_general(registers, *operand.index) * operand.scale;
  if (operand.kind != x86::Operand::Kind::Memory) return value;
  return watchpoints.covers(value, 8) ? std::nullopt : load_as_program(task, value);
}

bool can_move(const x86::Operation& operation) {
  return !operation.instruction.target && operation.instruction.kind != InstructionKind::Call &&
         (!operation.pc_displacement_offset || operation.instruction.memory);
}

}  // namespace

StepOver::Plan& StepOver::plan_for(Pc pc, const Memory& memory) {
  const auto [found, is_new] = plans_.try_emplace(pc);
  Plan& plan = found->second;
  if (!is_new && !plan.is_stale) return plan;
  Bytes code = memory.read_some(pc, kLongestInstruction);
  if (code != plan.code) plan = {code, x86::decode_operation(pc, code)};
  plan.is_stale = false;
  return plan;
}

void StepOver::invalidate(PcRange range) {
  const Pc first = range.begin - std::min(range.begin, kLongestInstruction - 1);
  for (auto plan = plans_.lower_bound(first); plan != plans_.end() && plan->first < range.end; ++plan)
    plan->second.is_stale = true;
}

StepOver::Outcome StepOver::pass(Tracee& tracee, Memory& memory, const Watchpoints& watchpoints) {
  const Pc pc = tracee.pc();
  Plan& plan = plan_for(pc, memory);
  if (!plan.operation) return Outcome::Refused;
  if (!plan.slot && emulate(*plan.operation, tracee, watchpoints)) return Outcome::Emulated;
  if (!plan.slot && can_move(*plan.operation)) plan.slot = make_slot(pc, plan, tracee, memory);
  if (!plan.slot) return Outcome::Refused;
  tracee.edit_registers().rip = *plan.slot;
  return Outcome::Displaced;
}

bool StepOver::emulate(const x86::Operation& operation, Tracee& tracee, const Watchpoints& watchpoints) {
  GeneralRegisters after = tracee.registers();
  const Pc next = after.rip + operation.instruction.size;
  const InstructionKind kind = operation.instruction.kind;
  if (operation.is_far) return false;
  if (kind == InstructionKind::Call || kind == InstructionKind::Return) {
    if (!has_shadow_stack_)
      has_shadow_stack_ = contains(status_field(tracee.task(), "x86_Thread_features"), "shstk");
    if (*has_shadow_stack_ || watchpoints.covers(after.rsp - 8, 16)) return false;
  }

  std::optional<Pc> target;
  if (operation.mnemonic == "nop" || operation.mnemonic == "endbr64") {
    target = next;
  } else if (operation.condition) {
    target = x86::holds(*operation.condition, after.eflags) ? *operation.instruction.target : next;
  } else if (kind == InstructionKind::Jump || kind == InstructionKind::Call) {
    target = branch_target(operation.operands[0], after, tracee.task(), watchpoints);
  } else if (operation.mnemonic == "ret" && operation.instruction.size <= 2) {
    target = load_as_program(tracee.task(), after.rsp);
    after.rsp += 8;
  }
  // A branch to an address that is not canonical faults at the branch.
  if (!target || *target >> 47 != 0) return false;
  if (kind == InstructionKind::Call) {
    after.rsp -= 8;
    if (!store_as_program(tracee.task(), after.rsp, next)) return false;
  }
  after.rip = *target;
  tracee.edit_registers() = after;
  return true;
}

StepOver::Arena* StepOver::arena_near(std::optional<std::uint64_t> address, Pc pc, Tracee& tracee) {
  for (Arena& arena : arenas_)
    if (arena.instructions.size() < kArenaSize / kSlotSize &&
        (!address || distance(arena.begin, *address) < kReach))
      return &arena;
  if (forbids_system_calls(tracee.task())) system_call_.reset();
  const std::optional<Pc> place =
      system_call_ ? free_place(tracee.task(), address.value_or(pc)) : std::nullopt;
  if (!place) return nullptr;
  const std::int64_t mapped =
      tracee.system_call(*system_call_, SYS_mmap,
                         {*place, kArenaSize, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, ~0ULL, 0});
  if (mapped < 0) return nullptr;
  arenas_.push_back({static_cast<Pc>(mapped)});
  return !address || distance(arenas_.back().begin, *address) < kReach ? &arenas_.back() : nullptr;
}

std::optional<Pc> StepOver::make_slot(Pc pc, const Plan& plan, Tracee& tracee, Memory& memory) {
  const Instruction& instruction = plan.operation->instruction;
  const std::optional<std::uint32_t> displacement_at = plan.operation->pc_displacement_offset;
  Arena* arena = arena_near(displacement_at ? instruction.memory : std::nullopt, pc, tracee);
  if (!arena) return std::nullopt;

  const Pc slot = arena->begin + arena->instructions.size() * kSlotSize;
  const Pc next = pc + instruction.size;
  std::array<std::uint8_t, kSlotSize> code{};
  std::memcpy(code.data(), plan.code.data(), instruction.size);
  std::memcpy(code.data() + instruction.size, kAbsoluteJump, sizeof kAbsoluteJump);
  std::memcpy(code.data() + instruction.size + sizeof kAbsoluteJump, &next, sizeof next);
  if (displacement_at) {
    const auto displacement = static_cast<std::uint32_t>(*instruction.memory - (slot + instruction.size));
    std::memcpy(code.data() + *displacement_at, &displacement, sizeof displacement);
  }
  if (memory.write(slot, code) != code.size()) return std::nullopt;
  arena->instructions.push_back({pc, next});
  return slot;
}

std::optional<StepOver::Origin> StepOver::origin_of(Pc pc) const {
  for (const Arena& arena : arenas_) {
    const std::uint64_t offset = pc - arena.begin;
    if (offset >= arena.instructions.size() * kSlotSize) continue;
    return Origin{arena.instructions[offset / kSlotSize].begin + offset % kSlotSize, offset % kSlotSize == 0};
  }
  return std::nullopt;
}

bool StepOver::restart_in_slot(Tracee& tracee, const Memory& memory) {
  const std::optional<Pc> slot = plan_for(tracee.pc() - kSystemCallSize, memory).slot;
  if (slot) tracee.edit_registers().rip = *slot + kSystemCallSize;
  return slot.has_value();
}

std::vector<PcRange> StepOver::mapped() const {
  std::vector<PcRange> ranges;
  for (const Arena& arena : arenas_) ranges.push_back({arena.begin, arena.begin + kArenaSize});
  return ranges;
}

void StepOver::unmap_in(Tracee& tracee) const {
  if (!system_call_ || arenas_.empty() || forbids_system_calls(tracee.task())) return;
  for (const Arena& arena : arenas_) tracee.system_call(*system_call_, SYS_munmap, {arena.begin, kArenaSize});
}

}  // namespace lanedb::native
