#pragma once

#include <functional>
#include <utility>

namespace lanedb {

// A value that is worked out when first read. It is T{} if never set, and also while it is being worked out,
// so that debug information which refers to itself cannot recurse for ever.
template <typename T>
class Lazy {
 public:
  void set(T value) { value_ = std::move(value); }
  void defer(std::function<T()> compute) { compute_ = std::move(compute); }

  const T& operator()() const {
    if (compute_) {
      const std::function<T()> compute = std::exchange(compute_, nullptr);
      try {
        value_ = compute();
      } catch (...) {
        compute_ = compute;
        throw;
      }
    }
    return value_;
  }

 private:
  mutable std::function<T()> compute_;
  mutable T value_{};
};

}  // namespace lanedb
