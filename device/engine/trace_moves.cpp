#include <cstring>

#include "device/engine/site_tests.h"
#include "device/engine/trace_values.h"

namespace lanedb::engine::trace {
namespace {

using namespace x86;

std::uint32_t field_mask(unsigned bits) {
  return static_cast<std::uint32_t>(low_bits(bits));
}

void select(const Operands& operands, const Op& op) {
  Planes& planes = operands.planes();
  const Plane condition = operands.input(op.c);
  for (unsigned plane = 0; plane < op.number; ++plane) {
    const Plane a = operands.input(op.a, plane);
    const Plane b = operands.input(op.b, plane);
    if (condition.fact.is_number() || a.fact == b.fact) {
      operands.set(op.result, plane, condition.fact.number != 0 ? a : b);
      continue;
    }
    const Plane result = operands.output(op.result, plane);
    for (unsigned chunk = 0; chunk < planes.chunks(); ++chunk) {
      const Vector signs = planes.shift(Shift::Left, planes.read(condition, chunk), 31);
      planes.write(result, chunk, planes.blend(planes.read(b, chunk), planes.read(a, chunk), signs));
    }
  }
}

void set_wide(const Operands& operands, Operand result, Fact low, std::uint64_t whole) {
  operands.set(result, 0, Plane::of(low));
  operands.set(result, 1, Plane::of(Fact::of(static_cast<std::uint32_t>(whole >> 32))));
}

void sign_extend_plane(const Operands& operands, const Op& op) {
  Planes& planes = operands.planes();
  const Plane a = operands.input(op.a);
  if (a.fact.is_number()) {
    const auto wide = static_cast<std::uint64_t>(sign_extend(a.fact.number, op.format.bits));
    return set_wide(operands, op.result, Fact::of(static_cast<std::uint32_t>(wide)), wide);
  }
  const unsigned spare = 32 - op.format.bits;
  if (spare == 0) operands.set(op.result, 0, a);
  const Plane low = spare == 0 ? a : operands.output(op.result);
  const Plane high = operands.output(op.result, 1);
  for (unsigned chunk = 0; chunk < planes.chunks(); ++chunk) {
    const Vector at_top = planes.shift(Shift::Left, planes.read(a, chunk), spare);
    if (spare != 0) planes.write(low, chunk, planes.shift(Shift::RightSigned, at_top, spare));
    planes.write(high, chunk, planes.shift(Shift::RightSigned, at_top, 31));
  }
}

}  // namespace

Memory Operands::place(Operand operand, unsigned plane) const {
  const std::int64_t offset = operand - operand % 4 + std::int64_t{4} * plane * width();
  if (operand % 4 == InFrame) return {frame_register, offset + std::int64_t{frame_offset} * width()};
  return {operand % 4 == InStack ? stack_register : scratch_register, offset};
}

Plane Operands::input(Operand operand, unsigned plane) const {
  if (operand % 4 == InScratch && operand >= SiteTests::first_constant) {
    std::uint32_t number = 0;
    std::memcpy(&number, scratch_ + place(operand, plane).offset, sizeof number);
    return Plane::of(Fact::of(number));
  }
  if (operand % 4 != InPool) return planes_.input(place(operand, plane));
  return Plane::of(Fact::of(code_.pool[operand / sizeof(Chunk) + plane * width() / 8].lanes[0]));
}

void extract_field(Planes& planes, Memory to, const Plane& from, unsigned shift, unsigned bits) {
  if (from.fact.is_number())
    return planes.copy(to, Plane::of(Fact::of(from.fact.number >> shift & field_mask(bits))));
  const Plane result = planes.output(to);
  for (unsigned chunk = 0; chunk < planes.chunks(); ++chunk) {
    const Vector shifted = planes.shift(Shift::Right, planes.read(from, chunk), shift);
    planes.write(result, chunk, planes.apply(vpand, shifted, planes.constant(field_mask(bits))));
  }
}

void insert_field(Planes& planes, Memory to, const Plane& from, unsigned shift, unsigned bits) {
  const Plane old = planes.input(to);
  const Plane result = planes.output(to);
  for (unsigned chunk = 0; chunk < planes.chunks(); ++chunk) {
    const Vector others =
        planes.apply(vpand, planes.read(old, chunk), planes.constant(~(field_mask(bits) << shift)));
    planes.write(result, chunk,
                 planes.apply(vpor, others, planes.shift(Shift::Left, planes.read(from, chunk), shift)));
  }
}

bool compile_move(const Operands& operands, const Op& op, const Meaning& meaning) {
  const auto number = static_cast<std::uint32_t>(op.number);
  switch (meaning.form) {
    case Form::Nothing:
      return true;
    case Form::Copy: {
      const std::uint64_t count = meaning.size != 0 ? meaning.size : op.number;
      if (count > most_planes) return false;
      for (unsigned plane = 0; plane < count; ++plane)
        operands.set(op.result, plane, operands.input(op.a, plane));
      return true;
    }
    case Form::Select:
      select(operands, op);
      return true;
    case Form::ZeroExtend:
      operands.set(op.result, 0, operands.input(op.a));
      operands.set(op.result, 1, Plane::of(Fact::of(0)));
      return true;
    case Form::SignExtend:
      sign_extend_plane(operands, op);
      return true;
    case Form::Address:
      if (op.number >= std::uint64_t{1} << 25) return false;
      set_wide(operands, op.result, {Fact::Kind::Address, false, operands.frame_offset + number},
               abi::private_space);
      return true;
    case Form::Extract:
      extract_field(operands.planes(), operands.place(op.result), operands.input(op.a), number,
                    op.format.bits);
      return true;
    case Form::Insert:
      insert_field(operands.planes(), operands.place(op.result), operands.input(op.a), number,
                   op.format.bits);
      return true;
    default:
      return false;
  }
}

}  // namespace lanedb::engine::trace
