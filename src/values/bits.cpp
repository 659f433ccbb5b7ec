#include "values/bits.h"

#include "base/error.h"

namespace lanedb {

void copy_bits(MutableByteView to, std::uint64_t to_bit, ByteView from, std::uint64_t from_bit,
               std::uint64_t count) {
  CHECK(bytes_for_bits(to_bit + count) <= to.size() && bytes_for_bits(from_bit + count) <= from.size());
  std::uint64_t done = 0;
  if (to_bit % 8 == 0 && from_bit % 8 == 0 && count >= 8) {
    std::memcpy(&to[to_bit / 8], &from[from_bit / 8], count / 8);
    done = count / 8 * 8;
  }
  for (; done < count; ++done) {
    const unsigned bit = from[(from_bit + done) / 8] >> (from_bit + done) % 8 & 1;
    const unsigned shift = (to_bit + done) % 8;
    std::uint8_t& byte = to[(to_bit + done) / 8];
    byte = static_cast<std::uint8_t>((byte & ~(1U << shift)) | bit << shift);
  }
}

void set_bits(MutableByteView bytes, std::uint64_t first, std::uint64_t count) {
  copy_bits(bytes, first, Bytes(bytes_for_bits(count), 0xff), 0, count);
}

void read_bits(const Viewpoint& viewpoint, Address address, std::uint64_t bit, MutableByteView to,
               std::uint64_t to_bit, std::uint64_t count) {
  Bytes covering(bytes_for_bits(bit % 8 + count));
  viewpoint.read(address + bit / 8, covering);
  copy_bits(to, to_bit, covering, bit % 8, count);
}

void write_bits(const Viewpoint& viewpoint, Address address, std::uint64_t bit, ByteView from,
                std::uint64_t from_bit, std::uint64_t count) {
  Bytes covering(bytes_for_bits(bit % 8 + count));
  if (bit % 8 != 0 || count % 8 != 0) viewpoint.read(address + bit / 8, covering);
  copy_bits(covering, bit % 8, from, from_bit, count);
  viewpoint.write(address + bit / 8, covering);
}

}  // namespace lanedb
