#include "symbols/spirv/unwritten.h"

#include <algorithm>
#include <unordered_map>

#include "base/error.h"
#include "spirv/types.h"

namespace lanedb::spirv {
namespace {

constexpr std::uint64_t kLargestVariable = 1 << 16;

// Follows the pointers into one variable, and marks what is stored through them.
class Stores {
 public:
  Stores(const Module& module, Id variable)
      : module_(module),
        types_(module),
        type_(types_.pointee(types_.of(variable))),
        pointers_{{variable, {0, 0}}} {
    if (type_.size <= kLargestVariable) written_.resize(type_.size);
  }

  // False once the variable may be written in a way that we cannot follow.
  bool follow(const Instruction& instruction) {
    switch (instruction.opcode()) {
      case Opcode::OpVariable:
        return !pointers_.contains(instruction.result()) || instruction.operands().size() == 1;
      case Opcode::OpLoad:
      case Opcode::OpLifetimeStart:
      case Opcode::OpLifetimeStop:
        return true;
      case Opcode::OpStore:
        mark(instruction.operand(0), types_.of(instruction.operand(1)).size);
        return !pointers_.contains(instruction.operand(1));
      case Opcode::OpCopyMemorySized:
        mark(instruction.operand(0), module_.constant(instruction.operand(2)).value_or(type_.size));
        return true;
      case Opcode::OpBitcast:
      case Opcode::OpPtrCastToGeneric:
      case Opcode::OpGenericCastToPtr:
      case Opcode::OpPtrAccessChain:
      case Opcode::OpInBoundsPtrAccessChain:
        return derive(instruction);
      default:
        // A literal that looks like one of the ids only makes us more cautious.
        return std::none_of(instruction.operands().begin(), instruction.operands().end(),
                            [&](Id id) { return pointers_.contains(id); });
    }
  }

  std::optional<std::vector<ByteRun>> parts() const {
    const std::vector<Type::Member> scalars = type_.scalars();
    const auto is_written = [&](const Type::Member& scalar) {
      return scalar.offset >= written_.size() || written_[scalar.offset];
    };
    if (std::all_of(scalars.begin(), scalars.end(), is_written)) return std::nullopt;
    std::vector<ByteRun> runs;
    for (std::uint64_t byte = 0; byte < written_.size(); ++byte) {
      if (!written_[byte]) continue;
      if (runs.empty() || runs.back().end != byte) runs.push_back({byte, byte});
      ++runs.back().end;
    }
    return runs;
  }

 private:
  // The lowest and the highest offset that a pointer can have.
  struct Reach {
    std::uint64_t low;
    std::uint64_t high;
  };

  void mark(Id pointer, std::uint64_t size) {
    const auto found = pointers_.find(pointer);
    if (found == pointers_.end()) return;
    const std::uint64_t end =
        std::min<std::uint64_t>(found->second.high + std::min(size, type_.size), written_.size());
    for (std::uint64_t byte = found->second.low; byte < end; ++byte) written_[byte] = true;
  }

  bool derive(const Instruction& instruction) {
    const auto found = pointers_.find(instruction.operand(0));
    if (found == pointers_.end()) return true;
    Reach reach = found->second;
    const std::span<const Word> indexes = instruction.operands_from(1);
    const Type* type = &types_.pointee(types_.of(instruction.operand(0)));
    for (const Word& id : indexes) {
      const std::optional<std::uint64_t> index = module_.constant(id);
      const bool is_first = &id == indexes.data();
      if (index ? *index > kLargestVariable : is_first) return false;
      const Type::Member part =
          is_first ? Type::Member{type, *index * type->size} : type->part(index.value_or(0));
      reach.low += part.offset;
      reach.high += index ? part.offset : type->size - part.type->size;
      type = part.type;
    }
    pointers_[instruction.result()] = reach;
    return true;
  }

  const Module& module_;
  Types types_;
  const Type& type_;
  std::unordered_map<Id, Reach> pointers_;
  std::vector<bool> written_;
};

}  // namespace

std::optional<std::vector<ByteRun>> written_parts(const Module& module, const Body& body, Id variable) {
  try {
    const Instruction definition = module.definition(variable);
    if (definition.opcode() != Opcode::OpVariable || !body.block_at(definition.offset())) return std::nullopt;
    Stores stores(module, variable);
    // A phi may name a pointer before its definition, so the second round sees those.
    for (int round = 0; round < 2; ++round)
      for (const Instruction instruction : module.instructions(body.function))
        if (!module.is_debug_instruction(instruction) && instruction.opcode() != Opcode::OpLine &&
            !stores.follow(instruction))
          return std::nullopt;
    return stores.parts();
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace lanedb::spirv
