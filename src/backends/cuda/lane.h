#pragma once

#include <bitset>
#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "backends/cuda/images.h"
#include "backends/cuda/warps.h"

namespace lanedb::cuda {

// One stopped lane's calls and registers. Valid until its warp moves.
class Lane {
 public:
  // By grid: the frame base of its kernel, which is the same in all of its lanes.
  using KernelBases = std::map<std::uint64_t, std::uint64_t>;

  Lane(WarpAccess& gpu, const Images& images, const Warp& warp, int number, KernelBases& kernel_bases);

  // After a fault, the instruction at fault, though the hardware has run on.
  Pc pc() const { return frames_.front().pc; }
  const std::vector<DeviceFrame>& frames() const { return frames_; }
  // Whether it has left the function at fault, and its callers are where they are now.
  bool are_callers_late() const { return are_callers_late_; }
  // If it is inside one of the toolkit's atomic functions.
  std::optional<std::uint64_t> address_of_atomic() const;
  // The part of local memory that its frames take up.
  PcRange stack() const;
  // Both take a register that a variable lives in, with DeviceFrame::register_offset added.
  std::optional<std::uint32_t> read(Register id) const;
  void write(Register id, std::uint32_t value) const;
  // The compiler may keep one variable in a register and in memory at once. This runs `change`, and if that
  // has altered one such copy in the innermost frame, makes the others agree.
  void change_all_copies(const std::function<void()>& change) const;

 private:
  struct Call {
    Pc pc = 0;
    const UnwindRow* row = nullptr;
    std::optional<std::uint64_t> base;
  };
  struct Home {
    RegisterFile file = RegisterFile::General;
    unsigned number = 0;
    std::optional<std::uint64_t> saved_at;  // in local memory
    std::optional<std::uint64_t> value;
  };

  void find_bases(KernelBases& kernel_bases);
  void choose_frames();
  void begin_at_fault(Pc pc);
  void return_to_call_of(const cubin::Code& callee);
  std::optional<Home> find(std::size_t depth, Register id) const;
  std::optional<std::uint32_t> read(const std::optional<Home>& home) const;
  void write(const std::optional<Home>& home, std::uint32_t value) const;
  std::optional<Home> find_copy(Register id) const;
  std::optional<Home> find_for_variable(Register id) const;

  WarpAccess& gpu_;
  const Images& images_;
  const Warp& warp_;
  int number_;
  std::vector<Call> calls_;  // innermost first
  std::vector<DeviceFrame> frames_;
  std::bitset<256> overwritten_;  // since the fault, in the activation with this offset
  std::uint32_t overwritten_offset_ = 0;
  bool are_callers_late_ = false;
};

}  // namespace lanedb::cuda
