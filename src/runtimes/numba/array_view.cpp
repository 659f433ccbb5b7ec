#include "runtimes/numba/array_view.h"

#include <algorithm>

#include "base/error.h"
#include "values/convert.h"
#include "values/parts.h"

namespace lanedb::numba {
namespace {

void append(Bytes& bytes, std::uint64_t word) {
  const ByteView view = view_of(word);
  bytes.insert(bytes.end(), view.begin(), view.end());
}

void add_nested_axes(const NumbaType& nested, ArrayView& view) {
  auto stride = static_cast<std::int64_t>(nested.size());
  for (const std::uint64_t extent : nested.shape) {
    stride /= static_cast<std::int64_t>(std::max<std::uint64_t>(extent, 1));
    view.axes.push_back({static_cast<std::int64_t>(extent), stride});
  }
  view.item = &nested.item();
}

void check_header(const Value& array, const ArrayView& view) {
  constexpr Int128 kAddressSpace = Int128{1} << 47;
  const std::optional<Value> count = find_member(array, "nitems");
  if (count && !view.axes.empty()) {
    count->fetch();
    if (!count->is_partly_absent() && to_unsigned(*count) != view.size())
      throw Error(ErrorKind::BadInput, "The array's shape is damaged.");
  }
  for (const Axis& axis : view.axes) {
    const Int128 reach = Int128{axis.extent - 1} * axis.stride;
    if (reach > kAddressSpace || reach < -kAddressSpace)
      throw Error(ErrorKind::BadInput, "The array's strides are damaged.");
  }
}

}  // namespace

ArrayView ArrayView::of(const Value& array, const NumbaType& type) {
  ArrayView view{&type.item(), {}, {}, array.viewpoint()};
  if (type.kind == Kind::NestedArray) {
    if (!array.address())
      throw Error(ErrorKind::Usage, "Attempt to take address of value not located in memory.");
    view.data = *array.address();
    add_nested_axes(type, view);
    return view;
  }
  view.data = to_address(member(array, "data"));
  const Value shape = member(array, "shape");
  const Value strides = member(array, "strides");

  std::int64_t count = 1;
  for (std::size_t i = 0; i < type.rank; ++i) {
    const auto word = [i](const Value& list) {
      return to_unsigned(list.part(*int64_type().type, std::int64_t(i) * 8));
    };
    view.axes.push_back({static_cast<std::int64_t>(word(shape)), static_cast<std::int64_t>(word(strides))});
    if (view.axes[i].extent < 0 || __builtin_mul_overflow(count, view.axes[i].extent, &count))
      throw Error(ErrorKind::BadInput, "The array's shape is damaged.");
  }
  if (count > 0 && !array.viewpoint().is_type_only()) check_header(array, view);
  return view;
}

std::uint64_t ArrayView::size() const {
  std::uint64_t count = 1;
  for (const Axis& axis : axes) count *= axis.extent;
  return count;
}

Value ArrayView::flat_element(std::uint64_t index) const {
  std::uint64_t offset = 0;
  for (auto axis = axes.rbegin(); axis != axes.rend() && axis->extent > 0; ++axis) {
    offset += axis->offset(static_cast<std::int64_t>(index % axis->extent));
    index /= axis->extent;
  }
  return Value::at(*item->type, data + offset, viewpoint);
}

ArrayView ArrayView::field(const Field& field) const {
  ArrayView view{field.type, data + field.offset, axes, viewpoint};
  if (field.type->kind == Kind::NestedArray) add_nested_axes(*field.type, view);
  return view;
}

Value ArrayView::index(const Value& array, std::span<const Subscript> subscripts) const {
  if (subscripts.size() > axes.size())
    throw Error(ErrorKind::Usage, "Too many indices: the array is {}-dimensional, but {} were given.",
                axes.size(), subscripts.size());
  ArrayView view{item, data, {}, viewpoint};
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const Subscript subscript = i < subscripts.size() ? subscripts[i] : Subscript{};
    if (subscript.index) {
      view.data.offset += axes[i].offset(resolve_index(array, *subscript.index, axes[i].extent));
    } else {
      const SliceRange range = resolve_slice(subscript, axes[i].extent);
      view.data.offset += axes[i].offset(range.start);
      view.axes.push_back({range.count, static_cast<std::int64_t>(axes[i].offset(range.step))});
    }
  }
  return view.axes.empty() ? Value::at(*item->type, view.data, viewpoint) : view.to_value();
}

Value ArrayView::to_value() const {
  Bytes bytes(16);  // it has no owner
  for (const std::uint64_t word : {size(), item->size(), data.offset}) append(bytes, word);
  for (const Axis& axis : axes) append(bytes, axis.extent);
  for (const Axis& axis : axes) append(bytes, axis.stride);
  return Value::of(*array_type(*item, axes.size(), data.space).type, std::move(bytes), viewpoint);
}

std::int64_t resolve_index(const Value& object, const Value& index, std::uint64_t size) {
  if (!index.layout().is_integral()) throw Error(ErrorKind::Usage, "An index must be an integer.");
  const Int128 given = to_int128(index);
  const Int128 position = given < 0 ? given + size : given;
  if (position < 0 || position >= size) {
    check_index(object, static_cast<std::int64_t>(given), size);
    return 0;
  }
  return static_cast<std::int64_t>(position);
}

SliceRange resolve_slice(const Subscript& slice, std::int64_t size) {
  const std::int64_t step = slice.step.value_or(1);
  if (step == 0) throw Error(ErrorKind::Usage, "A slice's step cannot be zero.");
  const std::int64_t lowest = step > 0 ? 0 : -1;
  const std::int64_t highest = step > 0 ? size : size - 1;
  const auto place = [&](std::optional<std::int64_t> bound, std::int64_t otherwise) {
    return bound ? std::clamp(*bound < 0 ? *bound + size : *bound, lowest, highest) : otherwise;
  };
  const std::int64_t start = place(slice.start, step > 0 ? lowest : highest);
  const Int128 distance = Int128{place(slice.stop, step > 0 ? highest : lowest)} - start;
  const Int128 count = (distance + step + (step > 0 ? -1 : 1)) / step;
  return count > 0 ? SliceRange{start, step, static_cast<std::int64_t>(count)} : SliceRange{};
}

Value make_extents(const std::vector<std::int64_t>& numbers) {
  Bytes bytes;
  for (const std::int64_t number : numbers) append(bytes, number);
  return Value::of(*parse_numba_type(fmt::format("UniTuple(int64 x {})", numbers.size()))->type,
                   std::move(bytes));
}

}  // namespace lanedb::numba
