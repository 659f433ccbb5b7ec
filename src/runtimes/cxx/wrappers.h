#pragma once

#include <optional>
#include <vector>

#include "values/value.h"

// libstdc++'s types that hold one value or a few. Each function needs a value of its own type.
namespace lanedb::cxx {

// Absent if it is empty.
std::optional<Value> optional_content(const Value& optional);
// Whether or not it holds anything.
Value optional_storage(const Value& optional);
std::vector<Value> tuple_elements(const Value& tuple);

struct Alternative {
  std::uint64_t index = 0;
  Value value;
};
// Absent if it is valueless.
std::optional<Alternative> variant_content(const Value& variant);

bool is_shared_pointer(const Type& type);
// Of a unique_ptr, shared_ptr or weak_ptr. Absent for any other type.
std::optional<Value> held_pointer(const Value& value);

struct UseCounts {
  std::int64_t strong = 0;
  std::int64_t weak = 0;
};
// Absent if it owns nothing.
std::optional<UseCounts> use_counts(const Value& shared_pointer);

// The number or pointer in an atomic, a complex, a reference_wrapper, a duration or a vector's iterator.
// Absent for any other type.
std::optional<Value> wrapped_value(const Value& value);

}  // namespace lanedb::cxx
