#include <spirv/unified1/OpenCL.std.h>

#include <bit>

#include "device/engine/library.h"
#include "device/engine/trace_values.h"

namespace lanedb::engine::trace {
namespace {

using namespace x86;
using spirv::Opcode;

// A scalar's planes. The high one of a narrow scalar is zero.
struct Source {
  Plane low;
  Plane high;

  static Source of(std::uint64_t number) {
    return {Plane::of(Fact::of(static_cast<std::uint32_t>(number))), Plane::of(Fact::of(number >> 32))};
  }
  std::optional<std::uint64_t> number() const {
    if (!low.fact.is_number() || !high.fact.is_number()) return std::nullopt;
    return low.fact.number | std::uint64_t{high.fact.number} << 32;
  }
};

struct Wide {
  Vector low;
  Vector high;
};

// Integer comparisons, as "greater" or "equal".
struct Comparison {
  enum class Order { None, Signed, Unsigned };

  Order order;
  bool swaps;
  bool negates;
};

std::optional<Comparison> integer_comparison(Opcode opcode) {
  using Order = Comparison::Order;
  // clang-format off
  switch (opcode) {
    case Opcode::OpIEqual: return Comparison{Order::None, false, false};
    case Opcode::OpINotEqual: return Comparison{Order::None, false, true};
    case Opcode::OpSGreaterThan: return Comparison{Order::Signed, false, false};
    case Opcode::OpSLessThan: return Comparison{Order::Signed, true, false};
    case Opcode::OpSLessThanEqual: return Comparison{Order::Signed, false, true};
    case Opcode::OpSGreaterThanEqual: return Comparison{Order::Signed, true, true};
    case Opcode::OpUGreaterThan: return Comparison{Order::Unsigned, false, false};
    case Opcode::OpULessThan: return Comparison{Order::Unsigned, true, false};
    case Opcode::OpULessThanEqual: return Comparison{Order::Unsigned, false, true};
    case Opcode::OpUGreaterThanEqual: return Comparison{Order::Unsigned, true, true};
    default: return std::nullopt;
  }
  // clang-format on
}

// The last byte of vcmpps.
std::optional<unsigned> float_comparison(Opcode opcode) {
  // clang-format off
  switch (opcode) {
    case Opcode::OpFOrdEqual: return 0x00;
    case Opcode::OpFUnordNotEqual: return 0x04;
    case Opcode::OpFOrdLessThan: return 0x11;
    case Opcode::OpFOrdLessThanEqual: return 0x12;
    case Opcode::OpFOrdGreaterThanEqual: return 0x1d;
    case Opcode::OpFOrdGreaterThan: return 0x1e;
    default: return std::nullopt;
  }
  // clang-format on
}

std::optional<Instruction> float_instruction(Opcode opcode, bool is_wide) {
  // clang-format off
  switch (opcode) {
    case Opcode::OpFAdd: return is_wide ? vaddpd : vaddps;
    case Opcode::OpFSub: return is_wide ? vsubpd : vsubps;
    case Opcode::OpFMul: return is_wide ? vmulpd : vmulps;
    case Opcode::OpFDiv: return is_wide ? vdivpd : vdivps;
    default: return std::nullopt;
  }
  // clang-format on
}

std::optional<Instruction> integer_instruction(Opcode opcode) {
  // clang-format off
  switch (opcode) {
    case Opcode::OpIAdd: return vpaddd;
    case Opcode::OpISub: return vpsubd;
    case Opcode::OpIMul: return vpmulld;
    case Opcode::OpBitwiseAnd: return vpand;
    case Opcode::OpBitwiseOr: return vpor;
    case Opcode::OpBitwiseXor: return vpxor;
    case Opcode::OpShiftLeftLogical: return vpsllvd;
    case Opcode::OpShiftRightLogical: return vpsrlvd;
    case Opcode::OpShiftRightArithmetic: return vpsravd;
    default: return std::nullopt;
  }
  // clang-format on
}

std::optional<Instruction> extremum_instruction(std::uint32_t builtin) {
  // clang-format off
  switch (builtin) {
    case OpenCLLIB::SMin: return vpminsd;
    case OpenCLLIB::UMin: return vpminud;
    case OpenCLLIB::SMax: return vpmaxsd;
    case OpenCLLIB::UMax: return vpmaxud;
    default: return std::nullopt;
  }
  // clang-format on
}

bool is_shift(Opcode opcode) {
  return opcode >= Opcode::OpShiftRightLogical && opcode <= Opcode::OpShiftLeftLogical;
}

bool is_division(Opcode opcode) {
  return opcode == Opcode::OpUDiv || opcode == Opcode::OpSDiv || opcode == Opcode::OpUMod ||
         opcode == Opcode::OpSRem;
}

// One operation, one chunk after another.
class Computation {
 public:
  Computation(const Operands& operands, const Op& op)
      : operands_(operands), planes_(operands.planes()), op_(op) {}

