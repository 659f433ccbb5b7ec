#pragma once

#include <array>
#include <map>
#include <vector>

#include "backends/cuda/images.h"
#include "backends/cuda/warps.h"

namespace lanedb::cuda {

// A warp's registers, stacks and shared memory, as they were before it had to run on. They cannot be changed.
// Global memory is the GPU's own, but for what has been kept.
class Recording final : public WarpAccess {
 public:
  Recording(Gpu& gpu, const Images& images, const Warp& warp);

  const Warp& warp() const { return warp_; }
  // Copies the global memory around a range, if that is what it is.
  void keep(std::uint64_t address, std::uint64_t size);
  // While a hit is judged, reading global memory that has not been kept is an Error: a later value could make
  // a condition false that held.
  void set_judging(bool is_judging) { is_judging_ = is_judging; }

  std::vector<Pc> return_addresses(Slot slot, int lane) override;
  unsigned register_count(Slot /*slot*/) override { return register_count_; }
  std::optional<std::uint32_t> read_register(Slot slot, int lane, RegisterFile file,
                                             unsigned number) override;
  void write_register(Slot slot, int lane, RegisterFile file, unsigned number, std::uint32_t value) override;
  bool read(std::optional<Slot> slot, int lane, Address address, MutableByteView bytes) override;
  bool write(std::optional<Slot> slot, int lane, Address address, ByteView bytes) override;

 private:
  struct Memory {
    std::uint64_t begin = 0;
    Bytes bytes;

    bool read(std::uint64_t offset, MutableByteView into) const;
  };
  struct LaneCopy {
    std::vector<Pc> return_addresses;
    std::vector<std::uint32_t> registers;
    std::map<std::pair<RegisterFile, unsigned>, std::uint32_t> others;  // those that variables are in
    Memory stack;
  };

  // Returns how many bytes it has replaced.
  std::size_t overlay(std::uint64_t address, MutableByteView bytes) const;

  Gpu& gpu_;
  Warp warp_;
  unsigned register_count_;
  std::vector<LaneCopy> lanes_;
  Memory shared_;
  std::map<std::uint64_t, Bytes> kept_;  // by address, in aligned pieces
  bool is_judging_ = false;
};

}  // namespace lanedb::cuda
