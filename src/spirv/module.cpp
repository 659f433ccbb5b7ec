#include "spirv/module.h"

#include <algorithm>

#include "base/error.h"

namespace lanedb::spirv {
namespace {

constexpr Offset header_size = 20;
constexpr std::size_t largest_image = std::size_t{1} << 31;
// The bound that every consumer must accept. A larger one has to be earned by the module's size.
constexpr std::size_t universal_id_bound = 1 << 22;

template <typename... Args>
[[noreturn]] void throw_malformed(fmt::format_string<Args...> format, Args&&... args) {
  throw Error(ErrorKind::BadInput, "Malformed SPIR-V: {}.", fmt::format(format, std::forward<Args>(args)...));
}

ExtendedSet classify_set(std::string_view name) {
  if (name == "OpenCL.std") return ExtendedSet::OpenClStd;
  if (name == "OpenCL.DebugInfo.100" || name == "SPIRV.debug" || name == "DebugInfo")
    return ExtendedSet::OpenClDebugInfo;
  if (name == "NonSemantic.Shader.DebugInfo.100") return ExtendedSet::ShaderDebugInfo100;
  if (name == "NonSemantic.Shader.DebugInfo.200") return ExtendedSet::ShaderDebugInfo200;
  return name.starts_with("NonSemantic.") ? ExtendedSet::OtherNonSemantic : ExtendedSet::Unknown;
}

}  // namespace

bool Module::has_magic(ByteView image) {
  const auto magic = load<Word>(image);
  return magic == spv::MagicNumber || __builtin_bswap32(magic) == spv::MagicNumber;
}

Module::Module(ByteView image) {
  if (!has_magic(image)) throw_malformed("it does not start with the magic number");
  if (image.size() < header_size || image.size() % 4 != 0 || image.size() >= largest_image)
    throw_malformed("a module cannot be {} bytes long", image.size());
  words_.resize(image.size() / 4);
  std::memcpy(words_.data(), image.data(), image.size());
  if (words_[0] != spv::MagicNumber)
    for (Word& word : words_) word = __builtin_bswap32(word);

  const Word id_bound = words_[3];
  if (id_bound > std::max(universal_id_bound, words_.size()))
    throw_malformed("its id bound, {}, is too large", id_bound);
  definitions_.resize(id_bound);
  starts_.resize(words_.size());
  for (std::size_t position = header_size / 4; position < words_.size();) {
    const std::size_t length = words_[position] >> 16;
    if (length == 0 || length > words_.size() - position)
      throw_malformed("the instruction at offset {:#x} has an impossible length", position * 4);
    starts_[position] = true;
    index(Instruction(&words_[position], static_cast<Offset>(position * 4)));
    position += length;
  }
  if (!functions_.empty() && functions_.back().end == 0) throw_malformed("its last function has no end");
}

void Module::index(const Instruction& instruction) {
  const Offset offset = instruction.offset();
  if (const Id result = instruction.result()) {
    if (result >= bound()) throw_malformed("id {} is beyond the module's bound", result);
    if (definitions_[result] == 0) definitions_[result] = offset;
  }
  const bool in_function = !functions_.empty() && functions_.back().end == 0;
  switch (instruction.opcode()) {
    case Opcode::OpName:
      names_.emplace(instruction.operand(0), offset);
      break;
    case Opcode::OpDecorate:
    case Opcode::OpDecorateId:
    case Opcode::OpDecorateString:
      decorations_.emplace(instruction.operand(0), offset);
      break;
    case Opcode::OpGroupDecorate: {
      std::vector<Offset> shared;
      const auto [first, last] = decorations_.equal_range(instruction.operand(0));
      for (auto entry = first; entry != last; ++entry) shared.push_back(entry->second);
      if (decorations_.size() + shared.size() * instruction.operands().size() > 8 * words_.size())
        throw_malformed("its decoration groups are too large");
      for (const Id target : instruction.operands_from(1))
        for (const Offset decoration : shared) decorations_.emplace(target, decoration);
      break;
    }
    case Opcode::OpExecutionMode:
      execution_modes_.emplace(instruction.operand(0), offset);
      break;
    case Opcode::OpExtInstImport:
      extended_sets_.emplace_back(instruction.result(), classify_set(instruction.string(0)));
      break;
    case Opcode::OpEntryPoint:
      entry_points_.push_back({instruction.operand(1), instruction.string(2)});
      break;
    case Opcode::OpVariable:
      if (!in_function) variables_.push_back(instruction.result());
      break;
    case Opcode::OpFunction:
      if (in_function) throw_malformed("the function at offset {:#x} starts inside another", offset);
      functions_.push_back({.id = instruction.result(), .begin = offset});
      break;
    case Opcode::OpLabel:
      if (in_function) functions_.back().has_body = true;
      break;
    case Opcode::OpFunctionEnd:
      if (!in_function) throw_malformed("no function ends at offset {:#x}", offset);
      functions_.back().end = instruction.end();
      break;
    default:
      break;
  }
}

ByteView Module::image() const {
  return {reinterpret_cast<const std::uint8_t*>(words_.data()), words_.size() * 4};
}

InstructionRange Module::instructions() const {
  return {words_.data(), header_size, static_cast<Offset>(image().size())};
}

InstructionRange Module::declarations() const {
  return functions_.empty() ? instructions()
                            : InstructionRange(words_.data(), header_size, functions_[0].begin);
}

InstructionRange Module::instructions(const Function& function) const {
  return instructions(function.begin, function.end);
}

InstructionRange Module::instructions(Offset begin, Offset end) const {
  return {words_.data(), at(begin).offset(), std::min(end, static_cast<Offset>(image().size()))};
}

bool Module::starts_instruction(Offset offset) const {
  return offset % 4 == 0 && offset / 4 < starts_.size() && starts_[offset / 4];
}

Instruction Module::at(Offset offset) const {
  if (!starts_instruction(offset))
    throw Error(ErrorKind::BadInput, "No SPIR-V instruction starts at offset {:#x}.", offset);
  return {&words_[offset / 4], offset};
}

std::optional<Instruction> Module::find(Id id) const {
  if (id >= bound() || definitions_[id] == 0) return std::nullopt;
  return Instruction(&words_[definitions_[id] / 4], definitions_[id]);
}

Instruction Module::definition(Id id) const {
  const std::optional<Instruction> found = find(id);
  if (!found) throw_malformed("id {} is not defined", id);
  return *found;
}

std::string_view Module::name(Id id) const {
  const auto found = names_.find(id);
  return found == names_.end() ? std::string_view() : at(found->second).string(1);
}

std::string_view Module::string(Id id) const {
  const Instruction instruction = definition(id);
  if (instruction.opcode() != Opcode::OpString) throw_malformed("id {} is not a string", id);
  return instruction.string(0);
}

std::optional<std::uint64_t> Module::constant(Id id) const {
  const std::optional<Instruction> found = find(id);
  if (!found) return std::nullopt;
  switch (found->opcode()) {
    case Opcode::OpConstantTrue:
    case Opcode::OpSpecConstantTrue:
      return 1;
    case Opcode::OpConstantFalse:
    case Opcode::OpSpecConstantFalse:
    case Opcode::OpConstantNull:
      return 0;
    case Opcode::OpConstant:
    case Opcode::OpSpecConstant: {
      const std::uint64_t high = found->operands().size() > 1 ? found->operand(1) : 0;
      return found->operand(0) | high << 32;
    }
    default:
      return std::nullopt;
  }
}

std::vector<Instruction> Module::find_decorations(Id id, spv::Decoration kind) const {
  std::vector<Instruction> found;
  const auto [first, last] = decorations_.equal_range(id);
  for (auto entry = first; entry != last; ++entry)
    if (const Instruction instruction = at(entry->second); instruction.operand(1) == static_cast<Word>(kind))
      found.push_back(instruction);
  return found;
}

std::vector<std::span<const Word>> Module::decorations(Id id, spv::Decoration kind) const {
  std::vector<std::span<const Word>> operands;
  for (const Instruction& instruction : find_decorations(id, kind))
    operands.push_back(instruction.operands_from(2));
  return operands;
}

std::optional<Word> Module::decoration(Id id, spv::Decoration kind) const {
  const std::vector<Instruction> found = find_decorations(id, kind);
  if (found.empty()) return std::nullopt;
  return found[0].operand(2);
}

bool Module::has_attribute(Id parameter, spv::FunctionParameterAttribute attribute) const {
  for (const Instruction& instruction : find_decorations(parameter, spv::Decoration::FuncParamAttr))
    if (instruction.operand(2) == static_cast<Word>(attribute)) return true;
  return false;
}

std::optional<Linkage> Module::linkage(Id id) const {
  const std::vector<Instruction> found = find_decorations(id, spv::Decoration::LinkageAttributes);
  if (found.empty()) return std::nullopt;
  return Linkage{found[0].string(2), static_cast<spv::LinkageType>(found[0].operands().back())};
}

std::optional<std::span<const Word>> Module::execution_mode(Id function, spv::ExecutionMode mode) const {
  const auto [first, last] = execution_modes_.equal_range(function);
  for (auto entry = first; entry != last; ++entry)
    if (const Instruction instruction = at(entry->second); instruction.operand(1) == static_cast<Word>(mode))
      return instruction.operands_from(2);
  return std::nullopt;
}

const Function* Module::function_at(Offset offset) const {
  const auto found = std::partition_point(functions_.begin(), functions_.end(),
                                          [&](const Function& function) { return function.end <= offset; });
  return found != functions_.end() && found->begin <= offset ? &*found : nullptr;
}

const Function* Module::function(Id id) const {
  const Function* found = id < bound() ? function_at(definitions_[id]) : nullptr;
  return found && found->id == id ? found : nullptr;
}

std::vector<Instruction> Module::parameters(Id id) const {
  const Function* extent = function(id);
  if (!extent) throw_malformed("id {} is not a function", id);
  std::vector<Instruction> found;
  for (const Instruction instruction : instructions(*extent)) {
    if (instruction.opcode() == Opcode::OpLabel) break;
    if (instruction.opcode() == Opcode::OpFunctionParameter) found.push_back(instruction);
  }
  return found;
}

ExtendedSet Module::extended_set(Id id) const {
  for (const auto& [set_id, set] : extended_sets_)
    if (set_id == id) return set;
  return ExtendedSet::Unknown;
}

bool Module::is_debug_instruction(const Instruction& instruction) const {
  if (instruction.opcode() != Opcode::OpExtInst) return false;
  const ExtendedSet set = extended_set(instruction.operand(0));
  return set != ExtendedSet::OpenClStd && set != ExtendedSet::Unknown;
}

bool Module::is_executable(const Instruction& instruction) const {
  switch (instruction.opcode()) {
    case Opcode::OpFunction:
    case Opcode::OpFunctionParameter:
    case Opcode::OpFunctionEnd:
    case Opcode::OpLabel:
    case Opcode::OpPhi:
    case Opcode::OpLine:
    case Opcode::OpNoLine:
    case Opcode::OpLoopMerge:
    case Opcode::OpSelectionMerge:
    case Opcode::OpLoopControlINTEL:
      return false;
    default:
      return !is_debug_instruction(instruction);
  }
}

}  // namespace lanedb::spirv
