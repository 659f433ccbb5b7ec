#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "arch/x86_operation.h"
#include "backends/linux/memory.h"
#include "backends/linux/tracee.h"
#include "backends/linux/watchpoints.h"

namespace lanedb::native {

// Gets a thread past a trap that stays in place, so that no other thread can miss it and none has to wait.
//
// A branch is emulated. Any other instruction is copied to a slot, in memory mapped for the purpose, and
// followed there by a jump back: so a hit costs one stop, not two. No thread is ever seen in a slot, by the
// user or by a signal handler, since each stop moves it to origin_of() its PC.
class StepOver {
 public:
  enum class Outcome {
    Emulated,   // the instruction has had its effect
    Displaced,  // the PC is at its copy
    Refused,    // it must run in place
  };

  // `system_call` is the address of any `syscall` instruction, which mapping slots needs.
  explicit StepOver(std::optional<Pc> system_call = std::nullopt) : system_call_(system_call) {}

  Outcome pass(Tracee& tracee, Memory& memory, const Watchpoints& watchpoints);
  // The address in the program that an address in a slot stands for, and whether that is still before the
  // instruction.
  struct Origin {
    Pc pc = 0;
    bool is_before = false;
  };
  std::optional<Origin> origin_of(Pc pc) const;
  // Makes the system call that is about to be restarted run in its slot, if it has one.
  bool restart_in_slot(Tracee& tracee, const Memory& memory);

  // For code that has been changed or unloaded, or whose trap is new.
  void invalidate(PcRange range);
  std::vector<PcRange> mapped() const;
  // Unmaps the slots, from this address space or from a copy of it.
  void unmap_in(Tracee& tracee) const;
  // For a copy that unmap_in() has cleaned.
  StepOver without_slots() const { return StepOver(system_call_); }

 private:
  struct Plan {
    Bytes code;
    std::optional<x86::Operation> operation;
    std::optional<Pc> slot;
    bool is_stale = false;
  };
  struct Arena {
    Pc begin = 0;
    std::vector<PcRange> instructions;  // that its slots hold
  };

  Plan& plan_for(Pc pc, const Memory& memory);
  bool emulate(const x86::Operation& operation, Tracee& tracee, const Watchpoints& watchpoints);
  std::optional<Pc> make_slot(Pc pc, const Plan& plan, Tracee& tracee, Memory& memory);
  Arena* arena_near(std::optional<std::uint64_t> address, Pc pc, Tracee& tracee);

  std::optional<Pc> system_call_;
  std::optional<bool> has_shadow_stack_;
  std::map<Pc, Plan> plans_;
  std::vector<Arena> arenas_;
};

}  // namespace lanedb::native
