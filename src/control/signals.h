#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "target/target.h"

namespace lanedb {

constexpr int kLastSignal = 64;

// "SIGSEGV", or "SIG34" for a real-time signal.
std::string signal_name(int signal);
// "Segmentation fault"
std::string signal_description(int signal);
std::optional<int> find_signal(std::string_view name);

struct SignalAction {
  bool stops = true;
  bool prints = true;
  bool passes = true;
};

// What `handle` sets.
class SignalActions {
 public:
  SignalActions();

  SignalAction& operator[](int signal) { return actions_.at(signal); }
  // Those that a back end can deliver without asking.
  SignalSet quiet() const;

 private:
  std::array<SignalAction, kLastSignal + 1> actions_;
};

}  // namespace lanedb
