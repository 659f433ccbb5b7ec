#include "runtimes/cxx/containers.h"

#include <algorithm>
#include <memory>
#include <unordered_set>

#include "base/error.h"
#include "base/interrupt.h"
#include "values/convert.h"
#include "values/parts.h"

namespace lanedb::cxx {
namespace {

using Kind = ContainerKind;

// No real container is larger than the address space.
constexpr std::uint64_t kMostBytes = std::uint64_t{1} << 47;
// A red-black tree's node: colour, parent, left, right; then the element.
constexpr std::uint64_t kParent = 8, kLeft = 16, kRight = 24, kTreeHeader = 32;
constexpr int kTallestTree = 128;

void require(bool is_sound, const Value& container) {
  if (!is_sound && !container.viewpoint().is_type_only())
    throw Error(ErrorKind::BadInput, "{} is not constructed or is damaged", template_name(container.type()));
}

std::uint64_t word(const Value& container, std::uint64_t address) {
  return container.viewpoint().read<std::uint64_t>(generic_address(address));
}

Value node_element(const Value& container, const Type& type, std::uint64_t node, std::uint64_t header) {
  const std::uint64_t alignment = std::max<std::uint64_t>(type.alignment(), 1);
  return Value::at(type, generic_address(node + (header + alignment - 1) / alignment * alignment),
                   container.viewpoint());
}

Container contiguous(const Value& container, const Value& data, std::uint64_t size) {
  const std::uint64_t stride = data.layout().target().size();
  require(stride > 0 && size < kMostBytes / stride && (size == 0 || is_true(data)), container);
  return {.size = size, .data = data, .at = [data](std::uint64_t index) {
            return element(data, static_cast<std::int64_t>(index));
          }};
}

// Remembers the last node, so that going through all of them takes linear time.
struct Cursor {
  std::uint64_t index = 0;
  std::uint64_t node = 0;
  std::unordered_set<std::uint64_t> passed;  // the first few, to notice a circle
};

// `end` is the node that follows the last: a part of the container, which holds no element.
Container linked(const Value& container, std::uint64_t size, std::uint64_t first,
                 std::function<std::uint64_t(std::uint64_t)> next, const Type& type, std::uint64_t header,
                 std::uint64_t end = 0) {
  constexpr std::size_t kMostRemembered = 1 << 16;
  require(size < kMostBytes / 16 && (size == 0 || (first != 0 && first != end)), container);
  const auto cursor = std::make_shared<Cursor>(Cursor{0, first});
  return {.size = size, .at = [=, &type](std::uint64_t index) {
            if (index < cursor->index) *cursor = {0, first};
            for (; cursor->index < index && !container.viewpoint().is_type_only(); ++cursor->index) {
              check_interrupt();
              if (cursor->index < kMostRemembered) cursor->passed.insert(cursor->node);
              const std::uint64_t node = next(cursor->node);
              require(node != 0 && node != end && !cursor->passed.contains(node), container);
              cursor->node = node;
            }
            return node_element(container, type, cursor->node, header);
          }};
}

// A short string lies in the object itself, where a longer one keeps its capacity.
bool fits_its_storage(const Value& string, const Value& data, std::uint64_t length) {
  constexpr std::uint64_t kStorage = 16;
  if (!string.address() || string.is_partly_absent() || string.size() != 2 * kStorage) return true;
  if (to_unsigned(data) == string.address()->offset + kStorage)
    return length < kStorage / std::max<std::uint64_t>(data.layout().target().size(), 1);
  return length <= to_unsigned(string.part(builtin_type(BuiltinType::UnsignedLong), kStorage));
}

Container read_string(const Value& value) {
  const Value data = member(value, {"_M_dataplus", "_M_p"});
  // The old ABI keeps the length in front of the characters.
  const std::optional<Value> length = find_member(value, "_M_string_length");
  require(!length || fits_its_storage(value, data, to_unsigned(*length)), value);
  return contiguous(value, data, length ? to_unsigned(*length) : word(value, to_unsigned(data) - 24));
}

Container read_string_view(const Value& value) {
  return contiguous(value, member(value, "_M_str"), to_unsigned(member(value, "_M_len")));
}

Container read_bit_vector(const Value& value, const Value& start, const Value& finish, std::uint64_t end) {
  const Value words = member(start, "_M_p");
  const std::uint64_t first = to_unsigned(words), last = to_unsigned(member(finish, "_M_p"));
  const std::uint64_t extra = to_unsigned(member(finish, "_M_offset"));
  require(first <= last && last <= end && end - first < kMostBytes && extra < 64, value);
  return {
      .size = (last - first) * 8 + extra, .capacity = (end - first) * 8, .at = [words](std::uint64_t index) {
        return element(words, static_cast<std::int64_t>(index / 64))
            .bit_field(builtin_type(BuiltinType::Bool), index % 64, 1);
      }};
}

Container read_vector(const Value& value) {
  const Value storage = member(value, "_M_impl");
  const Value start = member(storage, "_M_start"), finish = member(storage, "_M_finish");
  const std::uint64_t end = to_unsigned(member(storage, "_M_end_of_storage"));
  if (start.layout().is_record()) return read_bit_vector(value, start, finish, end);
  const std::uint64_t first = to_unsigned(start), last = to_unsigned(finish);
  const std::uint64_t stride = std::max<std::uint64_t>(start.layout().target().size(), 1);
  require(first <= last && last <= end && (last - first) % stride == 0 && (end - first) % stride == 0, value);
  Container container = contiguous(value, start, (last - first) / stride);
  container.capacity = (end - first) / stride;
  return container;
}

Container read_array(const Value& value) {
  const Value elements = member(value, "_M_elems");
  if (elements.kind() != TypeKind::Array) return {.at = [](std::uint64_t) { return Value(); }};
  return {
      .size = elements.layout().count().value_or(0),
      .data = elements.address() ? std::optional(decay(elements)) : std::nullopt,
      .at = [elements](std::uint64_t index) { return element(elements, static_cast<std::int64_t>(index)); }};
}

Container read_span(const Value& value) {
  const std::vector<TemplateArgument>& arguments = value.layout().template_arguments();
  const std::int64_t extent = arguments.size() > 1 ? arguments[1].value.value_or(-1) : -1;
  return contiguous(value, member(value, "_M_ptr"),
                    extent >= 0 ? extent : to_unsigned(member(value, {"_M_extent", "_M_extent_value"})));
}

Container read_initializer_list(const Value& value) {
  return contiguous(value, member(value, "_M_array"), to_unsigned(member(value, "_M_len")));
}

Container read_valarray(const Value& value) {
  return contiguous(value, member(value, "_M_data"), to_unsigned(member(value, "_M_size")));
}

Container read_deque(const Value& value) {
  const Value start = member(value, {"_M_impl", "_M_start"}),
              finish = member(value, {"_M_impl", "_M_finish"});
  const auto field = [](const Value& iterator, std::string_view name) {
    return to_unsigned(member(iterator, name));
  };
  const Value blocks = member(start, "_M_node");
  const std::uint64_t stride = std::max<std::uint64_t>(member(start, "_M_cur").layout().target().size(), 1);
  const std::uint64_t per_block = std::max<std::uint64_t>(512 / stride, 1);
  const std::uint64_t skipped = (field(start, "_M_cur") - field(start, "_M_first")) / stride;
  const std::uint64_t tail = (field(finish, "_M_cur") - field(finish, "_M_first")) / stride;
  const std::uint64_t size =
      (field(finish, "_M_node") - to_unsigned(blocks)) / 8 * per_block + tail - skipped;
  require(skipped < per_block && tail < per_block && size < kMostBytes / stride, value);
  return {.size = size, .at = [=](std::uint64_t index) {
            const Value block = element(blocks, static_cast<std::int64_t>((index + skipped) / per_block));
            return element(block, static_cast<std::int64_t>((index + skipped) % per_block));
          }};
}

Container read_list(const Value& value) {
  const Value header = member(value, {"_M_impl", "_M_node"});
  return linked(
      value, to_unsigned(member(header, "_M_size")), to_unsigned(member(header, "_M_next")),
      [value](std::uint64_t node) { return word(value, node); }, template_type(value.type(), 0), 16,
      header.address().value_or(Address{}).offset);
}

Container read_forward_list(const Value& value) {
  const std::uint64_t first = to_unsigned(member(value, {"_M_impl", "_M_head", "_M_next"}));
  std::uint64_t size = 0;
  // A circle comes back to a mark that is moved at every power of two.
  for (std::uint64_t node = first, mark = 0; node != 0; node = word(value, node), ++size) {
    check_interrupt();
    require(node != mark, value);
    if (value.viewpoint().is_type_only()) break;
    if ((size & (size - 1)) == 0) mark = node;
  }
  return linked(
      value, size, first, [value](std::uint64_t node) { return word(value, node); },
      template_type(value.type(), 0), 8);
}

std::uint64_t tree_successor(const Value& tree, std::uint64_t node) {
  const bool descends = word(tree, node + kRight) != 0;
  if (descends) node = word(tree, node + kRight);
  for (int height = 0; height < kTallestTree; ++height) {
    const std::uint64_t next = word(tree, node + (descends ? kLeft : kParent));
    if (descends && next == 0) return node;
    if (!descends && word(tree, next + kRight) != node) return next;
    node = next;
  }
  return 0;
}

Container read_tree(const Value& value) {
  const Value tree = member(value, "_M_t"), header = member(tree, "_M_impl");
  return linked(
      value, to_unsigned(member(header, "_M_node_count")),
      to_unsigned(member(header, {"_M_header", "_M_left"})),
      [value](std::uint64_t node) { return tree_successor(value, node); }, template_type(tree.type(), 1),
      kTreeHeader, member(header, "_M_header").address().value_or(Address{}).offset);
}

Container read_hash_table(const Value& value) {
  const Value table = member(value, "_M_h");
  return linked(
      value, to_unsigned(member(table, "_M_element_count")),
      to_unsigned(member(table, {"_M_before_begin", "_M_nxt"})),
      [value](std::uint64_t node) { return word(value, node); }, template_type(table.type(), 1), 8);
}

struct Reader {
  std::string_view name;
  Kind kind;
  Container (*read)(const Value&);
};

constexpr Reader kReaders[] = {{"std::basic_string", Kind::String, read_string},
                               {"std::basic_string_view", Kind::String, read_string_view},
                               {"std::vector", Kind::Vector, read_vector},
                               {"std::array", Kind::Array, read_array},
                               {"std::span", Kind::View, read_span},
                               {"std::initializer_list", Kind::View, read_initializer_list},
                               {"std::valarray", Kind::View, read_valarray},
                               {"std::deque", Kind::Deque, read_deque},
                               {"std::list", Kind::List, read_list},
                               {"std::forward_list", Kind::List, read_forward_list},
                               {"std::set", Kind::Set, read_tree},
                               {"std::multiset", Kind::Set, read_tree},
                               {"std::map", Kind::Map, read_tree},
                               {"std::multimap", Kind::Map, read_tree},
                               {"std::unordered_set", Kind::Set, read_hash_table},
                               {"std::unordered_multiset", Kind::Set, read_hash_table},
                               {"std::unordered_map", Kind::Map, read_hash_table},
                               {"std::unordered_multimap", Kind::Map, read_hash_table}};

}  // namespace

const Type& template_type(const Type& type, std::size_t index) {
  const std::vector<TemplateArgument>& arguments = type.resolved().template_arguments();
  if (index >= arguments.size() || !arguments[index].type)
    throw Error(ErrorKind::NotFound, "The template arguments of `{}' are not known.", type_name(type));
  return *arguments[index].type;
}

std::span<const std::string_view> container_names() {
  static const std::vector<std::string_view> names = [] {
    std::vector<std::string_view> all;
    for (const Reader& reader : kReaders) all.push_back(reader.name);
    return all;
  }();
  return names;
}

std::optional<Container> read_container(const Value& value) {
  if (!value.layout().name().starts_with("std::")) return std::nullopt;
  const std::string name = template_name(value.type());
  for (const Reader& reader : kReaders) {
    if (reader.name != name) continue;
    Container container = reader.read(value);
    container.name = reader.name;
    container.kind = reader.kind;
    return container;
  }
  return std::nullopt;
}

std::optional<Value> iterator_target(const Value& iterator) {
  const std::string name = template_name(iterator.type());
  if (name == "std::_Deque_iterator") return dereference(member(iterator, "_M_cur"));
  const bool is_tree = name == "std::_Rb_tree_iterator" || name == "std::_Rb_tree_const_iterator";
  const bool is_hashed =
      name == "std::__detail::_Node_iterator" || name == "std::__detail::_Node_const_iterator";
  if (!is_tree && !is_hashed && name != "std::_List_iterator" && name != "std::_List_const_iterator")
    return std::nullopt;
  return node_element(iterator, template_type(iterator.type(), 0),
                      to_unsigned(member(iterator, is_hashed ? "_M_cur" : "_M_node")),
                      is_tree     ? kTreeHeader
                      : is_hashed ? 8
                                  : 16);
}

}  // namespace lanedb::cxx
