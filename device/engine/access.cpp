// The ways in which kernels nearly always use memory: all lanes in one array, and within its bounds.
#include "device/engine/access.h"

#include <algorithm>
#include <cstring>

#include "base/lanes.h"
#include "device/engine/kept_origins.h"
#include "device/engine/memory.h"

namespace lanedb::engine {
namespace {

enum class Pointer : std::uint64_t {};

template <typename Word>
constexpr bool is_pointer = std::is_same_v<Word, Pointer>;

template <typename Word>
[[gnu::always_inline]] inline std::uint32_t read_part(const std::uint8_t* memory) {
  std::conditional_t<sizeof(Word) < 4, Word, std::uint32_t> part;
  std::memcpy(&part, memory, sizeof part);
  return part;
}

// How the active lanes' pointers lie beside that of the first.
struct Spread {
  unsigned lane;
  std::uint32_t low;
  Origin origin;
  std::uint64_t address;  // with the operation's addend
  bool is_one_array;      // and within one 4 GB, so that the low halves tell the rest
  U32x8 distances;        // all zero if they are equal
  U32x8 gaps;             // all zero if each follows the one before
};

[[gnu::always_inline]] inline Spread spread_of(const Machine& machine, const Chunks& chunks, const Op* op,
                                               unsigned size) {
  std::uint32_t* pointer = machine.at(op->a);
  std::uint32_t* origins = machine.at(op->origin);
  const auto lane = static_cast<unsigned>(__builtin_ctz(machine.active));
  const std::uint32_t high = pointer[8 * chunks.count + lane];
  Spread spread{lane, pointer[lane], origins[lane], (std::uint64_t{high} << 32) + pointer[lane] + op->number};
  U32x8 others{};
  for (unsigned chunk = 0; chunk < chunks.count; ++chunk) {
    const U32x8 mask = chunks.masks[chunk];
    const U32x8 lows = as_chunks(pointer)[chunk];
    others |=
        ((as_chunks(pointer)[chunks.count + chunk] ^ high) | (as_chunks(origins)[chunk] ^ spread.origin)) &
        mask;
    spread.distances |= (lows ^ spread.low) & mask;
    spread.gaps |= ((lows - lane_numbers(chunk) * size) ^ (spread.low - lane * size)) & mask;
  }
  spread.is_one_array = !any(others);
  return spread;
}

// Whether every lane is within bounds, given that the first is.
[[gnu::always_inline]] inline bool holds_all(const Chunks& chunks, const U32x8* lows, const Spread& spread,
                                             const Allocation& bounds, unsigned size) {
  const std::uint64_t before = std::min<std::uint64_t>(spread.address - bounds.begin, spread.low);
  const std::uint64_t after =
      std::min<std::uint64_t>(bounds.begin + bounds.size - size - spread.address, ~spread.low);
  const auto lowest = static_cast<std::uint32_t>(spread.low - before);
  U32x8 outside{};
  for (unsigned chunk = 0; chunk < chunks.count; ++chunk)
    outside |= reinterpret_cast<U32x8>(lows[chunk] - lowest > static_cast<std::uint32_t>(before + after)) &
               chunks.masks[chunk];
  return !any(outside);
}

// Memory in which each lane's bytes are at `base` plus its place, and a second dword `next` beyond that.
struct Scattered {
  std::uintptr_t base;
  std::size_t next;
  union {
    U32x8 chunks[abi::max_width / 8];
    std::uint32_t lanes[abi::max_width];
  } places;  // an inactive lane's is safe to read

