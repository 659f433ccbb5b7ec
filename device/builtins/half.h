// IEEE binary16, as bits.
#pragma once

#include <cstdint>

namespace lanedb::builtins {

// Numbered as SPIR-V's FPRoundingMode.
enum class Rounding : std::uint8_t { NearestEven, TowardZero, Up, Down };

float half_to_float(std::uint16_t half);
// Rounds once, so it serves floats and doubles alike.
std::uint16_t to_half(double value, Rounding rounding = Rounding::NearestEven);

}  // namespace lanedb::builtins
