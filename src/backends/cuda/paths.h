#pragma once

#include <bitset>
#include <set>
#include <string_view>
#include <vector>

#include "backends/cuda/images.h"

// Where a lane can go from an instruction, as far as the code alone tells.
namespace lanedb::cuda {

// Whether a lane must take this instruction by itself: what follows it is not known, or involves other warps.
bool needs_own_step(const cubin::Sass& instruction);

// The first places after `from` where a step through `range` must look again: outside the range, at one of
// `sites`, or before an instruction that needs its own step.
std::set<Pc> stops_after(const Images& images, Pc from, PcRange range, const std::set<Pc>& sites);

// The branches that go backward, in the image that has `pc`. Endless code must pass one.
std::set<Pc> loops_around(const Images& images, Pc pc);

// The barriers that a lane at `pc` may come to before its function returns.
std::set<Pc> barriers_around(const Images& images, Pc pc);

bool is_barrier(const Images& images, Pc pc);

// Whether a lane may come to one of `sites` before it comes to a barrier. Errs towards true.
bool may_reach(const Images& images, Pc from, const std::set<Pc>& sites);

// The calls of `callee` from which a lane can come to `pc`, in the same function.
std::vector<Pc> calls_before(const Images& images, Pc pc, std::string_view callee);

// The general registers that may have been written on the way from one instruction to another, both in the
// same function.
std::bitset<256> written_between(const Images& images, Pc from, Pc to);

}  // namespace lanedb::cuda
