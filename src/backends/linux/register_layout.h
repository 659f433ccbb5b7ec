#pragma once

#include <sys/user.h>

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "backends/linux/core_format.h"
#include "base/bytes.h"
#include "base/ids.h"

// Where each register lies in the two blocks that the kernel hands out.
namespace lanedb::native {

using GeneralRegisters = user_regs_struct;

// Where each component of an XSAVE area starts, by its number; 0 if that is not known. Processors differ.
using SaveLayout = std::array<std::uint32_t, 8>;
// This processor's area as Intel's lay it out, which is all that older debuggers can read.
struct PortableArea {
  Bytes bytes;
  std::vector<SaveComponent> components;
};
PortableArea make_portable(ByteView area);
// For an area from any machine, by what processors are known to make of that size.
SaveLayout likely_save_layout(ByteView area);

// Null for a register that is not in this block.
unsigned long long* find_general(GeneralRegisters& registers, Register id);
// From whichever block has it.
std::optional<Bytes> read_register(GeneralRegisters general, ByteView area, const SaveLayout& layout,
                                   Register id);

// `area` is an XSAVE area, or its first 512 bytes. Absent, or false, if the processor lacks the register.
std::optional<Bytes> read_extended(ByteView area, Register id);
bool write_extended(MutableByteView area, Register id, ByteView bytes);
// Leaves `depth` values on the x87 stack, at the top.
void set_x87_depth(MutableByteView area, unsigned depth);

}  // namespace lanedb::native
