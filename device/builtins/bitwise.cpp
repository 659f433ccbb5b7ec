// The functions that work on the bits of each component: the integer ones, selection, and those that treat a
// float's sign or neighbours.
#include <spirv/unified1/OpenCL.std.h>

#include <algorithm>
#include <cmath>

#include "device/builtins/planes.h"

namespace lanedb::builtins {
namespace {

using namespace OpenCLLIB;

using Bits = std::uint64_t;
using Signed = __int128;
using Unsigned = unsigned __int128;

// One component of up to three arguments, all `width` bits wide.
struct Operands {
  Bits a, b, c;
  unsigned width;

  Signed signed_a() const { return sign_extend(a, width); }
  Signed signed_b() const { return sign_extend(b, width); }
  Signed signed_c() const { return sign_extend(c, width); }
  Bits sign_bit() const { return Bits{1} << (width - 1); }
  Bits saturate_signed(Signed value) const {
    return std::clamp<Signed>(value, -Signed{sign_bit()}, sign_bit() - 1);
  }
  Bits saturate_unsigned(Unsigned value) const { return std::min<Unsigned>(value, all_ones(width)); }
};
using In = const Operands&;
using Scalar = Bits (*)(In);

struct Entry {
  std::uint32_t instruction;
  unsigned arity;
  Scalar scalar;
};

Bits magnitude(Signed value) {
  return value < 0 ? -value : value;
}
Bits signed_high(In x) {
  return x.signed_a() * x.signed_b() >> x.width;
}
Bits unsigned_high(In x) {
  return Unsigned{x.a} * x.b >> x.width;
}
Bits signed_product24(In x) {
  return sign_extend(x.a, 24) * sign_extend(x.b, 24);
}
Bits unsigned_product24(In x) {
  return (x.a & 0xffffff) * (x.b & 0xffffff);
}
Bits upsample(In x) {
  return x.a << x.width | x.b;
}

Bits rotate(In x) {
  const unsigned count = x.b % x.width;
  return count == 0 ? x.a : x.a << count | x.a >> (x.width - count);
}

Bits quiet_nan(In x) {
  const unsigned payload = x.width == 16 ? 9 : x.width == 32 ? 22 : 51;
  return (all_ones(x.width - 1) & ~all_ones(payload)) | (x.a & all_ones(payload));
}

Bits next_after(In x) {
  const Type type{Kind::Float, static_cast<std::uint8_t>(x.width)};
  const double from = to_number(x.a, type);
  const double to = to_number(x.b, type);
  if (std::isnan(from)) return x.a;
  if (std::isnan(to) || from == to) return x.b;
  if (from == 0) return (x.b & x.sign_bit()) | 1;
  return (from < to) == (from > 0) ? x.a + 1 : x.a - 1;
}

constexpr Entry integer_functions[] = {
    {SAbs, 1, [](In x) { return magnitude(x.signed_a()); }},
    {UAbs, 1, [](In x) { return x.a; }},
    {SAbs_diff, 2, [](In x) { return magnitude(x.signed_a() - x.signed_b()); }},
    {UAbs_diff, 2, [](In x) { return magnitude(Signed{x.a} - x.b); }},
    {SAdd_sat, 2, [](In x) { return x.saturate_signed(x.signed_a() + x.signed_b()); }},
    {UAdd_sat, 2, [](In x) { return x.saturate_unsigned(Unsigned{x.a} + x.b); }},
    {SSub_sat, 2, [](In x) { return x.saturate_signed(x.signed_a() - x.signed_b()); }},
    {USub_sat, 2, [](In x) { return x.a - std::min(x.a, x.b); }},
    {SHadd, 2, [](In x) -> Bits { return (x.signed_a() + x.signed_b()) >> 1; }},
    {UHadd, 2, [](In x) -> Bits { return (Unsigned{x.a} + x.b) >> 1; }},
    {SRhadd, 2, [](In x) -> Bits { return (x.signed_a() + x.signed_b() + 1) >> 1; }},
    {URhadd, 2, [](In x) -> Bits { return (Unsigned{x.a} + x.b + 1) >> 1; }},
    {SClamp, 3, [](In x) -> Bits { return std::min(std::max(x.signed_a(), x.signed_b()), x.signed_c()); }},
    {UClamp, 3, [](In x) -> Bits { return std::min(std::max(x.a, x.b), x.c); }},
    {SMax, 2, [](In x) -> Bits { return std::max(x.signed_a(), x.signed_b()); }},
    {UMax, 2, [](In x) -> Bits { return std::max(x.a, x.b); }},
    {SMin, 2, [](In x) -> Bits { return std::min(x.signed_a(), x.signed_b()); }},
    {UMin, 2, [](In x) -> Bits { return std::min(x.a, x.b); }},
    {Clz, 1, [](In x) -> Bits { return std::countl_zero(x.a) - (64 - x.width); }},
    {Ctz, 1, [](In x) -> Bits { return std::min<unsigned>(std::countr_zero(x.a), x.width); }},
    {Popcount, 1, [](In x) -> Bits { return std::popcount(x.a); }},
    {Rotate, 2, rotate},
    {SMul_hi, 2, signed_high},
    {UMul_hi, 2, unsigned_high},
    {SMad_hi, 3, [](In x) { return signed_high(x) + x.c; }},
    {UMad_hi, 3, [](In x) { return unsigned_high(x) + x.c; }},
    {SMad_sat, 3, [](In x) { return x.saturate_signed(x.signed_a() * x.signed_b() + x.signed_c()); }},
    {UMad_sat, 3, [](In x) { return x.saturate_unsigned(Unsigned{x.a} * x.b + x.c); }},
    {SMul24, 2, signed_product24},
    {UMul24, 2, unsigned_product24},
    {SMad24, 3, [](In x) { return signed_product24(x) + x.c; }},
    {UMad24, 3, [](In x) { return unsigned_product24(x) + x.c; }},
};

constexpr Entry float_functions[] = {
    {Fabs, 1, [](In x) { return x.a & ~x.sign_bit(); }},
    {Copysign, 2, [](In x) { return (x.a & ~x.sign_bit()) | (x.b & x.sign_bit()); }},
    {Nextafter, 2, next_after},
};

// Null unless the instruction is here and the types fit it.
Scalar find(std::uint32_t instruction, const Function& function) {
  const Type result = function.result;
  const auto [first, second, third] = function.arguments;
  switch (instruction) {
    case Nan:
      return is_componentwise(function, 1) && result.kind == Kind::Float && first.bits == result.bits
                 ? quiet_nan
                 : nullptr;
    case S_Upsample:
    case U_Upsample:
      return is_componentwise(function, 2) && first == second && result.bits == 2 * first.bits ? upsample
                                                                                               : nullptr;
    case Bitselect:
      if (!is_uniform(function, 3)) return nullptr;
      return [](In x) { return (x.a & ~x.c) | (x.b & x.c); };
    case Select:
      if (!is_componentwise(function, 3) || first != result || second != result) return nullptr;
      if (third.components == 1) return [](In x) { return x.c != 0 ? x.b : x.a; };
      if (third.bits != result.bits) return nullptr;
      return [](In x) { return (x.c & x.sign_bit()) != 0 ? x.b : x.a; };
    default:
      break;
  }
  using Entries = std::span<const Entry>;
  for (const Entry& entry :
       result.kind == Kind::Float ? Entries(float_functions) : Entries(integer_functions))
    if (entry.instruction == instruction && is_uniform(function, entry.arity)) return entry.scalar;
  return nullptr;
}

void compute(const Function& function, const Lane& lane) {
  const auto scalar = reinterpret_cast<Scalar>(function.scalar);
  for (unsigned i = 0; i < function.result.components; ++i)
    lane.set_bits(i, scalar({lane.bits(0, i), lane.bits(1, i), lane.bits(2, i), function.arguments[0].bits}));
}

}  // namespace

bool resolve_bitwise(std::uint32_t instruction, Function& function) {
  const Scalar scalar = find(instruction, function);
  function.apply = for_each_lane<compute>;
  set_scalar(function, scalar);
  return scalar != nullptr;
}

}  // namespace lanedb::builtins
