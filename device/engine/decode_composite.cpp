// Instructions that only rename or rearrange scalars.
#include "device/engine/decoder.h"

namespace lanedb::engine {
namespace {

using spirv::Instruction;
using spirv::Opcode;
using spirv::Type;

struct Part {
  std::ptrdiff_t first = 0;  // among the scalars of the whole
  std::ptrdiff_t count = 0;
};

Part find_part(const Type& whole, std::span<const spirv::Word> indices) {
  const Type* type = &whole;
  std::uint64_t first = 0;
  for (const spirv::Word index : indices) {
    const Type* next = type->part(index).type;
    if (type->element)
      first += index * next->scalar_count;
    else
      for (spirv::Word earlier = 0; earlier < index; ++earlier)
        first += type->members[earlier].type->scalar_count;
    type = next;
  }
  return {static_cast<std::ptrdiff_t>(first), static_cast<std::ptrdiff_t>(type->scalar_count)};
}

Value concatenate(Body& body, std::span<const spirv::Id> ids) {
  Value whole;
  for (const spirv::Id id : ids)
    for (const Scalar& scalar : body.value(id)) whole.push_back(scalar);
  return whole;
}

Value extract(Body& body, const Instruction& instruction) {
  const Value& whole = body.value(instruction.operand(0));
  const Part part = find_part(body.type_of(instruction.operand(0)), instruction.operands_from(1));
  return {whole.begin() + part.first, whole.begin() + part.first + part.count};
}

Value insert(Body& body, const Instruction& instruction) {
  const Value& inserted = body.value(instruction.operand(0));
  Value whole = body.value(instruction.operand(1));
  const Part part = find_part(body.type_of(instruction.operand(1)), instruction.operands_from(2));
  if (std::ssize(inserted) != part.count) throw_mismatch();
  std::copy(inserted.begin(), inserted.end(), whole.begin() + part.first);
  return whole;
}

Value shuffle_vectors(Body& body, const Instruction& instruction) {
  const std::span<const spirv::Word> indices = instruction.operands_from(2);
  const Value both = concatenate(body, instruction.operands().first(2));
  if (both.empty()) throw_mismatch();
  Value result;
  for (const spirv::Word index : indices)
    result.push_back(index < both.size() ? both[index] : Scalar::constant(both[0].bits, 0));
  return result;
}

Value extract_dynamic(Body& body, const Instruction& instruction) {
  const Value& vector = body.value(instruction.operand(0));
  const Scalar index = body.scalar(instruction.operand(1));
  if (vector.empty()) throw_mismatch();
  Scalar chosen = Scalar::constant(vector[0].bits, 0);
  for (std::size_t at = 0; at < vector.size() && at <= low_bits(index.bits); ++at)
    chosen = body.select(body.compute(Opcode::OpIEqual, index, at), vector[at], chosen);
  return {chosen};
}

Value insert_dynamic(Body& body, const Instruction& instruction) {
  Value vector = body.value(instruction.operand(0));
  const Scalar inserted = body.scalar(instruction.operand(1));
  const Scalar index = body.scalar(instruction.operand(2));
  for (std::size_t at = 0; at < vector.size() && at <= low_bits(index.bits); ++at)
    vector[at] = body.select(body.compute(Opcode::OpIEqual, index, at), inserted, vector[at]);
  return vector;
}

}  // namespace

Decoded decode_composite(Body& body, const Instruction& instruction) {
  switch (instruction.opcode()) {
    case Opcode::OpCopyObject:
    case Opcode::OpCopyLogical:
    case Opcode::OpExpectKHR:
    case Opcode::OpFPGARegINTEL:
    case Opcode::OpPtrCastToGeneric:
    case Opcode::OpGenericCastToPtr:
    case Opcode::OpPtrCastToCrossWorkgroupINTEL:
    case Opcode::OpCrossWorkgroupCastToPtrINTEL:
    case Opcode::OpUndef:
      return body.value(instruction.opcode() == Opcode::OpUndef ? instruction.result()
                                                                : instruction.operand(0));
    case Opcode::OpBitcast:
      return body.reinterpret(body.value(instruction.operand(0)), body.type(instruction.type()));
    case Opcode::OpCompositeConstruct:
      return concatenate(body, instruction.operands());
    case Opcode::OpCompositeExtract:
      return extract(body, instruction);
    case Opcode::OpCompositeInsert:
      return insert(body, instruction);
    case Opcode::OpVectorShuffle:
      return shuffle_vectors(body, instruction);
    case Opcode::OpVectorExtractDynamic:
      return extract_dynamic(body, instruction);
    case Opcode::OpVectorInsertDynamic:
      return insert_dynamic(body, instruction);
    // Hints to an optimiser.
    case Opcode::OpNop:
    case Opcode::OpLifetimeStart:
    case Opcode::OpLifetimeStop:
    case Opcode::OpAssumeTrueKHR:
    case Opcode::OpAliasDomainDeclINTEL:
    case Opcode::OpAliasScopeDeclINTEL:
    case Opcode::OpAliasScopeListDeclINTEL:
      return Value();
    default:
      return std::nullopt;
  }
}

}  // namespace lanedb::engine
