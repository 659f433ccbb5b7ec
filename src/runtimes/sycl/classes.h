#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "values/value.h"

// Telling SYCL's classes apart, and making values of them.
namespace lanedb::sycl {

using Arguments = std::span<const Value>;
// One number for each dimension, in SYCL's order: the last varies fastest.
using Coordinates = std::vector<std::uint64_t>;

constexpr std::string_view kNamespace = "sycl::_V1::";

// "id", "accessor", "half": without namespaces and template arguments. Empty if it is not SYCL's.
std::string_view class_of(const Type& type);
// Of id, range, item and the others whose first template argument is that.
std::size_t dimensions_of(const Type& type);
// "sycl::_V1::id<2>"
std::string class_name(std::string_view name, std::size_t dimensions);
// "int", "sycl::_V1::half", "sycl::_V1::vec<float, 4>"
std::string element_name(const Type& type);

// The array within an id or a range.
Value components(const Value& id);
Coordinates coordinates_of(const Value& id);
// `name` is "id" or "range".
Value make_id(std::string_view name, const Coordinates& coordinates);
// "5" or "{2, 3}"
std::string format_coordinates(const Coordinates& coordinates);
std::uint64_t product(const Coordinates& range);
std::uint64_t linear_index(const Coordinates& id, const Coordinates& range);

// The number in a half or a bfloat16, or the SIMD vector in a vec. Absent for any other class.
std::optional<Value> builtin_form(const Value& value);

}  // namespace lanedb::sycl