  bool compute(Opcode opcode, bool is_wide) {
    const Source a = source(op_.a, is_wide);
    const Source b = source(op_.b, is_wide);
    if (op_.scalar && a.number() && b.number()) {
      const unsigned bits = op_.format.result_bits;
      return set(Source::of(op_.scalar(*a.number(), *b.number(), op_.format) & low_bits(bits)), bits > 32);
    }
    if (const std::optional<Comparison> comparison = integer_comparison(opcode))
      return narrow([&] {
        return compare(*comparison, comparison->swaps ? b : a, comparison->swaps ? a : b, is_wide);
      });
    return is_wide ? compute_wide(opcode, a, b) : compute_narrow(opcode, a, b);
  }

  bool index() {
    const Source base = source(op_.a, true);
    const Source index = source(op_.b, true);
    if (const std::optional<std::uint64_t> number = index.number())
      return add_number(base, *number * op_.number);
    return wide([&] {
      const Wide offset = std::has_single_bit(op_.number)
                              ? shift(Opcode::OpShiftLeftLogical, index, std::countr_zero(op_.number))
                              : multiply(index, Source::of(op_.number));
      return add(offset, read(base));
    });
  }

  bool call_builtin() {
    const auto& call = detail_of<BuiltinCall>(&op_);
    const builtins::Type type = call.function.result;
    if (type.components != 1 || type.bits < 32) return false;
    const std::uint32_t builtin = call.function.instruction;
    if (builtin == OpenCLLIB::Fma || builtin == OpenCLLIB::Mad) return fuse(type.bits == 64);
    if (type.bits == 64) return false;
    const Source a = source(op_.a, false);
    if (builtin == OpenCLLIB::Fabs) return apply(vpand, a, Source::of(0x7fffffff));
    if (builtin == OpenCLLIB::Sqrt || builtin == OpenCLLIB::Native_sqrt)
      return narrow([&] { return planes_.apply(vsqrtps, low(a)); });
    const std::optional<Instruction> extremum = extremum_instruction(builtin);
    return extremum && apply(*extremum, a, source(op_.b, false));
  }

 private:
  Source source(Operand operand, bool is_wide) const {
    return {operands_.input(operand), is_wide ? operands_.input(operand, 1) : Plane::of(Fact::of(0))};
  }
  Vector low(const Source& scalar) { return planes_.read(scalar.low, chunk_); }
  Vector high(const Source& scalar) { return planes_.read(scalar.high, chunk_); }
  Wide read(const Source& scalar) { return {low(scalar), high(scalar)}; }

  bool set(const Source& value, bool is_wide) {
    operands_.set(op_.result, 0, value.low);
    if (is_wide) operands_.set(op_.result, 1, value.high);
    return true;
  }
  template <typename Each>
  bool narrow(Each each) {
    const Plane result = operands_.output(op_.result);
    for (chunk_ = 0; chunk_ < planes_.chunks(); ++chunk_) planes_.write(result, chunk_, each());
    return true;
  }
  template <typename Each>
  bool wide(Each each) {
    const Source result{operands_.output(op_.result), operands_.output(op_.result, 1)};
    for (chunk_ = 0; chunk_ < planes_.chunks(); ++chunk_) {
      const Wide value = each();
      planes_.write(result.low, chunk_, value.low);
      planes_.write(result.high, chunk_, value.high);
    }
    return true;
  }
  bool apply(Instruction instruction, const Source& a, const Source& b) {
    return narrow([&] { return planes_.apply(instruction, low(a), low(b)); });
  }

  bool compute_narrow(Opcode opcode, const Source& a, const Source& b) {
    if (opcode == Opcode::OpConvertSToF && op_.format.result_bits == 32)
      return narrow([&] { return planes_.apply(vcvtdq2ps, low(a)); });
    if (const std::optional<unsigned> relation = float_comparison(opcode))
      return narrow(
          [&] { return planes_.shift(Shift::Right, planes_.apply(vcmpps, low(a), low(b), *relation), 31); });
    if (const std::optional<Instruction> instruction = float_instruction(opcode, false))
      return apply(*instruction, a, b);
    if (is_division(opcode)) return b.number() && divide(opcode, a, static_cast<std::uint32_t>(*b.number()));
    const std::optional<Instruction> instruction = integer_instruction(opcode);
    if (!instruction) return false;
    if (!is_shift(opcode)) return apply(*instruction, a, b);
    if (const std::optional<std::uint64_t> count = b.number())
      return apply(*instruction, a, Source::of(*count % 32));
    return narrow([&] {
      return planes_.apply(*instruction, low(a), planes_.apply(vpand, low(b), planes_.constant(31)));
    });
  }

