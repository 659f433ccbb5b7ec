#include "backends/linux/watchpoints.h"

#include <algorithm>
#include <utility>

#include "base/error.h"

namespace lanedb::native {
namespace {

constexpr std::size_t kAddressRegisters = 4;
constexpr int kStatusRegister = 6, kControlRegister = 7;

}  // namespace

void Watchpoints::assign_registers() {
  registers_.clear();
  for (const auto& [id, watch] : watches_)
    for (const Piece& piece : watch.pieces)
      if (std::find(registers_.begin(), registers_.end(), piece) == registers_.end())
        registers_.push_back(piece);
}

void Watchpoints::add(SiteId id, const SiteSpec& spec, const Memory& memory) {
  Watch watch{spec};
  for (std::uint64_t done = 0; done < spec.size && watch.pieces.size() <= kAddressRegisters;) {
    const std::uint64_t address = spec.address.offset + done;
    std::uint64_t size = 8;
    while (address % size != 0 || size > spec.size - done) size /= 2;
    watch.pieces.push_back({address, size, spec.kind != SiteKind::Write});
    done += size;
  }
  const bool fits_alone = !watch.pieces.empty() && watch.pieces.size() <= kAddressRegisters;
  if (!fits_alone)
    throw Error(ErrorKind::Unsupported, "The hardware cannot watch {} bytes at {:#x}.", spec.size,
                spec.address.offset);
  watches_.emplace(id, std::move(watch));
  assign_registers();
  if (registers_.size() > kAddressRegisters) {
    remove(id);
    throw Error(ErrorKind::Unsupported,
                "Too many hardware watchpoints: the processor has {} debug registers.", kAddressRegisters);
  }
  reread(memory);
}

void Watchpoints::remove(SiteId id) {
  watches_.erase(id);
  assign_registers();
}

bool Watchpoints::covers(std::uint64_t address, std::uint64_t size) const {
  return std::any_of(registers_.begin(), registers_.end(), [&](const Piece& piece) {
    return address < piece.address + piece.size && piece.address < address + size;
  });
}

bool Watchpoints::clear(const Tracee& tracee) {
  return tracee.set_debug_register(kControlRegister, 0);
}

bool Watchpoints::apply(const Tracee& tracee) const {
  // The kernel checks each address against the length that is in force, so all are turned off first.
  bool is_accepted = clear(tracee);
  std::uint64_t control = 0;
  int number = 0;
  for (const Piece& piece : registers_) {
    const std::uint64_t length = piece.size == 8 ? 2 : piece.size - 1;
    const std::uint64_t access = piece.traps_reads ? 3 : 1;
    control |= std::uint64_t{1} << 2 * number | (length << 2 | access) << (16 + 4 * number);
    is_accepted = tracee.set_debug_register(number++, piece.address) && is_accepted;
  }
  return control == 0 || (is_accepted && tracee.set_debug_register(kControlRegister, control));
}

std::vector<SiteId> Watchpoints::take_hits(const Tracee& tracee, const Memory& memory) {
  std::vector<SiteId> hits;
  const std::uint64_t fired = empty() ? 0 : tracee.debug_register(kStatusRegister) & 0xf;
  if (fired == 0) return hits;
  tracee.set_debug_register(kStatusRegister, 0);
  for (auto& [id, watch] : watches_) {
    bool is_hit = false;
    for (std::size_t n = 0; n < registers_.size(); ++n)
      is_hit |=
          (fired >> n & 1) != 0 && std::count(watch.pieces.begin(), watch.pieces.end(), registers_[n]) != 0;
    // The hardware cannot trap on reads alone. An access that changed the bytes was a write.
    if (is_hit && watch.spec.kind == SiteKind::Read) {
      const Bytes before =
          std::exchange(watch.contents, memory.read_some(watch.spec.address.offset, watch.spec.size));
      is_hit = before == watch.contents;
    }
    if (is_hit) hits.push_back(id);
  }
  return hits;
}

void Watchpoints::reread(const Memory& memory) {
  for (auto& [id, watch] : watches_)
    if (watch.spec.kind == SiteKind::Read)
      watch.contents = memory.read_some(watch.spec.address.offset, watch.spec.size);
}

}  // namespace lanedb::native
