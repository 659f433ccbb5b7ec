#include "device/builtins/half.h"

#include <algorithm>
#include <bit>

namespace lanedb::builtins {
namespace {

constexpr std::uint16_t infinity = 0x7c00;
constexpr std::uint16_t quiet_nan = 0x7e00;

bool rounds_away_from_zero(Rounding rounding, bool negative) {
  return rounding == (negative ? Rounding::Down : Rounding::Up);
}

}  // namespace

float half_to_float(std::uint16_t half) {
  const std::uint32_t sign = std::uint32_t{half & 0x8000U} << 16;
  const std::uint32_t magnitude = half & 0x7fffU;
  std::uint32_t bits = (magnitude << 13) + ((127 - 15) << 23);
  if (magnitude >= infinity) bits = magnitude << 13 | 0x7f800000;
  if (magnitude < 0x400) bits = std::bit_cast<std::uint32_t>(static_cast<float>(magnitude) * 0x1p-24F);
  return std::bit_cast<float>(sign | bits);
}

std::uint16_t to_half(double value, Rounding rounding) {
  const auto bits = std::bit_cast<std::uint64_t>(value);
  const auto sign = static_cast<std::uint16_t>(bits >> 48 & 0x8000);
  const int exponent = static_cast<int>(bits >> 52 & 0x7ff) - 1023;
  const std::uint64_t fraction = bits & ((std::uint64_t{1} << 52) - 1);
  if (exponent == 1024) return sign | (fraction == 0 ? infinity : quiet_nan | fraction >> 42);
  if (value == 0) return sign;

  const bool nearest = rounding == Rounding::NearestEven;
  const bool away = rounds_away_from_zero(rounding, sign != 0);
  if (exponent > 15) return sign | (nearest || away ? infinity : infinity - 1);

  const std::uint64_t significand = fraction | std::uint64_t{1} << 52;
  const int dropped = std::min(42 + std::max(-14 - exponent, 0), 63);
  const std::uint64_t kept = significand >> dropped;
  const std::uint64_t rest = significand - (kept << dropped);
  const std::uint64_t tie = std::uint64_t{1} << (dropped - 1);
  const bool increment = nearest ? rest > tie || (rest == tie && kept % 2 == 1) : away && rest != 0;
  // The implicit bit, and a carry out of the fraction, add to the exponent field.
  const auto field = static_cast<std::uint64_t>(std::max(exponent + 14, 0));
  return sign | ((field << 10) + kept + (increment ? 1 : 0));
}

}  // namespace lanedb::builtins
