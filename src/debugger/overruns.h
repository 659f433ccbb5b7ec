#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "target/buffers.h"
#include "values/value.h"

namespace lanedb {

// A read that has left a device's buffer. The memory there can usually be read, and looks like data.
struct Overrun {
  Buffer buffer;
  std::uint64_t address = 0;  // of the first byte outside

  // "past the end of a buffer of 256 bytes"
  std::string place() const;
};

// The buffers of a target, for as long as it stays stopped.
class Overruns {
 public:
  // `target` may be null.
  explicit Overruns(Target* target);

  // False if the target knows of no buffers.
  bool can_find() const { return source_ != nullptr; }
  // Only what lies near a buffer counts: an expression may also read the host's own variables.
  std::optional<Overrun> find(MemoryRange read);
  // In what an expression has read on the way, and then in its result.
  std::optional<Overrun> find(std::span<const MemoryRange> reads, const Value& result);

 private:
  const std::vector<Buffer>& sorted();

  Buffers* source_;
  std::optional<std::vector<Buffer>> sorted_;  // and disjoint
};

}  // namespace lanedb
