#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/lanes.h"
#include "symbols/module_list.h"
#include "target/target.h"

namespace lanedb {

// Where one activation's value of a register is now.
struct RegisterHome {
  enum class Kind : std::uint8_t { Lost, Live, Saved, Known };

  Kind kind = Kind::Lost;
  std::uint64_t value = 0;  // the live register's number, the address, or the value itself
};

// One call of a physical function: what the frames inlined in it share.
class Activation {
 public:
  using Homes = std::vector<std::pair<Register, RegisterHome>>;

  // The innermost activation of a lane, whose registers are all live.
  Activation(Target& target, const ModuleList& modules, LaneRef lane);
  // An activation further out. A register that `homes` lacks is live if callees preserve it, and else lost.
  Activation(const Activation& callee, Pc pc, bool was_interrupted, Homes homes);

  Activation(const Activation&) = delete;
  Activation& operator=(const Activation&) = delete;

  Target& target() const { return target_; }
  const ModuleList& modules() const { return modules_; }
  LaneRef lane() const { return lane_; }
  Pc pc() const { return pc_; }
  // Of the address before the PC, where that is a return address.
  const CodePlace& place() const { return place_; }
  // Whether it stands before an instruction that it has yet to run, not in the middle of a call.
  bool was_interrupted() const { return last_interrupted_ == this; }

  // Itself, or the nearest callee that was. It has the registers that no call in between has touched.
  const Activation& last_interrupted() const { return *last_interrupted_; }

  const Homes& homes() const { return homes_; }
  RegisterHome home_of(Register id) const;
  std::optional<Bytes> read_register(Register id) const;
  std::optional<std::uint64_t> read_word(Register id) const;
  void write_register(Register id, ByteView bytes) const;

  // Filled in by whoever unwinds it.
  std::optional<Address> cfa;
  std::uint64_t position = 0;  // FrameId::cfa
  Pc function = 0;             // FrameId::function
  bool is_signal_frame = false;
  int tail_depth = 0;  // not 0 if it has been replaced by a tail call; counts outward
  std::optional<DeviceFrame> device;

 private:
  Target& target_;
  const ModuleList& modules_;
  LaneRef lane_;
  Pc pc_;
  bool is_innermost_;
  const Activation* last_interrupted_ = this;
  CodePlace place_;
  Homes homes_;
};

}  // namespace lanedb
