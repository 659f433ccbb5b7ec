// The OpenCL.std set.
#include <spirv/unified1/OpenCL.std.h>

#include "base/error.h"
#include "device/engine/decoder.h"
#include "device/engine/library.h"

namespace lanedb::engine {
namespace {

using spirv::Id;
using spirv::Instruction;
using spirv::Opcode;
using spirv::Type;

builtins::Type library_type(const Type& type) {
  const Type& component = type.component();
  require_supported_width(component);
  if (!component.is_scalar() || type.scalar_count > 16) throw_mismatch();
  return {component.kind == Type::Kind::Float ? builtins::Kind::Float : builtins::Kind::Integer,
          static_cast<std::uint8_t>(component.bits), static_cast<std::uint8_t>(type.scalar_count)};
}

Value emit_call(Body& body, const builtins::Function& function, std::span<const Id> ids, Id result_type,
                bool stores) {
  std::array<Operand, 3> arguments{};
  if (ids.size() > arguments.size()) throw_mismatch();
  for (std::size_t index = 0; index + stores < ids.size(); ++index)
    arguments[index] = body.pack(body.value(ids[index]));
  const Value result = body.fresh(body.type(result_type));
  const Value stored = stores ? body.fresh(body.pointee_of(ids.back())) : Value();
  const BuiltinCall* detail = body.keep(BuiltinCall{function, body.pack(stored)});
  body.emit(call_builtin, body.pack(result), arguments[0], arguments[1], arguments[2]).detail = detail;
  if (stores) body.store_value(body.scalar(ids.back()), body.pointee_of(ids.back()), stored);
  return result;
}

std::vector<builtins::Type> library_types(Body& body, std::span<const Id> ids, bool stores) {
  std::vector<builtins::Type> types;
  for (const Id id : ids) types.push_back(library_type(body.type_of(id)));
  if (stores) types.back() = library_type(body.pointee_of(ids.back()));
  return types;
}

Value call(Body& body, const Instruction& instruction) {
  const spirv::Word number = instruction.operand(1);
  const std::span<const Id> ids = instruction.operands_from(2);
  const bool stores = builtins::stores_second_result(number) && !ids.empty();
  const std::optional<builtins::Function> function = builtins::resolve(
      number, library_type(body.type(instruction.type())), library_types(body, ids, stores));
  if (!function)
    throw Error(ErrorKind::Unsupported, "OpenCL.std {} is not supported with these types.",
                spirv::opencl_std_name(number));
  return emit_call(body, *function, ids, instruction.type(), stores);
}

Value print(Body& body, const Instruction& instruction) {
  PrintfCall detail;
  for (const Id id : instruction.operands_from(3))
    detail.arguments.push_back({library_type(body.type_of(id)), body.pack(body.value(id))});
  if (detail.arguments.size() > PrintfCall::max_arguments)
    throw Error(ErrorKind::Unsupported, "printf takes at most {} arguments.", PrintfCall::max_arguments);
  const Scalar result = body.fresh(32);
  const Operand format = body.operand(body.resize(body.scalar(instruction.operand(2)), 64));
  body.emit(call_printf, body.operand(result), format).detail = body.keep(std::move(detail));
  return {result};
}

// How one of the vload and vstore instructions lays a vector out.
struct Packing {
  bool holds_halves = false;
  bool pads_three_to_four = false;

  Scalar start(Body& body, Id offset, Id pointer, std::uint64_t count, unsigned bits) const {
    const std::uint64_t stride = (count == 3 && pads_three_to_four ? 4 : count) * bits / 8;
    return body.index(body.scalar(pointer), body.resize(body.scalar(offset), 64), stride);
  }
};

Value load_vector(Body& body, const Instruction& instruction, Packing packing) {
  const builtins::Type type = library_type(body.type(instruction.type()));
  const unsigned bits = packing.holds_halves ? 16 : type.bits;
  const Scalar start =
      packing.start(body, instruction.operand(2), instruction.operand(3), type.components, bits);
  Value result;
  for (std::uint64_t index = 0; index < type.components; ++index) {
    const Scalar part = body.load(start.plus(index * bits / 8), bits);
    result.push_back(bits == type.bits ? part : body.apply(Opcode::OpFConvert, part, part, {16, type.bits}));
  }
  return result;
}

Value store_vector(Body& body, const Instruction& instruction, Packing packing) {
  const builtins::Type type = library_type(body.type_of(instruction.operand(2)));
  const unsigned bits = packing.holds_halves ? 16 : type.bits;
  const auto rounding =
      static_cast<std::uint8_t>(instruction.operands().size() > 5 ? instruction.operand(5) : 0);
  Scalar next = packing.start(body, instruction.operand(3), instruction.operand(4), type.components, bits);
  for (const Scalar& part : body.value(instruction.operand(2))) {
    body.store(next, bits == type.bits
                         ? part
                         : body.apply(Opcode::OpFConvert, part, part, {type.bits, 16, rounding}));
    next = next.plus(bits / 8);
  }
  return {};
}

}  // namespace

Decoded decode_library_call(Body& body, const Instruction& instruction, std::string_view name) {
  const std::span<const Id> ids = instruction.operands_from(1);
  const auto is_number = [](const Type& type) {
    return type.component().kind == Type::Kind::Integer || type.component().kind == Type::Kind::Float;
  };
  if (!is_number(body.type(instruction.type()))) return std::nullopt;
  for (const Id id : ids)
    if (!is_number(body.type_of(id))) return std::nullopt;
  const std::optional<builtins::Function> function = builtins::resolve_symbol(
      name, library_type(body.type(instruction.type())), library_types(body, ids, false));
  return function ? Decoded(emit_call(body, *function, ids, instruction.type(), false)) : std::nullopt;
}

Decoded decode_library(Body& body, const Instruction& instruction) {
  if (instruction.opcode() != Opcode::OpExtInst) return std::nullopt;
  const Id set = instruction.operand(0);
  if (body.module().extended_set(set) != spirv::ExtendedSet::OpenClStd)
    throw Error(ErrorKind::Unsupported, "The instruction set {} is not supported.",
                body.module().definition(set).string(0));
  switch (instruction.operand(1)) {
    case OpenCLLIB::Vloadn:
      return load_vector(body, instruction, {});
    case OpenCLLIB::Vload_half:
    case OpenCLLIB::Vload_halfn:
      return load_vector(body, instruction, {true, false});
    case OpenCLLIB::Vloada_halfn:
      return load_vector(body, instruction, {true, true});
    case OpenCLLIB::Vstoren:
      return store_vector(body, instruction, {});
    case OpenCLLIB::Vstore_half:
    case OpenCLLIB::Vstore_half_r:
    case OpenCLLIB::Vstore_halfn:
    case OpenCLLIB::Vstore_halfn_r:
      return store_vector(body, instruction, {true, false});
    case OpenCLLIB::Vstorea_halfn:
    case OpenCLLIB::Vstorea_halfn_r:
      return store_vector(body, instruction, {true, true});
    case OpenCLLIB::Printf:
      return print(body, instruction);
    case OpenCLLIB::Prefetch:
      return Value();
    default:
      return call(body, instruction);
  }
}

}  // namespace lanedb::engine
