#include "device/checks/log.h"

#include <utility>

lanedb::abi::FindingLog lanedb_vgpu_findings{};

namespace lanedb::checks {

Log::Log() {
  slots_.make_room(slot_count);
  records_.make_room(abi::FindingLog::capacity);
  counts_.make_room(abi::FindingLog::capacity);
  lanedb_vgpu_findings.records.address = reinterpret_cast<std::uint64_t>(records_.data());
  lanedb_vgpu_findings.counts = reinterpret_cast<std::uint64_t>(counts_.data());
}

abi::FindingRecord* Log::add(std::uint64_t key, std::uint64_t times, std::uint64_t thread) {
  std::size_t index = key;
  while (slots_[index % slot_count].number != 0 && slots_[index % slot_count].key != key) ++index;
  Slot& slot = slots_[index % slot_count];
  has_news_ = true;
  if (slot.number != 0) {
    if (thread != 0 && slot.stopped_thread == thread)
      slot.stopped_thread = 0;
    else
      counts_[slot.number - 1] += times;
    return nullptr;
  }
  std::uint64_t& count = lanedb_vgpu_findings.records.count;
  if (count >= abi::FindingLog::capacity) {
    note_lapse(abi::Lapse::FurtherFindings);
    return nullptr;
  }
  slot = {key, static_cast<std::uint32_t>(++count), thread};
  counts_[count - 1] = times;
  return &records_[count - 1];
}

bool Log::take_news() {
  const std::uint32_t told = std::exchange(told_lapses_, lanedb_vgpu_findings.lapses);
  return std::exchange(has_news_, false) || told != told_lapses_;
}

void Log::rearm() {
  for (std::size_t index = 0; index < slot_count; ++index)
    if (slots_[index].number > earlier_count_) slots_[index].key = 0;
}

}  // namespace lanedb::checks
