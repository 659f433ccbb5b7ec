#include "symbols/dwarf/call_frames.h"

#include <dwarf.h>

#include <vector>

#include <algorithm>
#include "symbols/dwarf/expression.h"
#include "symbols/elf/byte_reader.h"

namespace lanedb::dwarf {
namespace {

using Kind = RegisterRule::Kind;

std::uint64_t read_plain(ByteReader& reader, std::uint8_t encoding) {
  switch (encoding & 0x0f) {
    case DW_EH_PE_uleb128:
      return reader.uleb();
    case DW_EH_PE_sleb128:
      return reader.sleb();
    case DW_EH_PE_udata2:
      return reader.read<std::uint16_t>();
    case DW_EH_PE_sdata2:
      return reader.read<std::int16_t>();
    case DW_EH_PE_udata4:
      return reader.read<std::uint32_t>();
    case DW_EH_PE_sdata4:
      return reader.read<std::int32_t>();
    default:
      return reader.read<std::uint64_t>();
  }
}

// `reader` must count from the start of the section, which is at `section_address`.
std::uint64_t read_pointer(ByteReader& reader, std::uint8_t encoding, std::uint64_t section_address) {
  const std::uint64_t here = section_address + reader.position();
  return read_plain(reader, encoding) + ((encoding & 0x70) == DW_EH_PE_pcrel ? here : 0);
}

// A reader that stands after the length of the entry at `offset`, and ends with the entry.
ByteReader open_entry(ByteView section, std::uint64_t offset, unsigned& offset_size) {
  ByteReader reader(section, offset);
  const std::uint64_t length = reader.unit_length(offset_size);
  if (reader.failed() || length > reader.remaining()) return ByteReader({}, 1);
  return ByteReader(section.first(reader.position() + length), reader.position());
}

struct Factors {
  std::uint64_t code = 1;
  std::int64_t data = 1;
  std::uint8_t pointer_encoding = DW_EH_PE_absptr;
};

// Runs call-frame instructions until it has the row for `goal`.
class RowBuilder {
 public:
  RowBuilder(UnwindRow row, Factors factors, std::uint64_t section_address, FileAddress goal)
      : row_(std::move(row)),
        factors_(factors),
        section_address_(section_address),
        location_(raw(row_.function.begin)),
        goal_(raw(goal)) {}

  std::optional<UnwindRow> build(ByteReader common, ByteReader own) {
    if (!run(common)) return std::nullopt;
    initial_ = row_.rules;
    if (!run(own)) return std::nullopt;
    return std::move(row_);
  }

 private:
  static constexpr std::size_t kMaxRemembered = 64;

  bool run(ByteReader& reader) {
    while (!reader.at_end() && location_ <= goal_)
      if (!step(reader) || reader.failed()) return false;
    return true;
  }

  static Register read_register(ByteReader& reader) {
    return Register{static_cast<std::uint32_t>(std::min<std::uint64_t>(reader.uleb(), ~std::uint32_t{0}))};
  }
  static LocationProgram read_program(ByteReader& reader) {
    return lower_expression(reader.take(reader.uleb()), ExpressionContext());
  }
  std::int64_t scaled(std::uint64_t offset) const {
    return static_cast<std::int64_t>(offset * factors_.data);
  }

  bool advance(std::uint64_t distance) {
    location_ += distance * factors_.code;
    return true;
  }

  bool set(Register id, RegisterRule rule) {
    row_.rules[id] = std::move(rule);
    return true;
  }

  bool restore(Register id) {
    if (const auto rule = initial_.find(id); rule != initial_.end()) return set(id, rule->second);
    row_.rules.erase(id);
    return true;
  }

  bool set_cfa(Register id, std::int64_t offset) {
    row_.cfa_register = id;
    row_.cfa_offset = offset;
    row_.cfa_program.clear();
    return true;
  }