  bool compute_wide(Opcode opcode, const Source& a, const Source& b) {
    const std::optional<std::uint64_t> number = b.number();
    if (opcode == Opcode::OpIAdd)
      return number ? add_number(a, *number) : wide([&] { return add(read(a), read(b)); });
    if (opcode == Opcode::OpISub) return wide([&] { return subtract(read(a), read(b)); });
    if (number && std::has_single_bit(*number) && opcode == Opcode::OpIMul)
      return compute_wide(Opcode::OpShiftLeftLogical, a, Source::of(std::countr_zero(*number)));
    if (opcode == Opcode::OpIMul) return wide([&] { return multiply(a, b); });
    if (number && std::has_single_bit(*number) && opcode == Opcode::OpUDiv)
      return compute_wide(Opcode::OpShiftRightLogical, a, Source::of(std::countr_zero(*number)));
    if (number && std::has_single_bit(*number) && opcode == Opcode::OpUMod)
      return compute_wide(Opcode::OpBitwiseAnd, a, Source::of(*number - 1));
    if (is_shift(opcode)) return number && wide([&] { return shift(opcode, a, *number % 64); });
    if (const std::optional<Instruction> bitwise = integer_instruction(opcode))
      return wide([&] {
        return Wide{planes_.apply(*bitwise, low(a), low(b)), planes_.apply(*bitwise, high(a), high(b))};
      });
    const std::optional<Instruction> instruction = float_instruction(opcode, true);
    return instruction && on_doubles([&](Instruction unpack) {
             return planes_.apply(*instruction, doubles(unpack, a), doubles(unpack, b));
           });
  }

  bool add_number(const Source& a, std::uint64_t number) {
    if (const std::optional<std::uint64_t> known = a.number()) return set(Source::of(*known + number), true);
    const std::uint64_t offset = a.low.fact.number + number;
    if (a.low.fact.is(Fact::Kind::Address) && offset < 1 << 26)
      return set({Plane::of({Fact::Kind::Address, false, static_cast<std::uint32_t>(offset)}), a.high}, true);
    return number == 0 ? set(a, true) : wide([&] { return add(read(a), read(Source::of(number))); });
  }

  // All ones where a is at least b, without signs.
  Vector at_least(Vector a, Vector b) { return planes_.apply(vpcmpeqd, planes_.apply(vpmaxud, a, b), a); }
  Vector ones() { return planes_.constant(~0u); }

