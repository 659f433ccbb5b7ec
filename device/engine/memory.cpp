#include "device/engine/memory.h"

#include <algorithm>
#include <cstring>

#include "base/lanes.h"
#include "device/engine/faults.h"
#include "device/engine/kept_origins.h"
#include "device/engine/watches.h"

namespace lanedb::engine {
namespace {

std::uint8_t* byte_at(const Machine& machine, unsigned lane, std::uint64_t address) {
  if (!is_private(address)) return shared_memory_at(machine, address);
  return machine.thread->stack + abi::interleaved(address - abi::private_space, lane, machine.width);
}

// Where one lane points.
struct Target {
  unsigned lane;
  std::uint64_t address;
  Origin origin;
};

Target target_of(const Machine& machine, Operand pointer, Operand origin, unsigned lane,
                 std::uint64_t addend = 0) {
  return {lane, machine.get(pointer, lane, 64) + addend, machine.at(origin)[lane]};
}

// One lane's bytes. Those that are out of bounds read as zero, and writing them does nothing.
class Span {
 public:
  Span(Machine& machine, const Target& target, Allocation bounds)
      : machine_(machine), bounds_(bounds), lane_(target.lane), address_(target.address) {}

  // Null unless the bytes lie side by side in the process.
  std::uint8_t* contiguous(std::uint64_t size) const {
    return !is_private(address_) && has(0, size) ? at(0) : nullptr;
  }
  // Null unless they are whole dwords of private memory. The next dword's is a plane further on.
  std::uint32_t* kept_origin(std::uint64_t size) const {
    if (!is_private(address_) || (address_ | size) % 4 != 0 || !has(0, size)) return nullptr;
    return reinterpret_cast<std::uint32_t*>(at(0) + machine_.origin_distance);
  }
  // Tells the observers of an access that is about to be made.
  void announce(Access access, std::uint64_t size) const {
    const Allocation part = inside(size);
    if (part.size == 0) return;
    if (machine_.watches)
      machine_.watches->note(machine_, lane_, part.begin, part.size, access == Access::Write);
    if (access == Access::Write && is_journalled())
      machine_.journal->save(reinterpret_cast<const void*>(part.begin), part.size);
  }
  void add_to_read_sum(std::uint64_t size) const {
    if (const Allocation part = inside(size); part.size != 0 && is_journalled())
      machine_.read_sum.add_bytes(reinterpret_cast<const void*>(part.begin), part.size);
  }
  std::uint64_t get(unsigned size) const {
    std::uint64_t value = 0;
    for (unsigned index = 0; index < size; ++index)
      if (has(index, 1)) value |= std::uint64_t{*at(index)} << 8 * index;
    return value;
  }
  void set(unsigned size, std::uint64_t value) const {
    for (unsigned index = 0; index < size; ++index)
      if (has(index, 1)) *at(index) = static_cast<std::uint8_t>(value >> 8 * index);
  }
  void copy_from(const Span& source, std::uint64_t size) const {
    source.announce(Access::Read, size);
    source.add_to_read_sum(size);
    announce(Access::Write, size);
    if (contiguous(size) && source.contiguous(size)) {
      std::memmove(at(0), source.at(0), size);
    } else if ((address_ | source.address_ | size) % 4 == 0 && has(0, size) && source.has(0, size)) {
      copy_dwords(at(0), stride(), source.at(0), source.stride(), size);
      if (kept_origin(size) && source.kept_origin(size))
        copy_dwords(kept_origin(size), stride(), source.kept_origin(size), stride(), size);
    } else {
      for (std::uint64_t index = 0; index < size && has(index, 1); ++index)
        *at(index) = source.has(index, 1) ? *source.at(index) : 0;
    }
  }

 private:
  static void copy_dwords(void* to, std::size_t to_stride, const void* from, std::size_t from_stride,
                          std::uint64_t size) {
    for (std::uint64_t index = 0; index < size / 4; ++index)
      std::memmove(static_cast<char*>(to) + index * to_stride,
                   static_cast<const char*>(from) + index * from_stride, 4);
  }
  bool has(std::uint64_t index, std::uint64_t size) const { return bounds_.contains(address_ + index, size); }
  std::uint8_t* at(std::uint64_t index) const { return byte_at(machine_, lane_, address_ + index); }
  std::size_t stride() const { return is_private(address_) ? 4 * machine_.width : 4; }
  bool is_journalled() const { return machine_.journal && is_global(bounds_.begin); }
  // Those of the bytes that are within bounds.
  Allocation inside(std::uint64_t size) const {
    const std::uint64_t begin = std::max(address_, bounds_.begin);
    const std::uint64_t end =
        std::min(address_ + std::min(size, abi::code_space), bounds_.begin + bounds_.size);
    return {begin, begin < end ? end - begin : 0};
  }

