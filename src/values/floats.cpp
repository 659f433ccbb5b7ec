#include "values/floats.h"

#include <cmath>

#include "base/error.h"

// glibc declares it only for compilers that have _Float128.
extern "C" int format_quad(char* text, std::size_t size, const char* format,
                           __float128 number) __asm__("strfromf128");

namespace lanedb {
namespace {

struct Layout {
  int exponent_bits;
  int fraction_bits;
  const char* conversion;

  int bias() const { return (1 << (exponent_bits - 1)) - 1; }
  unsigned infinity() const { return ((1U << exponent_bits) - 1) << fraction_bits; }
};

Layout layout_of(FloatFormat format) {
  switch (format) {
    case FloatFormat::Half:
      return {5, 10, "%.5g"};
    case FloatFormat::BFloat16:
      return {8, 7, "%.4g"};
    case FloatFormat::Single:
      return {8, 23, "%.9g"};
    case FloatFormat::Double:
      return {11, 52, "%.17g"};
    case FloatFormat::X87:
      return {15, 64, "%.21g"};
    case FloatFormat::Quad:
      break;
  }
  return {15, 112, "%.36g"};
}

double decode_short(Layout layout, std::uint16_t bits) {
  const unsigned magnitude = bits & 0x7fff, one = 1U << layout.fraction_bits;
  const int exponent = static_cast<int>(magnitude >> layout.fraction_bits);
  const double value = magnitude > layout.infinity() ? std::nan("")
                       : magnitude == layout.infinity()
                           ? HUGE_VAL
                           : std::ldexp(magnitude % one + (exponent > 0 ? one : 0),
                                        std::max(exponent, 1) - layout.bias() - layout.fraction_bits);
  return bits >> 15 != 0 ? -value : value;
}

std::uint16_t encode_short(Layout layout, long double number) {
  const unsigned sign = std::signbit(number) ? 0x8000 : 0;
  if (std::isnan(number)) return sign | layout.infinity() | 1U << (layout.fraction_bits - 1);
  if (number == 0) return sign;
  const int exponent = std::max(std::ilogb(number), 1 - layout.bias());
  if (exponent > layout.bias()) return sign | layout.infinity();
  // The leading one, or a carry out of the fraction, adds to the exponent's field.
  const auto scaled =
      static_cast<unsigned>(std::nearbyint(std::ldexp(std::fabs(number), layout.fraction_bits - exponent)));
  return sign | ((static_cast<unsigned>(exponent + layout.bias() - 1) << layout.fraction_bits) + scaled);
}

}  // namespace

Real decode_real(FloatFormat format, ByteView bytes) {
  switch (format) {
    case FloatFormat::Single:
      return load<float>(bytes);
    case FloatFormat::Double:
      return load<double>(bytes);
    case FloatFormat::X87:
      return load<long double>(bytes);
    case FloatFormat::Quad:
      return load<Real>(bytes);
    default:
      return decode_short(layout_of(format), load<std::uint16_t>(bytes));
  }
}

Bytes encode_real(FloatFormat format, Real number) {
  switch (format) {
    case FloatFormat::Single:
      return bytes_of(static_cast<float>(number));
    case FloatFormat::Double:
      return bytes_of(static_cast<double>(number));
    case FloatFormat::X87: {
      Bytes bytes = bytes_of(static_cast<long double>(number));
      bytes.resize(10);  // the rest is padding
      return bytes;
    }
    case FloatFormat::Quad:
      return bytes_of(number);
    default:
      return bytes_of(encode_short(layout_of(format), static_cast<long double>(number)));
  }
}

std::string format_real(FloatFormat format, ByteView bytes) {
  const Layout layout = layout_of(format);
  const auto bits = load<UInt128>(bytes);
  const UInt128 fraction = bits & ((UInt128{1} << layout.fraction_bits) - 1);
  const auto exponent =
      static_cast<unsigned>(bits >> layout.fraction_bits) & ((1U << layout.exponent_bits) - 1);
  if (format == FloatFormat::X87 && exponent != 0 && fraction >> 63 == 0) return "<invalid float value>";
  const Real number = decode_real(format, bytes);
  if (std::isnan(static_cast<long double>(number))) {
    const bool is_negative = (bits >> (layout.fraction_bits + layout.exponent_bits) & 1) != 0;
    return fmt::format("{}nan({:#x})", is_negative ? "-" : "", fraction);
  }
  char text[64];
  format_quad(text, sizeof text, layout.conversion, number);
  return text;
}

}  // namespace lanedb
