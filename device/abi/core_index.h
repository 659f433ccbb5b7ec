// How a debugger finds the engine's state in a core file, where the driver's own file may be gone and the
// engine may not have come to its hook.
//
// Core files outlive releases. Whoever changes a layout here or in the other headers of this folder must
// change its version, and should keep a reader for the old one.
#pragma once

#include <array>
#include <cstdint>

namespace lanedb::abi {

constexpr std::uint64_t core_index_magic = 0x45524f43'454e414c;  // "LANECORE"
constexpr std::uint32_t core_index_version = 1;

// Where the engine keeps the threads of its latest launch. It costs nothing to keep up, since nearly all of
// it is the addresses of the engine's own variables.
struct LiveLaunch {
  enum class State : std::uint64_t {
    None,
    Running,
    Failed,  // a fault has ended it, and its threads are as they were then
  };

  State state;
  std::uint64_t threads;  // the address of the first slot
  std::uint64_t threads_per_group;
  std::uint64_t used_groups;  // the addresses of two 64-bit counts
  std::uint64_t unstarted_groups;
  // While it runs, two things are in no state to be read. This is the address of a pointer to the thread that
  // has the processor,
  std::uint64_t running_thread;
  std::uint64_t starting_place;   // and this is 1 + the place of the work-group that is being set up, or 0
  std::uint64_t failed_groups;    // `used_groups` as it was at the fault
  std::array<char, 256> failure;  // describes the fault
};

// The sizes of the engine's own structures, and the offsets of their fields. So they may change freely.
struct EngineLayout {
  struct {
    std::uint32_t size, id, index, group, is_finished, stop, op, active, faulting, stack, stack_size, top,
        path_count, frame_count, paths, frames;
  } thread;
  struct {
    std::uint32_t size, function, call, base, first_path, entered, lanes;
  } frame;
  struct {
    std::uint32_t size, op, lanes;
  } path;
  struct {
    std::uint32_t id, extent, local_memory;
  } group;
  struct {
    std::uint32_t size, pc;
  } op;
  struct {
    std::uint32_t module_base, values;  // the pointers to the first ValueRecord and past the last
  } function;
};

// It is in the driver's writable data, and is found by its first two words. The version follows them in every
// release.
struct CoreIndex {
  std::uint64_t magic;
  std::uint64_t self;  // its own address
  std::uint64_t version;
  std::uint64_t arena;  // these four are addresses
  std::uint64_t hook;
  std::uint64_t launch_log;
  std::uint64_t live_launch;
  EngineLayout layout;
};

}  // namespace lanedb::abi