  Machine& machine_;
  Allocation bounds_;
  unsigned lane_;
  std::uint64_t address_;
};

// Hardware checks only whole pages, and many kernels rely on that without knowing it.
bool is_overrun(const Machine& machine, std::uint64_t address, std::uint64_t size) {
  constexpr std::uint64_t page = 4096;
  const std::uint64_t end = address + size;
  return size <= page * page &&
         (Allocation{abi::private_space - page, machine.thread->top + 2 * page}.contains(address, size) ||
          Allocation{abi::local_space - page, machine.local_size + 2 * page}.contains(address, size) ||
          (end > page && machine.allocations->overlaps({end - page, 2 * page})));
}

// Collects the lanes of one operation whose accesses are out of bounds. The checker judges those that leave
// their array. If it has nothing to say, it is a fault only to leave the memory that a kernel can touch.
class BoundsCheck {
 public:
  BoundsCheck(Machine& machine, const Op* op) : machine_(machine), op_(op) {}

  void add(const Target& target, Access access, std::uint64_t size) {
    const Allocation bounds = bounds_of(machine_, target.origin, target.address, op_->hint);
    if (size == 0 || bounds.contains(target.address, size)) return;
    const Array* array = array_of(machine_, target.origin);
    const StrayAccess stray{
        Mask{1} << target.lane,  access == Access::Write,    target.address, size, array ? bounds.begin : 0,
        array ? bounds.size : 0, array ? array->variable : 0};
    merge(stray_, stray);
    if (region_at(machine_, target.address, op_->hint).contains(target.address, size)) return;
    merge(invalid_, stray);
    is_wild_ = is_wild_ || !is_overrun(machine_, target.address, size);
  }
  // If not, the thread has been suspended.
  bool passes() {
    if (stray_.lanes == 0) return true;
    const Checker::Verdict verdict =
        machine_.checker ? machine_.checker->judge(machine_, op_, stray_) : Checker::Verdict::Fault;
    if (verdict == Checker::Verdict::Pass) return true;
    ignores_arrays_ = true;
    if (verdict == Checker::Verdict::Stop) {
      machine_.thread->faulting = stray_.lanes;
      stop_for_finding(machine_, op_);
      return false;
    }
    if (invalid_.lanes == 0 || (!is_wild_ && op_->may_overrun)) return true;
    report();
    return false;
  }
  Span span(const Target& target) const {
    return {machine_, target,
            bounds_of(machine_, ignores_arrays_ ? no_origin : target.origin, target.address, op_->hint)};
  }

 private:
  static void merge(StrayAccess& all, const StrayAccess& one) {
    if (all.lanes == 0) all = one;
    all.lanes |= one.lanes;
  }

  void report() const {
    // An address just below the start of a space still belongs to it.
    const std::uint64_t space = (invalid_.address + abi::private_space / 2) & abi::space_bits;
    const char* name = space == abi::private_space ? "private"
                       : space == abi::local_space ? "local"
                                                   : "global";
    fault(machine_, op_, abi::Stop::BadAccess, invalid_.lanes, "invalid %s of %lu byte%s at %s address 0x%lx",
          invalid_.is_write ? "write" : "read", invalid_.size, invalid_.size == 1 ? "" : "s", name,
          invalid_.address);
    machine_.thread->has_overrun = !is_wild_;
  }

