#pragma once

#include <compare>
#include <cstdint>

namespace lanedb {

// Which memory an address refers to. A host process has only Generic.
enum class Space : std::uint8_t {
  Generic,    // the flat space: host memory and a device's global memory
  Private,    // one lane's own memory
  Local,      // shared by a work-group (@slm)
  Constant,   // read-only device memory
  Parameter,  // a launch's arguments
};

struct Address {
  Space space = Space::Generic;
  std::uint64_t offset = 0;

  Address operator+(std::uint64_t bytes) const { return {space, offset + bytes}; }
  bool operator==(const Address&) const = default;
};

inline Address generic_address(std::uint64_t offset) {
  return {Space::Generic, offset};
}

// The run-time address of an instruction in one target.
using Pc = std::uint64_t;

struct PcRange {
  Pc begin = 0;
  Pc end = 0;  // exclusive

  bool contains(Pc pc) const { return begin <= pc && pc < end; }
  bool operator==(const PcRange&) const = default;
};

// An address as a module's file states it, before the module is placed in memory.
enum class FileAddress : std::uint64_t {};

}  // namespace lanedb
