// What the checks have found, as the debugger sees it. Like the arena, none of it is trusted.
#pragma once

#include <array>
#include <cstdint>

#include "device/abi/arena.h"

namespace lanedb::abi {

constexpr char finding_log_symbol[] = "lanedb_vgpu_findings";

enum class Check : std::uint32_t { Bounds, Barriers, Races, Uninitialized, Nan };

constexpr std::uint32_t bit_of(Check check) {
  return 1u << static_cast<unsigned>(check);
}

constexpr std::uint32_t default_checks = bit_of(Check::Bounds) | bit_of(Check::Barriers);
// These add operations to a kernel, so they start only with a launch.
constexpr std::uint32_t probing_checks =
    bit_of(Check::Races) | bit_of(Check::Uninitialized) | bit_of(Check::Nan);

enum class FindingKind : std::uint32_t {
  OutOfBounds,
  UseAfterFree,
  BarrierDivergence,
  SubGroupDivergence,
  DataRace,
  UninitializedBranch,
  UninitializedAddress,
  UninitializedStore,
  NotANumber,
  Infinity,
};

constexpr Check check_of(FindingKind kind) {
  if (kind <= FindingKind::UseAfterFree) return Check::Bounds;
  if (kind <= FindingKind::SubGroupDivergence) return Check::Barriers;
  if (kind == FindingKind::DataRace) return Check::Races;
  return kind <= FindingKind::UninitializedStore ? Check::Uninitialized : Check::Nan;
}

enum class AccessKind : std::uint32_t { None, Read, Write, AtomicRead, AtomicWrite };
enum class MemoryKind : std::uint32_t { Private, Local, Global };
enum class ArrayKind : std::uint32_t { Variable, Buffer, DeviceUsm, SharedUsm, HostUsm };
// Why nothing orders the two accesses of a race.
enum class Gap : std::uint32_t { SameSubGroup, SameGroup, OtherGroup, BarrierFlags, AtomicScope };

// An instruction, then the call in each caller. The outermost are lost from a very deep one.
struct CallChain {
  std::uint64_t count;
  std::array<std::uint64_t, 31> pcs;
};

struct DeedRecord {
  AccessKind access;
  Triple work_item;
  CallChain calls;
};

struct ArrayRecord {
  ArrayKind kind;
  std::uint64_t begin;
  std::uint64_t size;
  std::uint64_t allocated_by;  // the addresses of HostStacks, or 0
  std::uint64_t freed_by;
};

struct PartyRecord {
  std::array<std::uint64_t, 16> items;  // a bit for each linear local id
  CallChain calls;
  std::uint32_t is_at_barrier;
};

// target/finding.h says what the fields mean.
struct FindingRecord {
  FindingKind kind;
  std::uint32_t generation;
  std::uint32_t lanes;
  std::uint64_t thread;
  std::uint32_t dimensions;
  Triple group;
  Triple group_size;
  Triple group_start;
  DeedRecord deed;
  DeedRecord other;
  Gap gap;
  MemoryKind memory;
  std::uint64_t address;
  std::uint64_t size;
  ArrayRecord array;
  std::uint32_t party_count;
  std::array<PartyRecord, 6> parties;
  std::array<char, 32> operation;
  std::uint32_t float_bits;
  std::uint32_t input_count;
  std::array<double, 3> inputs;
  double result;
};

// Memory that the user has assigned to, which is then initialized.
struct Assignment {
  std::uint64_t thread;
  std::uint64_t lane;
  std::uint64_t address;
  std::uint64_t size;
};

// What the checks have had no room for, so that they may have missed a bug.
enum class Lapse : std::uint32_t { EarlierAccesses = 1, FurtherFindings = 2 };

struct FindingLog {
  static constexpr std::uint32_t capacity = 4096;

  // The debugger writes these.
  std::uint32_t enabled;           // a bit for each Check
  std::uint32_t assignment_count;  // the engine sets it back to 0
  std::array<Assignment, 64> assignments;

  Array<FindingRecord> records;  // one for each place, in the order of their finding
  std::uint64_t counts;          // the address of as many 64-bit counts
  std::uint32_t lapses;          // each Lapse so far
};

}  // namespace lanedb::abi
