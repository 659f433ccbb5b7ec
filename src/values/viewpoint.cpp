#include "values/viewpoint.h"

#include <algorithm>

#include "base/error.h"
#include "stack/stack.h"
#include "symbols/module_list.h"
#include "target/target.h"

namespace lanedb {

void throw_memory_error(Address address) {
  throw Error(ErrorKind::Memory, "Cannot access memory at address {:#x}", address.offset);
}

Viewpoint::Viewpoint(const ModuleList& modules, Target* target, LaneRef lane, WorkItemSource work_item)
    : Viewpoint(State{&modules, target, lane, std::move(work_item)}) {}

Viewpoint::Viewpoint(const Frame& frame, WorkItemSource work_item)
    : Viewpoint(frame.stack().modules(), &frame.stack().target(), frame.stack().lane(),
                std::move(work_item)) {}

const Viewpoint::State& Viewpoint::state() const {
  static const State blind;
  return state_ ? *state_ : blind;
}

const ModuleList& Viewpoint::modules() const {
  if (state().modules) return *state().modules;
  static const ModuleList none;
  return none;
}

std::optional<WorkItem> Viewpoint::work_item() const {
  if (state().work_item) return state().work_item();
  return target() ? target()->work_item(lane()) : std::nullopt;
}

std::size_t Viewpoint::read_some(Address address, MutableByteView bytes) const {
  if (bytes.empty()) return 0;
  if (state().log) state().log->push_back({address, bytes.size()});
  const std::size_t count =
      target() ? target()->read(lane(), address, bytes) : modules().read(address.offset, bytes);
  if (!is_type_only()) return count;
  std::fill(bytes.begin() + static_cast<std::ptrdiff_t>(count), bytes.end(), 0);
  return bytes.size();
}

void Viewpoint::read(Address address, MutableByteView bytes) const {
  if (const std::size_t count = read_some(address, bytes); count < bytes.size())
    throw_memory_error(address + count);
}

void Viewpoint::write(Address address, ByteView bytes) const {
  if (is_type_only() || bytes.empty()) return;
  if (!target()) throw_memory_error(address);
  // Reading first keeps a write that runs off the end of a mapping from being half done.
  Bytes old(bytes.size());
  read(address, old);
  if (const std::size_t count = target()->write(lane(), address, bytes); count < bytes.size()) {
    target()->write(lane(), address, ByteView(old).first(count));
    throw_memory_error(address + count);
  }
}

Viewpoint Viewpoint::type_only() const {
  State changed = state();
  changed.is_type_only = true;
  changed.log = nullptr;
  return Viewpoint(std::move(changed));
}

Viewpoint Viewpoint::logging_to(std::shared_ptr<std::vector<MemoryRange>> log) const {
  State changed = state();
  changed.log = std::move(log);
  return Viewpoint(std::move(changed));
}

Viewpoint Viewpoint::with_work_item(std::optional<WorkItem> work_item) const {
  State changed = state();
  changed.work_item = [work_item] { return work_item; };
  return Viewpoint(std::move(changed));
}

}  // namespace lanedb
