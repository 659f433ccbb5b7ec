#pragma once

#include <cstdint>

#include "base/bytes.h"
#include "values/viewpoint.h"

// Runs of bits that need not start or end on a byte. Bit 0 is the lowest bit of the first byte.
namespace lanedb {

inline std::uint64_t bytes_for_bits(std::uint64_t bits) {
  return (bits + 7) / 8;
}

// Both runs must fit.
void copy_bits(MutableByteView to, std::uint64_t to_bit, ByteView from, std::uint64_t from_bit,
               std::uint64_t count);
void set_bits(MutableByteView bytes, std::uint64_t first, std::uint64_t count);

void read_bits(const Viewpoint& viewpoint, Address address, std::uint64_t bit, MutableByteView to,
               std::uint64_t to_bit, std::uint64_t count);
// Leaves the neighbouring bits as they are.
void write_bits(const Viewpoint& viewpoint, Address address, std::uint64_t bit, ByteView from,
                std::uint64_t from_bit, std::uint64_t count);

}  // namespace lanedb
