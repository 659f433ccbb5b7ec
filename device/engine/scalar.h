// Arithmetic on one lane's bits: the definition of every operation, and the way that the rarer ones are run.
#pragma once

#include <cstdint>

#include "spirv/bits.h"
#include "spirv/instruction.h"

namespace lanedb::engine {

using spirv::low_bits;
using spirv::round_up;
using spirv::sign_extend;

struct Format {
  std::uint8_t bits = 0;  // of the operands
  std::uint8_t result_bits = 0;
  std::uint8_t rounding = 0;  // a SPIR-V FPRoundingMode
  bool saturates = false;
};

// Operands are zero-extended. The caller cuts the result to its width. Nothing traps.
using ScalarFunction = std::uint64_t (*)(std::uint64_t a, std::uint64_t b, Format format);

// For an arithmetic, logical, comparing or converting opcode; null for any other. Minimum and maximum go by
// their group opcodes, and the high half of a product by Op*MulExtended.
ScalarFunction scalar_function(spirv::Opcode opcode);
bool is_comparison(spirv::Opcode opcode);
// Toward zero for a conversion to an integer, and otherwise to the nearest.
std::uint8_t default_rounding(spirv::Opcode opcode);

std::uint64_t float_bits(double value, unsigned bits);

}  // namespace lanedb::engine
