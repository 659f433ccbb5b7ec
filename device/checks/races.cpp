#include "device/checks/races.h"

#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <new>
#include <utility>

#include "device/checks/log.h"
#include "device/engine/program.h"

namespace lanedb::checks {
namespace {

constexpr unsigned level_bits = 10;
constexpr unsigned level_count = 4;
constexpr unsigned largest_cell_bits = 3;
// Above every address of the process.
constexpr std::uint64_t local_pages = std::uint64_t{1} << 48;
constexpr std::size_t most_memory_kept = 32 << 20;
// More than one page can need.
constexpr std::size_t pool_margin = 1 << 20;

Space space_of(std::uint64_t address) {
  return (address & abi::space_bits) == abi::local_space ? Space::Local : Space::Global;
}

}  // namespace

void Races::begin_launch(const engine::Grid& grid) {
  static const auto half_of_memory =
      static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / 2);
  pool_size_ = std::max(half_of_memory, most_memory_kept);
  pool_.make_room(pool_size_);
  order.begin_launch(grid);
}

void Races::forget() {
  if (used_ > most_memory_kept) madvise(&pool_[most_memory_kept], used_ - most_memory_kept, MADV_DONTNEED);
  used_ = 0;
  root_ = nullptr;
  last_page_ = nullptr;
  order.forget();
}

void Races::select(const engine::Thread& thread) {
  if (order.is_exhausted() || used_ + pool_margin > pool_size_) {
    note_lapse(abi::Lapse::EarlierAccesses);
    forget();
  }
  order.select(thread);
  local_base_ = local_pages + thread.group->threads.front().slot * engine::max_local_memory;
}

template <typename Element>
Element* Races::allocate(std::size_t count) {
  std::uint8_t* memory = &pool_[used_];
  used_ += spirv::round_up(count * sizeof(Element), 8);
  std::memset(memory, 0, count * sizeof(Element));
  return reinterpret_cast<Element*>(memory);
}

Races::Page& Races::page_at(std::uint64_t address, unsigned cell_bits) {
  const std::uint64_t key = address >> page_bits;
  if (last_page_ == nullptr || key != last_key_) {
    void** link = &root_;
    for (unsigned level = level_count; level-- != 0;) {
      if (*link == nullptr) *link = allocate<void*>(1 << level_bits);
      link = static_cast<void**>(*link) + (key >> level * level_bits & spirv::low_bits(level_bits));
    }
    if (*link == nullptr) *link = new (allocate<Page>(1)) Page{{}, cell_bits};
    last_key_ = key;
    last_page_ = static_cast<Page*>(*link);
  }
  if (last_page_->cell_bits > cell_bits) refine(*last_page_, cell_bits);
  return *last_page_;
}

void Races::refine(Page& page, unsigned cell_bits) {
  const std::size_t count = page_size >> cell_bits;
  for (Stamp*& plane : page.planes) {
    if (plane == nullptr) continue;
    const Stamp* coarse = std::exchange(plane, allocate<Stamp>(count));
    for (std::size_t cell = 0; cell < count; ++cell)
      plane[cell] = coarse[cell >> (page.cell_bits - cell_bits)];
  }
  page.cell_bits = cell_bits;
}

Stamp& Races::stamp_in(Page& page, std::size_t plane, std::size_t cell) {
  if (page.planes[plane] == nullptr) page.planes[plane] = allocate<Stamp>(page_size >> page.cell_bits);
  return page.planes[plane][cell];
}

// Stops when `visit` gives true, and when the pool is full: select() then starts afresh.
template <typename Visit>
void Races::for_each_cell(const Access& access, Visit visit) {
  const std::uint64_t first = space_of(access.address) == Space::Local
                                  ? access.address - abi::local_space + local_base_
                                  : access.address;
  const auto cell_bits =
      static_cast<unsigned>(std::countr_zero(first | access.size | 1U << largest_cell_bits));
  for (std::uint64_t done = 0; done < access.size && used_ + pool_margin <= pool_size_;) {
    Page& page = page_at(first + done, cell_bits);
    if (visit(page, (first + done) % page_size >> page.cell_bits, done)) return;
    done += std::uint64_t{1} << page.cell_bits;
  }
}

// Local memory passes from one group to the next.
bool Races::is_stale(const Access& access, const Stamp& stamp) const {
  return stamp.kind() == abi::AccessKind::None ||
         (space_of(access.address) == Space::Local && stamp.item.group() != access.stamp.item.group());
}

bool Races::conflicts(const Access& access, const Stamp& other) const {
  const Stamp& own = access.stamp;
  const Space space = space_of(access.address);
  if ((!own.is_write() && !other.is_write()) || is_stale(access, other) ||
      order.is_after_barrier(access.lane, other.item, other.time, space))
    return false;
  if (own.is_atomic() && other.is_atomic() &&
      order.distance(own.item, other.item) <= std::min(own.reach, other.reach))
    return false;
  if (access.passes_writes && other.kind() == abi::AccessKind::Write) return false;
  if (other.is_atomic() && !own.is_atomic() && order.has_counted(access.lane, access.address, other.time))
    return false;
  return !order.has_acquired(access.lane, other.item, other.time, space);
}

const Stamp* Races::find_conflict(const Access& access, std::uint64_t& address) {
  const Stamp* found = nullptr;
  for_each_cell(access, [&](const Page& page, std::size_t cell, std::uint64_t offset) {
    for (const Stamp* plane : page.planes) {
      if (plane == nullptr || !conflicts(access, plane[cell])) continue;
      found = &plane[cell];
      address = access.address + offset;
      return true;
    }
    return false;
  });
  return found;
}

void Races::remember_shared(const Access& access, Page& page, std::size_t cell) {
  const Stamp& own = access.stamp;
  // A read cannot stand in for a write, since other reads pass it.
  const auto supersedes = [&](const Stamp& other) {
    return is_stale(access, other) ||
           ((own.is_write() || !other.is_write()) &&
            order.is_after_barrier(access.lane, other.item, other.time, space_of(access.address)));
  };
  Stamp& first = stamp_in(page, 1, cell);
  if (supersedes(first)) {
    first = own;
    return;
  }
  Stamp& second = stamp_in(page, 2, cell);
  if (supersedes(second) || order.distance(own.item, first.item) >= order.distance(second.item, first.item))
    second = own;
}

void Races::remember(const Access& access) {
  for_each_cell(access, [&](Page& page, std::size_t cell, std::uint64_t /*offset*/) {
    if (access.stamp.kind() != abi::AccessKind::Write) {
      remember_shared(access, page, cell);
      return false;
    }
    stamp_in(page, 0, cell) = access.stamp;
    for (Stamp* plane : {page.planes[1], page.planes[2]})
      if (plane != nullptr) plane[cell] = {};
    return false;
  });
}

abi::Gap Races::explain(const Access& access, const Stamp& other) const {
  if (access.stamp.is_atomic() && other.is_atomic()) return abi::Gap::AtomicScope;
  if (order.has_met(access.lane, other.item, other.time)) return abi::Gap::BarrierFlags;
  const Reach apart = order.distance(access.stamp.item, other.item);
  return apart == Reach::SubGroup ? abi::Gap::SameSubGroup
         : apart == Reach::Group  ? abi::Gap::SameGroup
                                  : abi::Gap::OtherGroup;
}

}  // namespace lanedb::checks
