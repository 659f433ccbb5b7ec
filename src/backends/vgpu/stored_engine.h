#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "backends/forwarding_target.h"
#include "device/abi/arena.h"
#include "device/abi/core_index.h"
#include "target/core_file.h"

namespace lanedb::vgpu {

// The memory of a core file, with the arena as the engine would have published it at its hook. Where the
// engine was elsewhere, the records are made from its own structures.
class StoredEngine final : public ForwardingTarget {
 public:
  // Throws if the state is missing, damaged or of another version.
  StoredEngine(std::shared_ptr<Target> core, const StoredProcess& process, const abi::CoreIndex& index);

  std::size_t read(LaneRef lane, Address address, MutableByteView bytes) override;

  const abi::Arena& arena() const { return arena_; }
  const std::vector<abi::ThreadRecord>& records() const { return records_; }
  // The thread that had the processor. Only its work-items are known: it has a PC of 0, and no private
  // memory.
  std::optional<ThreadId> running_thread() const { return running_thread_; }
  // Whether the threads are those of a launch that a fault had ended.
  bool has_failed() const { return has_failed_; }

 private:
  template <typename T = std::uint64_t>
  T get(std::uint64_t address) const;
  bool is_at_hook() const;
  void take_published(const StoredProcess& process);
  void take_live_launch();
  void add_thread(std::uint64_t address, bool is_running);
  void describe_frames(std::uint64_t thread, abi::ThreadRecord& record, abi::ThreadDetail& detail) const;

  std::shared_ptr<Target> core_;
  abi::CoreIndex index_;
  abi::Arena arena_{};
  std::vector<abi::ThreadRecord> records_;
  std::vector<abi::ThreadDetail> details_;
  std::optional<ThreadId> running_thread_;
  bool has_failed_ = false;
};

}  // namespace lanedb::vgpu
