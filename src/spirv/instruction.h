#pragma once

#include <cstdint>
#include <span>
#include <spirv/unified1/spirv.hpp11>
#include <string>
#include <string_view>

namespace lanedb::spirv {

using Id = std::uint32_t;  // 0 is no id
using Word = std::uint32_t;
using Opcode = spv::Op;
// Where an instruction starts, in bytes from the start of its module.
using Offset = std::uint32_t;

// Newer than the Khronos headers that we build with.
constexpr Opcode convert_to_bfloat16{6116};
constexpr Opcode convert_from_bfloat16{6117};

// A view of one instruction, valid while its module lives. Reading past its end throws Error(BadInput).
class Instruction {
 public:
  Instruction(const Word* words, Offset offset);

  Opcode opcode() const { return static_cast<Opcode>(words_[0] & 0xffff); }
  Offset offset() const { return offset_; }
  Offset end() const { return offset_ + 4 * (words_[0] >> 16); }
  Id type() const { return first_operand_ == 3 ? words_[1] : 0; }
  Id result() const { return first_operand_ > 1 ? words_[first_operand_ - 1] : 0; }

  // The words after the type and the result. For OpExtInst: the set, the number, then the arguments.
  std::span<const Word> operands() const { return {words_ + first_operand_, words_ + (words_[0] >> 16)}; }
  std::span<const Word> operands_from(std::size_t first) const;
  Word operand(std::size_t index) const;
  // The literal string that starts at an operand. It takes `size() / 4 + 1` words.
  std::string_view string(std::size_t index) const;

 private:
  const Word* words_;
  Offset offset_;
  std::uint32_t first_operand_;
};

// "OpIAdd", or "opcode 1234" for one that we do not know.
std::string opcode_name(Opcode opcode);
// An instruction of the OpenCL.std set: "sqrt".
std::string opencl_std_name(Word number);

}  // namespace lanedb::spirv
