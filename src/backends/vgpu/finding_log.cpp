#include "backends/vgpu/finding_log.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <utility>

#include "backends/vgpu/engine_link.h"
#include "backends/vgpu/launch_log.h"
#include "target/finding.h"

namespace lanedb::vgpu {
namespace {

constexpr std::uint64_t largest_group = 1024;

template <typename Element, std::size_t size>
std::vector<Element> first_of(const std::array<Element, size>& elements, std::uint64_t count) {
  if (count > size) throw_damaged_state();
  return {elements.begin(), elements.begin() + static_cast<std::ptrdiff_t>(count)};
}

bool is_sound(const abi::FindingRecord& record) {
  const auto is_extent = [](std::uint64_t size) { return size != 0 && size <= largest_group; };
  return record.kind <= abi::FindingKind::Infinity && record.lanes != 0 && record.dimensions >= 1 &&
         record.dimensions <= 3 &&
         std::all_of(record.group_size.begin(), record.group_size.end(), is_extent) &&
         std::max(record.deed.access, record.other.access) <= abi::AccessKind::AtomicWrite &&
         record.gap <= abi::Gap::AtomicScope && record.memory <= abi::MemoryKind::Global &&
         record.array.kind <= abi::ArrayKind::HostUsm;
}

Deed deed_of(const abi::DeedRecord& record) {
  return {record.access, record.work_item, first_of(record.calls.pcs, record.calls.count)};
}

Party party_of(const abi::PartyRecord& record) {
  Party party{.calls = first_of(record.calls.pcs, record.calls.count),
              .is_at_barrier = record.is_at_barrier != 0};
  for (std::uint32_t item = 0; item < 64 * record.items.size(); ++item)
    if ((record.items[item / 64] >> item % 64 & 1) != 0) party.items.push_back(item);
  return party;
}

Finding finding_of(const EngineLink& link, const abi::FindingRecord& record) {
  if (!is_sound(record)) throw_damaged_state();
  Finding finding{
      .kind = record.kind,
      .generation = record.generation,
      .dimensions = record.dimensions,
      .group = record.group,
      .group_size = record.group_size,
      .group_start = record.group_start,
      .deed = deed_of(record.deed),
      .gap = record.gap,
      .memory = record.memory,
      .address = record.address,
      .size = record.size,
      .operation = {record.operation.data(), strnlen(record.operation.data(), record.operation.size())},
      .float_bits = record.float_bits,
      .inputs = first_of(record.inputs, record.input_count),
      .result = record.result};
  if (record.other.access != abi::AccessKind::None) finding.other = deed_of(record.other);
  if (const abi::ArrayRecord& array = record.array; array.begin != 0)
    finding.array = FoundArray{array.kind, array.begin, array.size, read_host_stack(link, array.allocated_by),
                               read_host_stack(link, array.freed_by)};
  for (const abi::PartyRecord& party : first_of(record.parties, record.party_count))
    finding.parties.push_back(party_of(party));
  return finding;
}

}  // namespace

bool FindingLog::is_connected() const {
  return address_ != 0 && link_.is_connected();
}

void FindingLog::connect(std::uint64_t address) {
  address_ = address;
  counts_.clear();
  told_lapses_ = 0;
  if (!is_connected()) return;
  abi::FindingLog log{};
  link_.read(address_, mutable_view_of(log));
  inherited_ = log.records.count;
  enable(enabled_);
}

void FindingLog::enable(CheckSet checks) {
  enabled_ = checks;
  if (is_connected()) link_.write(address_ + offsetof(abi::FindingLog, enabled), view_of(checks.bits));
}

std::vector<Event> FindingLog::take_new() {
  abi::FindingLog log{};
  if (!is_connected() ||
      link_.process().read({}, generic_address(address_), mutable_view_of(log)) != sizeof log)
    return {};
  tell_lapses(log.lapses);
  const std::vector<std::uint64_t> counts =
      link_.read(abi::Array<std::uint64_t>{log.counts, log.records.count}, abi::FindingLog::capacity);
  std::vector<Event> events;
  for (std::size_t index = inherited_; index < counts.size(); ++index) {
    if (index - inherited_ < counts_.size()) {
      *counts_[index - inherited_] = counts[index];
      continue;
    }
    counts_.push_back(std::make_shared<std::uint64_t>(counts[index]));
    abi::FindingRecord record{};
    link_.read(log.records.address + index * sizeof record, mutable_view_of(record));
    auto finding = std::make_shared<Finding>(finding_of(link_, record));
    finding->count = counts_.back();
    events.push_back({ThreadId{record.thread}, FindingRaised{std::move(finding), LaneMask(record.lanes)}});
  }
  return events;
}

void FindingLog::tell_lapses(std::uint32_t lapses) {
  const std::uint32_t news = lapses & ~std::exchange(told_lapses_, lapses);
  if (!on_lapse) return;
  if ((news & raw(abi::Lapse::EarlierAccesses)) != 0)
    on_lapse(
        "The race check ran out of room, and forgot a launch's earlier accesses. It may have missed a race; "
        "a smaller launch would fit.");
  if ((news & raw(abi::Lapse::FurtherFindings)) != 0)
    on_lapse(fmt::format("The checks have reported {} places, and report no further ones.",
                         abi::FindingLog::capacity));
}

void FindingLog::note_assignment(LaneRef lane, std::uint64_t pointer, std::uint64_t size) const {
  if (!is_connected() || !enabled_.contains(Check::Uninitialized)) return;
  abi::FindingLog log{};
  link_.read(address_, mutable_view_of(log));
  // With more than there is room for, the engine takes everything as initialized.
  if (log.assignment_count < log.assignments.size())
    log.assignments[log.assignment_count] = {raw(lane.thread), static_cast<std::uint64_t>(lane.lane), pointer,
                                             size};
  ++log.assignment_count;
  link_.write(address_, view_of(log).first(offsetof(abi::FindingLog, records)));
}

}  // namespace lanedb::vgpu
