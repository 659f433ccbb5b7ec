#pragma once

#include <Zydis/Zydis.h>

#include <optional>
#include <string>

#include "arch/architecture.h"

// What this folder's x86 files share. Other layers do not see Zydis.
namespace lanedb::x86 {

struct Decoded {
  Pc pc = 0;
  ZydisDecodedInstruction instruction;
  ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];

  Pc next() const { return pc + instruction.length; }
  Instruction summary() const;
};

std::optional<Decoded> decode(Pc pc, ByteView code);
std::string format(const Decoded& decoded, DisassemblyFlavor flavor, const AddressNamer& namer);

}  // namespace lanedb::x86
