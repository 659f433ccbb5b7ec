#pragma once

#include <cstdint>

namespace lanedb {

// Tells `max-value-size` to whatever must hold all of a value's bytes, as an assignment must. Printing needs
// only the start, so the default is small, and copies may always be larger than it.
void allow_copies_of(std::uint64_t size);

}  // namespace lanedb