  bool step(ByteReader& reader) {
    const std::uint8_t code = reader.byte();
    const Register low{code & 0x3fU};
    if ((code & 0xc0) == DW_CFA_advance_loc) return advance(raw(low));
    if ((code & 0xc0) == DW_CFA_offset) return set(low, {Kind::SavedAtOffset, scaled(reader.uleb())});
    if ((code & 0xc0) == DW_CFA_restore) return restore(low);
    switch (code) {
      case DW_CFA_nop:
        return true;
      case DW_CFA_set_loc:
        location_ = read_pointer(reader, factors_.pointer_encoding, section_address_);
        return true;
      case DW_CFA_advance_loc1:
        return advance(reader.number(1));
      case DW_CFA_advance_loc2:
        return advance(reader.number(2));
      case DW_CFA_advance_loc4:
        return advance(reader.number(4));
      case DW_CFA_remember_state:
        remembered_.push_back(row_);
        return remembered_.size() <= kMaxRemembered;
      case DW_CFA_restore_state:
        if (remembered_.empty()) return false;
        row_ = std::move(remembered_.back());
        remembered_.pop_back();
        return true;
      case DW_CFA_def_cfa_offset:
        return set_cfa(row_.cfa_register, static_cast<std::int64_t>(reader.uleb()));
      case DW_CFA_def_cfa_offset_sf:
        return set_cfa(row_.cfa_register, scaled(reader.sleb()));
      case DW_CFA_def_cfa_expression:
        row_.cfa_program = read_program(reader);
        return true;
      case DW_CFA_GNU_args_size:
        reader.uleb();
        return true;
      default:
        return step_on_register(code, read_register(reader), reader);
    }
  }

  bool step_on_register(std::uint8_t code, Register id, ByteReader& reader) {
    switch (code) {
      case DW_CFA_def_cfa:
        return set_cfa(id, static_cast<std::int64_t>(reader.uleb()));
      case DW_CFA_def_cfa_sf:
        return set_cfa(id, scaled(reader.sleb()));
      case DW_CFA_def_cfa_register:
        return set_cfa(id, row_.cfa_offset);
      case DW_CFA_offset_extended:
        return set(id, {Kind::SavedAtOffset, scaled(reader.uleb())});
      case DW_CFA_offset_extended_sf:
        return set(id, {Kind::SavedAtOffset, scaled(reader.sleb())});
      case DW_CFA_GNU_negative_offset_extended:
        return set(id, {Kind::SavedAtOffset, scaled(-reader.uleb())});
      case DW_CFA_val_offset:
        return set(id, {Kind::IsOffset, scaled(reader.uleb())});
      case DW_CFA_val_offset_sf:
        return set(id, {Kind::IsOffset, scaled(reader.sleb())});
      case DW_CFA_restore_extended:
        return restore(id);
      case DW_CFA_undefined:
        return set(id, {Kind::Undefined});
      case DW_CFA_same_value:
        return set(id, {Kind::Same});
      case DW_CFA_register:
        return set(id, {.kind = Kind::InRegister, .other = read_register(reader)});
      case DW_CFA_expression:
        return set(id, {.kind = Kind::SavedAtProgram, .program = read_program(reader)});
      case DW_CFA_val_expression:
        return set(id, {.kind = Kind::IsProgram, .program = read_program(reader)});
      default:
        return false;
    }
  }

