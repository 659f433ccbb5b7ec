#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "expr/extension.h"
#include "runtimes/numba/numba_type.h"

namespace lanedb::numba {

struct Axis {
  std::int64_t extent = 0;
  std::int64_t stride = 0;  // in bytes

  // Where its element `index` lies, from its first.
  std::uint64_t offset(std::int64_t index) const { return static_cast<std::uint64_t>(index) * stride; }
};

// An array's header. Its elements stay in the program.
struct ArrayView {
  const NumbaType* item = nullptr;
  Address data;
  std::vector<Axis> axes;
  Viewpoint viewpoint;

  // Of an Array, Buffer or NestedArray. Throws if the header is absent or makes no sense.
  static ArrayView of(const Value& array, const NumbaType& type);

  std::uint64_t size() const;
  // Counting in C's order.
  Value flat_element(std::uint64_t index) const;
  ArrayView field(const Field& field) const;
  // NumPy's basic indexing: an element, which can be assigned to, or else an array.
  Value index(const Value& array, std::span<const Subscript> subscripts) const;
  Value to_value() const;
};

// Python's rules for `[index]`, which counts from the end if it is negative, and for `[start:stop:step]`.
std::int64_t resolve_index(const Value& object, const Value& index, std::uint64_t size);
struct SliceRange {
  std::int64_t start = 0;
  std::int64_t step = 1;
  std::int64_t count = 0;
};
SliceRange resolve_slice(const Subscript& slice, std::int64_t size);

// A tuple of int64.
Value make_extents(const std::vector<std::int64_t>& numbers);

}  // namespace lanedb::numba
