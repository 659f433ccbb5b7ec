#include "spirv/types.h"

#include <bit>

#include "base/error.h"
#include "base/recursion.h"
#include "spirv/bits.h"

namespace lanedb::spirv {
namespace {

constexpr int deepest_nesting = 200;
constexpr std::uint64_t largest_size = std::uint64_t{1} << 40;
constexpr std::uint64_t most_scalars_in_a_value = 1 << 16;

[[noreturn]] void throw_bad_type(Id id, std::string_view problem) {
  throw Error(ErrorKind::BadInput, "Malformed SPIR-V: type {} {}.", id, problem);
}

Type scalar_type(Type::Kind kind, unsigned bits) {
  const std::uint64_t size = std::bit_ceil((bits + 7) / 8);
  return {.kind = kind, .size = size, .alignment = size, .scalar_count = 1, .bits = bits};
}

Type sequence_type(Type::Kind kind, const Type& element, std::uint64_t count) {
  return {.kind = kind,
          .size = element.size * count,
          .alignment = element.alignment,
          .scalar_count = element.scalar_count * count,
          .count = count,
          .element = &element};
}

void collect_scalars(const Type& type, std::uint64_t offset, std::vector<Type::Member>& scalars) {
  if (type.is_scalar()) return scalars.push_back({&type, offset});
  if (type.scalar_count == 0) return;
  check_stack("A SPIR-V type");
  for (std::uint64_t index = 0; index < type.count; ++index) {
    const Type::Member part = type.part(index);
    collect_scalars(*part.type, offset + part.offset, scalars);
  }
}

}  // namespace

Type::Member Type::part(std::uint64_t index) const {
  if (index >= count) throw_bad_type(id, fmt::format("has no part {}", index));
  return kind == Kind::Struct ? members[index] : Member{element, index * element->size};
}

std::vector<Type::Member> Type::scalars() const {
  if (scalar_count > most_scalars_in_a_value)
    throw Error(ErrorKind::Unsupported, "A value of {} bytes is too large for registers.", size);
  std::vector<Member> found;
  collect_scalars(*this, 0, found);
  return found;
}

const Type& Types::pointee(const Type& pointer) {
  if (pointer.kind != Type::Kind::Pointer) throw_bad_type(pointer.id, "is used as a pointer");
  return get(pointer.pointee);
}

const Type& Types::get(Id id, int depth) {
  if (const auto known = types_.find(id); known != types_.end()) return known->second;
  if (depth > deepest_nesting) throw_bad_type(id, "contains itself");
  Type type = read(module_.definition(id), depth + 1);
  if (type.size > largest_size) throw_bad_type(id, "is too large");
  type.id = id;
  return types_.emplace(id, std::move(type)).first->second;
}

Type Types::read(const Instruction& instruction, int depth) {
  const Id id = instruction.result();
  switch (instruction.opcode()) {
    case Opcode::OpTypeVoid:
      return {};
    case Opcode::OpTypeBool:
      return scalar_type(Type::Kind::Bool, 1);
    case Opcode::OpTypeInt:
      if (instruction.operand(0) == 0 || instruction.operand(0) > 4096) throw_bad_type(id, "has a bad width");
      return scalar_type(Type::Kind::Integer, instruction.operand(0));
    case Opcode::OpTypeFloat: {
      const Word bits = instruction.operand(0);
      if (bits != 16 && bits != 32 && bits != 64) throw_bad_type(id, "has a bad width");
      // A second operand names another encoding, such as bfloat16.
      if (instruction.operands().size() > 1)
        throw Error(ErrorKind::Unsupported, "Only IEEE 754 floating-point types are supported.");
      return scalar_type(Type::Kind::Float, bits);
    }
    case Opcode::OpTypeEvent:
      return scalar_type(Type::Kind::Event, 64);
    case Opcode::OpTypePointer: {
      Type type = scalar_type(Type::Kind::Pointer, 64);
      type.storage = static_cast<spv::StorageClass>(instruction.operand(0));
      type.pointee = instruction.operand(1);
      return type;
    }
    case Opcode::OpTypeVector: {
      Type type =
          sequence_type(Type::Kind::Vector, get(instruction.operand(0), depth), instruction.operand(1));
      if (!type.element->is_scalar() || type.count == 0 || type.count > 1024)
        throw_bad_type(id, "is not a vector of scalars");
      type.size = type.alignment = std::bit_ceil(type.size);
      return type;
    }
    case Opcode::OpTypeArray: {
      const Type& element = get(instruction.operand(0), depth);
      const std::optional<std::uint64_t> count = module_.constant(instruction.operand(1));
      if (!count) throw_bad_type(id, "has no constant length");
      if (element.size != 0 && *count > largest_size / element.size) throw_bad_type(id, "is too large");
      return sequence_type(Type::Kind::Array, element, *count);
    }
    case Opcode::OpTypeRuntimeArray:
      return sequence_type(Type::Kind::Array, get(instruction.operand(0), depth), 0);
    case Opcode::OpTypeStruct:
      return read_struct(instruction, depth);
    case Opcode::OpTypeOpaque:
    case Opcode::OpTypeFunction:
      return {.kind = Type::Kind::Opaque};
    default:
      if (!opcode_name(instruction.opcode()).starts_with("OpType")) throw_bad_type(id, "is not a type");
      throw Error(ErrorKind::Unsupported, "{} is not supported.", opcode_name(instruction.opcode()));
  }
}

Type Types::read_struct(const Instruction& instruction, int depth) {
  const bool packed = module_.has_decoration(instruction.result(), spv::Decoration::CPacked);
  Type type{.kind = Type::Kind::Struct, .count = instruction.operands().size()};
  for (const Id member_id : instruction.operands()) {
    const Type& member = get(member_id, depth);
    const std::uint64_t alignment = packed ? 1 : member.alignment;
    type.members.push_back({&member, round_up(type.size, alignment)});
    type.size = type.members.back().offset + member.size;
    type.alignment = std::max(type.alignment, alignment);
    type.scalar_count += member.scalar_count;
  }
  type.size = round_up(type.size, type.alignment);
  return type;
}

}  // namespace lanedb::spirv
