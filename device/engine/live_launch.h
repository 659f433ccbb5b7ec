#pragma once

#include <atomic>
#include <cstdint>

#include "device/abi/core_index.h"

namespace lanedb::engine {

// Only a reader of a core file looks at it.
inline abi::LiveLaunch live_launch;

// A core file may be written between any two instructions, so the store must stay where it is written.
template <typename T>
void tell_core_file(T& field, T value) {
  std::atomic_signal_fence(std::memory_order_seq_cst);
  static_cast<volatile T&>(field) = value;
  std::atomic_signal_fence(std::memory_order_seq_cst);
}

}  // namespace lanedb::engine
