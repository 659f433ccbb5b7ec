#include "backends/linux/fence.h"

#include <set>

#include "arch/architecture.h"

namespace lanedb::native {

std::optional<std::vector<Pc>> plan_fence(PcRange range, ByteView code, Pc pc) {
  std::vector<Pc> posts;
  std::vector<Pc> unvisited{pc};
  std::set<Pc> visited;
  while (!unvisited.empty()) {
    const Pc at = unvisited.back();
    unvisited.pop_back();
    if (!visited.insert(at).second) continue;
    if (!range.contains(at)) {
      posts.push_back(at);
      continue;
    }
    if (at - range.begin >= code.size()) return std::nullopt;
    const auto instruction = x86_64_architecture().decode(at, code.subspan(at - range.begin));
    if (!instruction) return std::nullopt;
    const InstructionKind kind = instruction->kind;
    const bool is_jump = kind == InstructionKind::Jump || kind == InstructionKind::ConditionalJump;
    if (kind != InstructionKind::Other && !(is_jump && instruction->target)) {
      if (at == pc) return std::nullopt;
      posts.push_back(at);
      continue;
    }
    if (instruction->target) unvisited.push_back(*instruction->target);
    if (kind != InstructionKind::Jump) unvisited.push_back(at + instruction->size);
  }
  return posts;
}

}  // namespace lanedb::native
