#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "arch/architecture.h"

// Instructions in detail, for code that moves, emulates or analyses them.
namespace lanedb::x86 {

struct Operand {
  enum class Kind { Register, Memory, Immediate };

  Kind kind = Kind::Immediate;
  std::uint32_t size = 0;  // in bytes
  bool is_read = false;
  bool is_written = false;
  // A general register counts as its whole: eax is kRax. Absent for every other register.
  std::optional<Register> base;
  std::optional<Register> index;
  std::optional<Register> vector;  // a vector register counts as its low part: ymm3 is xmm(3)
  std::uint32_t scale = 0;
  // An immediate, or a displacement. What is relative to the PC has been made absolute.
  std::uint64_t value = 0;
  // Whether the address is anything but base + index * scale + value: it is in a segment, or cut to 32 bits.
  bool is_irregular = false;
};

struct Operation {
  Instruction instruction;
  std::string_view mnemonic;  // as Intel spells it, in lower case
  // In Intel's order, and then those that the text does not show.
  std::vector<Operand> operands;
  // Where the 32-bit displacement of an operand relative to the PC lies in the instruction.
  std::optional<std::uint32_t> pc_displacement_offset;
  // For a jump that tests only the flags, its condition: see holds().
  std::optional<std::uint8_t> condition;
  bool is_far = false;
  bool repeats = false;  // a string instruction with a `rep` prefix
};

std::optional<Operation> decode_operation(Pc pc, ByteView code);
bool holds(std::uint8_t condition, std::uint64_t flags);

}  // namespace lanedb::x86
