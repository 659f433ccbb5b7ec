#include "backends/vgpu/architecture.h"

#include <bit>

#include "base/error.h"
#include "base/text.h"
#include "device/abi/addresses.h"
#include "spirv/bits.h"

namespace lanedb::vgpu {
namespace {

using spirv::Id;
using spirv::Opcode;

constexpr std::uint32_t file_register_count = 4096;
constexpr std::size_t all_ids = ~std::size_t{0};

std::vector<RegisterInfo> describe_registers() {
  std::vector<RegisterInfo> all = {{"ip", abi::pc_register, 8, RegisterKind::CodePointer},
                                   {"ce", abi::mask_register, 4, RegisterKind::Unsigned},
                                   {"fp", abi::frame_register, 8, RegisterKind::DataPointer},
                                   {"sp", abi::stack_register, 8, RegisterKind::DataPointer}};
  for (std::uint32_t index = 0; index < file_register_count; ++index)
    all.push_back(
        {fmt::format("r{}", index), Register{first_file_register + index}, 8, RegisterKind::Unsigned});
  return all;
}

bool is_listed(const spirv::Module& module, const spirv::Instruction& instruction) {
  const Opcode opcode = instruction.opcode();
  return opcode == Opcode::OpFunction || opcode == Opcode::OpFunctionParameter || opcode == Opcode::OpPhi ||
         module.is_executable(instruction);
}

spirv::Offset next_listed(const spirv::Module& module, const spirv::Instruction& after) {
  const spirv::Function* function = module.function_at(after.offset());
  if (!function) return after.end();
  for (const spirv::Instruction next : module.instructions(after.offset(), function->end))
    if (next.offset() != after.offset() && is_listed(module, next)) return next.offset();
  return function->end;
}

// Where a function's symbol points.
spirv::Offset entry_of(const spirv::Module& module, const spirv::Instruction& function) {
  for (const spirv::Instruction next : module.instructions(function.offset(), ~spirv::Offset{0})) {
    if (module.is_executable(next)) return next.offset();
    if (next.opcode() == Opcode::OpFunctionEnd) break;
  }
  return function.offset();
}

// How many operands are ids before the literals begin.
std::size_t leading_ids(Opcode opcode) {
  switch (opcode) {
    case Opcode::OpFunction:
    case Opcode::OpVariable:
      return 0;
    case Opcode::OpLoad:
    case Opcode::OpCompositeExtract:
    case Opcode::OpGenericCastToPtrExplicit:
    case Opcode::OpLifetimeStart:
    case Opcode::OpLifetimeStop:
      return 1;
    case Opcode::OpStore:
    case Opcode::OpCopyMemory:
    case Opcode::OpCompositeInsert:
    case Opcode::OpVectorShuffle:
      return 2;
    case Opcode::OpCopyMemorySized:
    case Opcode::OpBranchConditional:
      return 3;
    default:
      return all_ids;
  }
}

// The others' literals are hints, such as alignments and branch weights.
bool shows_literals(Opcode opcode) {
  return opcode == Opcode::OpCompositeExtract || opcode == Opcode::OpCompositeInsert ||
         opcode == Opcode::OpVectorShuffle || opcode == Opcode::OpGenericCastToPtrExplicit;
}

bool has_group_operation(Opcode opcode) {
  return (opcode >= Opcode::OpGroupIAdd && opcode <= Opcode::OpGroupSMax) ||
         (opcode >= Opcode::OpGroupNonUniformIAdd && opcode <= Opcode::OpGroupNonUniformLogicalXor) ||
         (opcode >= Opcode::OpGroupIMulKHR && opcode <= Opcode::OpGroupLogicalXorKHR) ||
         opcode == Opcode::OpGroupNonUniformBallotBitCount;
}

// These OpenCL.std instructions, vloadn and its kin, end with a literal count or rounding mode.
bool ends_with_literal(std::string_view name) {
  return (name.starts_with("vload") && name.ends_with('n')) ||
         (name.starts_with("vstore") && name.ends_with("_r"));
}

std::string float_text(std::uint64_t bits, unsigned width) {
  if (width == 16) return fmt::format("half({:#06x})", bits);
  const std::string text = width == 32
                               ? fmt::format("{}", std::bit_cast<float>(static_cast<std::uint32_t>(bits)))
                               : fmt::format("{}", std::bit_cast<double>(bits));
  return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
}

// Writes one instruction: "r7 = OpIAdd i32 r5, 50".
class Listing {
 public:
  Listing(Program& program, Pc pc, const AddressNamer& namer)
      : program_(program),
        module_(program.module()),
        instruction_(module_.at(program.offset_of(pc))),
        registers_(program.registers(program.function_at(pc))),
        namer_(namer) {}

