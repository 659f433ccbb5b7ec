#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "expr/extension.h"

// Python's attributes, subscripts, comparisons and a few functions, for Numba's values. Each gives nothing
// for any other value.
namespace lanedb::numba {

std::optional<Value> attribute(const Value& object, std::string_view name);
std::vector<std::string> attribute_names(const Type& type);
std::optional<Value> subscript(const Value& object, std::span<const Subscript> subscripts);
// sum, min, max, mean, any and all of an array.
std::optional<Value> reduce(const Value& object, std::string_view name);
// Comparisons, also of strings, tuples and None, and the operators in which Python differs from C: / and %.
std::optional<Value> operate(Operator op, const Value& left, const Value& right);

std::optional<Value> operate(Operator op, const Value& operand);

bool is_python_function(std::string_view name);
std::optional<Value> call_python_function(std::string_view name, std::span<const Value> arguments);

}  // namespace lanedb::numba
