#include "arch/x86_operation.h"

#include "arch/x86_decoding.h"
#include "arch/x86_registers.h"

namespace lanedb::x86 {
namespace {

std::optional<Register> general_register(ZydisRegister id) {
  constexpr Register kInEncodingOrder[] = {kRax, kRcx, kRdx, kRbx, kRsp, kRbp, kRsi, kRdi,
                                           kR8,  kR9,  kR10, kR11, kR12, kR13, kR14, kR15};
  const ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, id);
  if (whole < ZYDIS_REGISTER_RAX || whole > ZYDIS_REGISTER_R15) return std::nullopt;
  return kInEncodingOrder[whole - ZYDIS_REGISTER_RAX];
}

Operand convert(const Decoded& decoded, const ZydisDecodedOperand& from) {
  Operand to;
  to.size = from.size / 8U;
  to.is_read = (from.actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0;
  to.is_written = (from.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
  if (from.type == ZYDIS_OPERAND_TYPE_REGISTER) {
    to.kind = Operand::Kind::Register;
    to.base = general_register(from.reg.value);
    const ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, from.reg.value);
    if (whole >= ZYDIS_REGISTER_ZMM0 && whole <= ZYDIS_REGISTER_ZMM31)
      to.vector = xmm(static_cast<unsigned>(whole - ZYDIS_REGISTER_ZMM0));
  } else if (from.type == ZYDIS_OPERAND_TYPE_MEMORY) {
    to.kind = Operand::Kind::Memory;
    to.base = general_register(from.mem.base);
    to.index = general_register(from.mem.index);
    to.scale = from.mem.scale;
    to.value = static_cast<std::uint64_t>(from.mem.disp.value);
    if (from.mem.base == ZYDIS_REGISTER_RIP) to.value += decoded.next();
    to.is_irregular = from.mem.segment == ZYDIS_REGISTER_FS || from.mem.segment == ZYDIS_REGISTER_GS ||
                      decoded.instruction.address_width != 64 || from.mem.type == ZYDIS_MEMOP_TYPE_VSIB;
  } else if (from.type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
    to.value = from.imm.value.u + (from.imm.is_relative ? decoded.next() : 0);
  }
  return to;
}

}  // namespace

std::optional<Operation> decode_operation(Pc pc, ByteView code) {
  const std::optional<Decoded> decoded = decode(pc, code);
  if (!decoded) return std::nullopt;
  const ZydisDecodedInstruction& instruction = decoded->instruction;
  Operation operation{decoded->summary(), ZydisMnemonicGetString(instruction.mnemonic)};
  for (const ZydisDecodedOperand& operand : std::span(decoded->operands, instruction.operand_count)) {
    operation.operands.push_back(convert(*decoded, operand));
    if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY &&
        (operand.mem.base == ZYDIS_REGISTER_RIP || operand.mem.base == ZYDIS_REGISTER_EIP))
      operation.pc_displacement_offset = instruction.raw.disp.offset;
  }
  const int row = instruction.opcode & 0xf0;
  if (operation.instruction.kind == InstructionKind::ConditionalJump && (row == 0x70 || row == 0x80))
    operation.condition = instruction.opcode & 0x0f;
  operation.is_far = instruction.meta.branch_type == ZYDIS_BRANCH_TYPE_FAR;
  operation.repeats =
      (instruction.attributes & (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE)) != 0;
  return operation;
}

bool holds(std::uint8_t condition, std::uint64_t flags) {
  const auto bit = [&](int number) { return (flags >> number & 1) != 0; };
  const bool carry = bit(0), parity = bit(2), zero = bit(6), sign = bit(7), overflow = bit(11);
  const bool less = sign != overflow;
  const bool tests[] = {overflow, carry, zero, carry || zero, sign, parity, less, less || zero};
  // Each odd condition negates the one before it.
  return tests[condition >> 1 & 7] != ((condition & 1) != 0);
}

}  // namespace lanedb::x86
