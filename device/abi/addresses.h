// How the virtual GPU numbers its memory, code and registers.
#pragma once

#include <cstdint>

#include "base/ids.h"

namespace lanedb::abi {

// A kernel's pointer carries its space in the top three bits whatever its type, so casts change nothing.
// With none of them set it is an address in the host process.
constexpr std::uint64_t space_bits = std::uint64_t{7} << 61;
constexpr std::uint64_t private_space = std::uint64_t{1} << 61;
constexpr std::uint64_t local_space = std::uint64_t{2} << 61;

// Private memory is interleaved by dword: this is where a lane's byte lies in its thread's stack.
constexpr std::uint64_t interleaved(std::uint64_t offset, unsigned lane, unsigned width) {
  return (offset / 4 * width + lane) * 4 + offset % 4;
}

// A PC is its module's base plus the byte offset of a SPIR-V instruction. Bases are never reused.
// They lie just above the addresses that a process can have.
constexpr std::uint64_t code_space = std::uint64_t{1} << 47;
constexpr std::uint64_t module_span = std::uint64_t{1} << 32;

constexpr Register pc_register{0};
constexpr Register mask_register{1};
constexpr Register frame_register{2};
constexpr Register stack_register{3};
// Every SPIR-V id that has a value is a register, which reads as that value would lie in memory.
constexpr std::uint32_t first_value_register = 16;
constexpr Register value_register(std::uint32_t id) {
  return Register{first_value_register + id};
}
// The registers of a caller's frame follow those of its callee, this far apart.
constexpr std::uint32_t registers_per_frame = 1 << 24;

}  // namespace lanedb::abi
