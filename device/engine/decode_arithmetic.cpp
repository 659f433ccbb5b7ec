#include "device/engine/decoder.h"

namespace lanedb::engine {
namespace {

using spirv::Instruction;
using spirv::Opcode;

// Applies a function to the matching components of two operands. A scalar stands for every component.
template <typename Each>
Value map(const Value& a, const Value& b, Each each) {
  if (b.size() != a.size() && b.size() != 1) throw_mismatch();
  Value result;
  for (std::size_t index = 0; index < a.size(); ++index)
    result.push_back(each(a[index], b[index % b.size()]));
  return result;
}

Value compute_each(Body& body, Opcode opcode, const Value& a, const Value& b) {
  return map(a, b, [&](const Scalar& x, const Scalar& y) { return body.compute(opcode, x, y); });
}

Value fold(Body& body, Opcode opcode, const Value& value) {
  if (value.empty()) throw_mismatch();
  Scalar total = value[0];
  for (std::size_t index = 1; index < value.size(); ++index)
    total = body.compute(opcode, total, value[index]);
  return {total};
}

Value convert(Body& body, const Instruction& instruction) {
  const Opcode opcode = instruction.opcode();
  const spirv::Type& type = body.type(instruction.type()).component();
  require_supported_width(type);
  const spirv::Module& module = body.module();
  const bool saturates = module.has_decoration(instruction.result(), spv::Decoration::SaturatedConversion);
  const auto rounding =
      static_cast<std::uint8_t>(module.decoration(instruction.result(), spv::Decoration::FPRoundingMode)
                                    .value_or(default_rounding(opcode)));
  const bool only_resizes = opcode == Opcode::OpUConvert || opcode == Opcode::OpSConvert;
  const Value& value = body.value(instruction.operand(0));
  return map(value, value, [&](const Scalar& x, const Scalar&) {
    if (opcode == Opcode::OpConvertPtrToU || opcode == Opcode::OpConvertUToPtr ||
        (only_resizes && !saturates))
      return body.resize(x, type.bits, opcode == Opcode::OpSConvert);
    return body.apply(
        opcode, x, x,
        {static_cast<std::uint8_t>(x.bits), static_cast<std::uint8_t>(type.bits), rounding, saturates});
  });
}

// The instructions that give a struct of two results.
Value compute_with_overflow(Body& body, Opcode opcode, const Value& a, const Value& b) {
  const bool adds = opcode == Opcode::OpIAddCarry;
  const bool subtracts = opcode == Opcode::OpISubBorrow;
  Value result = compute_each(body,
                              adds        ? Opcode::OpIAdd
                              : subtracts ? Opcode::OpISub
                                          : Opcode::OpIMul,
                              a, b);
  const Value second = adds        ? compute_each(body, Opcode::OpULessThan, result, a)
                       : subtracts ? compute_each(body, Opcode::OpULessThan, a, b)
                                   : compute_each(body, opcode, a, b);
  for (const Scalar& scalar : second) result.push_back(body.resize(scalar, a[0].bits));
  return result;
}

Scalar bit_field_mask(Body& body, unsigned bits, const Scalar& count) {
  const Scalar ones = Scalar::constant(bits, ~std::uint64_t{0});
  const Scalar above = body.compute(Opcode::OpShiftLeftLogical, ones, count);
  return body.select(body.compute(Opcode::OpUGreaterThanEqual, body.resize(count, 32), bits), ones,
                     body.compute(Opcode::OpBitwiseXor, above, ones));
}

Value extract_bit_field(Body& body, const Instruction& instruction) {
  const Scalar count = body.scalar(instruction.operand(2));
  return map(body.value(instruction.operand(0)), body.value(instruction.operand(1)),
             [&](const Scalar& base, const Scalar& offset) {
               const Scalar mask = bit_field_mask(body, base.bits, count);
               const Scalar field = body.compute(
                   Opcode::OpBitwiseAnd, body.compute(Opcode::OpShiftRightLogical, base, offset), mask);
               if (instruction.opcode() == Opcode::OpBitFieldUExtract) return field;
               const Scalar sign = body.compute(Opcode::OpBitwiseXor, mask,
                                                body.compute(Opcode::OpShiftRightLogical, mask, 1));
               return body.compute(Opcode::OpISub, body.compute(Opcode::OpBitwiseXor, field, sign), sign);
             });
}

Value insert_bit_field(Body& body, const Instruction& instruction) {
  const Scalar offset = body.scalar(instruction.operand(2));
  const Scalar count = body.scalar(instruction.operand(3));
  return map(
      body.value(instruction.operand(0)), body.value(instruction.operand(1)),
      [&](const Scalar& base, const Scalar& field) {
        const Scalar mask =
            body.compute(Opcode::OpShiftLeftLogical, bit_field_mask(body, base.bits, count), offset);
        const Scalar changes =
            body.compute(Opcode::OpBitwiseXor, base, body.compute(Opcode::OpShiftLeftLogical, field, offset));
        return body.compute(Opcode::OpBitwiseXor, base, body.compute(Opcode::OpBitwiseAnd, changes, mask));
      });
}

Value select(Body& body, const Instruction& instruction) {
  const Value& conditions = body.value(instruction.operand(0));
  const Value& a = body.value(instruction.operand(1));
  if (conditions.size() != 1 && conditions.size() != a.size()) throw_mismatch();
  std::size_t index = 0;
  return map(a, body.value(instruction.operand(2)), [&](const Scalar& x, const Scalar& y) {
    return body.select(conditions[index++ % conditions.size()], x, y);
  });
}

// Spells the unary operations as binary ones, which have vector forms.
Value negate(Body& body, Opcode opcode, const Value& value) {
  return map(value, value, [&](const Scalar& x, const Scalar&) {
    if (opcode == Opcode::OpSNegate) return body.compute(Opcode::OpISub, Scalar::constant(x.bits, 0), x);
    const std::uint64_t flipped =
        opcode == Opcode::OpFNegate ? std::uint64_t{1} << (x.bits - 1) : low_bits(x.bits);
    return body.compute(Opcode::OpBitwiseXor, x, flipped);
  });
}

}  // namespace

Decoded decode_arithmetic(Body& body, const Instruction& instruction) {
  const Opcode opcode = instruction.opcode();
  const auto operand = [&](std::size_t index) -> const Value& {
    return body.value(instruction.operand(index));
  };
  if ((opcode >= Opcode::OpConvertFToU && opcode <= Opcode::OpConvertUToPtr &&
       opcode != Opcode::OpQuantizeToF16) ||
      opcode == spirv::convert_to_bfloat16 || opcode == spirv::convert_from_bfloat16)
    return convert(body, instruction);
  switch (opcode) {
    case Opcode::OpSelect:
      return select(body, instruction);
    case Opcode::OpSNegate:
    case Opcode::OpFNegate:
    case Opcode::OpNot:
    case Opcode::OpLogicalNot:
      return negate(body, opcode, operand(0));
    case Opcode::OpAny:
      return fold(body, Opcode::OpLogicalOr, operand(0));
    case Opcode::OpAll:
      return fold(body, Opcode::OpLogicalAnd, operand(0));
    case Opcode::OpDot:
      return fold(body, Opcode::OpFAdd, compute_each(body, Opcode::OpFMul, operand(0), operand(1)));
    case Opcode::OpVectorTimesScalar:
      return compute_each(body, Opcode::OpFMul, operand(0), operand(1));
    case Opcode::OpIAddCarry:
    case Opcode::OpISubBorrow:
    case Opcode::OpUMulExtended:
    case Opcode::OpSMulExtended:
      return compute_with_overflow(body, opcode, operand(0), operand(1));
    case Opcode::OpBitFieldUExtract:
    case Opcode::OpBitFieldSExtract:
      return extract_bit_field(body, instruction);
    case Opcode::OpBitFieldInsert:
      return insert_bit_field(body, instruction);
    case Opcode::OpBitCount:
      return map(operand(0), operand(0), [&](const Scalar& x, const Scalar&) {
        return body.resize(body.compute(opcode, x, x), body.type(instruction.type()).component().bits);
      });
    default:
      if (!scalar_function(opcode)) return std::nullopt;
      return compute_each(body, opcode, operand(0), operand(instruction.operands().size() > 1 ? 1 : 0));
  }
}

}  // namespace lanedb::engine
