// What memory held before it was overwritten, so that a launch can be taken back.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>

namespace lanedb::engine {

// Saved bytes grow up from the start of a page, and the entries that say where they came from grow down.
struct JournalPage {
  static constexpr std::size_t room = (64 << 10) - 32;

  // For a scattered store, the address is the size of a lane's word, at which no memory lies. Its bytes are a
  // 64-bit base, each lane's 32-bit distance from that, and each lane's word.
  struct Entry {
    bool is_scattered() const { return address <= sizeof(std::uint64_t); }

    std::uint64_t address : 48;
    std::uint64_t size : 16;
  };

  Entry& entry(std::size_t index) { return reinterpret_cast<Entry*>(bytes.data() + room)[-1 - index]; }
  std::size_t free() const { return room - used - count * sizeof(Entry); }

  JournalPage* earlier;
  JournalPage* later;
  std::size_t used;
  std::size_t count;
  std::array<std::uint8_t, room> bytes;
};

// Pages straight from the system: a stopped thread of the program may hold the heap's lock.
class PagePool {
 public:
  // Null if the system has no more.
  JournalPage* take();
  void give(JournalPage* page);
  std::uint64_t bytes_in_use() const { return in_use_ * sizeof(JournalPage); }
  // Once the system has refused memory, history must leave half of what there is to the turns that follow.
  std::uint64_t ceiling() const { return ceiling_; }
  void forget_refusal() { ceiling_ = UINT64_MAX; }

 private:
  JournalPage* map_slab();

  JournalPage* free_ = nullptr;
  JournalPage* fresh_ = nullptr;
  JournalPage* fresh_end_ = nullptr;
  JournalPage* spare_slab_ = nullptr;  // so that a refusal is known before the pages run out
  std::size_t in_use_ = 0;
  std::uint64_t mapped_ = 0;
  std::uint64_t ceiling_ = UINT64_MAX;
};

// The difference between two states. Going either way exchanges the saved bytes with those in memory, so the
// state that is left can be come back to exactly.
struct Difference {
  void undo() const;
  void redo() const;
  bool touches(std::uint64_t address, std::uint64_t size) const;
  void release(PagePool& pool);

  JournalPage* first = nullptr;
  JournalPage* last = nullptr;
};

// Collects a Difference.
class Journal {
 public:
  explicit Journal(PagePool& pool) : pool_(pool) {}

  // Call it before these bytes are written. They must be just those: the host may be writing their
  // neighbours.
  [[gnu::always_inline]] void save(const void* memory, std::size_t size) {
    const auto address = reinterpret_cast<std::uint64_t>(memory);
    Saved& recent = recent_[hash(address) % recent_.size()];
    if (recent.address == address && recent.size >= size) return;
    recent = {address, size};
    JournalPage* page = open_.last;
    if (!page || page->free() < size + sizeof(JournalPage::Entry)) return save_across_pages(address, size);
    append(*page, address, size);
  }

  // The same for the words at `base` plus each of these distances, which may repeat.
  template <typename Word>
  [[gnu::always_inline]] void save_scattered(std::uint64_t base, const std::uint32_t* distances,
                                             unsigned count) {
    const std::size_t words_at = sizeof base + count * sizeof *distances;
    const std::size_t size = words_at + count * sizeof(Word);
    const std::uint64_t first = base + distances[0];
    SavedScatter& recent = recent_scatters_[hash(first) % recent_scatters_.size()];
    if (recent.first == first && recent.count == count && recent.word_size == sizeof(Word) &&
        std::memcmp(recent.distances, distances, count * sizeof *distances) == 0)
      return;
    if ((!open_.last || open_.last->free() < size + sizeof(JournalPage::Entry)) && !add_page()) return;
    std::uint8_t* bytes = add_entry(*open_.last, sizeof(Word), size);
    recent = {first, bytes + sizeof base, count, sizeof(Word)};
    std::memcpy(bytes, &base, sizeof base);
    std::memcpy(bytes + sizeof base, distances, count * sizeof *distances);
#pragma GCC unroll 8
    for (unsigned lane = 0; lane < count; ++lane)
      std::memcpy(bytes + words_at + lane * sizeof(Word),
                  reinterpret_cast<const void*>(base + distances[lane]), sizeof(Word));
  }

  // Whether something could not be saved, for want of memory.
  bool has_gap() const {
    return has_gap_;
  }
  void note_gap() {
    has_gap_ = true;
  }
  // Hands over what has been saved, and starts afresh.
  Difference take();

 private:
  struct Saved {
    std::uint64_t address;
    std::uint64_t size;
  };
  struct SavedScatter {
    std::uint64_t first;
    const std::uint8_t* distances;
    std::uint32_t count;
    std::uint32_t word_size;
  };

  static std::uint64_t hash(std::uint64_t address) {
    return address >> 2 ^ address >> 12;
  }
  [[gnu::always_inline]] static std::uint8_t* add_entry(JournalPage& page, std::uint64_t address,
                                                        std::size_t size) {
    std::uint8_t* bytes = page.bytes.data() + page.used;
    page.used += size;
    page.entry(page.count++) = {address, size};
    return bytes;
  }
  [[gnu::always_inline]] static void append(JournalPage& page, std::uint64_t address, std::size_t size) {
    std::memcpy(add_entry(page, address, size), reinterpret_cast<const void*>(address), size);
  }
  bool add_page();
  void save_across_pages(std::uint64_t address, std::size_t size);

  PagePool& pool_;
  Difference open_;
  bool has_gap_ = false;
  // A loop that stores to the same places again and again saves them once.
  std::array<Saved, 1024> recent_{};
  std::array<SavedScatter, 128> recent_scatters_{};
};

// Sums up what a thread reads from global memory. A replay that gets another sum has read something that the
// host has changed since. Any way of adding will do, if the same access always adds the same.
struct ReadSum {
  [[gnu::always_inline]] void add(std::uint64_t value) { sum = (sum << 7 | sum >> 57) + value; }
  void add_bytes(const void* memory, std::size_t size);

  // Without it, a change of sign in two numbers would cancel out.
  static constexpr unsigned rotation = 5;

  alignas(32) std::array<std::uint64_t, 4> lanes{};  // eight sums of dwords, for what is read plane by plane
  std::uint64_t sum = 0;
};

}  // namespace lanedb::engine
