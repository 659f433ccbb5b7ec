#include "device/engine/scalar.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "device/builtins/half.h"

namespace lanedb::engine {
namespace {

using builtins::Rounding;
using spirv::Opcode;
using U64 = std::uint64_t;
using I64 = std::int64_t;
__extension__ using I128 = __int128;
__extension__ using U128 = unsigned __int128;

double float_value(U64 value, unsigned bits) {
  if (bits == 16) return builtins::half_to_float(static_cast<std::uint16_t>(value));
  return bits == 32 ? std::bit_cast<float>(static_cast<std::uint32_t>(value)) : std::bit_cast<double>(value);
}

// The three adapters turn a lambda on numbers into a function on bits.
template <typename Lambda>
ScalarFunction on_unsigned(Lambda) {
  return [](U64 a, U64 b, Format) -> U64 { return Lambda{}(a, b); };
}

template <typename Lambda>
ScalarFunction on_signed(Lambda) {
  return [](U64 a, U64 b, Format format) -> U64 {
    return Lambda{}(sign_extend(a, format.bits), sign_extend(b, format.bits));
  };
}

// A double has more than twice the digits of a float, so rounding twice gives what rounding once would.
template <typename Lambda>
ScalarFunction on_floats(Lambda) {
  return [](U64 a, U64 b, Format format) -> U64 {
    const auto result = Lambda{}(float_value(a, format.bits), float_value(b, format.bits));
    if constexpr (std::is_same_v<decltype(result), const bool>)
      return result;
    else
      return float_bits(result, format.bits);
  };
}

template <typename Float>
Float round_to(long double exact, Rounding rounding) {
  const auto nearest = static_cast<Float>(exact);
  const bool down = rounding == Rounding::Down || (rounding == Rounding::TowardZero && exact > 0);
  const bool up = rounding == Rounding::Up || (rounding == Rounding::TowardZero && exact < 0);
  if (down && nearest > exact) return std::nextafter(nearest, -Float{INFINITY});
  if (up && nearest < exact) return std::nextafter(nearest, Float{INFINITY});
  return nearest;
}

U64 to_float(long double exact, Format format) {
  const auto rounding = static_cast<Rounding>(format.rounding);
  if (format.result_bits == 16) return builtins::to_half(static_cast<double>(exact), rounding);
  if (format.result_bits == 32) return std::bit_cast<std::uint32_t>(round_to<float>(exact, rounding));
  return std::bit_cast<U64>(round_to<double>(exact, rounding));
}

U64 saturate(I128 value, unsigned bits, bool is_signed) {
  const I128 highest = low_bits(bits - is_signed);
  return static_cast<U64>(std::clamp(value, is_signed ? -highest - 1 : 0, highest));
}

// Out of range, a conversion that need not saturate is undefined. It saturates, as on Intel's GPUs.
U64 to_integer(U64 bits, Format format, bool is_signed) {
  double value = float_value(bits, format.bits);
  if (std::isnan(value)) return 0;
  const auto rounding = static_cast<Rounding>(format.rounding);
  if (rounding == Rounding::NearestEven) value = std::nearbyint(value);
  if (rounding == Rounding::Up) value = std::ceil(value);
  if (rounding == Rounding::Down) value = std::floor(value);
  const I128 whole = std::abs(value) < 0x1p62 ? static_cast<I64>(value)
                                              : static_cast<I128>(std::clamp(value, -0x1p65, 0x1p65));
  return saturate(whole, format.result_bits, is_signed);
}

U64 to_bfloat16(U64 a, U64, Format) {
  return std::isnan(float_value(a, 32)) ? a >> 16 | 0x40 : (a + 0x7fff + (a >> 16 & 1)) >> 16;
}

ScalarFunction conversion(Opcode opcode) {
  if (opcode == spirv::convert_to_bfloat16) return to_bfloat16;
  if (opcode == spirv::convert_from_bfloat16) return [](U64 a, U64, Format) { return a << 16; };
  switch (opcode) {
    case Opcode::OpUConvert:
      return [](U64 a, U64, Format to) { return to.saturates ? saturate(a, to.result_bits, false) : a; };
    case Opcode::OpSConvert:
      return [](U64 a, U64, Format to) {
        const I64 value = sign_extend(a, to.bits);
        return to.saturates ? saturate(value, to.result_bits, true) : static_cast<U64>(value);
      };
    case Opcode::OpSatConvertSToU:
      return [](U64 a, U64, Format to) { return saturate(sign_extend(a, to.bits), to.result_bits, false); };
    case Opcode::OpSatConvertUToS:
      return [](U64 a, U64, Format to) { return saturate(a, to.result_bits, true); };
    case Opcode::OpConvertFToU:
      return [](U64 a, U64, Format to) { return to_integer(a, to, false); };
    case Opcode::OpConvertFToS:
      return [](U64 a, U64, Format to) { return to_integer(a, to, true); };
    case Opcode::OpConvertUToF:
      return [](U64 a, U64, Format to) { return to_float(a, to); };
    case Opcode::OpConvertSToF:
      return [](U64 a, U64, Format to) { return to_float(sign_extend(a, to.bits), to); };
    case Opcode::OpFConvert:
      return [](U64 a, U64, Format to) { return to_float(float_value(a, to.bits), to); };
    default:
      return nullptr;
  }
}

I64 signed_remainder(I64 a, I64 b) {
  return b == 0 ? a : b == -1 ? 0 : a % b;
}

ScalarFunction integer_arithmetic(Opcode opcode) {
  switch (opcode) {
    case Opcode::OpIAdd:
      return on_unsigned([](U64 a, U64 b) { return a + b; });
    case Opcode::OpISub:
      return on_unsigned([](U64 a, U64 b) { return a - b; });
    case Opcode::OpIMul:
      return on_unsigned([](U64 a, U64 b) { return a * b; });
    case Opcode::OpUDiv:
      return on_unsigned([](U64 a, U64 b) { return b == 0 ? ~U64{0} : a / b; });
    case Opcode::OpUMod:
      return on_unsigned([](U64 a, U64 b) { return b == 0 ? a : a % b; });
    case Opcode::OpSDiv:
      return on_signed([](I64 a, I64 b) { return b == 0 ? ~U64{0} : b == -1 ? -U64(a) : U64(a / b); });
    case Opcode::OpSRem:
      return on_signed([](I64 a, I64 b) { return signed_remainder(a, b); });
    case Opcode::OpSMod:
      return on_signed([](I64 a, I64 b) {
        const I64 rest = signed_remainder(a, b);
        return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
      });
    case Opcode::OpSNegate:
      return on_unsigned([](U64 a, U64) { return -a; });
    case Opcode::OpUMulExtended:
      return [](U64 a, U64 b, Format format) { return static_cast<U64>(U128{a} * b >> format.bits); };
    case Opcode::OpSMulExtended:
      return [](U64 a, U64 b, Format format) {
        return static_cast<U64>(I128{sign_extend(a, format.bits)} * sign_extend(b, format.bits) >>
                                format.bits);
      };
    case Opcode::OpGroupUMin:
      return on_unsigned([](U64 a, U64 b) { return std::min(a, b); });
    case Opcode::OpGroupUMax:
      return on_unsigned([](U64 a, U64 b) { return std::max(a, b); });
    case Opcode::OpGroupSMin:
      return on_signed([](I64 a, I64 b) { return std::min(a, b); });
    case Opcode::OpGroupSMax:
      return on_signed([](I64 a, I64 b) { return std::max(a, b); });
    default:
      return nullptr;
  }
}

// Hardware takes a shift's count modulo the width of its registers.
unsigned shift_count(U64 count, Format format) {
  return count & (format.bits > 32 ? 63 : 31);
}

ScalarFunction bit_operation(Opcode opcode) {
  switch (opcode) {
    case Opcode::OpBitwiseAnd:
    case Opcode::OpLogicalAnd:
      return on_unsigned([](U64 a, U64 b) { return a & b; });
    case Opcode::OpBitwiseOr:
    case Opcode::OpLogicalOr:
      return on_unsigned([](U64 a, U64 b) { return a | b; });
    case Opcode::OpBitwiseXor:
      return on_unsigned([](U64 a, U64 b) { return a ^ b; });
    case Opcode::OpNot:
    case Opcode::OpLogicalNot:
      return on_unsigned([](U64 a, U64) { return ~a; });
    case Opcode::OpShiftLeftLogical:
      return [](U64 a, U64 b, Format format) { return a << shift_count(b, format); };
    case Opcode::OpShiftRightLogical:
      return [](U64 a, U64 b, Format format) { return a >> shift_count(b, format); };
    case Opcode::OpShiftRightArithmetic:
      return [](U64 a, U64 b, Format format) {
        return U64(sign_extend(a, format.bits) >> shift_count(b, format));
      };
    case Opcode::OpBitCount:
      return on_unsigned([](U64 a, U64) { return std::popcount(a); });
    case Opcode::OpBitReverse:
      return [](U64 a, U64, Format format) {
        U64 reversed = 0;
        for (unsigned bit = 0; bit < format.bits; ++bit) reversed = reversed << 1 | (a >> bit & 1);
        return reversed;
      };
    case Opcode::OpGroupNonUniformBallotFindLSB:
      return on_unsigned([](U64 a, U64) { return std::countr_zero(a); });
    case Opcode::OpGroupNonUniformBallotFindMSB:
      return on_unsigned([](U64 a, U64) { return 63 - std::countl_zero(a); });
    case Opcode::OpAtomicExchange:
      return on_unsigned([](U64, U64 b) { return b; });
    default:
      return nullptr;
  }
}

ScalarFunction float_arithmetic(Opcode opcode) {
  switch (opcode) {
    case Opcode::OpFAdd:
      return on_floats([](double a, double b) { return a + b; });
    case Opcode::OpFSub:
      return on_floats([](double a, double b) { return a - b; });
    case Opcode::OpFMul:
      return on_floats([](double a, double b) { return a * b; });
    case Opcode::OpFDiv:
      return on_floats([](double a, double b) { return a / b; });
    case Opcode::OpFRem:
      return on_floats([](double a, double b) { return std::fmod(a, b); });
    case Opcode::OpFMod:
      return on_floats([](double a, double b) {
        const double rest = std::fmod(a, b);
        return rest != 0 && (rest < 0) != (b < 0) ? rest + b : std::copysign(rest, b);
      });
    case Opcode::OpFNegate:
      return [](U64 a, U64, Format format) { return a ^ U64 { 1 } << (format.bits - 1); };
    case Opcode::OpGroupFMin:
      return on_floats([](double a, double b) { return std::fmin(a, b); });
    case Opcode::OpGroupFMax:
      return on_floats([](double a, double b) { return std::fmax(a, b); });
    default:
      return nullptr;
  }
}

ScalarFunction integer_comparison(Opcode opcode) {
  switch (opcode) {
    case Opcode::OpIEqual:
    case Opcode::OpLogicalEqual:
    case Opcode::OpPtrEqual:
      return on_unsigned([](U64 a, U64 b) { return a == b; });
    case Opcode::OpINotEqual:
    case Opcode::OpLogicalNotEqual:
    case Opcode::OpPtrNotEqual:
      return on_unsigned([](U64 a, U64 b) { return a != b; });
    case Opcode::OpULessThan:
      return on_unsigned([](U64 a, U64 b) { return a < b; });
    case Opcode::OpULessThanEqual:
      return on_unsigned([](U64 a, U64 b) { return a <= b; });
    case Opcode::OpUGreaterThan:
      return on_unsigned([](U64 a, U64 b) { return a > b; });
    case Opcode::OpUGreaterThanEqual:
      return on_unsigned([](U64 a, U64 b) { return a >= b; });
    case Opcode::OpSLessThan:
      return on_signed([](I64 a, I64 b) { return a < b; });
    case Opcode::OpSLessThanEqual:
      return on_signed([](I64 a, I64 b) { return a <= b; });
    case Opcode::OpSGreaterThan:
      return on_signed([](I64 a, I64 b) { return a > b; });
    case Opcode::OpSGreaterThanEqual:
      return on_signed([](I64 a, I64 b) { return a >= b; });
    default:
      return nullptr;
  }
}

ScalarFunction float_comparison(Opcode opcode) {
  switch (opcode) {
    case Opcode::OpFOrdEqual:
      return on_floats([](double a, double b) { return a == b; });
    case Opcode::OpFOrdNotEqual:
    case Opcode::OpLessOrGreater:
      return on_floats([](double a, double b) { return a < b || a > b; });
    case Opcode::OpFOrdLessThan:
      return on_floats([](double a, double b) { return a < b; });
    case Opcode::OpFOrdLessThanEqual:
      return on_floats([](double a, double b) { return a <= b; });
    case Opcode::OpFOrdGreaterThan:
      return on_floats([](double a, double b) { return a > b; });
    case Opcode::OpFOrdGreaterThanEqual:
      return on_floats([](double a, double b) { return a >= b; });
    case Opcode::OpFUnordEqual:
      return on_floats([](double a, double b) { return !(a < b || a > b); });
    case Opcode::OpFUnordNotEqual:
      return on_floats([](double a, double b) { return a != b; });
    case Opcode::OpFUnordLessThan:
      return on_floats([](double a, double b) { return !(a >= b); });
    case Opcode::OpFUnordLessThanEqual:
      return on_floats([](double a, double b) { return !(a > b); });
    case Opcode::OpFUnordGreaterThan:
      return on_floats([](double a, double b) { return !(a <= b); });
    case Opcode::OpFUnordGreaterThanEqual:
      return on_floats([](double a, double b) { return !(a < b); });
    case Opcode::OpOrdered:
      return on_floats([](double a, double b) { return !std::isunordered(a, b); });
    case Opcode::OpUnordered:
      return on_floats([](double a, double b) { return std::isunordered(a, b); });
    case Opcode::OpIsNan:
      return on_floats([](double a, double) { return std::isnan(a); });
    case Opcode::OpIsInf:
      return on_floats([](double a, double) { return std::isinf(a); });
    case Opcode::OpIsFinite:
      return on_floats([](double a, double) { return std::isfinite(a); });
    case Opcode::OpIsNormal:
      return [](U64 a, U64, Format format) -> U64 {
        const double least = format.bits == 16 ? 0x1p-14 : format.bits == 32 ? 0x1p-126 : 0x1p-1022;
        const double value = float_value(a, format.bits);
        return std::isfinite(value) && std::abs(value) >= least;
      };
    case Opcode::OpSignBitSet:
      return [](U64 a, U64, Format format) { return a >> (format.bits - 1); };
    default:
      return nullptr;
  }
}

}  // namespace

std::uint64_t float_bits(double value, unsigned bits) {
  if (bits == 16) return builtins::to_half(value);
  return bits == 32 ? std::bit_cast<std::uint32_t>(static_cast<float>(value)) : std::bit_cast<U64>(value);
}

ScalarFunction scalar_function(Opcode opcode) {
  for (const auto family : {integer_arithmetic, integer_comparison, bit_operation, float_arithmetic,
                            float_comparison, conversion})
    if (const ScalarFunction function = family(opcode)) return function;
  return nullptr;
}

std::uint8_t default_rounding(Opcode opcode) {
  const bool truncates = opcode == Opcode::OpConvertFToS || opcode == Opcode::OpConvertFToU;
  return static_cast<std::uint8_t>(truncates ? Rounding::TowardZero : Rounding::NearestEven);
}

bool is_comparison(Opcode opcode) {
  return integer_comparison(opcode) || float_comparison(opcode);
}

}  // namespace lanedb::engine
