#include "runtimes/numba/containers.h"

#include <algorithm>

#include "base/error.h"
#include "base/interrupt.h"
#include "runtimes/numba/array_view.h"
#include "runtimes/numba/element_format.h"
#include "values/convert.h"
#include "values/parts.h"

namespace lanedb::numba {
namespace {

// The structures of Numba's run-time library, as far as they are needed.
struct MemoryInfo {
  std::uint64_t references, destructor, destructor_data, data;
};
struct ListHeader {
  std::uint64_t length, item_size, allocated, is_mutable, methods[2], items;
};
struct DictHeader {
  std::uint64_t used, keys;
};
struct DictKeys {
  std::uint64_t size, usable, entry_count, key_size, value_size, entry_size, entry_offset, methods[5];
};
struct SetHeader {
  std::uint64_t fill, used, mask, finger, is_dirty;
};

constexpr std::uint64_t kMaxLength = std::uint64_t{1} << 40;
constexpr std::uint64_t kMaxRead = 1 << 20;
constexpr std::int64_t kEmptyHash = -1;
constexpr std::int64_t kDeletedHash = -2;

std::uint64_t round_up(std::uint64_t size, std::uint64_t unit) {
  return (size + unit - 1) / unit * unit;
}

void require(bool is_sound, const Value& container) {
  if (!is_sound && !container.viewpoint().is_type_only())
    throw Error(ErrorKind::BadInput, "The {} is damaged.", type_name(container.type()));
}

Address payload_of(const Value& value) {
  return generic_address(value.viewpoint().read<MemoryInfo>(to_address(member(value, "meminfo"))).data);
}

Sequence in_memory(const NumbaType& item, Address first, std::uint64_t size, const Viewpoint& viewpoint) {
  return {size, [&item, first, viewpoint](std::uint64_t i) {
            return Value::at(*item.type, first + i * item.size(), viewpoint);
          }};
}

Table read_dict(const Value& value, const NumbaType& type, std::uint64_t limit) {
  const Viewpoint& viewpoint = value.viewpoint();
  const auto header = viewpoint.read<DictHeader>(to_address(member(value, "data")));
  const auto keys = viewpoint.read<DictKeys>(generic_address(header.keys));
  require(keys.key_size == type.items[0]->size() && keys.value_size == type.items[1]->size() &&
              header.used <= keys.entry_count && keys.entry_count <= keys.size && keys.size < kMaxLength &&
              keys.entry_size >= 8 + keys.key_size + keys.value_size && keys.entry_size < kMaxLength,
          value);
  Table table{header.used};
  for (std::uint64_t i = 0; i < keys.entry_count && table.entries.size() < std::min(limit, table.size); ++i) {
    check_interrupt();
    const Address entry =
        generic_address(header.keys + sizeof keys + keys.entry_offset + i * keys.entry_size);
    if (viewpoint.read<std::int64_t>(entry) == kEmptyHash) continue;
    table.entries.push_back(
        {Value::at(*type.items[0]->type, entry + 8, viewpoint),
         Value::at(*type.items[1]->type, entry + 8 + round_up(keys.key_size, 8), viewpoint)});
  }
  return table;
}

Table read_set(const Value& value, const NumbaType& type, std::uint64_t limit) {
  const Viewpoint& viewpoint = value.viewpoint();
  const Address payload = payload_of(value);
  const auto header = viewpoint.read<SetHeader>(payload);
  require(header.mask < kMaxLength && header.used <= header.mask + 1, value);
  Table table{header.used};
  for (std::uint64_t i = 0; i <= header.mask && table.entries.size() < std::min(limit, table.size); ++i) {
    check_interrupt();
    const Address entry = payload + sizeof header + i * (8 + round_up(type.item().size(), 8));
    const auto hash = viewpoint.read<std::int64_t>(entry);
    if (hash != kEmptyHash && hash != kDeletedHash)
      table.entries.push_back({Value::at(*type.item().type, entry + 8, viewpoint), {}});
  }
  return table;
}

Text read_characters(const Value& value, Address data, std::uint64_t size, std::uint64_t width,
                     std::uint64_t limit) {
  require(size < kMaxLength && (size == 0 || width == 1 || width == 2 || width == 4), value);
  Text text{size};
  Bytes bytes(std::min({size, limit, kMaxRead}) * std::min<std::uint64_t>(width, 4));
  if (!bytes.empty()) value.viewpoint().read(data, bytes);
  std::uint8_t last = 0;
  require(bytes.size() == size * width ||
              value.viewpoint().read_some(data + (size * width - 1), mutable_view_of(last)) != 0,
          value);
  for (std::size_t at = 0; at + width <= bytes.size() && width > 0; at += width)
    text.characters += load<char32_t>(ByteView(bytes).subspan(at, width));
  return text;
}

}  // namespace

std::optional<Sequence> as_sequence(const Value& value, const NumbaType& type) {
  const Viewpoint& viewpoint = value.viewpoint();
  if (type.kind == Kind::Tuple) {
    return Sequence{type.fields.size(), [value, &type](std::uint64_t i) {
                      return value.part(*type.fields[i].type->type,
                                        static_cast<std::int64_t>(type.fields[i].offset));
                    }};
  }
  if (type.kind == Kind::TypedList) {
    const auto header = viewpoint.read<ListHeader>(to_address(member(value, "data")));
    require(header.item_size == type.item().size() && header.length <= header.allocated &&
                header.length < kMaxLength,
            value);
    return in_memory(type.item(), generic_address(header.items), header.length, viewpoint);
  }
  if (type.kind != Kind::List) return std::nullopt;
  // Its size, its capacity and a flag come before the items.
  const Address payload = payload_of(value);
  const auto size = viewpoint.read<std::uint64_t>(payload);
  require(size <= viewpoint.read<std::uint64_t>(payload + 8) && size < kMaxLength, value);
  return in_memory(type.item(), payload + round_up(17, type.item().type->alignment()), size, viewpoint);
}

Table read_table(const Value& value, const NumbaType& type, std::uint64_t limit) {
  return type.kind == Kind::Set ? read_set(value, type, limit) : read_dict(value, type, limit);
}

std::optional<Text> read_text(const Value& value, const NumbaType& type, std::uint64_t limit) {
  if (type.kind == Kind::String)
    return read_characters(value, to_address(member(value, "data")), to_unsigned(member(value, "length")),
                           to_unsigned(member(value, "kind")), limit);
  if (type.kind == Kind::Buffer) {
    const ArrayView view = ArrayView::of(value, type);
    return read_characters(value, view.data, view.size(), 1, limit);
  }
  if (type.kind != Kind::Bytes && type.kind != Kind::Characters) return std::nullopt;
  const std::u32string all = load_text(type, value.bytes());
  return Text{all.size(), all.substr(0, limit)};
}

Value make_text(std::u32string_view text) {
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(text.data());
  return Value::of(*parse_numba_type(fmt::format("[unichr x {}]", text.size()))->type,
                   Bytes(bytes, bytes + 4 * text.size()));
}

Value unwrapped(const Value& value) {
  const NumbaType* type = numba_type_of(value.type());
  if (type && type->kind == Kind::RecordView) return dereference(value);
  if (!type || type->kind != Kind::Optional) return value;
  if (is_true(member(value, "valid")) || value.viewpoint().is_type_only())
    return unwrapped(value.part(*type->item().type, 0));
  return Value::of(*parse_numba_type("none")->type, Bytes{});
}

Value attributes_of(const Value& instance, const NumbaType& type) {
  return Value::at(*type.item().type, to_address(member(instance, "data")), instance.viewpoint());
}

}  // namespace lanedb::numba