  [[gnu::always_inline]] std::uint8_t* at(unsigned lane) const {
    return reinterpret_cast<std::uint8_t*>(base + places.lanes[lane]);
  }
};

template <typename Word>
[[gnu::always_inline]] inline void gather(const Chunks& chunks, U32x8* result, const Scattered& memory) {
  for (unsigned plane = 0; 4 * plane < sizeof(Word); ++plane)
    for (unsigned chunk = 0; chunk < chunks.count; ++chunk) {
      const auto part = [&](unsigned lane) {
        return read_part<Word>(memory.at(8 * chunk + lane) + plane * memory.next);
      };
      chunks.put(result + plane * chunks.count, chunk,
                 U32x8{part(0), part(1), part(2), part(3), part(4), part(5), part(6), part(7)});
    }
}

template <typename Word>
[[gnu::always_inline]] inline void scatter(const Machine& machine, const std::uint32_t* value,
                                           const Scattered& memory, unsigned width, Journal* journal) {
  const LaneMask lanes(machine.active);
  if (journal && 2 * static_cast<unsigned>(__builtin_popcount(machine.active)) > width)
    journal->save_scattered<Word>(memory.base, memory.places.lanes, width);
  else if (journal)
    for (const int lane : lanes) journal->save(memory.at(lane), sizeof(Word));
  for (const int lane : lanes) {
    std::memcpy(memory.at(lane), &value[lane], std::min<std::size_t>(sizeof(Word), 4));
    if (sizeof(Word) == 8) std::memcpy(memory.at(lane) + memory.next, &value[width + lane], 4);
  }
}

template <typename Word>
[[gnu::always_inline]] inline void read_row(const Chunks& chunks, U32x8* result, const std::uint8_t* memory) {
  for (unsigned chunk = 0; chunk < chunks.count; ++chunk, memory += 8 * sizeof(Word)) {
    if constexpr (sizeof(Word) == 8) {
      const auto first = load_unaligned<U32x8>(memory);
      const auto second = load_unaligned<U32x8>(memory + 32);
      chunks.put(result, chunk, __builtin_shufflevector(first, second, 0, 2, 4, 6, 8, 10, 12, 14));
      chunks.put(result + chunks.count, chunk,
                 __builtin_shufflevector(first, second, 1, 3, 5, 7, 9, 11, 13, 15));
    } else {
      chunks.put(result, chunk,
                 __builtin_convertvector(load_unaligned<typename Eight<Word>::Type>(memory), U32x8));
    }
  }
}

template <typename Word>
[[gnu::always_inline]] inline void write_row(const Chunks& chunks, std::uint8_t* memory, const U32x8* value) {
  for (unsigned chunk = 0; chunk < chunks.count; ++chunk, memory += 8 * sizeof(Word)) {
    const U32x8 low = value[chunk];
    if constexpr (sizeof(Word) == 8) {
      const U32x8 high = value[chunks.count + chunk];
      store_unaligned(memory, __builtin_shufflevector(low, high, 0, 8, 1, 9, 2, 10, 3, 11));
      store_unaligned(memory + 32, __builtin_shufflevector(low, high, 4, 12, 5, 13, 6, 14, 7, 15));
    } else {
      store_unaligned(memory, __builtin_convertvector(low, typename Eight<Word>::Type));
    }
  }
}

// Every lane makes the same aligned access to its private memory, which is then a move of planes.
template <Access access, typename Word>
[[gnu::always_inline]] inline void access_planes(Machine& machine, const Chunks& chunks, const Op* op,
                                                 std::uint64_t offset) {
  constexpr unsigned size = sizeof(Word);
  U32x8* memory = as_chunks(machine.thread->stack) + offset / 4 * chunks.count;
  const unsigned shift = offset % 4 * 8;
  if constexpr (is_pointer<Word>) {
    access == Access::Read ? read_pointer(machine, chunks, op, memory)
                           : write_pointer(machine, chunks, op, memory);
  } else if constexpr (access == Access::Read) {
    U32x8* result = as_chunks(machine.at(op->result));
    size < 4 ? chunks.extract(result, memory, shift, 8 * size) : chunks.copy(result, memory, size / 4);
  } else {
    const U32x8* value = as_chunks(machine.at(op->b));
    size < 4 ? chunks.insert(memory, value, shift, 8 * size) : chunks.copy(memory, value, size / 4);
  }
}

// These two give false, having done nothing, for what they leave to access_by_lane.
template <Access access, typename Word>
[[gnu::always_inline]] inline bool access_private(Machine& machine, const Chunks& chunks, const Op* op,
                                                  const Spread& spread, const Allocation& bounds) {
  constexpr unsigned misalignment = std::min<unsigned>(sizeof(Word), 4) - 1;
  const auto offset = static_cast<std::uint32_t>(spread.address);
  if ((offset & misalignment) != 0) return false;
  if (!any(spread.distances)) {
    access_planes<access, Word>(machine, chunks, op, offset);
    return true;
  }
  const U32x8* lows = as_chunks(machine.at(op->a));
  if (is_pointer<Word> || any(spread.distances & misalignment) ||
      !holds_all(chunks, lows, spread, bounds, sizeof(Word)))
    return false;
  Scattered memory;
  memory.base = reinterpret_cast<std::uintptr_t>(machine.thread->stack);
  memory.next = 32 * chunks.count;
  for (unsigned chunk = 0; chunk < chunks.count; ++chunk) {
    const U32x8 offsets = ((lows[chunk] - spread.low) & chunks.masks[chunk]) + offset;
    memory.places.chunks[chunk] =
        (offsets & ~3u) * (8 * chunks.count) + lane_numbers(chunk) * 4 + (offsets & 3);
  }
  access == Access::Read ? gather<Word>(chunks, as_chunks(machine.at(op->result)), memory)
                         : scatter<Word>(machine, machine.at(op->b), memory, 8 * chunks.count, nullptr);
  return true;
}

template <Access access, typename Word>
[[gnu::always_inline]] inline bool access_shared(Machine& machine, const Chunks& chunks, const Op* op,
                                                 const Spread& spread, const Allocation& bounds) {
  constexpr unsigned size = sizeof(Word);
  std::uint8_t* const first = shared_memory_at(machine, spread.address);
  Journal* const journal = is_global(spread.address) && !op->only_peeks ? machine.journal : nullptr;
  U32x8* const planes = as_chunks(machine.at(access == Access::Read ? op->result : op->b));
  const unsigned before = spread.lane * size;
  const unsigned row_size = 8 * chunks.count * size;
  const auto note = [&](bool is_uniform) {
    if (machine.active == low_bits(8 * chunks.count))
      op->pattern = {.is_uniform = is_uniform, .is_local = !is_global(spread.address)};
  };
  if (!any(spread.gaps) && spread.low - before <= ~row_size &&
      bounds.contains(spread.address - before, row_size) &&
      (access == Access::Read || machine.active == low_bits(8 * chunks.count))) {
    note(false);
    if (access == Access::Write && journal) journal->save(first, row_size);
    access == Access::Read ? read_row<Word>(chunks, planes, first - before)
                           : write_row<Word>(chunks, first, planes);
  } else if (access == Access::Read && !any(spread.distances)) {
    note(true);
    for (unsigned plane = 0; 4 * plane < size; ++plane)
      chunks.fill(planes + plane * chunks.count, read_part<Word>(first + 4 * plane));
  } else {
    const U32x8* lows = as_chunks(machine.at(op->a));
    if (!holds_all(chunks, lows, spread, bounds, size)) return false;
    Scattered memory;
    memory.base = reinterpret_cast<std::uintptr_t>(first) - spread.low;
    memory.next = 4;
    for (unsigned chunk = 0; chunk < chunks.count; ++chunk)
      memory.places.chunks[chunk] = ((lows[chunk] ^ spread.low) & chunks.masks[chunk]) ^ spread.low;
    access == Access::Read ? gather<Word>(chunks, planes, memory)
                           : scatter<Word>(machine, machine.at(op->b), memory, 8 * chunks.count, journal);
  }
  if (access == Access::Read && journal) chunks.add_to(machine.read_sum, planes, (size + 3) / 4);
  if (access == Access::Read && is_pointer<Word>)
    find_origins(machine, op, machine.at(op->result), machine.at(op->result) + 16 * chunks.count,
                 machine.active);
  return true;
}

template <Access access, typename Word>
[[gnu::always_inline]] inline const Op* access_memory(Machine& machine, const Op* op) {
  const Chunks chunks(machine);
  const Spread spread = spread_of(machine, chunks, op, sizeof(Word));
  if (machine.active == low_bits(8 * chunks.count)) op->pattern = {.is_other = true};
  if (spread.is_one_array && !machine.watches) [[likely]] {
    const Allocation bounds = bounds_of(machine, spread.origin, spread.address, op->hint);
    if (bounds.contains(spread.address, sizeof(Word)) &&
        (is_private(spread.address) ? access_private<access, Word>(machine, chunks, op, spread, bounds)
                                    : access_shared<access, Word>(machine, chunks, op, spread, bounds)))
        [[likely]]
      return op + 1;
  }
  return access_by_lane(machine, op, access, sizeof(Word), is_pointer<Word>);
}

template <Access access>
Handler access_handler(std::uint64_t size) {
  if (size == 1) return vectorised<access_memory<access, std::uint8_t>>();
  if (size == 2) return vectorised<access_memory<access, std::uint16_t>>();
  if (size == 4) return vectorised<access_memory<access, std::uint32_t>>();
  return vectorised<access_memory<access, std::uint64_t>>();
}

template <typename Word, unsigned width, bool is_local>
[[gnu::target(LANEDB_AVX2)]] void write_checked_row(Machine& machine, const Op* op, std::uint8_t* memory) {
  if (machine.width != width) __builtin_unreachable();
  const Chunks chunks(machine);
  const U32x8* value = as_chunks(machine.at(op->b));
  if (!is_local && machine.journal) machine.journal->save(memory, width * sizeof(Word));
  write_row<Word>(chunks, memory, value);
}

template <typename Word, bool is_local>
RowWriter row_writer_for(unsigned width) {
  if (width == 8) return write_checked_row<Word, 8, is_local>;
  return width == 16 ? write_checked_row<Word, 16, is_local> : write_checked_row<Word, 32, is_local>;
}

void move_window(Machine& machine, const Op* op, Window& window) {
  const std::uint64_t pointer = machine.get(op->a, 0, 64);
  const std::uint64_t address = pointer + op->number;
  const Origin origin = machine.at(op->origin)[0];
  if ((address & abi::space_bits) != (window.is_local ? abi::local_space : 0)) return;
  // What a pointer without an origin may touch can change during the launch.
  if (!op->only_peeks && !array_of(machine, origin)) return;
  const Allocation bounds = bounds_of(machine, origin, address, op->hint);
  const auto low = static_cast<std::uint32_t>(pointer);
  if (!bounds.contains(address, window.bytes) || low > ~window.bytes) return;
  const std::uint64_t before = std::min<std::uint64_t>(address - bounds.begin, low);
  const std::uint64_t after =
      std::min<std::uint64_t>(bounds.begin + bounds.size - window.bytes - address, ~window.bytes - low);
  window.launch = machine.launch;
  window.start = (address - before) & ~abi::space_bits;
  window.origin = origin;
  window.high = static_cast<std::uint32_t>(pointer >> 32);
  window.lowest = static_cast<std::uint32_t>(low - before);
  window.span = static_cast<std::uint32_t>(before + after);
}

}  // namespace

const Op* access_outside_window(Machine& machine, const Op* op, Window& window) {
  move_window(machine, op, window);
  return op->action(machine, op);
}

RowWriter row_writer(unsigned size, unsigned width, bool is_local) {
  if (size == 4)
    return is_local ? row_writer_for<std::uint32_t, true>(width)
                    : row_writer_for<std::uint32_t, false>(width);
  return is_local ? row_writer_for<std::uint64_t, true>(width) : row_writer_for<std::uint64_t, false>(width);
}

Handler load_handler(std::uint64_t size) {
  return access_handler<Access::Read>(size);
}

Handler store_handler(std::uint64_t size) {
  return access_handler<Access::Write>(size);
}

Handler load_pointer_through_handler() {
  return vectorised<access_memory<Access::Read, Pointer>>();
}

Handler store_pointer_through_handler() {
  return vectorised<access_memory<Access::Write, Pointer>>();
}

}  // namespace lanedb::engine
