#pragma once

#include <optional>

#include "base/work_item.h"
#include "control/inferior.h"
#include "control/plans/thread_view.h"

namespace lanedb {

class Runtimes;
class Skips;

// A real lane, as plans see it.
class LaneView : public ThreadView {
 public:
  // Notes the work-item that the lane is in now.
  LaneView(Inferior& inferior, LaneRef lane, const Runtimes& runtimes, const Skips& skips);

  // Call it at each stop of the thread. If the lane is not among `lanes`, the lowest of those takes its
  // place.
  void arrive(LaneMask lanes);
  LaneRef lane() const { return lane_; }
  const std::optional<WorkItem>& first_work_item() const { return first_work_item_; }
  const std::string& first_work_item_text() const { return first_work_item_text_; }

  std::optional<FrameView> frame(std::size_t level) override;
  PcRange row() override;
  std::optional<Instruction> instruction() override;
  Pc after_prologue(std::size_t level) override;
  bool is_at_inlined_call() override { return stack().hidden_inlined() > 0; }
  bool enter_inlined_call() override;
  const NonlocalExits& nonlocal_exits() override;
  Pc landing_pad() override;
  std::optional<std::size_t> kernel_level() override;
  std::optional<bool> is_in_other_work_item() override;
  std::vector<Pc> statements(std::size_t level) override;
  bool is_at_last_line(std::size_t level) override;

 private:
  Stack& stack() { return inferior_.stack(lane_); }
  std::vector<LineInfo> lines_of(std::size_t level);

  Inferior& inferior_;
  LaneRef lane_;
  const Runtimes& runtimes_;
  const Skips& skips_;
  bool is_in_kernel_ = false;
  std::optional<WorkItem> first_work_item_;
  std::string first_work_item_text_;
};

// Makes a lane that has just stopped seem not to have entered the inlined calls that begin at its PC.
void hide_starting_calls(Inferior& inferior, LaneRef lane);
std::optional<Instruction> instruction_at(Inferior& inferior, LaneRef lane);
// Of the innermost frame of the user's own code; 0 if there is none.
std::size_t user_frame_level(Stack& stack, const Runtimes& runtimes);
// On a device with a Timeline: how many physical frames its lane has, up to and including this one.
std::size_t physical_depth(const Frame& frame);
// Whether it is in private or local memory, be that said by its space or by a generic pointer's top bits.
bool is_in_lane_memory(Address address);
std::optional<std::uint64_t> private_offset(Address address);

}  // namespace lanedb
