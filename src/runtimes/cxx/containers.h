#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string_view>

#include "values/value.h"

// libstdc++'s containers, read from their members. Garbage gives Error(BadInput) or Error(Memory).
namespace lanedb::cxx {

enum class ContainerKind { String, Vector, Array, View, Deque, List, Set, Map };

struct Container {
  std::string_view name;  // "std::vector"
  ContainerKind kind = ContainerKind::Vector;
  std::uint64_t size = 0;
  std::optional<std::uint64_t> capacity;
  std::optional<Value> data;  // points to the first element, if they lie side by side
  // A map's elements are pairs. Quickest in ascending order.
  std::function<Value(std::uint64_t index)> at;
};

std::span<const std::string_view> container_names();
// Absent if it is none of those.
std::optional<Container> read_container(const Value& value);

// What an iterator of a list, deque, set or map refers to. Absent if it is none of those.
std::optional<Value> iterator_target(const Value& iterator);

// Throws if the debug information lacks it.
const Type& template_type(const Type& type, std::size_t index);

}  // namespace lanedb::cxx
