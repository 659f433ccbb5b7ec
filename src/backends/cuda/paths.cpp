#include "backends/cuda/paths.h"

#include <algorithm>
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

bool is_barrier(const Images& images, Pc pc) {
  const std::optional<cubin::Sass> instruction = images.instruction_at(pc);
  return instruction && instruction->flow() == Flow::Barrier;
}

std::set<Pc> barriers_around(const Images& images, Pc pc) {
  std::set<Pc> barriers;
  const Images::Place place = images.find(pc);
  if (!place.is_in_program()) return barriers;
  for (const cubin::Code& function : place.cubin->functions()) {
    if (function.is_kernel && &function != place.function) continue;
    for (Pc at = function.range.begin; at < function.range.end; at += kInstructionSize)
      if (is_barrier(images, at)) barriers.insert(at);
  }
  return barriers;
}

bool may_reach(const Images& images, Pc from, const std::set<Pc>& sites) {
  const bool has_callee_site = std::any_of(sites.begin(), sites.end(), [&](Pc pc) {
    return images.find(pc) && !images.find(pc).function->is_kernel;
  });
  const auto leaves = [&](Pc pc) {
    const Flow flow = images.instruction_at(pc)->flow();
    return flow == Flow::Return || flow == Flow::IndirectBranch || (flow == Flow::Call && has_callee_site);
  };
  if (sites.empty() || !images.find(from) || is_barrier(images, from)) return false;
  bool is_found = leaves(from);
  explore(images, from, [&](Pc pc) {
    is_found = is_found || sites.contains(pc) || leaves(pc);
    return !is_found && !is_barrier(images, pc);
  });
  return is_found;
}

std::vector<Pc> calls_before(const Images& images, Pc pc, std::string_view callee) {
  const Images::Place place = images.find(pc);
  const cubin::Flow* flow = place ? place.cubin->flow_of(*place.function) : nullptr;
  std::vector<Pc> calls;
  for (Pc at = flow ? place.function->range.begin : 0; flow && at < place.function->range.end;
       at += kInstructionSize) {
    if (images.instruction_at(at)->flow() != Flow::Call) continue;
    // In the PTX the callee has the line after the call's.
    std::size_t step = flow->step_at(at).value_or(0);
    while (step > 0 && step + 1 < flow->steps().size() &&
           flow->steps()[step].text->operation.find('.') == std::string_view::npos)
      --step;
    if (step + 1 >= flow->steps().size() || !flow->steps()[step].text->operation.starts_with("call") ||
        flow->steps()[step + 1].text->operation != std::string(callee) + ",")
      continue;
    bool is_reached = false;
    explore(images, at, [&](Pc next) { return !(is_reached = is_reached || next == pc); });
    if (is_reached) calls.push_back(at);
  }
  return calls;
}

std::bitset<256> written_between(const Images& images, Pc from, Pc to) {
  std::bitset<256> written;
  const auto add = [&](Pc pc) {
    if (pc == to) return false;
    const cubin::Sass instruction = *images.instruction_at(pc);
    if (instruction.flow() == Flow::IndirectBranch) written.set();
    written |= instruction.written();
    return true;
  };
  if (from != to) explore(images, from, add);
  return written;
}

}  // namespace lanedb::cuda
