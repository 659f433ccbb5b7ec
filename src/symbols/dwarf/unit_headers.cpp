#include "symbols/dwarf/unit_headers.h"

#include <dwarf.h>

#include <algorithm>
#include <array>

#include "symbols/elf/byte_reader.h"

namespace lanedb::dwarf {
namespace {

// What follows the length in a unit of version 4 that has no entries.
constexpr std::array<std::uint8_t, 8> kEmptyUnit{4, 0, 0, 0, 0, 0, 8, 0};
constexpr std::uint64_t kSmallestUnit = 4 + kEmptyUnit.size();

class Headers {
 public:
  Headers(ByteView entries, std::uint64_t abbreviations_size)
      : entries_(entries), abbreviations_size_(abbreviations_size) {}

  // Whether all of the header but its length makes sense.
  bool is_header(std::uint64_t start) const {
    ByteReader reader(entries_, start);
    unsigned offset_size = 4;
    reader.unit_length(offset_size);
    const auto version = reader.read<std::uint16_t>();
    if (version < 2 || version > 5) return false;
    const unsigned kind = version == 5 ? reader.byte() : unsigned{DW_UT_compile};
    unsigned address_size = version == 5 ? reader.byte() : 0;
    const std::uint64_t abbreviations = reader.number(offset_size);
    if (version < 5) address_size = reader.byte();
    return !reader.failed() && kind >= DW_UT_compile && kind <= DW_UT_split_type &&
           (address_size == 4 || address_size == 8) && abbreviations < abbreviations_size_;
  }

  std::optional<std::uint64_t> end_of(std::uint64_t start) const {
    if (!is_header(start)) return std::nullopt;
    ByteReader reader(entries_, start);
    unsigned offset_size = 4;
    const std::uint64_t length = reader.unit_length(offset_size);
    if (length < kEmptyUnit.size() - 1 || length > reader.remaining()) return std::nullopt;
    return reader.position() + length;
  }

  bool is_padding(std::uint64_t start) const {
    return std::none_of(entries_.begin() + start, entries_.end(),
                        [](std::uint8_t byte) { return byte != 0; });
  }

  // Whether a unit begins here whose length leads to another, or to the end.
  bool is_sound(std::uint64_t start) const {
    const std::optional<std::uint64_t> end = end_of(start);
    return end && (is_header(*end) || is_padding(*end));
  }

  std::uint64_t next_sound(std::uint64_t start) const {
    while (start < entries_.size() && !is_sound(start)) ++start;
    return std::min<std::uint64_t>(start, entries_.size());
  }

 private:
  ByteView entries_;
  std::uint64_t abbreviations_size_;
};

}  // namespace

std::optional<std::uint64_t> mend_unit_headers(MutableByteView entries, std::uint64_t abbreviations_size) {
  const Headers headers(entries, abbreviations_size);
  std::optional<std::uint64_t> first_damaged;
  for (std::uint64_t start = 0; !headers.is_padding(start);) {
    if (headers.is_sound(start)) {
      start = *headers.end_of(start);
      continue;
    }
    first_damaged = first_damaged.value_or(start);
    // If it is the next header that is damaged, this unit grows over it. Its entries end by themselves.
    const std::uint64_t end = headers.next_sound(start + kSmallestUnit);
    if (end - start < kSmallestUnit || end - start > 0xfffffff0) break;
    const MutableByteView unit = entries.subspan(start, end - start);
    const auto length = static_cast<std::uint32_t>(unit.size() - 4);
    std::memcpy(unit.data(), &length, sizeof length);
    if (!headers.is_header(start)) std::copy(kEmptyUnit.begin(), kEmptyUnit.end(), unit.begin() + 4);
    start = end;
  }
  return first_damaged;
}

}  // namespace lanedb::dwarf
