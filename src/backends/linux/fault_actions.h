#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>

#include "backends/linux/memory.h"
#include "backends/linux/tracee.h"

namespace lanedb::native {

// What the program does on SIGTRAP, SIGSEGV and SIGBUS.
//
// When a trap, a step or a bad pointer in a compiled condition raises one of these in a thread that blocks or
// ignores it, the kernel unblocks it and resets its handler, before any debugger hears of it. This puts both
// back. The kernel keeps no record, so it rests on what was seen earlier.
class FaultActions {
 public:
  // Whether the signal has been raised in another thread that has yet to be mended.
  using IsRaisedElsewhere = std::function<bool(int signal)>;

  // `system_call` is the address of any `syscall` instruction; without it, no handler can be read or set.
  explicit FaultActions(std::optional<Pc> system_call = std::nullopt) : system_call_(system_call) {}

  // At one thread.
  struct LastLook {
    std::optional<std::uint64_t> known_mask;  // of blocked signals
    std::uint64_t restorations = 0;           // of handlers, for any thread, until then
  };

  enum class Look { ForNewHandlers, AtAllHandlers };
  // These two may make the tracee run system calls, after which it cannot be handed a signal.
  void learn(Tracee& tracee, Memory& memory, Look look, const IsRaisedElsewhere& is_raised_elsewhere);
  // For a tracee that has stopped with a signal of the debugger's making. False if a handler has been lost
  // for good.
  bool mend(Tracee& tracee, int signal, LastLook& last, Memory& memory,
            const IsRaisedElsewhere& is_raised_elsewhere);
  // The parts of that, which do not allocate. Each tells whether it has changed anything.
  bool restore(Tracee& tracee, Memory& memory, int signal) const;
  static bool mend_mask(const Tracee& tracee, int signal, std::optional<std::uint64_t> known_mask);

 private:
  // As the kernel has it.
  struct Action {
    std::uint64_t handler = 0, flags = 0, restorer = 0, mask = 0;

    bool operator==(const Action&) const = default;
  };

  // Sets the action if one is given, and otherwise reads it.
  std::optional<Action> transfer(Tracee& tracee, Memory& memory, int signal,
                                 std::optional<Action> wanted = std::nullopt) const;

  std::optional<Pc> system_call_;
  std::uint64_t restorations_ = 0;
  std::map<int, Action> actions_;  // those that are not the default
};

}  // namespace lanedb::native
