#pragma once

#include <optional>

#include "base/bytes.h"

namespace lanedb::dwarf {

// libdw finds each unit by the length of the one before, so one bad header would hide all that follow it.
// This mends such headers in our copy of .debug_info: a wrong length is corrected, and anything else becomes
// an empty unit. Returns the offset of the first that was damaged.
std::optional<std::uint64_t> mend_unit_headers(MutableByteView entries, std::uint64_t abbreviations_size);

}  // namespace lanedb::dwarf
