#include "backends/cuda/paths.h"

#include <vector>

namespace lanedb::cuda {
namespace {

using cubin::kInstructionSize;
using Flow = cubin::Sass::Flow;

// Calls `goes_on` once for each address that can follow `from`, and looks beyond those that it accepts.
template <typename Visit>
void explore(const Images& images, Pc from, Visit goes_on) {
  std::set<Pc> seen;
  for (std::vector<Pc> open = {from}; !open.empty();) {
    const Pc pc = open.back();
    open.pop_back();
    const std::optional<cubin::Sass> instruction = images.instruction_at(pc);
    if (!instruction) continue;
    const auto reach = [&](Pc next) {
      if (images.find(next) && seen.insert(next).second && goes_on(next)) open.push_back(next);
    };
    const Flow flow = instruction->flow();
    if (flow == Flow::Branch) reach(instruction->target());
    if (instruction->is_conditional() || (flow != Flow::Branch && flow != Flow::Exit && flow != Flow::Return))
      reach(pc + kInstructionSize);
  }
}

}  // namespace

bool needs_own_step(const cubin::Sass& instruction) {
  return instruction.flow() != Flow::Next && instruction.flow() != Flow::Branch &&
         instruction.flow() != Flow::Trap;
}

std::set<Pc> stops_after(const Images& images, Pc from, PcRange range, const std::set<Pc>& sites) {
  std::set<Pc> stops;
  explore(images, from, [&](Pc pc) {
    const bool is_stop =
        !range.contains(pc) || sites.contains(pc) || needs_own_step(*images.instruction_at(pc));
    if (is_stop) stops.insert(pc);
    return !is_stop;
  });
  return stops;
}

std::set<Pc> loops_around(const Images& images, Pc pc) {
  std::set<Pc> branches;
  const Images::Place place = images.find(pc);
  if (!place.is_in_program()) return branches;
  for (const cubin::Code& function : place.cubin->functions()) {
    for (Pc at = function.range.begin; at < function.range.end; at += kInstructionSize) {
      const cubin::Sass instruction = *place.cubin->instruction_at(at);
      if (instruction.flow() == Flow::Branch && instruction.target() <= at) branches.insert(at);
    }
  }
  return branches;
}

std::bitset<256> written_between(const Images& images, Pc from, Pc to) {
  // A callee may use R0 and R3 to R15 as it likes, and its return address is passed in R20 and R21.
  constexpr std::bitset<256> scratch(0x30fff9);
  std::bitset<256> written;
  const auto add = [&](Pc pc) {
    if (pc == to) return false;
    const cubin::Sass instruction = *images.instruction_at(pc);
    if (instruction.flow() == Flow::Call) written |= scratch;
    if (instruction.flow() == Flow::IndirectBranch) written.set();
    for (unsigned number = 0; number < cubin::kZeroRegister; ++number)
      if (instruction.may_write(number)) written.set(number);
    return true;
  };
  if (from != to) explore(images, from, add);
  return written;
}

}  // namespace lanedb::cuda
