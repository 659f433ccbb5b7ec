#pragma once

#include <algorithm>
#include <vector>

#include "control/plans/plan.h"

namespace lanedb {

// A thread whose frames the test sets by hand. A function starts at a multiple of 0x1000, and its line N is
// the sixteen bytes at N * 0x10.
class ScriptedThread : public ThreadView {
 public:
  static Pc address(Pc function, int line) { return function + line * 0x10; }

  void call(Pc function, bool is_skipped = false) {
    if (!frames_.empty()) frames_.front().pc += 8;
    frames_.insert(frames_.begin(),
                   {.id = {0x8000 - 0x100 * frames_.size(), function}, .is_skipped = is_skipped});
    go_to(0);
  }
  void go_to(int line, int offset = 0) {
    FrameView& top = frames_.front();
    const Pc begin = address(top.id.function, line);
    top.pc = begin + offset;
    top.line = LineInfo{
        .file = &file_, .line = line + static_cast<int>(top.id.function), .range = {begin, begin + 0x10}};
  }
  void leave() { frames_.erase(frames_.begin()); }
  void lose_lines() { frames_.front().line.reset(); }

  std::optional<FrameView> frame(std::size_t level) override {
    return level < frames_.size() ? std::optional(frames_[level]) : std::nullopt;
  }
  PcRange row() override { return frames_.front().line->range; }
  std::optional<Instruction> instruction() override { return next_instruction; }
  Pc after_prologue(std::size_t level) override { return address(frames_[level].id.function, 1); }
  bool is_at_inlined_call() override { return false; }
  bool enter_inlined_call() override { return false; }
  const NonlocalExits& nonlocal_exits() override { return exits; }
  Pc landing_pad() override { return pad; }
  std::optional<std::size_t> kernel_level() override {
    for (std::size_t level = 0; level < frames_.size(); level++) {
      if (frames_[level].id.function == kernel) return level;
    }
    return std::nullopt;
  }
  std::optional<bool> is_in_other_work_item() override { return is_other; }
  std::vector<Pc> statements(std::size_t level) override {
    std::vector<Pc> starts;
    for (int line = 1; line <= kLastLine; line++) starts.push_back(address(frames_[level].id.function, line));
    return starts;
  }
  bool is_at_last_line(std::size_t level) override { return frames_[level].pc == statements(level).back(); }

  static constexpr int kLastLine = 9;
  Instruction next_instruction = {.size = 4};
  NonlocalExits exits;
  Pc pad = 0;
  Pc kernel = 0;
  bool is_other = false;

 private:
  SourceFile file_;
  std::vector<FrameView> frames_;
};

inline bool stops_at(const Decision& decision, Pc pc) {
  return std::find(decision.sites.begin(), decision.sites.end(), pc) != decision.sites.end();
}

}  // namespace lanedb
