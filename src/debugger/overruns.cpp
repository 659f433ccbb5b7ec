#include "debugger/overruns.h"

#include <fmt/core.h>

#include <algorithm>

#include "target/target.h"

namespace lanedb {
namespace {

constexpr std::uint64_t kNear = 1 << 16;

}  // namespace

std::string Overrun::place() const {
  return fmt::format("{} of a buffer of {} bytes",
                     address < buffer.address ? "before the start" : "past the end", buffer.size);
}

Overruns::Overruns(Target* target) : source_(dynamic_cast<Buffers*>(target)) {}

const std::vector<Buffer>& Overruns::sorted() {
  if (sorted_) return *sorted_;
  std::vector<Buffer> all = source_->buffers();
  std::sort(all.begin(), all.end(), [](Buffer a, Buffer b) { return a.address < b.address; });
  std::vector<Buffer>& merged = sorted_.emplace();
  for (const Buffer buffer : all) {
    if (!merged.empty() && buffer.address - merged.back().address < merged.back().size)
      merged.back().size = std::max(merged.back().size, buffer.address - merged.back().address + buffer.size);
    else if (buffer.size != 0)
      merged.push_back(buffer);
  }
  return merged;
}

std::optional<Overrun> Overruns::find(MemoryRange read) {
  if (!can_find() || read.address.space != Space::Generic || read.size == 0) return std::nullopt;
  const std::uint64_t start = read.address.offset;
  const std::vector<Buffer>& all = sorted();
  const auto next = std::upper_bound(all.begin(), all.end(), start, [](std::uint64_t address, Buffer buffer) {
    return address < buffer.address;
  });
  const std::uint64_t to_next = next != all.end() ? next->address - start : ~std::uint64_t{0};
  if (next != all.begin()) {
    const Buffer buffer = *(next - 1);
    const std::uint64_t end = buffer.address + buffer.size;
    if (start < end) return read.size <= end - start ? std::nullopt : std::optional(Overrun{buffer, end});
    if (start - end <= to_next && start - end < std::max(kNear, buffer.size)) return Overrun{buffer, start};
  }
  return to_next < kNear ? std::optional(Overrun{*next, start}) : std::nullopt;
}

std::optional<Overrun> Overruns::find(std::span<const MemoryRange> reads, const Value& result) {
  for (const MemoryRange read : reads)
    if (std::optional<Overrun> overrun = find(read)) return overrun;
  // A value from the history was judged when it was read.
  if (!result.address() || !result.is_assignable() || result.bit_size() != 0) return std::nullopt;
  return find({*result.address(), result.size()});
}

}  // namespace lanedb
