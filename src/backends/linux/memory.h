#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <unordered_set>
#include <utility>
#include <vector>

#include "backends/linux/files.h"
#include "backends/linux/readable_memory.h"
#include "base/address.h"
#include "base/bytes.h"

namespace lanedb::native {

// Replaces a trap.
struct Jump {
  Bytes bytes;
  std::uint32_t span = 0;       // how many bytes from its start it depends on, which may be more than its own
  std::vector<Pc> inner_traps;  // the instructions that it covers after the first, where it has trap bytes
};

// An address space, with the traps and jumps planted in it. Reads and writes see through those. It may be
// used while threads run, and outlasts the task that it was opened with.
class Memory final : public ReadableMemory {
 public:
  explicit Memory(pid_t task);
  explicit Memory(FileDescriptor file) : file_(std::move(file)) {}

  // Both return how many bytes from the start were moved.
  std::size_t read(std::uint64_t address, MutableByteView bytes) const override;
  std::size_t write(std::uint64_t address, ByteView bytes);

  // A trap stays until all who hold it have let go. False if the address cannot be written.
  bool hold_trap(Pc pc);
  void release_trap(Pc pc);
  bool has_trap(Pc pc) const { return traps_.contains(pc); }
  // Takes a trap out for a moment, or puts it back.
  void arm_trap(Pc pc, bool is_armed);
  // Whether a trap of ours explains a breakpoint exception at `pc`, though it may have been removed since.
  bool explains_trap(Pc pc) const;
  // For when no thread can be on its way to report a removed trap.
  void forget_removed_traps();
  // For code that has been unmapped: nothing is written.
  void forget_traps(PcRange range);
  void remove_traps(PcRange range = {0, ~Pc{0}});

  // A jump stands in for a trap that has one holder. It becomes a trap again before any byte in its span is
  // changed or given a trap.
  bool can_place_jump(Pc pc) const;
  void place_jump(Pc pc, const Jump& jump);
  bool has_jump(Pc pc) const { return jumps_.contains(pc); }
  void lift_jump(Pc pc);
  // Those whose spans overlap the range.
  void lift_jumps(PcRange range = {0, ~Pc{0}});
  // As the processor sees it.
  Bytes read_patched(std::uint64_t address, std::size_t size) const;

  // While no thread runs: the code is the program's own until the traps return, but they are still held.
  void withdraw_traps();
  void return_traps();
  bool are_traps_withdrawn() const { return are_withdrawn_; }

  // These two do not allocate. The first puts the program's code back and leaves this object out of date.
  void undo_patches() const;
  // Takes this space's traps out of a copy that fork has made of it.
  void clean(const Memory& copy) const;
  // Moves the traps from here to a clean copy.
  void move_traps_to(Memory& copy);

 private:
  struct Trap {
    std::uint8_t original = 0;
    unsigned holders = 0;
    bool is_withdrawn = false;
  };

  struct PlacedJump : Jump {
    Bytes original;
  };

  std::size_t read_raw(std::uint64_t address, MutableByteView bytes) const;
  std::size_t write_raw(std::uint64_t address, ByteView bytes) const;
  bool holds_trap_byte(Pc pc) const;
  bool put_back(Pc pc, std::uint8_t original) const;
  void restore(Pc pc, std::uint8_t original);
  void turn_into_trap(Pc pc, const PlacedJump& jump) const;

  FileDescriptor file_;
  std::map<Pc, Trap> traps_;
  bool are_withdrawn_ = false;
  std::unordered_set<Pc> removed_;
  std::map<Pc, PlacedJump> jumps_;
  std::map<Pc, std::size_t> jumped_;  // the longest jump at each address since traps were last forgotten
};

}  // namespace lanedb::native
