#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/bytes.h"

namespace lanedb::native {

// The address space of a process, live or stored.
class ReadableMemory {
 public:
  // Returns how many bytes from the start were read.
  virtual std::size_t read(std::uint64_t address, MutableByteView bytes) const = 0;
  // As many of `size` bytes as can be read.
  Bytes read_some(std::uint64_t address, std::size_t size) const;
  std::string read_string(std::uint64_t address) const;

  template <typename T = std::uint64_t>
  std::optional<T> get(std::uint64_t address) const {
    T value{};
    return read(address, mutable_view_of(value)) == sizeof value ? std::optional(value) : std::nullopt;
  }

 protected:
  ~ReadableMemory() = default;
};

}  // namespace lanedb::native
