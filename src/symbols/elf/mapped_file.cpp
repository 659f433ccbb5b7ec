#include "symbols/elf/mapped_file.h"

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <csignal>

#include "base/error.h"

namespace lanedb {

// What the signal handler knows of a mapping. They are reused and never freed, so that it needs no lock.
struct MappedFile::Guard {
  std::atomic<std::uint8_t*> start = nullptr;
  std::atomic<std::size_t> size = 0;
  std::atomic<bool> has_faulted = false;
  Guard* next = nullptr;
};

namespace {

constexpr std::size_t kWatchedTail = 128;
constexpr std::uintptr_t kPageSize = 4096;

std::atomic<MappedFile::Guard*> guards = nullptr;
struct sigaction previous_action;

bool map_zeros(void* start, std::size_t size) {
  return mmap(start, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE,
              -1, 0) != MAP_FAILED;
}

void on_bus_error(int signal, siginfo_t* info, void* /*context*/) {
  const auto address = reinterpret_cast<std::uintptr_t>(info->si_addr);
  for (MappedFile::Guard* guard = guards; guard != nullptr && info->si_code > 0; guard = guard->next) {
    if (address - reinterpret_cast<std::uintptr_t>(guard->start.load()) >= guard->size) continue;
    guard->has_faulted = true;
    if (map_zeros(reinterpret_cast<void*>(address / kPageSize * kPageSize), kPageSize)) return;
  }
  sigaction(signal, &previous_action, nullptr);
  // A fault happens again by itself.
  if (info->si_code <= 0) raise(signal);
}

MappedFile::Guard& unused_guard() {
  for (MappedFile::Guard* guard = guards; guard != nullptr; guard = guard->next)
    if (guard->size == 0) return *guard;
  if (guards == nullptr) {
    struct sigaction action {};
    action.sa_sigaction = on_bus_error;
    action.sa_flags = SA_SIGINFO;
    sigaction(SIGBUS, &action, &previous_action);
  }
  guards = new MappedFile::Guard{.next = guards};
  return *guards;
}

MutableByteView map_file(int fd, std::size_t size, std::string_view path) {
  void* start = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, fd, 0);
  if (start == MAP_FAILED) throw_system_error(path);
  return {static_cast<std::uint8_t*>(start), size};
}

}  // namespace

MappedFile::MappedFile(int fd, std::size_t size, std::string_view path)
    : MappedFile(map_file(fd, size, path)) {
  is_ours_ = true;
}

MappedFile::MappedFile(MutableByteView foreign) : bytes_(foreign), guard_(&unused_guard()) {
  guard_->has_faulted = false;
  guard_->start = bytes_.data();
  guard_->size = bytes_.size();
  watch(bytes_.last(std::min(bytes_.size(), kWatchedTail)));
}

MappedFile::~MappedFile() {
  guard_->size = 0;
  if (is_ours_) munmap(bytes_.data(), bytes_.size());
}

void MappedFile::watch(ByteView part) {
  if (!part.empty()) watched_.push_back({part.data(), {part.begin(), part.end()}});
}

bool MappedFile::is_intact() const {
  if (is_lost_) return false;
  const bool is_same = std::all_of(watched_.begin(), watched_.end(), [](const Watched& part) {
    return std::equal(part.original.begin(), part.original.end(), part.place);
  });
  is_lost_ = !is_same || guard_->has_faulted;
  // Offsets into the old file would find wrong answers in the new.
  if (is_lost_) map_zeros(bytes_.data(), bytes_.size());
  return !is_lost_;
}

}  // namespace lanedb
