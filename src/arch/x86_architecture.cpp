#include "arch/x86_decoding.h"
#include "arch/x86_registers.h"

namespace lanedb {
namespace x86 {
namespace {

InstructionKind kind_of(const ZydisDecodedInstruction& instruction) {
  if (instruction.mnemonic == ZYDIS_MNEMONIC_XEND || instruction.mnemonic == ZYDIS_MNEMONIC_XABORT)
    return InstructionKind::Other;
  switch (instruction.meta.category) {
    case ZYDIS_CATEGORY_CALL:
      return InstructionKind::Call;
    case ZYDIS_CATEGORY_RET:
      return InstructionKind::Return;
    case ZYDIS_CATEGORY_UNCOND_BR:
      return InstructionKind::Jump;
    case ZYDIS_CATEGORY_COND_BR:
      return InstructionKind::ConditionalJump;
    case ZYDIS_CATEGORY_SYSCALL:
      return InstructionKind::SystemCall;
    case ZYDIS_CATEGORY_INTERRUPT:
      return instruction.raw.imm[0].value.u == 0x80 ? InstructionKind::SystemCall : InstructionKind::Trap;
    default:
      return instruction.mnemonic == ZYDIS_MNEMONIC_UD2 ? InstructionKind::Trap : InstructionKind::Other;
  }
}

class X86Architecture final : public Architecture {
 public:
  std::string_view name() const override { return "i386:x86-64"; }
  std::span<const RegisterInfo> registers() const override { return registers_; }
  Register pc_register() const override { return kRip; }
  std::optional<Register> stack_register() const override { return kRsp; }
  std::optional<Register> frame_register() const override { return kRbp; }
  std::uint32_t max_instruction_size() const override { return ZYDIS_MAX_INSTRUCTION_LENGTH; }

  bool is_callee_saved(Register id) const override {
    return id == kRbx || id == kRbp || id == kRsp || (id >= kR12 && id <= kR15) ||
           (id >= kEs && id <= kGsBase) || id == kMxcsr || id == kFctrl;
  }

  std::optional<Instruction> decode(Pc pc, ByteView code) const override {
    const std::optional<Decoded> decoded = x86::decode(pc, code);
    return decoded ? std::optional(decoded->summary()) : std::nullopt;
  }

  std::string disassemble(Pc pc, ByteView code, DisassemblyFlavor flavor,
                          const AddressNamer& namer) const override {
    const std::optional<Decoded> decoded = x86::decode(pc, code);
    return decoded ? format(*decoded, flavor, namer) : "(bad)";
  }

 private:
  std::vector<RegisterInfo> registers_ = describe_registers();
};

}  // namespace

std::optional<Decoded> decode(Pc pc, ByteView code) {
  static const ZydisDecoder decoder = [] {
    ZydisDecoder made;
    ZydisDecoderInit(&made, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    return made;
  }();
  Decoded decoded{pc};
  if (code.empty() || !ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code.data(), code.size(),
                                                           &decoded.instruction, decoded.operands)))
    return std::nullopt;
  return decoded;
}

Instruction Decoded::summary() const {
  Instruction result{instruction.length, kind_of(instruction)};
  for (const ZydisDecodedOperand& operand : std::span(operands, instruction.operand_count_visible)) {
    if (operand.type == ZYDIS_OPERAND_TYPE_IMMEDIATE && operand.imm.is_relative)
      result.target = next() + operand.imm.value.u;
    if (operand.type != ZYDIS_OPERAND_TYPE_MEMORY || operand.mem.index != ZYDIS_REGISTER_NONE ||
        operand.mem.segment == ZYDIS_REGISTER_FS || operand.mem.segment == ZYDIS_REGISTER_GS)
      continue;
    const auto displacement = static_cast<std::uint64_t>(operand.mem.disp.value);
    if (operand.mem.base == ZYDIS_REGISTER_RIP) result.memory = next() + displacement;
    if (operand.mem.base == ZYDIS_REGISTER_NONE) result.memory = displacement;
  }
  return result;
}

}  // namespace x86

const Architecture& x86_64_architecture() {
  static const x86::X86Architecture architecture;
  return architecture;
}

}  // namespace lanedb
