// Eight lanes at a time. Each handler written with these is compiled for AVX-512, for AVX2 and for any
// x86-64.
#pragma once

#include <emmintrin.h>

#include <cstring>

#include "device/builtins/processor.h"
#include "device/engine/machine.h"

namespace lanedb::engine {

using U32x8 [[gnu::vector_size(32), gnu::may_alias]] = std::uint32_t;
using I32x8 [[gnu::vector_size(32)]] = std::int32_t;
using F32x8 [[gnu::vector_size(32)]] = float;
using U64x4 [[gnu::vector_size(32)]] = std::uint64_t;
using I64x4 [[gnu::vector_size(32)]] = std::int64_t;
using F64x4 [[gnu::vector_size(32)]] = double;

template <typename Element>
struct Eight {
  using Type [[gnu::vector_size(8 * sizeof(Element))]] = Element;
};

// In each arm the compiler knows the width, and unrolls the loops over chunks.
template <Handler body>
[[gnu::target(LANEDB_AVX2)]] const Op* with_avx2(Machine& machine, const Op* op) {
  if (machine.width == 16) return body(machine, op);
  if (machine.width == 8) return body(machine, op);
  if (machine.width == 32) return body(machine, op);
  __builtin_unreachable();
}

template <Handler body>
[[gnu::target(LANEDB_AVX512)]] const Op* with_avx512(Machine& machine, const Op* op) {
  return machine.width == 16 ? body(machine, op) : with_avx2<body>(machine, op);
}

// The body must be always_inline, like everything that it passes a vector to.
template <Handler body>
Handler vectorised() {
  return builtins::for_processor<Handler>(body, with_avx2<body>, with_avx512<body>);
}

// The active lanes of a machine, chunk by chunk. A copy in locals, which stores cannot be thought to change.
struct Chunks {
  const U32x8* masks;
  unsigned count;

  [[gnu::always_inline]] explicit Chunks(const Machine& machine)
      : masks(reinterpret_cast<const U32x8*>(machine.lane_masks.data())), count(machine.width / 8) {}

  [[gnu::always_inline]] void put(U32x8* plane, unsigned chunk, const U32x8& value) const {
    plane[chunk] ^= (plane[chunk] ^ value) & masks[chunk];
  }
  [[gnu::always_inline]] void copy(U32x8* to, const U32x8* from, std::size_t planes) const {
    for (; planes != 0; --planes, to += count, from += count)
      for (unsigned chunk = 0; chunk < count; ++chunk) put(to, chunk, from[chunk]);
  }
  [[gnu::always_inline]] void fill(U32x8* plane, std::uint32_t value) const {
    for (unsigned chunk = 0; chunk < count; ++chunk) put(plane, chunk, U32x8{} + value);
  }
  [[gnu::always_inline]] void add_to(ReadSum& reads, const U32x8* from, std::size_t planes) const {
    U32x8& sums = *reinterpret_cast<U32x8*>(reads.lanes.data());
    for (; planes != 0; --planes, from += count)
      for (unsigned chunk = 0; chunk < count; ++chunk)
        sums = (sums << ReadSum::rotation | sums >> (32 - ReadSum::rotation)) + (from[chunk] & masks[chunk]);
  }
  // These two move a field that is narrower than a dword.
  [[gnu::always_inline]] void extract(U32x8* to, const U32x8* from, unsigned shift, unsigned bits) const {
    const auto field = static_cast<std::uint32_t>(low_bits(bits));
    for (unsigned chunk = 0; chunk < count; ++chunk) put(to, chunk, from[chunk] >> shift & field);
  }
  [[gnu::always_inline]] void insert(U32x8* to, const U32x8* from, unsigned shift, unsigned bits) const {
    const auto others = static_cast<std::uint32_t>(~(low_bits(bits) << shift));
    for (unsigned chunk = 0; chunk < count; ++chunk)
      put(to, chunk, (to[chunk] & others) | from[chunk] << shift);
  }
};

[[gnu::always_inline]] inline U32x8* as_chunks(void* planes) {
  return static_cast<U32x8*>(planes);
}

// The top bit of each lane.
[[gnu::always_inline]] inline Mask sign_bits(const U32x8& lanes) {
  const auto low = reinterpret_cast<__m128>(__builtin_shufflevector(lanes, lanes, 0, 1, 2, 3));
  const auto high = reinterpret_cast<__m128>(__builtin_shufflevector(lanes, lanes, 4, 5, 6, 7));
  return _mm_movemask_ps(low) | _mm_movemask_ps(high) << 4;
}

[[gnu::always_inline]] inline bool any(const U32x8& lanes) {
  const auto halves = reinterpret_cast<__m128i>(__builtin_shufflevector(lanes, lanes, 0, 1, 2, 3) |
                                                __builtin_shufflevector(lanes, lanes, 4, 5, 6, 7));
  return _mm_movemask_epi8(_mm_cmpeq_epi32(halves, _mm_setzero_si128())) != 0xffff;
}

[[gnu::always_inline]] inline U32x8 lane_numbers(unsigned chunk) {
  return U32x8{0, 1, 2, 3, 4, 5, 6, 7} + 8 * chunk;
}

template <typename Vector>
[[gnu::always_inline]] inline Vector load_unaligned(const void* memory) {
  Vector value;
  std::memcpy(&value, memory, sizeof value);
  return value;
}

template <typename Vector>
[[gnu::always_inline]] inline void store_unaligned(void* memory, const Vector& value) {
  std::memcpy(memory, &value, sizeof value);
}

[[gnu::always_inline]] inline void set_active(Machine& machine, Mask lanes) {
  machine.active = lanes;
  for (unsigned chunk = 0; chunk < machine.width / 8; ++chunk) {
    const U32x8 at_top = (U32x8{} + (lanes >> 8 * chunk)) << U32x8{31, 30, 29, 28, 27, 26, 25, 24};
    as_chunks(machine.lane_masks.data())[chunk] =
        reinterpret_cast<U32x8>(reinterpret_cast<I32x8>(at_top) >> 31);
  }
}

}  // namespace lanedb::engine