  Wide add(Wide a, Wide b) {
    const Vector upper = planes_.apply(vpaddd, a.high, b.high);
    const Vector sum = planes_.apply(vpaddd, a.low, b.low);
    const Vector carries = planes_.apply(vpxor, at_least(sum, a.low), ones());
    return {sum, planes_.apply(vpsubd, upper, carries)};
  }
  Wide subtract(Wide a, Wide b) {
    const Vector upper = planes_.apply(vpsubd, a.high, b.high);
    const Vector borrows = planes_.apply(vpxor, at_least(a.low, b.low), ones());
    return {planes_.apply(vpsubd, a.low, b.low), planes_.apply(vpaddd, upper, borrows)};
  }
  Vector high_product(Vector a, Vector b) {
    const Vector odd = planes_.apply(vpmuludq, planes_.odd_lanes(a), planes_.odd_lanes(b));
    return planes_.apply(vpblendd, planes_.odd_lanes(planes_.apply(vpmuludq, a, b)), odd, 0xaa);
  }
  // By a reciprocal of 33 bits, of which the top one is added afterwards (Granlund and Montgomery).
  Vector quotient(Vector a, std::uint32_t divisor) {
    if (std::has_single_bit(divisor)) return planes_.shift(Shift::Right, a, std::countr_zero(divisor));
    const unsigned bits = std::bit_width(divisor);
    const std::uint64_t reciprocal = (((std::uint64_t{1} << bits) - divisor) << 32) / divisor + 1;
    const Vector part = high_product(a, planes_.constant(static_cast<std::uint32_t>(reciprocal)));
    const Vector half_rest = planes_.shift(Shift::Right, planes_.apply(vpsubd, a, part), 1);
    return planes_.shift(Shift::Right, planes_.apply(vpaddd, part, half_rest), bits - 1);
  }
  bool divide(Opcode opcode, const Source& a, std::uint32_t divisor) {
    if (divisor == 0 || divisor > INT32_MAX) return false;
    if (opcode == Opcode::OpUMod && std::has_single_bit(divisor))
      return apply(vpand, a, Source::of(divisor - 1));
    const bool is_signed = opcode == Opcode::OpSDiv || opcode == Opcode::OpSRem;
    return narrow([&] {
      Vector whole = quotient(is_signed ? planes_.apply(vpabsd, low(a)) : low(a), divisor);
      if (is_signed) whole = planes_.apply(vpsignd, whole, low(a));
      if (opcode == Opcode::OpUDiv || opcode == Opcode::OpSDiv) return whole;
      const Vector product = planes_.apply(vpmulld, whole, planes_.constant(divisor));
      return planes_.apply(vpsubd, low(a), product);
    });
  }
  Wide multiply(const Source& a, const Source& b) {
    Vector upper = high_product(low(a), low(b));
    if (a.high.fact != Fact::of(0))
      upper = planes_.apply(vpaddd, upper, planes_.apply(vpmulld, high(a), low(b)));
    if (b.high.fact != Fact::of(0))
      upper = planes_.apply(vpaddd, upper, planes_.apply(vpmulld, low(a), high(b)));
    return {planes_.apply(vpmulld, low(a), low(b)), upper};
  }
  // The processor shifts everything out with a count of 32 or more.
  Wide shift(Opcode opcode, const Source& a, unsigned count) {
    const auto left = [&](Vector value, unsigned by) { return planes_.shift(Shift::Left, value, by); };
    const auto joined = [&](unsigned right) {
      return planes_.apply(vpor, left(high(a), 32 - right), planes_.shift(Shift::Right, low(a), right));
    };
    if (opcode == Opcode::OpShiftLeftLogical)
      return {left(low(a), count), count < 32 ? joined(32 - count) : left(low(a), count - 32)};
    const Shift right = opcode == Opcode::OpShiftRightLogical ? Shift::Right : Shift::RightSigned;
    return {count < 32 ? joined(count) : planes_.shift(right, high(a), count - 32),
            planes_.shift(right, high(a), count)};
  }

  Vector greater(Vector a, Vector b, bool is_signed) {
    return is_signed ? planes_.apply(vpcmpgtd, a, b) : planes_.apply(vpxor, at_least(b, a), ones());
  }
  Vector compare(Comparison comparison, const Source& a, const Source& b, bool is_wide) {
    const bool is_ordered = comparison.order != Comparison::Order::None;
    const bool is_signed = comparison.order == Comparison::Order::Signed;
    Vector holds =
        is_ordered ? greater(low(a), low(b), is_signed && !is_wide) : planes_.apply(vpcmpeqd, low(a), low(b));
    if (a.high.fact != b.high.fact) {
      holds = planes_.apply(vpand, holds, planes_.apply(vpcmpeqd, high(a), high(b)));
      if (is_ordered) holds = planes_.apply(vpor, holds, greater(high(a), high(b), is_signed));
    }
    return comparison.negates ? planes_.apply(vpsubd, holds, ones()) : planes_.shift(Shift::Right, holds, 31);
  }

  Vector doubles(Instruction unpack, const Source& a) { return planes_.apply(unpack, low(a), high(a)); }
  template <typename Half>
  bool on_doubles(Half half) {
    return wide([&] {
      const Vector first = half(vpunpckldq);
      const Vector second = half(vpunpckhdq);
      return Wide{planes_.apply(vshufps, first, second, 0x88), planes_.apply(vshufps, first, second, 0xdd)};
    });
  }
  bool fuse(bool is_wide) {
    const Source a = source(op_.a, is_wide);
    const Source b = source(op_.b, is_wide);
    const Source c = source(op_.c, is_wide);
    if (!is_wide) return narrow([&] { return planes_.fused(vfmadd213ps, low(a), low(b), low(c)); });
    return on_doubles([&](Instruction unpack) {
      return planes_.fused(vfmadd213pd, doubles(unpack, a), doubles(unpack, b), doubles(unpack, c));
    });
  }

  const Operands& operands_;
  Planes& planes_;
  const Op& op_;
  unsigned chunk_ = 0;
};

}  // namespace

bool compile_arithmetic(const Operands& operands, const Op& op, const Meaning& meaning) {
  Computation computation(operands, op);
  if (meaning.form == Form::Index) return computation.index();
  if (meaning.form == Form::Builtin) return computation.call_builtin();
  return meaning.form == Form::Compute &&
         computation.compute(meaning.opcode, std::max<unsigned>(meaning.size, op.format.bits) > 32);
}

}  // namespace lanedb::engine::trace