  std::string text() {
    const bool is_library_call =
        instruction_.opcode() == Opcode::OpExtInst && is_listed(module_, instruction_);
    std::string line = is_library_call ? spirv::opencl_std_name(instruction_.operand(1))
                                       : spirv::opcode_name(instruction_.opcode());
    if (!is_listed(module_, instruction_)) return line;
    const std::vector<std::string> parts = is_library_call ? library_operands(line) : operands();
    if (registers_.first_of.contains(instruction_.result()))
      line = fmt::format("{} = {} {}", operand(instruction_.result()), line,
                         type_text(program_.types().get(instruction_.type())));
    return parts.empty() ? line : line + ' ' + join(parts, ", ");
  }

 private:
  static std::string type_text(const spirv::Type& type) {
    using Kind = spirv::Type::Kind;
    if (type.kind == Kind::Bool) return "bool";
    if (type.kind == Kind::Pointer) return "ptr";
    if (type.is_scalar()) return fmt::format("{}{}", type.kind == Kind::Float ? 'f' : 'i', type.bits);
    return type.element ? fmt::format("{}x{}", type_text(*type.element), type.count) : "struct";
  }

  std::string address(spirv::Offset offset) const {
    const Pc pc = program_.base() + offset;
    const std::string name = namer_ ? namer_(pc) : "";
    return fmt::format("{:#x}{}{}", pc, name.empty() ? "" : " ", name);
  }

  std::string constant(Id id, std::uint64_t bits) {
    const spirv::Type& type = program_.types().of(id);
    if (type.kind == spirv::Type::Kind::Bool) return bits != 0 ? "true" : "false";
    if (type.kind == spirv::Type::Kind::Float) return float_text(bits, type.bits);
    if (type.kind != spirv::Type::Kind::Integer || type.bits > 64) return "null";
    return std::to_string(spirv::sign_extend(bits, type.bits));
  }

  std::string operand(Id id, bool is_nested = false) {
    if (const auto first = registers_.first_of.find(id); first != registers_.first_of.end()) {
      const std::uint64_t count = program_.types().of(id).scalar_count;
      return count == 1 ? fmt::format("r{}", first->second)
                        : fmt::format("r{}..r{}", first->second, first->second + count - 1);
    }
    if (const std::optional<std::uint64_t> bits = module_.constant(id)) return constant(id, *bits);
    const spirv::Instruction definition = module_.definition(id);
    if (definition.opcode() == Opcode::OpLabel) return address(next_listed(module_, definition));
    if (module_.function(id) && module_.function(id)->has_body) return address(entry_of(module_, definition));
    if (definition.opcode() == Opcode::OpUndef) return "undef";
    if (definition.opcode() == Opcode::OpConstantComposite && !is_nested) {
      std::vector<std::string> parts;
      for (const Id part : definition.operands()) parts.push_back(operand(part, true));
      return '{' + join(parts, ", ") + '}';
    }
    const std::optional<spirv::Linkage> linkage = module_.linkage(id);
    const std::string_view name = linkage ? linkage->name : module_.name(id);
    return name.empty() ? fmt::format("%{}", id) : fmt::format("%{}", name);
  }

