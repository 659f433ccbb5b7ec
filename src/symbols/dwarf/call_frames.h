#pragma once

#include <cstdint>
#include <optional>

#include "base/bytes.h"
#include "symbols/range_map.h"
#include "symbols/unwind_row.h"

namespace lanedb::dwarf {

// A section and its file address.
struct PlacedBytes {
  ByteView bytes;
  std::uint64_t address = 0;
};

// One .eh_frame or .debug_frame section.
class CallFrames {
 public:
  enum class Format { EhFrame, DebugFrame };

  // `search_table` is .eh_frame_hdr. Without it the section is indexed on first use.
  CallFrames(Format format, PlacedBytes section, PlacedBytes search_table = {});

  std::optional<UnwindRow> row_at(FileAddress address) const;

 private:
  struct Common;
  struct Description;

  std::optional<Common> read_common(std::uint64_t offset) const;
  std::optional<Description> read_description(std::uint64_t offset) const;
  std::optional<std::uint64_t> search(FileAddress address) const;
  std::optional<std::uint64_t> scan(FileAddress address) const;

  Format format_;
  PlacedBytes section_;
  PlacedBytes search_table_;
  mutable std::optional<RangeMap<std::uint64_t>> index_;
};

}  // namespace lanedb::dwarf
