#include "backends/linux/memory.h"

#include <fcntl.h>

#include <algorithm>
#include <array>

#include "base/error.h"

namespace lanedb::native {
namespace {

constexpr std::uint8_t kTrapByte = 0xcc;
// No jump depends on more.
constexpr std::uint64_t kLongestSpan = 32;

template <typename Transfer>
std::size_t transfer_all(std::size_t size, const Transfer& transfer) {
  std::size_t done = 0;
  for (ssize_t count = 0; done < size && (count = transfer(done)) > 0;)
    done += static_cast<std::size_t>(count);
  return done;
}

}  // namespace

Memory::Memory(pid_t task) : file_(open(proc_path(task, "mem").c_str(), O_RDWR | O_CLOEXEC)) {
  if (!file_) throw_system_error(proc_path(task, "mem"));
}

std::size_t Memory::read_raw(std::uint64_t address, MutableByteView bytes) const {
  return transfer_all(bytes.size(), [&](std::size_t done) {
    return pread(file_.get(), bytes.data() + done, bytes.size() - done, static_cast<off_t>(address + done));
  });
}

std::size_t Memory::write_raw(std::uint64_t address, ByteView bytes) const {
  return transfer_all(bytes.size(), [&](std::size_t done) {
    return pwrite(file_.get(), bytes.data() + done, bytes.size() - done, static_cast<off_t>(address + done));
  });
}

std::size_t Memory::read(std::uint64_t address, MutableByteView bytes) const {
  const std::size_t count = read_raw(address, bytes);
  for (auto each = jumps_.lower_bound(address - std::min(address, kLongestSpan));
       each != jumps_.end() && each->first < address + count; ++each) {
    const PlacedJump& jump = each->second;
    for (std::size_t i = 0; i < jump.bytes.size(); ++i)
      if (const std::uint64_t at = each->first + i - address; at < count && bytes[at] == jump.bytes[i])
        bytes[at] = jump.original[i];
  }
  for (auto trap = traps_.lower_bound(address); trap != traps_.end() && trap->first - address < count; ++trap)
    if (std::uint8_t& byte = bytes[trap->first - address]; byte == kTrapByte) byte = trap->second.original;
  return count;
}

std::size_t Memory::write(std::uint64_t address, ByteView bytes) {
  lift_jumps({address, address + bytes.size()});
  const auto first = traps_.lower_bound(address);
  if (first == traps_.end() || first->first - address >= bytes.size()) return write_raw(address, bytes);
  Bytes patched(bytes.begin(), bytes.end());
  for (auto trap = first; trap != traps_.end() && trap->first - address < bytes.size(); ++trap)
    if (!are_withdrawn_) patched[trap->first - address] = kTrapByte;
  const std::size_t count = write_raw(address, patched);
  for (auto trap = first; trap != traps_.end() && trap->first - address < count; ++trap)
    trap->second = {bytes[trap->first - address], trap->second.holders, are_withdrawn_};
  return count;
}

bool Memory::holds_trap_byte(Pc pc) const {
  std::uint8_t byte = 0;
  return read_raw(pc, mutable_view_of(byte)) == 1 && byte == kTrapByte;
}

bool Memory::hold_trap(Pc pc) {
  lift_jumps({pc, pc + 1});
  if (const auto found = traps_.find(pc); found != traps_.end()) {
    ++found->second.holders;
    return true;
  }
  std::uint8_t original = 0;
  if (read_raw(pc, mutable_view_of(original)) != 1) return false;
  // On record before it is in the code, in case that takes the last of the debugger's memory.
  traps_[pc] = {original, 1, are_withdrawn_};
  if (write_raw(pc, view_of(are_withdrawn_ ? original : kTrapByte)) == 1) return true;
  traps_.erase(pc);
  return false;
}

// False if the program has put other code here.
bool Memory::put_back(Pc pc, std::uint8_t original) const {
  return holds_trap_byte(pc) && write_raw(pc, view_of(original)) == 1;
}

void Memory::restore(Pc pc, std::uint8_t original) {
  removed_.insert(pc);
  put_back(pc, original);
}

void Memory::withdraw_traps() {
  lift_jumps();
  are_withdrawn_ = true;
  for (auto& [pc, trap] : traps_) trap.is_withdrawn = put_back(pc, trap.original);
}

void Memory::return_traps() {
  are_withdrawn_ = false;
  for (auto& [pc, trap] : traps_)
    if (std::exchange(trap.is_withdrawn, false)) write_raw(pc, view_of(kTrapByte));
}

void Memory::undo_patches() const {
  // In this order, since a jump can depend on the bytes that follow it.
  for (const auto& [pc, jump] : jumps_) turn_into_trap(pc, jump);
  for (const auto& [pc, trap] : traps_) put_back(pc, trap.original);
}

void Memory::release_trap(Pc pc) {
  const auto found = traps_.find(pc);
  if (found == traps_.end() || --found->second.holders != 0) return;
  lift_jumps({pc, pc + 1});
  restore(pc, found->second.original);
  traps_.erase(found);
}

void Memory::arm_trap(Pc pc, bool is_armed) {
  lift_jumps({pc, pc + 1});
  if (const auto found = traps_.find(pc); found != traps_.end())
    write_raw(pc, view_of(is_armed ? kTrapByte : found->second.original));
}

bool Memory::explains_trap(Pc pc) const {
  return has_trap(pc) || (removed_.contains(pc) && !holds_trap_byte(pc));
}

void Memory::forget_removed_traps() {
  removed_.clear();
  std::erase_if(jumped_, [&](const auto& each) { return !has_jump(each.first); });
}

void Memory::forget_traps(PcRange range) {
  jumps_.erase(jumps_.lower_bound(range.begin), jumps_.lower_bound(range.end));
  jumped_.erase(jumped_.lower_bound(range.begin), jumped_.lower_bound(range.end));
  traps_.erase(traps_.lower_bound(range.begin), traps_.lower_bound(range.end));
}

void Memory::remove_traps(PcRange range) {
  lift_jumps(range);
  for (auto trap = traps_.lower_bound(range.begin); trap != traps_.end() && trap->first < range.end; ++trap)
    restore(trap->first, trap->second.original);
  forget_traps(range);
}

bool Memory::can_place_jump(Pc pc) const {
  const auto trap = traps_.find(pc);
  return trap != traps_.end() && trap->second.holders == 1 && !has_jump(pc);
}

// Threads may be running. Each finds a trap wherever it enters, until the last byte written completes the
// jump.
void Memory::place_jump(Pc pc, const Jump& jump) {
  const Bytes original = read_some(pc, jump.bytes.size());
  lift_jumps({pc, pc + jump.bytes.size()});
  for (const Pc inner : jump.inner_traps) hold_trap(inner);
  jumped_[pc] = std::max(jumped_[pc], jump.bytes.size());
  jumps_.emplace(pc, PlacedJump{jump, original});
  write_raw(pc + 1, ByteView(jump.bytes).subspan(1));
  write_raw(pc, ByteView(jump.bytes).first(1));
}

void Memory::turn_into_trap(Pc pc, const PlacedJump& jump) const {
  std::array<std::uint8_t, kLongestSpan> room{};
  const MutableByteView bytes = MutableByteView(room).first(jump.bytes.size());
  // The program may have put other code here.
  if (read_raw(pc, bytes) != bytes.size() || !std::equal(bytes.begin(), bytes.end(), jump.bytes.begin()))
    return;
  std::copy(jump.original.begin(), jump.original.end(), bytes.begin());
  for (const Pc inner : jump.inner_traps) bytes[inner - pc] = kTrapByte;
  write_raw(pc, view_of(kTrapByte));
  write_raw(pc + 1, bytes.subspan(1));
}

void Memory::lift_jump(Pc pc) {
  const auto lifted = jumps_.extract(pc);
  if (!lifted) return;
  const PlacedJump& jump = lifted.mapped();
  lift_jumps({pc, pc + jump.bytes.size()});
  turn_into_trap(pc, jump);
  for (const Pc inner : jump.inner_traps) release_trap(inner);
}

void Memory::lift_jumps(PcRange range) {
  std::vector<Pc> starts;
  for (auto each = jumps_.lower_bound(range.begin - std::min(range.begin, kLongestSpan));
       each != jumps_.end() && each->first < range.end; ++each)
    if (each->first + each->second.span > range.begin) starts.push_back(each->first);
  for (const Pc pc : starts) lift_jump(pc);
}

Bytes Memory::read_patched(std::uint64_t address, std::size_t size) const {
  Bytes bytes(size);
  bytes.resize(read_raw(address, bytes));
  return bytes;
}

void Memory::clean(const Memory& copy) const {
  for (const auto& [pc, size] : jumped_) {
    std::array<std::uint8_t, kLongestSpan> code{};
    copy.write_raw(pc, ByteView(code).first(read(pc, MutableByteView(code).first(size))));
  }
  for (const auto& [pc, trap] : traps_) copy.put_back(pc, trap.original);
  // The copy may have been made before these were removed.
  for (const Pc pc : removed_)
    if (const auto original = get<std::uint8_t>(pc)) copy.put_back(pc, *original);
}

void Memory::move_traps_to(Memory& copy) {
  lift_jumps();
  for (const auto& [pc, trap] : traps_)
    if (copy.hold_trap(pc)) copy.traps_[pc].holders = trap.holders;
  remove_traps();
}

}  // namespace lanedb::native
