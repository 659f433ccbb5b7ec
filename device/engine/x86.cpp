#include "device/engine/x86.h"

#include <cstring>

namespace lanedb::engine::x86 {
namespace {

constexpr unsigned two_registers(unsigned reg, unsigned other) {
  return 0xc0 | (reg & 7) << 3 | (other & 7);
}

}  // namespace

void Assembler::four_bytes(std::int64_t value) {
  std::memcpy(next_, &value, 4);
  next_ += 4;
}

void Assembler::distance_to(const void* target) {
  four_bytes(static_cast<const std::uint8_t*>(target) - (next_ + 4));
}

void Assembler::operand(unsigned reg, Memory memory) {
  const bool is_near = memory.offset >= -128 && memory.offset < 128;
  byte((is_near ? 0x40 : 0x80) | (reg & 7) << 3 | (memory.base & 7));
  if ((memory.base & 7) == rsp) byte(0x24);  // that number means that a byte with an index follows
  is_near ? byte(static_cast<unsigned>(memory.offset)) : four_bytes(memory.offset);
}

void Assembler::vex(Instruction instruction, unsigned reg, unsigned first, unsigned base, bool is_256) {
  const unsigned low_reg = reg < 8 ? 0x80 : 0;
  const unsigned tail = (~first & 15) << 3 | (is_256 ? 4 : 0) | instruction.prefix;
  if (instruction.map == 1 && base < 8 && !instruction.is_wide) {
    byte(0xc5);
    byte(low_reg | tail);
  } else {
    byte(0xc4);
    byte(low_reg | 0x40 | (base < 8 ? 0x20 : 0) | instruction.map);
    byte((instruction.is_wide ? 0x80 : 0) | tail);
  }
  byte(instruction.code);
}

void Assembler::vector(Instruction instruction, unsigned to, unsigned first, unsigned second) {
  vex(instruction, to, first, second);
  byte(two_registers(to, second));
}

void Assembler::vector(Instruction instruction, unsigned to, unsigned first, Memory second) {
  vex(instruction, to, first, second.base);
  operand(to, second);
}

void Assembler::broadcast(unsigned to, const std::uint32_t* nearby) {
  vex(vpbroadcastd, to, 0, 0);
  byte((to & 7) << 3 | 5);
  distance_to(nearby);
}

void Assembler::broadcast(unsigned to, Register from) {
  constexpr Instruction vmovd{1, 1, 0x6e};
  vex(vmovd, to, 0, from, false);
  byte(two_registers(to, from));
  vector(vpbroadcastd, to, 0, to);
}

void Assembler::take_first_lane(Register to, unsigned from) {
  constexpr Instruction vmovd{1, 1, 0x7e};
  vex(vmovd, from, 0, to, false);
  byte(two_registers(from, to));
}

void Assembler::opcode(Size size, unsigned code, unsigned reg, unsigned base) {
  if (const unsigned rex = (size == qword ? 8 : 0) | (reg >> 3) << 2 | base >> 3) byte(0x40 | rex);
  if (code > 0xff) byte(code >> 8);
  byte(code);
}

void Assembler::general(Size size, unsigned code, unsigned reg, Memory memory) {
  opcode(size, code, reg, memory.base);
  operand(reg, memory);
}

void Assembler::general(Size size, unsigned code, unsigned reg, Register other) {
  opcode(size, code, reg, other);
  byte(two_registers(reg, other));
}

void Assembler::store(Size size, Memory to, std::int32_t value) {
  general(size, 0xc7, 0, to);
  four_bytes(value);
}

void Assembler::move(Register to, const void* pointer) {
  opcode(qword, 0xb8 | (to & 7), 0, to);
  std::memcpy(next_, &pointer, 8);
  next_ += 8;
}

void Assembler::load_if(Condition condition, Register to, Memory from) {
  general(qword, 0x0f40 | static_cast<unsigned>(condition), to, from);
}

void Assembler::apply(Arithmetic how, Size size, Register to, Register from) {
  general(size, static_cast<unsigned>(how) << 3 | 3, to, from);
}

void Assembler::apply(Arithmetic how, Size size, Register to, Memory from) {
  general(size, static_cast<unsigned>(how) << 3 | 3, to, from);
}

void Assembler::apply(Arithmetic how, Size size, Register to, std::int32_t value) {
  general(size, 0x81, static_cast<unsigned>(how), to);
  four_bytes(value);
}

void Assembler::apply(Arithmetic how, Size size, Memory to, std::int32_t value) {
  general(size, 0x81, static_cast<unsigned>(how), to);
  four_bytes(value);
}

void Assembler::multiply(Register to, Register from, std::int32_t factor) {
  general(qword, 0x69, to, from);
  four_bytes(factor);
}

void Assembler::shift_right(Register to, unsigned count) {
  general(qword, 0xc1, 5, to);
  byte(count);
}

void Assembler::push(Register value) {
  opcode(dword, 0x50 | (value & 7), 0, value);
}

void Assembler::pop(Register value) {
  opcode(dword, 0x58 | (value & 7), 0, value);
}

void Assembler::jump(const std::uint8_t* target) {
  byte(0xe9);
  distance_to(target);
}

void Assembler::jump_if(Condition condition, const std::uint8_t* target) {
  opcode(dword, 0x0f80 | static_cast<unsigned>(condition), 0, 0);
  distance_to(target);
}

void Assembler::zero_upper_halves() {
  vex({0, 1, 0x77}, 0, 0, 0, false);
}

}  // namespace lanedb::engine::x86