  Machine& machine_;
  const Op* op_;
  StrayAccess stray_;
  StrayAccess invalid_;
  bool is_wild_ = false;
  bool ignores_arrays_ = false;
};

void load_lanes(Machine& machine, const Op* op, const BoundsCheck& check, unsigned size, bool is_pointer) {
  const unsigned width = machine.width;
  std::uint32_t* result = machine.at(op->result);
  Mask unsealed = 0;
  bool reads_global = false;
  for (const int lane : LaneMask(machine.active)) {
    const Target target = target_of(machine, op->a, op->origin, lane, op->number);
    const Span bytes = check.span(target);
    bytes.announce(Access::Read, size);
    machine.set(op->result, lane, 8 * size, bytes.get(size));
    reads_global |= is_global(target.address);
    if (!is_pointer) continue;
    if (const std::uint32_t* kept = bytes.kept_origin(size);
        kept && kept[width] == (result[lane] ^ machine.seal))
      result[2 * width + lane] = *kept;
    else
      unsealed |= Mask{1} << lane;
  }
  if (unsealed != 0) find_origins(machine, op, result, result + 2 * std::size_t{width}, unsealed);
  if (reads_global && machine.journal)
    Chunks(machine).add_to(machine.read_sum, as_chunks(result), (size + 3) / 4);
}

const Op* peek(Machine& machine, const Op* op, unsigned size) {
  for (const int lane : LaneMask(machine.active)) {
    const Target target = target_of(machine, op->a, op->origin, lane, op->number);
    const Allocation region = region_at(machine, target.address, op->hint);
    machine.set(op->result, lane, 8 * size, Span(machine, target, region).get(size));
    machine.at(op->c)[lane] = !region.contains(target.address, size);
  }
  return op + 1;
}

void store_lanes(Machine& machine, const Op* op, const BoundsCheck& check, unsigned size, bool is_pointer) {
  for (const int lane : LaneMask(machine.active)) {
    const Span bytes = check.span(target_of(machine, op->a, op->origin, lane, op->number));
    bytes.announce(Access::Write, size);
    bytes.set(size, machine.get(op->b, lane, 8 * size));
    if (std::uint32_t* kept = is_pointer ? bytes.kept_origin(size) : nullptr) {
      kept[0] = machine.at(op->other_origin)[lane];
      kept[machine.width] = machine.at(op->b)[lane] ^ machine.seal;
    }
  }
}

[[gnu::always_inline]] inline bool is_uniform(const Chunks& chunks, std::uint32_t* planes, unsigned count,
                                              unsigned lane) {
  U32x8 differences{};
  for (; count != 0; --count, planes += 8 * std::size_t{chunks.count})
    for (unsigned chunk = 0; chunk < chunks.count; ++chunk)
      differences |= (as_chunks(planes)[chunk] ^ planes[lane]) & chunks.masks[chunk];
  return !any(differences);
}

// The first of the planes that hold an access, if every lane makes the same aligned one in its private
// memory.
[[gnu::always_inline]] inline U32x8* shared_planes(Machine& machine, const Chunks& chunks, const Op* op,
                                                   Operand pointer, Operand origin, std::uint64_t size) {
  const Target first = target_of(machine, pointer, origin, LaneMask(machine.active).lowest());
  if (!is_private(first.address) || first.address % 4 != 0 ||
      !bounds_of(machine, first.origin, first.address, op->hint).contains(first.address, size) ||
      !is_uniform(chunks, machine.at(pointer), 2, first.lane) ||
      !is_uniform(chunks, machine.at(origin), 1, first.lane))
    return nullptr;
  return as_chunks(byte_at(machine, 0, first.address));
}

[[gnu::noinline]] const Op* copy_by_lane(Machine& machine, const Op* op) {
  BoundsCheck check(machine, op);
  const auto to = [&](int lane) { return target_of(machine, op->a, op->origin, lane); };
  const auto from = [&](int lane) { return target_of(machine, op->b, op->other_origin, lane); };
  for (const int lane : LaneMask(machine.active)) {
    check.add(from(lane), Access::Read, machine.get(op->c, lane, 64));
    check.add(to(lane), Access::Write, machine.get(op->c, lane, 64));
  }
  if (!check.passes()) return nullptr;
  for (const int lane : LaneMask(machine.active))
    if (const std::uint64_t size = machine.get(op->c, lane, 64))
      check.span(to(lane)).copy_from(check.span(from(lane)), size);
  return op + 1;
}

[[gnu::always_inline]] inline const Op* copy_memory(Machine& machine, const Op* op) {
  const Chunks chunks(machine);
  const int lane = LaneMask(machine.active).lowest();
  const std::uint64_t size = machine.get(op->c, lane, 64);
  if (machine.watches || size % 4 != 0 || !is_uniform(chunks, machine.at(op->c), 2, lane))
    return copy_by_lane(machine, op);
  U32x8* to = shared_planes(machine, chunks, op, op->a, op->origin, size);
  const U32x8* from = to ? shared_planes(machine, chunks, op, op->b, op->other_origin, size) : nullptr;
  if (!from) return copy_by_lane(machine, op);
  const Array* source = array_of(machine, machine.at(op->other_origin)[lane]);
  chunks.copy(to, from, size / 4);
  if (!source || source->may_hold_pointers)
    chunks.copy(kept_for(machine, to), kept_for(machine, from), size / 4);
  return op + 1;
}

// Host threads may be using the same shared memory, so this is a real atomic operation.
template <typename Word, typename Update>
std::uint64_t replace(void* memory, Update update) {
  Word* word = static_cast<Word*>(memory);
  Word old = __atomic_load_n(word, __ATOMIC_RELAXED);
  while (!__atomic_compare_exchange_n(word, &old, static_cast<Word>(update(old)), false, __ATOMIC_SEQ_CST,
                                      __ATOMIC_RELAXED))
    continue;
  return old;
}

template <typename Update>
std::uint64_t replace(const Span& bytes, unsigned size, Update update) {
  void* memory = bytes.contiguous(size);
  if (memory && (reinterpret_cast<std::uintptr_t>(memory) & (size - 1)) == 0) {
    if (size == 8) return replace<std::uint64_t>(memory, update);
    if (size == 4) return replace<std::uint32_t>(memory, update);
    if (size == 2) return replace<std::uint16_t>(memory, update);
  }
  const std::uint64_t old = bytes.get(size);
  bytes.set(size, update(old));
  return old;
}

template <typename Update>
[[gnu::flatten]] const Op* update_atomically(Machine& machine, const Op* op, Update update) {
  const unsigned size = op->format.bits / 8;
  BoundsCheck check(machine, op);
  for (const int lane : LaneMask(machine.active))
    check.add(target_of(machine, op->a, op->origin, lane), Access::Write, size);
  if (!check.passes()) return nullptr;
  for (const int lane : LaneMask(machine.active)) {
    const Span bytes = check.span(target_of(machine, op->a, op->origin, lane));
    if (machine.watches || machine.journal) {
      bytes.announce(Access::Read, size);
      bytes.add_to_read_sum(size);
      bytes.announce(Access::Write, size);
    }
    machine.set(op->result, lane, 8 * size,
                replace(bytes, size, [&](std::uint64_t old) { return update(lane, old); }));
  }
  return op + 1;
}

}  // namespace

const Op* access_by_lane(Machine& machine, const Op* op, Access access, unsigned size, bool is_pointer) {
  if (op->only_peeks) return peek(machine, op, size);
  BoundsCheck check(machine, op);
  for (const int lane : LaneMask(machine.active))
    check.add(target_of(machine, op->a, op->origin, lane, op->number), access, size);
  if (!check.passes()) return nullptr;
  (access == Access::Read ? load_lanes : store_lanes)(machine, op, check, size, is_pointer);
  return op + 1;
}

Handler copy_memory_handler() {
  return vectorised<copy_memory>();
}

const Op* atomic_update(Machine& machine, const Op* op) {
  return update_atomically(machine, op, [&](int lane, std::uint64_t old) {
    return op->scalar(old, machine.get(op->b, lane, op->format.bits), op->format);
  });
}

const Op* atomic_compare_exchange(Machine& machine, const Op* op) {
  return update_atomically(machine, op, [&](int lane, std::uint64_t old) {
    return old == machine.get(op->c, lane, op->format.bits) ? machine.get(op->b, lane, op->format.bits) : old;
  });
}

const Op* copy_for_group(Machine& machine, const Op* op) {
  const auto& copy = detail_of<GroupCopy>(op);
  // Waiting for the copy is a barrier, so it is enough that the first thread makes it.
  if (copy.spans_work_group && machine.thread->index != 0) return op + 1;
  const int lane = LaneMask(machine.active).lowest();
  const auto offset = [&](Operand stride, std::uint64_t index) {
    return index * machine.get(stride, lane, 64) * copy.element_size;
  };
  const auto to = [&](std::uint64_t index) {
    return target_of(machine, op->a, op->origin, lane, offset(copy.destination_stride, index));
  };
  const auto from = [&](std::uint64_t index) {
    return target_of(machine, op->b, op->other_origin, lane, offset(copy.source_stride, index));
  };
  const std::uint64_t count = std::min(machine.get(copy.count, lane, 64), machine.local_size + 1);
  BoundsCheck check(machine, op);
  for (std::uint64_t index = 0; index < count; ++index) {
    check.add(from(index), Access::Read, copy.element_size);
    check.add(to(index), Access::Write, copy.element_size);
  }
  if (!check.passes()) return nullptr;
  for (std::uint64_t index = 0; index < count; ++index)
    check.span(to(index)).copy_from(check.span(from(index)), copy.element_size);
  return op + 1;
}

bool is_in_bounds(Machine& machine, Origin origin, std::uint64_t address, std::uint64_t size) {
  std::uint32_t hint = 0;
  return bounds_of(machine, origin, address, hint).contains(address, size);
}

std::optional<std::string_view> read_string(Machine& machine, unsigned lane, std::uint64_t address,
                                            std::span<char> buffer) {
  std::uint32_t hint = 0;
  const Allocation region = region_at(machine, address, hint);
  if (!region.contains(address, 1)) return std::nullopt;
  std::uint64_t room = region.begin + region.size - address;
  const char* text = reinterpret_cast<const char*>(byte_at(machine, lane, address));
  if (is_private(address)) {
    room = std::min<std::uint64_t>(room, buffer.size());
    for (std::uint64_t index = 0; index < room; ++index)
      buffer[index] = static_cast<char>(*byte_at(machine, lane, address + index));
    text = buffer.data();
  }
  return std::string_view(text, strnlen(text, room));
}

}  // namespace lanedb::engine
