#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

namespace lanedb {

using Bytes = std::vector<std::uint8_t>;
using ByteView = std::span<const std::uint8_t>;
using MutableByteView = std::span<std::uint8_t>;

// Every target is little-endian, as the host is. Missing bytes read as zero.
template <typename T>
T load(ByteView bytes) {
  T value{};
  if (!bytes.empty()) std::memcpy(&value, bytes.data(), std::min(sizeof value, bytes.size()));
  return value;
}

template <typename T>
ByteView view_of(const T& value) {
  return {reinterpret_cast<const std::uint8_t*>(&value), sizeof value};
}

template <typename T>
MutableByteView mutable_view_of(T& value) {
  return {reinterpret_cast<std::uint8_t*>(&value), sizeof value};
}

template <typename T>
Bytes bytes_of(const T& value) {
  const ByteView view = view_of(value);
  return {view.begin(), view.end()};
}

}  // namespace lanedb
