#include "symbols/dwarf/location_list.h"

#include "symbols/dwarf/dwarf_info.h"
#include "symbols/elf/byte_reader.h"

namespace lanedb::dwarf {
namespace {

class ListReader {
 public:
  ListReader(const DwarfInfo& info, const DwarfUnit& unit, ByteReader reader,
             std::optional<FileAddress> entry)
      : info_(info),
        unit_(unit),
        reader_(reader),
        entry_(entry),
        base_(unit.skeleton().own(DW_AT_low_pc).address().value_or(0)) {}

  Location read() {
    const bool is_old = unit_.version() < 5 && !unit_.is_skeleton();
    while (!reader_.at_end() && (is_old ? read_old_entry() : read_entry())) {
    }
    return std::move(location_);
  }

 private:
  ByteView read_expression() {
    return reader_.take(unit_.version() >= 5 ? reader_.uleb() : reader_.number(2));
  }
  std::uint64_t read_indexed() { return unit_.indexed_address(reader_.uleb()); }

  bool add(std::uint64_t begin, std::uint64_t end) {
    const ByteView expression = read_expression();
    if (begin == end && entry_ == FileAddress{begin}) ++end;
    if (begin < end && info_.file().is_code(FileAddress{begin}) && !reader_.failed())
      location_.entries.push_back(
          {{FileAddress{begin}, FileAddress{end}}, lower_expression(expression, unit_)});
    return true;
  }

  bool read_old_entry() {
    const std::uint64_t begin = reader_.number(8);
    const std::uint64_t end = reader_.number(8);
    if (begin == 0 && end == 0) return false;
    if (begin != ~std::uint64_t{0}) return add(base_ + begin, base_ + end);
    base_ = end;
    return true;
  }

  // Split DWARF 4 has the first four of these kinds.
  bool read_entry() {
    std::uint64_t begin = 0;
    switch (reader_.byte()) {
      case DW_LLE_base_addressx:
        base_ = read_indexed();
        return true;
      case DW_LLE_base_address:
        base_ = reader_.number(8);
        return true;
      case DW_LLE_startx_endx:
        begin = read_indexed();
        return add(begin, read_indexed());
      case DW_LLE_startx_length:
        begin = read_indexed();
        return add(begin, begin + (unit_.version() >= 5 ? reader_.uleb() : reader_.number(4)));
      case DW_LLE_offset_pair:
        begin = base_ + reader_.uleb();
        return add(begin, base_ + reader_.uleb());
      case DW_LLE_start_end:
        begin = reader_.number(8);
        return add(begin, reader_.number(8));
      case DW_LLE_start_length:
        begin = reader_.number(8);
        return add(begin, begin + reader_.uleb());
      case DW_LLE_default_location:
        location_.otherwise = lower_expression(read_expression(), unit_);
        return true;
      default:
        return false;
    }
  }

  const DwarfInfo& info_;
  const DwarfUnit& unit_;
  ByteReader reader_;
  std::optional<FileAddress> entry_;
  std::uint64_t base_;
  Location location_;
};

}  // namespace

Location read_location(const DwarfInfo& info, const Attribute& attribute, std::optional<FileAddress> entry) {
  if (!attribute) return {};
  const DwarfUnit& unit = info.unit_of(attribute.unit());
  if (const std::optional<ByteView> block = attribute.block()) return {{}, lower_expression(*block, unit)};
  const std::optional<std::uint64_t> number = attribute.number();
  if (!number) return {};
  const ByteView section =
      info.section(attribute.unit(), unit.version() >= 5 ? ".debug_loclists" : ".debug_loc");
  std::uint64_t offset = *number;
  if (attribute.form() == DW_FORM_loclistx) {
    const std::uint64_t size = unit.reference_size();
    const std::uint64_t header_size = size == 8 ? 20 : 12;
    const std::uint64_t table = unit.root().own(DW_AT_loclists_base).number().value_or(header_size);
    offset = table + ByteReader(section, table + *number * size).number(size);
  }
  return ListReader(info, unit, ByteReader(section, offset), entry).read();
}

}  // namespace lanedb::dwarf
