#define SPV_ENABLE_UTILITY_CODE
#include "spirv/instruction.h"

#include <cctype>
#include <cstring>

#include "base/error.h"

namespace lanedb::spirv {
namespace {

struct NamedNumber {
  Word number;
  const char* name;
};

constexpr NamedNumber opcode_names[] = {
    {static_cast<Word>(convert_to_bfloat16), "OpConvertFToBF16INTEL"},
    {static_cast<Word>(convert_from_bfloat16), "OpConvertBF16ToFINTEL"},
#include <opcode_names.inc>
};
constexpr NamedNumber opencl_std_names[] = {
#include <opencl_std_names.inc>
};

const char* find_name(std::span<const NamedNumber> table, Word number) {
  for (const NamedNumber& row : table)
    if (row.number == number) return row.name;
  return nullptr;
}

[[noreturn]] void throw_too_short(const Instruction& instruction) {
  throw Error(ErrorKind::BadInput, "Malformed SPIR-V: {} at offset {:#x} is too short.",
              opcode_name(instruction.opcode()), instruction.offset());
}

}  // namespace

Instruction::Instruction(const Word* words, Offset offset) : words_(words), offset_(offset) {
  bool has_result = false;
  bool has_type = false;
  spv::HasResultAndType(opcode(), &has_result, &has_type);
  if (opcode() == convert_to_bfloat16 || opcode() == convert_from_bfloat16) has_result = has_type = true;
  first_operand_ = 1 + has_result + has_type;
  if (first_operand_ > words[0] >> 16) throw_too_short(*this);
}

std::span<const Word> Instruction::operands_from(std::size_t first) const {
  if (first > operands().size()) throw_too_short(*this);
  return operands().subspan(first);
}

Word Instruction::operand(std::size_t index) const {
  if (index >= operands().size()) throw_too_short(*this);
  return operands()[index];
}

std::string_view Instruction::string(std::size_t index) const {
  const std::span<const Word> rest = operands_from(index);
  const char* text = reinterpret_cast<const char*>(rest.data());
  const std::size_t length = strnlen(text, rest.size_bytes());
  if (length == rest.size_bytes()) throw_too_short(*this);
  return {text, length};
}

std::string opcode_name(Opcode opcode) {
  const auto number = static_cast<Word>(opcode);
  const char* name = find_name(opcode_names, number);
  return name ? name : fmt::format("opcode {}", number);
}

std::string opencl_std_name(Word number) {
  const char* found = find_name(opencl_std_names, number);
  if (!found) return fmt::format("instruction {}", number);
  std::string name = found;
  for (char& letter : name) letter = static_cast<char>(std::tolower(letter));
  return name;
}

}  // namespace lanedb::spirv
