#pragma once

#include <string>

#include "values/convert.h"

// The floating-point formats.
namespace lanedb {

Real decode_real(FloatFormat format, ByteView bytes);
// Rounds to the nearest, ties to even.
Bytes encode_real(FloatFormat format, Real number);
// With enough digits to tell it from its neighbours: "0.100000001", "-inf", "nan(0x400000)".
std::string format_real(FloatFormat format, ByteView bytes);

}  // namespace lanedb
