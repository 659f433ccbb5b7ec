#pragma once

#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/bytes.h"
#include "spirv/instruction.h"

namespace lanedb::spirv {

// The extended instruction sets that we tell apart.
enum class ExtendedSet {
  Unknown,
  OpenClStd,
  OpenClDebugInfo,  // OpenCL.DebugInfo.100, and its forerunners SPIRV.debug and DebugInfo
  ShaderDebugInfo100,
  ShaderDebugInfo200,
  OtherNonSemantic,
};

struct EntryPoint {
  Id function = 0;
  std::string_view name;
};

struct Function {
  Id id = 0;
  Offset begin = 0;  // its OpFunction
  Offset end = 0;    // just past its OpFunctionEnd
  bool has_body = false;
};

struct Linkage {
  std::string_view name;
  spv::LinkageType type{};
};

// Consecutive instructions, for a range-based loop.
class InstructionRange {
 public:
  struct Iterator {
    const Word* module;
    Offset offset;
    Instruction operator*() const { return {module + offset / 4, offset}; }
    void operator++() { offset += 4 * (module[offset / 4] >> 16); }
    bool operator!=(const Iterator& end) const { return offset < end.offset; }
  };

  InstructionRange(const Word* module, Offset begin, Offset end) : begin_{module, begin}, end_{module, end} {}
  Iterator begin() const { return begin_; }
  Iterator end() const { return end_; }

 private:
  Iterator begin_;
  Iterator end_;
};

// An indexed SPIR-V module. It tolerates what validators refuse (unknown opcodes, forward references),
// and throws Error(BadInput) for what it cannot read. Immutable, so threads may share it.
class Module {
 public:
  explicit Module(ByteView image);
  Module(Module&&) = default;
  Module& operator=(Module&&) = default;

  static bool has_magic(ByteView image);
  ByteView image() const;

  InstructionRange instructions() const;
  // Everything before the first function: types, constants, variables and most debug information.
  InstructionRange declarations() const;
  InstructionRange instructions(const Function& function) const;
  // From the instruction at `begin`, which must start one, up to `end`.
  InstructionRange instructions(Offset begin, Offset end) const;
  bool starts_instruction(Offset offset) const;
  Instruction at(Offset offset) const;

  Id bound() const { return static_cast<Id>(definitions_.size()); }
  std::optional<Instruction> find(Id id) const;
  Instruction definition(Id id) const;
  Id type_of(Id id) const { return definition(id).type(); }

  std::string_view name(Id id) const;    // from OpName; empty without one
  std::string_view string(Id id) const;  // an OpString
  // The bits of a scalar constant, zero-extended; a specialisation constant gives its present value.
  std::optional<std::uint64_t> constant(Id id) const;

  // The operands that follow the decoration's kind, once for each time that the id has it.
  std::vector<std::span<const Word>> decorations(Id id, spv::Decoration kind) const;
  bool has_decoration(Id id, spv::Decoration kind) const { return !decorations(id, kind).empty(); }
  std::optional<Word> decoration(Id id, spv::Decoration kind) const;  // its first operand
  bool has_attribute(Id parameter, spv::FunctionParameterAttribute attribute) const;
  std::optional<Linkage> linkage(Id id) const;
  std::optional<std::span<const Word>> execution_mode(Id function, spv::ExecutionMode mode) const;

  const std::vector<EntryPoint>& entry_points() const { return entry_points_; }
  const std::vector<Function>& functions() const { return functions_; }  // in the order of their offsets
  const Function* function_at(Offset offset) const;
  const Function* function(Id id) const;
  std::vector<Instruction> parameters(Id function) const;
  const std::vector<Id>& variables() const { return variables_; }  // those outside functions

  ExtendedSet extended_set(Id id) const;
  // An OpExtInst of a debug or non-semantic set.
  bool is_debug_instruction(const Instruction& instruction) const;
  // That, or an OpLine.
  bool is_debug_information(const Instruction& instruction) const {
    return instruction.opcode() == Opcode::OpLine || is_debug_instruction(instruction);
  }
  // Whether a thread can stand at it: not a label, phi, parameter, line or other annotation.
  bool is_executable(const Instruction& instruction) const;

 private:
  void index(const Instruction& instruction);
  std::vector<Instruction> find_decorations(Id id, spv::Decoration kind) const;

  std::vector<Word> words_;
  std::vector<bool> starts_;
  std::vector<Offset> definitions_;
  std::unordered_map<Id, Offset> names_;
  std::unordered_multimap<Id, Offset> decorations_;
  std::unordered_multimap<Id, Offset> execution_modes_;
  std::vector<std::pair<Id, ExtendedSet>> extended_sets_;
  std::vector<EntryPoint> entry_points_;
  std::vector<Function> functions_;
  std::vector<Id> variables_;
};

}  // namespace lanedb::spirv
