#include "symbols/spirv/record.h"

#include <cstring>

#include "base/error.h"

namespace lanedb::spirv {

std::string_view text_of(const Module& module, Id id) {
  const std::optional<Instruction> instruction = module.find(id);
  if (!instruction || instruction->opcode() != Opcode::OpString) return {};
  const std::span<const Word> words = instruction->operands();
  const auto* text = reinterpret_cast<const char*>(words.data());
  return {text, strnlen(text, words.size_bytes())};
}

Record::Record(const Module& module, const Instruction& instruction) {
  const std::span<const Word> words = instruction.operands();
  if (instruction.opcode() != Opcode::OpExtInst || words.size() < 2) return;
  const ExtendedSet set = module.extended_set(words[0]);
  if (set != ExtendedSet::OpenClDebugInfo && set != ExtendedSet::ShaderDebugInfo100 &&
      set != ExtendedSet::ShaderDebugInfo200)
    return;
  module_ = &module;
  id_ = instruction.result();
  tag_ = static_cast<Tag>(words[1]);
  set_ = set;
  operands_ = words.subspan(2);
}

Record::Record(const Module& module, Id id) {
  if (const std::optional<Instruction> instruction = module.find(id)) *this = Record(module, *instruction);
}

Record Record::record(std::size_t index) const {
  return index < size() ? Record(*module_, word(index)) : Record();
}

std::string_view Record::text(std::size_t index) const {
  return index < size() ? text_of(*module_, word(index)) : "";
}

std::optional<std::uint64_t> Record::constant(std::size_t index) const {
  try {
    return index < size() ? module_->constant(word(index)) : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::uint64_t Record::number(std::size_t index) const {
  return is_opencl() ? word(index) : constant(index).value_or(0);
}

// These all begin: name, type (a composite has its kind there), source, line, column, parent.
bool Record::is_named_entity() const {
  return tag_ == Tag::Typedef || tag_ == Tag::Enum || tag_ == Tag::Composite || tag_ == Tag::GlobalVariable ||
         tag_ == Tag::FunctionDeclaration || tag_ == Tag::Function || tag_ == Tag::LocalVariable;
}

std::string_view Record::name() const {
  return text(tag_ == Tag::Block ? 4 : 0);
}

std::string_view Record::linkage_name() const {
  return text(6);
}

Record Record::type() const {
  return record(1);
}

Record Record::source() const {
  return record(tag_ == Tag::Block || tag_ == Tag::BlockDiscriminator ? 0 : 2);
}

int Record::line() const {
  return static_cast<int>(number(tag_ == Tag::InlinedAt ? 0 : 3) & 0x7fffffff);
}

Record Record::parent() const {
  if (tag_ == Tag::Block) return record(3).unwrapped();
  if (tag_ == Tag::Import) return record(size() - 1).unwrapped();
  return is_named_entity() ? record(5).unwrapped() : Record();
}

std::uint64_t Record::flags() const {
  switch (tag_) {
    case Tag::Pointer:
      return number(2);
    case Tag::Inheritance:
      return number(size() - 1);
    case Tag::LocalVariable:
      return number(6);
    case Tag::Enum:
    case Tag::Function:
    case Tag::FunctionDeclaration:
      return number(7);
    case Tag::Composite:
    case Tag::GlobalVariable:
      return number(8);
    case Tag::Member:
      return number(is_opencl() ? 8 : 7);
    default:
      return 0;
  }
}

Record Record::unwrapped() const {
  Record inner = *this;
  for (int depth = 0; depth < kMaxNesting; ++depth) {
    if (inner.tag_ != Tag::Template && inner.tag_ != Tag::BlockDiscriminator) return inner;
    inner = inner.record(inner.tag_ == Tag::Template ? 0 : 2);
  }
  return {};
}

}  // namespace lanedb::spirv
