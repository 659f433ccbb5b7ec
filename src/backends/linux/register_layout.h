#pragma once

#include <sys/user.h>

#include <cstdint>
#include <optional>

#include "base/bytes.h"
#include "base/ids.h"

// Where each register lies in the two blocks that the kernel hands out.
namespace lanedb::native {

using GeneralRegisters = user_regs_struct;

// Null for a register that is not in this block.
unsigned long long* find_general(GeneralRegisters& registers, Register id);

// `area` is an XSAVE area, or its first 512 bytes. Absent, or false, if the processor lacks the register.
std::optional<Bytes> read_extended(ByteView area, Register id);
bool write_extended(MutableByteView area, Register id, ByteView bytes);
// Leaves `depth` values on the x87 stack, at the top.
void set_x87_depth(MutableByteView area, unsigned depth);

}  // namespace lanedb::native