  std::vector<std::string> library_operands(std::string_view name) {
    std::vector<std::string> parts;
    const std::span<const spirv::Word> words = instruction_.operands_from(2);
    for (const spirv::Word& word : words)
      parts.push_back(&word == &words.back() && ends_with_literal(name) ? std::to_string(word)
                                                                        : operand(word));
    return parts;
  }

  std::vector<std::string> switch_operands() {
    std::vector<std::string> parts = {operand(instruction_.operand(0))};
    const unsigned words = program_.types().of(instruction_.operand(0)).bits > 32 ? 2 : 1;
    for (std::size_t at = 2; at < instruction_.operands().size(); at += words + 1) {
      const std::uint64_t high = words == 2 ? instruction_.operand(at + 1) : 0;
      parts.push_back(constant(instruction_.operand(0), instruction_.operand(at) | high << 32) + ": " +
                      operand(instruction_.operand(at + words)));
    }
    parts.push_back("default: " + operand(instruction_.operand(1)));
    return parts;
  }

  std::vector<std::string> operands() {
    constexpr const char* group_operations[] = {"Reduce", "InclusiveScan", "ExclusiveScan",
                                                "ClusteredReduce"};
    const Opcode opcode = instruction_.opcode();
    if (opcode == Opcode::OpSwitch) return switch_operands();
    std::vector<std::string> parts;
    for (std::size_t at = 0; at < instruction_.operands().size(); ++at) {
      const spirv::Word word = instruction_.operand(at);
      if (at == 1 && has_group_operation(opcode))
        parts.push_back(word < std::size(group_operations) ? group_operations[word] : std::to_string(word));
      else if (at < leading_ids(opcode))
        parts.push_back(operand(word));
      else if (shows_literals(opcode))
        parts.push_back(std::to_string(static_cast<std::int32_t>(word)));
    }
    return parts;
  }

  Program& program_;
  const spirv::Module& module_;
  spirv::Instruction instruction_;
  const RegisterFile& registers_;
  const AddressNamer& namer_;
};

InstructionKind kind_of(Opcode opcode) {
  switch (opcode) {
    case Opcode::OpFunctionCall:
      return InstructionKind::Call;
    case Opcode::OpReturn:
    case Opcode::OpReturnValue:
      return InstructionKind::Return;
    case Opcode::OpBranch:
      return InstructionKind::Jump;
    case Opcode::OpBranchConditional:
    case Opcode::OpSwitch:
      return InstructionKind::ConditionalJump;
    default:
      return InstructionKind::Other;
  }
}

}  // namespace

std::span<const RegisterInfo> DeviceArchitecture::registers() const {
  static const std::vector<RegisterInfo> all = describe_registers();
  return all;
}

Register DeviceArchitecture::pc_register() const {
  return abi::pc_register;
}

std::optional<Register> DeviceArchitecture::stack_register() const {
  return abi::stack_register;
}

std::optional<Register> DeviceArchitecture::frame_register() const {
  return abi::frame_register;
}

std::optional<Instruction> DeviceArchitecture::decode(Pc pc, ByteView) const {
  Program* program = find_program(programs_, pc);
  if (!program || !program->module().starts_instruction(program->offset_of(pc))) return std::nullopt;
  const spirv::Module& module = program->module();
  const spirv::Instruction instruction = module.at(program->offset_of(pc));
  Instruction decoded{next_listed(module, instruction) - instruction.offset(), kind_of(instruction.opcode())};
  if (decoded.kind == InstructionKind::Call)
    decoded.target = program->base() + entry_of(module, module.definition(instruction.operand(0)));
  if (decoded.kind == InstructionKind::Jump)
    decoded.target = program->base() + next_listed(module, module.definition(instruction.operand(0)));
  return decoded;
}

std::string DeviceArchitecture::disassemble(Pc pc, ByteView, DisassemblyFlavor,
                                            const AddressNamer& namer) const {
  Program* program = find_program(programs_, pc);
  try {
    if (program) return Listing(*program, pc, namer).text();
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::Interrupted) throw;
  }
  return "(bad)";
}

}  // namespace lanedb::vgpu
