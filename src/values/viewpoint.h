#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "base/address.h"
#include "base/bytes.h"
#include "base/lanes.h"
#include "base/work_item.h"

namespace lanedb {

class Frame;
class ModuleList;
class Target;

struct MemoryRange {
  Address address;
  std::uint64_t size = 0;

  bool operator==(const MemoryRange&) const = default;
};

// The program as one lane sees it. Cheap to copy; valid as long as its target and modules.
class Viewpoint {
 public:
  using WorkItemSource = std::function<std::optional<WorkItem>()>;

  // Sees nothing.
  Viewpoint() = default;
  // `target` is null if the program is not running; memory then comes from the modules' files. `work_item` is
  // called only when needed; without it, the target is asked.
  Viewpoint(const ModuleList& modules, Target* target, LaneRef lane = {}, WorkItemSource work_item = {});
  explicit Viewpoint(const Frame& frame, WorkItemSource work_item = {});

  // Never null: an empty list if it sees nothing.
  const ModuleList& modules() const;
  bool is_blind() const { return !state().modules; }
  Target* target() const { return state().target; }
  LaneRef lane() const { return state().lane; }
  std::optional<WorkItem> work_item() const;

  // Returns how many bytes from the start were read.
  std::size_t read_some(Address address, MutableByteView bytes) const;
  // These throw Error(Memory): "Cannot access memory at address 0x0".
  void read(Address address, MutableByteView bytes) const;
  void write(Address address, ByteView bytes) const;
  template <typename T>
  T read(Address address) const {
    T value{};
    read(address, mutable_view_of(value));
    return value;
  }

  // Whether only types are wanted, as by `whatis`. Memory that cannot be read then gives zeros, and nothing
  // is written. Skip checks of ranges and the like.
  bool is_type_only() const { return state().is_type_only; }
  Viewpoint type_only() const;
  // Appends each range that is read through the result to `log`.
  Viewpoint logging_to(std::shared_ptr<std::vector<MemoryRange>> log) const;
  Viewpoint with_work_item(std::optional<WorkItem> work_item) const;

 private:
  struct State {
    const ModuleList* modules = nullptr;
    Target* target = nullptr;
    LaneRef lane;
    WorkItemSource work_item;
    std::shared_ptr<std::vector<MemoryRange>> log;
    bool is_type_only = false;
  };

  explicit Viewpoint(State state) : state_(std::make_shared<const State>(std::move(state))) {}
  const State& state() const;

  std::shared_ptr<const State> state_;
};

[[noreturn]] void throw_memory_error(Address address);

}  // namespace lanedb
