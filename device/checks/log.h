#pragma once

#include <cstdint>

#include "device/abi/findings.h"
#include "device/engine/mapped_array.h"

extern "C" {
[[gnu::visibility("default")]] extern lanedb::abi::FindingLog lanedb_vgpu_findings;
}

namespace lanedb::checks {

inline void note_lapse(abi::Lapse lapse) {
  lanedb_vgpu_findings.lapses |= static_cast<std::uint32_t>(lapse);
}

// Keeps one record for each key, and counts the repeats.
class Log {
 public:
  Log();

  // Gives an empty record to fill in, or null for a repeat and when the log is full. A thread that stops for
  // a new record meets it again as it goes on, which is not counted. `thread` is its id, or 0 if it will not.
  abi::FindingRecord* add(std::uint64_t key, std::uint64_t times, std::uint64_t thread);
  void begin_launch() { earlier_count_ = lanedb_vgpu_findings.records.count; }
  // What was first found in this launch will be news again.
  void rearm();
  // Whether a count or the lapses have changed since this was last asked.
  bool take_news();

 private:
  static constexpr std::size_t slot_count = std::size_t{2} * abi::FindingLog::capacity;

  struct Slot {
    std::uint64_t key;
    std::uint32_t number;  // from 1
    std::uint64_t stopped_thread;
  };

  engine::MappedArray<Slot> slots_;
  engine::MappedArray<abi::FindingRecord> records_;
  engine::MappedArray<std::uint64_t> counts_;
  std::uint64_t earlier_count_ = 0;
  std::uint32_t told_lapses_ = 0;
  bool has_news_ = false;
};

}  // namespace lanedb::checks
