// The work-item's ids and sizes. They lie at the bottom of its private memory.
#pragma once

#include <optional>

#include "device/engine/machine.h"

namespace lanedb::engine {

constexpr std::uint32_t built_in_size = 32;
constexpr std::uint32_t built_ins_size = 24 * built_in_size;

// Its place among them, and its bit in Code::used_built_ins.
std::optional<unsigned> built_in_index(spv::BuiltIn variable);
// Fills in those of a thread whose bits are set.
void write_built_ins(const abi::LaunchRecord& launch, Thread& thread, std::uint32_t which);

Dim3 global_id(const abi::LaunchRecord& launch, const Thread& thread, unsigned lane);
Dim3 group_counts(const abi::LaunchRecord& launch);

inline std::uint64_t volume(const Dim3& size) {
  return size[0] * size[1] * size[2];
}

}  // namespace lanedb::engine
