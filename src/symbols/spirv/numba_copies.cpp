#include "symbols/spirv/numba_copies.h"

#include <unordered_map>
#include <vector>

#include "symbols/spirv/numba_versions.h"

namespace lanedb::spirv {
namespace {

bool is_conversion(Opcode opcode) {
  return opcode >= Opcode::OpConvertFToU && opcode <= Opcode::OpFConvert;
}

class Search {
 public:
  Search(const Module& module, const Function& function) : module_(module) {
    for (const Instruction instruction : module.instructions(function)) {
      const Record record(module, instruction);
      if (record.tag() == Tag::Declare) names_[record.word(1)] = python_name(record.record(0).name());
      if (instruction.opcode() == Opcode::OpLabel) blocks_.push_back({instruction.result(), code_.size()});
      if (instruction.opcode() == Opcode::OpBranch || instruction.opcode() == Opcode::OpBranchConditional)
        for (const Id label : instruction.operands()) ++arrivals_[label];
      if (module.is_executable(instruction)) code_.push_back(instruction);
    }
  }

  std::unordered_set<Offset> run() {
    for (std::size_t i = 0; i < blocks_.size(); ++i)
      search(blocks_[i], i + 1 < blocks_.size() ? blocks_[i + 1].begin : code_.size());
    return std::move(found_);
  }

 private:
  struct Block {
    Id label;
    std::size_t begin;
  };

  void search(Block block, std::size_t end) {
    std::unordered_set<Id> assigned;
    std::unordered_set<Id> copied;
    std::size_t covered = block.begin;  // all before this has been found
    for (std::size_t at = block.begin; at < end;) {
      std::size_t first = at;
      std::size_t next = end_of_copy(at);
      if (next != at) {
        const Id source = slot(at, Opcode::OpLoad);
        copied.insert(source);
        // A copy follows the assignment to its source, or else opens its block, after the wiping there.
        if (!assigned.contains(source) && covered == block.begin) first = block.begin;
      } else if (copied.contains(replaced_slot(at)) && is_constant(stored(at))) {
        next = at + 2;
      } else {
        assigned.insert(slot(at++, Opcode::OpStore));
        continue;
      }
      if (first == covered) covered = next;
      for (at = first; at < next; ++at) found_.insert(code_[at].offset());
    }
    // The jump out of a mere meeting place has the line of the last statement above it.
    if (covered + 1 == end && covered > block.begin && arrivals_[block.label] > 1)
      found_.insert(code_[covered].offset());
  }

  // Where the copy that starts here ends; `first` itself if none starts.
  std::size_t end_of_copy(std::size_t first) const {
    const Id source = slot(first, Opcode::OpLoad);
    if (source == 0) return first;
    std::size_t next = first + 1;
    if (next < code_.size() && is_conversion(code_[next].opcode())) ++next;
    const Id target = replaced_slot(next);
    if (target == 0 || target == source || names_.at(target) != names_.at(source)) return first;
    return stored(next) == code_[next - 1].result() || is_constant(stored(next)) ? next + 2 : first;
  }

  Id slot(std::size_t index, Opcode opcode) const {
    if (index >= code_.size() || code_[index].opcode() != opcode) return 0;
    const std::span<const Word> operands = code_[index].operands();
    return operands.size() >= (opcode == Opcode::OpStore ? 2U : 1U) && names_.contains(operands[0])
               ? operands[0]
               : 0;
  }

  // Numba loads what a slot holds before every store to it. Both take the index of the load.
  Id replaced_slot(std::size_t index) const {
    const Id loaded = slot(index, Opcode::OpLoad);
    return loaded == slot(index + 1, Opcode::OpStore) ? loaded : 0;
  }
  Id stored(std::size_t index) const { return code_[index + 1].operand(1); }

  bool is_constant(Id id) const {
    const std::optional<Instruction> definition = module_.find(id);
    return definition && !module_.function_at(definition->offset());
  }

  const Module& module_;
  std::vector<Instruction> code_;
  std::vector<Block> blocks_;
  std::unordered_map<Id, std::string_view> names_;  // by slot
  std::unordered_map<Id, int> arrivals_;            // by label
  std::unordered_set<Offset> found_;
};

}  // namespace

std::unordered_set<Offset> find_version_copies(const Module& module, const Function& function) {
  return Search(module, function).run();
}

}  // namespace lanedb::spirv
