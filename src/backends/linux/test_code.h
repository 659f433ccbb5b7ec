#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "arch/x86_kept_registers.h"
#include "backends/linux/tracee.h"
#include "base/bytes.h"
#include "predicate/predicate.h"

// A site's filter as x86-64 code. It falls off its end with every register as it was if the hit does not
// matter, and otherwise stops at an `int3` or a fault, from where the debugger can restore them.
namespace lanedb::native {

// One thread's kept registers, in a table that is indexed by kept_index() of its thread pointer.
struct KeptRecord {
  std::uint64_t thread_pointer;
  std::array<std::uint64_t, x86::kKeptRegisters.size()> registers;
};
constexpr unsigned kKeptIndexBits = 12;
constexpr std::uint64_t kKeptHashFactor = 0x9e3779b97f4a7c15;
constexpr std::uint64_t kept_index(std::uint64_t thread_pointer) {
  return thread_pointer * kKeptHashFactor >> (64 - kKeptIndexBits);
}

using ThreadPointers = std::map<ThreadId, std::uint64_t>;

struct Test {
  struct Clause {
    std::optional<std::uint64_t> thread_pointer;
    predicate::PredicateView predicate;  // may be empty
  };

  Pc pc = 0;
  std::vector<Clause> clauses;
  // The address of a signed count. If set, a hit of only the last clause lowers it, and matters if that
  // leaves it negative.
  std::optional<std::uint64_t> counter;
  std::uint64_t kept_table = 0;
  bool keeps_arguments = false;
  ThreadPointers threads;
};

// It can be placed anywhere.
struct TestCode {
  // The `int3` comes first.
  static constexpr std::uint32_t kEntry = 2;
  // How much of the frame unwind() needs.
  static constexpr std::size_t kSavedSize = 80;

  // Puts the registers of a thread that stands at `offset` back as they were at the entry, all but the PC.
  // Returns whether the hit has been counted or found false, so that it must not be tested again.
  bool unwind(std::uint32_t offset, Tracee& tracee, ByteView frame) const;

  Bytes bytes;
  std::uint32_t frame_size = 0;  // with the red zone
  bool uses_floats = false;
  // From these offsets on, the stack holds the registers, and then the flags too.
  std::uint32_t registers_saved = 0;
  std::uint32_t flags_saved = 0;
  std::optional<std::uint32_t> after_count;
  std::uint32_t way_out = 0;  // where it restores all that it has saved
};

// Throws Error(Unsupported) with a clause that says why not.
TestCode compile(const Test& test);

}  // namespace lanedb::native
