#pragma once

#include "stack/machine.h"
#include "stack/stack.h"

namespace lanedb {

// The world as a location program of `module` sees it: in a frame, or with none, and perhaps with no process.
class FrameEnvironment final : public MachineEnvironment {
 public:
  FrameEnvironment(const Module& module, const Frame& frame, int depth = 0);
  FrameEnvironment(const Module& module, const ModuleList& modules, Target* target, LaneRef lane);

  const Module& module() const { return module_; }
  const ModuleList& modules() const { return modules_; }
  // Null if there is none, or if it runs another module's code.
  const Frame* frame() const { return frame_; }

  // For a location that the compiler says outlasts the frame's call: it knows that the callee spares the
  // register.
  FrameEnvironment with_spared_registers() const;

  Bytes read_memory(Address address, std::size_t size) const override;
  std::optional<Bytes> read_register(Register id) const override;
  std::uint64_t bias() const override { return module_.image().bias; }
  std::optional<Address> cfa() const override;
  std::optional<Address> frame_address(std::uint64_t offset) const override;
  std::optional<Address> thread_local_address(std::uint64_t offset) const override;
  std::optional<MachineValue> entry_value(const Operation& operation) const override;

 private:
  const Module& module_;
  const ModuleList& modules_;
  Target* target_;
  LaneRef lane_;
  const Frame* frame_ = nullptr;
  bool has_spared_registers_ = false;
  int depth_ = 0;  // of programs that have asked for other programs
};

}  // namespace lanedb
