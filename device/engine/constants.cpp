#include "device/engine/constants.h"

#include "base/error.h"
#include "device/engine/scalar.h"

namespace lanedb::engine {
namespace {

using spirv::Id;
using spirv::Opcode;
using spirv::Type;

constexpr int deepest_expression = 200;

[[noreturn]] void throw_bad_constant(Id id) {
  throw Error(ErrorKind::BadInput, "Malformed SPIR-V: constant {} does not fit its type or its use.", id);
}

bool is_composite(Opcode opcode) {
  return opcode == Opcode::OpConstantComposite || opcode == Opcode::OpSpecConstantComposite;
}

bool is_zero(Opcode opcode) {
  return opcode == Opcode::OpConstantNull || opcode == Opcode::OpUndef;
}

// A long composite goes on in the instructions that follow it.
std::vector<Id> constituents(const spirv::Module& module, const spirv::Instruction& composite) {
  std::vector<Id> ids;
  for (const spirv::Instruction part : module.instructions(composite.offset(), ~spirv::Offset{0})) {
    if (part.offset() != composite.offset() && part.opcode() != Opcode::OpConstantCompositeContinuedINTEL &&
        part.opcode() != Opcode::OpSpecConstantCompositeContinuedINTEL)
      break;
    ids.insert(ids.end(), part.operands().begin(), part.operands().end());
  }
  return ids;
}

}  // namespace

void require_supported_width(const Type& scalar) {
  if (scalar.bits > 64)
    throw Error(ErrorKind::Unsupported, "OpTypeInt of {} bits is not supported.", scalar.bits);
}

std::vector<std::uint64_t> Constants::scalars(Id id, int depth) const {
  if (depth > deepest_expression || --fuel_ == 0) throw_bad_constant(id);
  const spirv::Instruction definition = unit_.module.definition(id);
  if (definition.type() == 0) throw_bad_constant(id);
  const std::vector<Type::Member> layout = unit_.types.get(definition.type()).scalars();
  std::vector<std::uint64_t> values;
  if (is_zero(definition.opcode())) {
    values.resize(layout.size());
  } else if (const std::optional<std::uint64_t> literal = unit_.module.constant(id)) {
    values = {*literal};
  } else if (is_composite(definition.opcode())) {
    for (const Id part : constituents(unit_.module, definition)) {
      for (const std::uint64_t value : scalars(part, depth + 1)) values.push_back(value);
      if (values.size() > layout.size()) throw_bad_constant(id);
    }
  } else if (definition.opcode() == Opcode::OpVariable) {
    values = {address_of_({&unit_, id})};
  } else if (definition.opcode() == Opcode::OpSpecConstantOp) {
    values = evaluate(definition, depth + 1);
  } else {
    throw Error(ErrorKind::Unsupported, "{} is not supported.", spirv::opcode_name(definition.opcode()));
  }
  if (values.size() != layout.size()) throw_bad_constant(id);
  for (std::size_t index = 0; index < values.size(); ++index) {
    require_supported_width(*layout[index].type);
    values[index] &= low_bits(layout[index].type->bits);
  }
  return values;
}

std::uint64_t Constants::scalar(Id id, int depth) const {
  const std::vector<std::uint64_t> values = scalars(id, depth);
  if (values.size() != 1) throw_bad_constant(id);
  return values[0];
}

std::vector<std::uint64_t> Constants::evaluate(const spirv::Instruction& expression, int depth) const {
  const auto opcode = static_cast<Opcode>(expression.operand(0));
  const Id first = expression.operand(1);
  switch (opcode) {
    case Opcode::OpBitcast:
    case Opcode::OpPtrCastToGeneric:
    case Opcode::OpGenericCastToPtr:
    case Opcode::OpConvertPtrToU:
    case Opcode::OpConvertUToPtr:
      return scalars(first, depth);
    case Opcode::OpAccessChain:
    case Opcode::OpInBoundsAccessChain:
      return {evaluate_access_chain(expression.operands_from(1), false, depth)};
    case Opcode::OpPtrAccessChain:
    case Opcode::OpInBoundsPtrAccessChain:
      return {evaluate_access_chain(expression.operands_from(1), true, depth)};
    case Opcode::OpSelect:
      return scalars(expression.operand(scalar(first, depth) != 0 ? 2 : 3), depth);
    default:
      break;
  }
  const ScalarFunction function = scalar_function(opcode);
  if (!function)
    throw Error(ErrorKind::Unsupported, "{} is not supported in a constant.", spirv::opcode_name(opcode));
  std::vector<std::uint64_t> values = scalars(first, depth);
  const std::vector<std::uint64_t> others = scalars(expression.operands().back(), depth);
  const unsigned bits = unit_.types.of(first).component().bits;
  const unsigned result_bits = unit_.types.get(expression.type()).component().bits;
  if (others.size() != values.size() || bits == 0 || result_bits == 0 || result_bits > 64)
    throw_bad_constant(expression.result());
  const Format format{static_cast<std::uint8_t>(bits), static_cast<std::uint8_t>(result_bits),
                      default_rounding(opcode)};
  for (std::size_t index = 0; index < values.size(); ++index)
    values[index] = function(values[index], others[index], format);
  return values;
}

std::uint64_t Constants::evaluate_access_chain(std::span<const Id> operands, bool has_element,
                                               int depth) const {
  std::uint64_t address = scalar(operands[0], depth);
  const Type* type = &unit_.types.pointee(unit_.types.of(operands[0]));
  for (std::size_t position = 1; position < operands.size(); ++position) {
    const Id id = operands[position];
    const std::uint64_t bits = scalar(id, depth);
    const std::uint64_t index = sign_extend(bits, std::max(unit_.types.of(id).bits, 1u));
    if (position == 1 && has_element) {
      address += index * type->size;
    } else {
      const Type::Member part =
          type->element ? Type::Member{type->element, index * type->element->size} : type->part(index);
      address += part.offset;
      type = part.type;
    }
  }
  return address;
}

void Constants::store(Id id, MutableByteView memory, int depth) const {
  const spirv::Instruction definition = unit_.module.definition(id);
  const Type& type = unit_.types.of(id);
  if (type.size > memory.size() || depth > deepest_expression) throw_bad_constant(id);
  if (is_zero(definition.opcode()) || type.size == 0) return;
  if (is_composite(definition.opcode())) {
    std::uint64_t index = 0;
    for (const Id part : constituents(unit_.module, definition)) {
      const Type::Member place = type.part(index++);
      store(part, memory.subspan(place.offset, place.type->size), depth + 1);
    }
    return;
  }
  const std::vector<std::uint64_t> values = scalars(id, depth);
  const std::vector<Type::Member> layout = type.scalars();
  for (std::size_t index = 0; index < values.size(); ++index)
    std::memcpy(&memory[layout[index].offset], &values[index], layout[index].type->size);
}

}  // namespace lanedb::engine
