#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "arch/architecture.h"
#include "stack/stack.h"

namespace lanedb {

// What a plan may know of a frame.
struct FrameView {
  FrameId id;
  FrameKind kind = FrameKind::Physical;
  Pc pc = 0;
  std::optional<LineInfo> line;  // in a frame that has called an inlined function, the call's
  bool is_skipped = false;       // it has lines, but steps pass through it
  bool is_trampoline = false;    // a PLT stub or the dynamic loader's resolver
};

// Where control leaves functions without returning from them.
struct NonlocalExits {
  std::vector<Pc> long_jumps;
  std::vector<Pc> landing_pad_setters;  // the unwinder calls one with the address at which it will land
};

// The stopped lane that a plan is moving. The inlined calls that begin at its PC are hidden at each stop.
class ThreadView {
 public:
  virtual ~ThreadView() = default;

  virtual std::optional<FrameView> frame(std::size_t level) = 0;
  // The line-table row at the PC, or just the PC's instruction where there is none.
  virtual PcRange row() = 0;
  virtual std::optional<Instruction> instruction() = 0;
  // Of the physical function of that frame.
  virtual Pc after_prologue(std::size_t level) = 0;

  virtual bool is_at_inlined_call() = 0;
  // Makes the outermost hidden call the innermost frame, unless steps skip that function.
  virtual bool enter_inlined_call() = 0;

  virtual const NonlocalExits& nonlocal_exits() = 0;
  // At one of the landing_pad_setters.
  virtual Pc landing_pad() = 0;

  // The level of the kernel's outermost frame of user code; absent outside a kernel.
  virtual std::optional<std::size_t> kernel_level() = 0;
  // Whether the thread is running a work-item other than the one in which the plan began. Absent if unknown.
  virtual std::optional<bool> is_in_other_work_item() = 0;
  // The start of each statement of that frame's physical function.
  virtual std::vector<Pc> statements(std::size_t level) = 0;
  virtual bool is_at_last_line(std::size_t level) = 0;

  FrameView top() { return *frame(0); }
};

}  // namespace lanedb
