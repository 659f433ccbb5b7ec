#pragma once

namespace lanedb {

// While one exists, check_interrupt() lets a request wait: for work that must not be left half done.
class InterruptDeferral {
 public:
  InterruptDeferral();
  InterruptDeferral(const InterruptDeferral&) = delete;
  InterruptDeferral& operator=(const InterruptDeferral&) = delete;
  ~InterruptDeferral();
};

}  // namespace lanedb
