#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "control/plans/return_to.h"

namespace lanedb {

// `advance LOCATION` and `until LOCATION`. Both also end when the frame at `level` returns.
class RunUntil : public Plan {
 public:
  RunUntil(std::vector<Pc> places, std::size_t level, bool only_in_frame)
      : places_(std::move(places)), level_(level), only_in_frame_(only_in_frame) {}

  std::string_view name() const override { return "until"; }
  Decision start(ThreadView& thread) override;
  Decision on_stop(ThreadView& thread) override;

 private:
  Decision with_places(Decision decision) const;

  std::vector<Pc> places_;
  std::size_t level_;
  bool only_in_frame_;
  FrameId frame_;
  std::optional<ReturnTo> return_;
};

}  // namespace lanedb
