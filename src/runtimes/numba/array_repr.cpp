#include "runtimes/numba/array_repr.h"

#include <algorithm>

#include "base/error.h"
#include "base/interrupt.h"
#include "runtimes/numba/element_format.h"

namespace lanedb::numba {
namespace {

constexpr std::string_view kPrefix = "array(";
constexpr std::size_t kLineWidth = 75;
constexpr std::uint64_t kThreshold = 1000;
constexpr std::int64_t kEdgeItems = 3;
constexpr std::uint64_t kMaxShown = 1 << 20;
constexpr std::uint64_t kMaxBytes = 1 << 26;

// In characters, not in bytes of UTF-8.
std::size_t width_of(std::string_view text) {
  return std::count_if(text.begin(), text.end(), [](char c) { return (c & 0xc0) != 0x80; });
}

class ArrayText {
 public:
  ArrayText(const ArrayView& array, const PrintOptions& options)
      : array_(array), is_summarized_(array.size() > std::clamp(options.elements, kThreshold, kMaxShown)) {
    std::uint64_t count = 1;
    for (const Axis& axis : array.axes) count *= shown(axis);
    if (count > kMaxShown || count * array.item->size() > kMaxBytes)
      throw Error(ErrorKind::Usage, "The array has too many elements to show; index or slice it.");
    if (count > 0) read(0, array.data);
    format(count, options);
  }

  bool is_summarized() const { return is_summarized_; }
  std::string text() {
    if (cells_.empty()) return "[]";
    if (array_.axes.empty()) return cells_[0] == " True" ? "True" : cells_[0];
    return lay_out(0, std::string(kPrefix.size() + 1, ' '), kLineWidth - 1);
  }

 private:
  bool has_gap(const Axis& axis) const { return is_summarized_ && axis.extent > 2 * kEdgeItems; }
  std::int64_t shown(const Axis& axis) const { return has_gap(axis) ? 2 * kEdgeItems : axis.extent; }

  void read_run(Address address, std::size_t size) {
    bytes_.resize(bytes_.size() + size);
    array_.viewpoint.read(address, MutableByteView(bytes_).last(size));
  }

  void read(std::size_t depth, Address address) {
    const std::uint64_t size = array_.item->size();
    if (depth == array_.axes.size()) return read_run(address, size);
    check_interrupt();
    const Axis& axis = array_.axes[depth];
    if (depth + 1 == array_.axes.size() && !has_gap(axis) && axis.offset(1) == size)
      return read_run(address, axis.offset(axis.extent));
    for (std::int64_t i = 0; i < shown(axis); ++i)
      read(depth + 1, address + axis.offset(i < kEdgeItems ? i : i + axis.extent - shown(axis)));
  }

  void format(std::uint64_t count, const PrintOptions& options) {
    const NumbaType& item = *array_.item;
    std::vector<ByteView> elements;
    for (std::size_t i = 0; i < count; ++i)
      elements.push_back(ByteView(bytes_).subspan(i * item.size(), item.size()));
    if (options.format == 0) {
      cells_ = format_elements(item, elements);
      return;
    }
    for (const ByteView element : elements)
      cells_.push_back(format_nested(Value::of(*item.type, Bytes(element.begin(), element.end())), options));
  }

  // The first line of the result has no indentation: it follows the brackets that open before it.
  std::string lay_out(std::size_t depth, const std::string& indent, std::size_t width) {
    const Axis& axis = array_.axes[depth];
    const std::size_t inner_axes = array_.axes.size() - depth - 1;
    const std::int64_t count = shown(axis) + (has_gap(axis) ? 1 : 0);
    std::string text = "[";
    std::size_t column = indent.size();
    for (std::int64_t i = 0; i < count; ++i) {
      const bool is_gap = has_gap(axis) && i == kEdgeItems;
      const std::string part = is_gap            ? "..."
                               : inner_axes == 0 ? cells_[next_++]
                                                 : lay_out(depth + 1, indent + " ", width - 1);
      if (i > 0 && (inner_axes > 0 || column + 2 + width_of(part) + 1 > width)) {
        text += "," + std::string(std::max<std::size_t>(inner_axes, 1), '\n') + indent;
        column = indent.size();
      } else if (i > 0) {
        text += ", ";
        column += 2;
      }
      text += part;
      column += width_of(part);
    }
    return text + "]";
  }

  const ArrayView& array_;
  bool is_summarized_;
  Bytes bytes_;
  std::vector<std::string> cells_;
  std::size_t next_ = 0;
};

}  // namespace

std::string array_repr(const ArrayView& array, const PrintOptions& options) {
  ArrayText elements(array, options);
  const std::string text = std::string(kPrefix) + elements.text();
  const bool is_empty = array.size() == 0;
  std::string notes;
  if (elements.is_summarized() || (is_empty && array.axes.size() != 1)) {
    std::vector<std::string> extents;
    for (const Axis& axis : array.axes) extents.push_back(std::to_string(axis.extent));
    notes = "shape=" + tuple_text(extents);
  }
  if (is_empty || !is_default_dtype(*array.item))
    notes += (notes.empty() ? "dtype=" : ", dtype=") + dtype_text(*array.item);
  if (notes.empty()) return text + ")";
  const std::size_t last_line = width_of(std::string_view(text).substr(text.rfind('\n') + 1));
  const bool fits = last_line + 2 + width_of(notes) + 1 <= kLineWidth;
  return text + (fits ? ", " : ",\n" + std::string(kPrefix.size(), ' ')) + notes + ")";
}

}  // namespace lanedb::numba
