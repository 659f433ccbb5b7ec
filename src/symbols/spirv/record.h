// One debug instruction, with the differences between the instruction sets taken out. The layouts are those
// that the SPIR-V/LLVM translator writes, since the unratified NonSemantic.Shader.DebugInfo.200 has no other
// definition.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "spirv/module.h"

namespace lanedb::spirv {

enum class Tag : Word {
  None = 0,
  CompilationUnit = 1,
  Basic = 2,
  Pointer = 3,
  Qualifier = 4,
  Array = 5,
  Vector = 6,
  Typedef = 7,
  FunctionType = 8,
  Enum = 9,
  Composite = 10,
  Member = 11,
  Inheritance = 12,
  MemberPointer = 13,
  Template = 14,
  TemplateParameter = 15,
  GlobalVariable = 18,
  FunctionDeclaration = 19,
  Function = 20,
  Block = 21,  // a namespace, if it has a name
  BlockDiscriminator = 22,
  Scope = 23,
  NoScope = 24,
  InlinedAt = 25,
  LocalVariable = 26,
  Declare = 28,
  Value = 29,
  Operation = 30,
  Expression = 31,
  Import = 34,
  Source = 35,
  FunctionDefinition = 101,
  SourceContinued = 102,
  Line = 103,
  NoLine = 104,
  Subrange = 201,
};

namespace flag {
constexpr std::uint64_t kAccess = 3;
constexpr std::uint64_t kLocal = 0x4;
constexpr std::uint64_t kDeclaration = 0x10;
constexpr std::uint64_t kArtificial = 0x20;
constexpr std::uint64_t kObjectPointer = 0x100;
constexpr std::uint64_t kStatic = 0x200;
constexpr std::uint64_t kReference = 0x800;
constexpr std::uint64_t kRvalueReference = 0x1000;
constexpr std::uint64_t kOptimized = 0x2000;
constexpr std::uint64_t kEnumClass = 0x4000;
constexpr std::uint64_t kPassByValue = 0x8000;
constexpr std::uint64_t kPassByReference = 0x10000;
}  // namespace flag

// No chain of scopes or types is followed further, so that a damaged module cannot loop or exhaust the stack.
constexpr int kMaxNesting = 200;

// Nothing here throws: a missing or wrong operand reads as zero, empty or Tag::None.
class Record {
 public:
  Record() = default;
  Record(const Module& module, const Instruction& instruction);
  Record(const Module& module, Id id);

  explicit operator bool() const { return tag_ != Tag::None; }
  Tag tag() const { return tag_; }
  Id id() const { return id_; }
  ExtendedSet set() const { return set_; }
  bool is_opencl() const { return set_ == ExtendedSet::OpenClDebugInfo; }

  std::size_t size() const { return operands_.size(); }
  Word word(std::size_t index) const { return index < size() ? operands_[index] : 0; }
  Record record(std::size_t index) const;
  std::string_view text(std::size_t index) const;
  // An operand that is the id of a constant in every set.
  std::optional<std::uint64_t> constant(std::size_t index) const;
  // An operand that is a literal in OpenCL's set, and the id of a constant in the others.
  std::uint64_t number(std::size_t index) const;

  // These work for every tag that has such an operand.
  std::string_view name() const;
  std::string_view linkage_name() const;
  Record type() const;
  Record source() const;
  int line() const;
  // Without templates and discriminators, which only wrap the real scope.
  Record parent() const;
  std::uint64_t flags() const;
  bool has(std::uint64_t flag) const { return (flags() & flag) != 0; }

  Record unwrapped() const;
  bool is_namespace() const { return tag_ == Tag::Block && size() > 4; }

 private:
  bool is_named_entity() const;

  const Module* module_ = nullptr;
  Id id_ = 0;
  Tag tag_ = Tag::None;
  ExtendedSet set_ = ExtendedSet::Unknown;
  std::span<const Word> operands_;
};

// The text of an OpString; empty for any other id.
std::string_view text_of(const Module& module, Id id);

}  // namespace lanedb::spirv
