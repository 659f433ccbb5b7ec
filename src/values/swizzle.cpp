#include "values/swizzle.h"

#include <cctype>

#include "base/error.h"
#include "values/bits.h"
#include "values/parts.h"

namespace lanedb {
namespace {

std::optional<std::vector<std::int64_t>> positions_in(std::string_view name, std::string_view alphabet) {
  std::vector<std::int64_t> indices;
  for (const char letter : name) {
    const std::size_t index =
        alphabet.find(alphabet[0] == '0' ? static_cast<char>(std::tolower(letter & 0x7f)) : letter);
    if (index == std::string_view::npos) return std::nullopt;
    indices.push_back(static_cast<std::int64_t>(index));
  }
  return indices.empty() ? std::nullopt : std::optional(indices);
}

// A vector of three is halved as one of four, whose last element is padding.
Value element_or_padding(const Value& vector, std::int64_t index) {
  const Type& type = vector.layout().target();
  if (static_cast<std::uint64_t>(index) < vector.layout().count().value_or(0)) return element(vector, index);
  return Value::absent(type, "undefined");
}

}  // namespace

std::optional<std::vector<std::int64_t>> parse_swizzle(std::string_view name, std::uint64_t count) {
  const auto half = static_cast<std::int64_t>((count + 1) / 2);
  if (name == "lo" || name == "hi" || name == "even" || name == "odd") {
    std::vector<std::int64_t> indices;
    for (std::int64_t i = 0; i < half; ++i)
      indices.push_back(name == "lo" ? i : name == "hi" ? half + i : 2 * i + (name == "odd"));
    return indices;
  }
  std::optional<std::vector<std::int64_t>> indices = positions_in(name, "xyzw");
  if (!indices) indices = positions_in(name, "rgba");
  if (!indices && (name.starts_with('s') || name.starts_with('S')))
    indices = positions_in(name.substr(1), "0123456789abcdef");
  for (const std::int64_t index : indices.value_or(std::vector<std::int64_t>())) {
    if (static_cast<std::uint64_t>(index) >= count)
      throw Error(ErrorKind::Usage, "Invalid OpenCL vector component accessor {}", name);
  }
  return indices;
}

Value pick_elements(const Value& vector, std::span<const std::int64_t> indices) {
  if (indices.size() == 1) return element(vector, indices[0]);
  const Type& type = vector_of(vector.layout().target(), indices.size());
  const std::uint64_t bits = vector.layout().target().size() * 8;
  vector.fetch();
  std::vector<Value> elements;
  Value::Contents contents{Bytes(type.size()), Bytes(type.size())};
  for (const std::int64_t index : indices) {
    const Value item = element_or_padding(vector, index);
    if (item.is_partly_absent()) {
      set_bits(contents.missing, elements.size() * bits, bits);
      contents.absence = item.absence();
    } else {
      copy_bits(contents.bytes, elements.size() * bits, item.bytes(), 0, bits);
    }
    elements.push_back(item);
  }
  const Value result = Value::of(type, std::move(contents), vector.viewpoint());
  if (!vector.is_assignable()) return result;
  const auto write = [elements, bits](std::uint64_t first, std::uint64_t count, ByteView bytes) {
    if (first % bits != 0 || count % bits != 0)
      throw Error(ErrorKind::Usage, "Left operand of assignment is not an lvalue.");
    for (std::uint64_t i = 0; i < count / bits && first / bits + i < elements.size(); ++i)
      if (const Value& item = elements[first / bits + i]; item.is_assignable())
        item.assign(bytes.subspan(i * bits / 8, bits / 8));
  };
  return result.stored_by(write, vector.is_in_debugger());
}

}  // namespace lanedb
