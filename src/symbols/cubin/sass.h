#pragma once

#include <bitset>
#include <cstdint>
#include <optional>

#include "base/address.h"
#include "base/bytes.h"

namespace lanedb::cubin {

constexpr std::uint64_t kInstructionSize = 16;
// Reads as zero.
constexpr unsigned kZeroRegister = 255;

// What a debugger needs to know about one machine instruction, from sm_70 on. The text is nvdisasm's job.
class Sass {
 public:
  enum class Flow { Next, Branch, IndirectBranch, Call, Return, Exit, Barrier, Trap };

  // A load or store at the 64-bit address in `base` and the register after it, plus `offset`.
  struct Access {
    unsigned base = 0;
    std::int64_t offset = 0;
    std::uint32_t size = 0;
    bool is_store = false;
  };

  struct Copy {
    unsigned from = 0;
    unsigned to = 0;
  };

  // `generation` is 90 for sm_90.
  Sass(Pc pc, ByteView code, int generation);

  Flow flow() const;
  bool is_conditional() const;
  // Of a Branch.
  Pc target() const;
  // The predicate that guards it: 0 to 6, with 8 added if it is negated. Absent if it always runs.
  std::optional<unsigned> guard() const;
  // Errs towards true. Copying a register to itself does not count.
  bool may_write(unsigned number) const;
  // The same for all general registers, with those that a callee need not keep.
  std::bitset<256> written() const;
  // If it always copies one general register.
  std::optional<Copy> copy() const;
  // What it adds to the stack pointer, if that sum is all that it computes.
  std::optional<std::int64_t> stack_offset() const;
  // Only for generic and global memory.
  std::optional<Access> access() const;
  // Its `base` is one register.
  std::optional<Access> local_store() const;

 private:
  std::uint64_t field(unsigned first, unsigned count) const;
  std::int64_t signed_field(unsigned first, unsigned count) const;
  // Without the bits that say where the operands come from.
  unsigned operation() const { return static_cast<unsigned>(field(0, 9)); }
  unsigned registers_written() const;

  Pc pc_;
  std::uint64_t low_;
  std::uint64_t high_;
  int generation_;
};

}  // namespace lanedb::cubin
