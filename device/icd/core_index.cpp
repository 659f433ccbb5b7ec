#include "device/abi/core_index.h"

#include <cstddef>

#include "device/abi/launch_log.h"
#include "device/engine/debug_port.h"
#include "device/engine/live_launch.h"

extern "C" {
extern lanedb::abi::LaunchLog lanedb_vgpu_launches;
}

namespace lanedb::icd {
namespace {

using engine::Frame;
using engine::Function;
using engine::Group;
using engine::Op;
using engine::Path;
using engine::Thread;

constexpr abi::EngineLayout layout{
    .thread = {sizeof(Thread), offsetof(Thread, id), offsetof(Thread, index), offsetof(Thread, group),
               offsetof(Thread, is_finished), offsetof(Thread, stop), offsetof(Thread, op),
               offsetof(Thread, active), offsetof(Thread, faulting), offsetof(Thread, stack),
               offsetof(Thread, stack_size), offsetof(Thread, top), offsetof(Thread, path_count),
               offsetof(Thread, frame_count), offsetof(Thread, paths), offsetof(Thread, frames)},
    .frame = {sizeof(Frame), offsetof(Frame, function), offsetof(Frame, call), offsetof(Frame, base),
              offsetof(Frame, first_path), offsetof(Frame, entered), offsetof(Frame, lanes)},
    .path = {sizeof(Path), offsetof(Path, op), offsetof(Path, lanes)},
    .group = {offsetof(Group, id), offsetof(Group, size), offsetof(Group, local_memory)},
    .op = {sizeof(Op), offsetof(Op, pc)},
    .function = {offsetof(Function, module_base), offsetof(Function, values)}};

template <typename T>
std::uint64_t address_of(T& object) {
  return reinterpret_cast<std::uint64_t>(&object);
}

}  // namespace

// Not in .bss, which a core file does not list as the driver's.
[[gnu::used, gnu::section(".data")]] abi::CoreIndex core_index{
    abi::core_index_magic,           address_of(core_index),
    abi::core_index_version,         address_of(lanedb_vgpu_arena),
    address_of(lanedb_vgpu_hook),    address_of(lanedb_vgpu_launches),
    address_of(engine::live_launch), layout};

}  // namespace lanedb::icd