  UnwindRow row_;
  Factors factors_;
  std::uint64_t section_address_;
  std::uint64_t location_;
  std::uint64_t goal_;
  std::map<Register, RegisterRule> initial_;
  std::vector<UnwindRow> remembered_;
};

// Version 1, a 4-byte pointer and count, and pairs of 4-byte offsets: the only kind that linkers write.
bool is_usual_search_table(ByteView table) {
  return table.size() >= 12 && as_text(table).starts_with("\x01\x1b\x03\x3b");
}

}  // namespace

// A CIE.
struct CallFrames::Common {
  Factors factors;
  Register return_address{};
  bool has_augmentation_data = false;
  bool is_signal_frame = false;
  ByteReader instructions{{}};
};

// An FDE.
struct CallFrames::Description {
  Common common;
  FileRange range;
  ByteReader instructions;
};

CallFrames::CallFrames(Format format, PlacedBytes section, PlacedBytes search_table)
    : format_(format), section_(section), search_table_(search_table) {}

std::optional<CallFrames::Common> CallFrames::read_common(std::uint64_t offset) const {
  unsigned offset_size = 4;
  ByteReader reader = open_entry(section_.bytes, offset, offset_size);
  reader.take(offset_size);
  const std::uint8_t version = reader.byte();
  const std::string_view augmentation = reader.string();
  if (version >= 4) reader.take(2);  // the sizes of addresses and segments
  Common common;
  common.factors.code = reader.uleb();
  common.factors.data = reader.sleb();
  common.return_address = Register{static_cast<std::uint32_t>(version == 1 ? reader.byte() : reader.uleb())};
  common.has_augmentation_data = augmentation.starts_with('z');
  ByteReader data(common.has_augmentation_data ? reader.take(reader.uleb()) : ByteView{});
  for (const char letter : augmentation) {
    if (letter == 'R') common.factors.pointer_encoding = data.byte();
    if (letter == 'L') data.byte();
    if (letter == 'P') read_plain(data, data.byte());
    if (letter == 'S') common.is_signal_frame = true;
  }
  common.instructions = reader;
  if (reader.failed() || data.failed() || version == 0 || version > 4) return std::nullopt;
  return common;
}

std::optional<CallFrames::Description> CallFrames::read_description(std::uint64_t offset) const {
  unsigned offset_size = 4;
  ByteReader reader = open_entry(section_.bytes, offset, offset_size);
  const std::uint64_t here = reader.position();
  const std::uint64_t link = reader.number(offset_size);
  // The link of a CIE is 0 in .eh_frame; in .debug_frame it is all ones, and so leads nowhere.
  if (reader.failed() || (format_ == Format::EhFrame && link == 0)) return std::nullopt;
  const std::optional<Common> common = read_common(format_ == Format::EhFrame ? here - link : link);
  if (!common) return std::nullopt;
  const std::uint64_t begin = read_pointer(reader, common->factors.pointer_encoding, section_.address);
  const std::uint64_t size = read_plain(reader, common->factors.pointer_encoding);
  if (common->has_augmentation_data) reader.take(reader.uleb());
  if (reader.failed() || begin == 0) return std::nullopt;
  return Description{*common, {FileAddress{begin}, FileAddress{begin + size}}, reader};
}

std::optional<std::uint64_t> CallFrames::search(FileAddress address) const {
  const ByteView pairs = search_table_.bytes.subspan(12);
  const auto field = [&](std::size_t index) {
    return search_table_.address + load<std::int32_t>(pairs.subspan(index * 4));
  };
  std::size_t low = 0;
  std::size_t high =
      std::min<std::size_t>(load<std::uint32_t>(search_table_.bytes.subspan(8)), pairs.size() / 8);
  while (low < high) {
    const std::size_t middle = low + (high - low) / 2;
    if (field(2 * middle) <= raw(address)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low == 0 ? std::nullopt : std::optional(field(2 * low - 1) - section_.address);
}

std::optional<std::uint64_t> CallFrames::scan(FileAddress address) const {
  if (!index_) {
    index_.emplace();
    for (ByteReader reader(section_.bytes); !reader.at_end();) {
      if (const auto description = read_description(reader.position()))
        index_->add(description->range, reader.position());
      unsigned offset_size = 4;
      reader.take(reader.unit_length(offset_size));
    }
  }
  const std::uint64_t* offset = index_->find(address);
  return offset ? std::optional(*offset) : std::nullopt;
}

std::optional<UnwindRow> CallFrames::row_at(FileAddress address) const {
  const auto offset = is_usual_search_table(search_table_.bytes) ? search(address) : scan(address);
  const auto description = offset ? read_description(*offset) : std::nullopt;
  if (!description || !description->range.contains(address)) return std::nullopt;
  const Common& common = description->common;
  UnwindRow start{.function = description->range,
                  .return_address = common.return_address,
                  .is_signal_frame = common.is_signal_frame};
  return RowBuilder(std::move(start), common.factors, section_.address, address)
      .build(common.instructions, description->instructions);
}

}  // namespace lanedb::dwarf
