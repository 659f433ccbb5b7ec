#include "fuzz/still_process.h"

#include "arch/x86_registers.h"

namespace lanedb::fuzz {

MutableByteView StillProcess::memory_at(Address address, std::size_t most) {
  auto region = memory.upper_bound(address.offset);
  if (region == memory.begin()) return {};
  --region;
  const MutableByteView all = region->second;
  const MutableByteView rest = all.subspan(std::min(address.offset - region->first, all.size()));
  return rest.first(std::min(rest.size(), most));
}

std::size_t StillProcess::read(LaneRef, Address address, MutableByteView bytes) {
  const ByteView found = memory_at(address, bytes.size());
  std::copy(found.begin(), found.end(), bytes.begin());
  return found.size();
}

std::size_t StillProcess::write(LaneRef, Address address, ByteView bytes) {
  const MutableByteView found = memory_at(address, bytes.size());
  std::copy_n(bytes.begin(), found.size(), found.begin());
  return found.size();
}

Pc StillProcess::pc(LaneRef) {
  return load<Pc>(registers[x86::kRip]);
}

std::optional<Bytes> StillProcess::read_register(LaneRef, Register id) {
  const bool is_vector = id >= x86::xmm(0) && id <= x86::xmm(15);
  if (id > x86::kRip && id != x86::kFsBase && !is_vector) return std::nullopt;
  registers[id].resize(is_vector ? 16 : 8);
  return registers[id];
}

std::optional<Event> StillProcess::poll() {
  if (events.empty()) return std::nullopt;
  Event event = std::move(events.front());
  events.pop_front();
  return event;
}

}  // namespace lanedb::fuzz
