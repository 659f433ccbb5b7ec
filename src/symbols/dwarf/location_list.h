#pragma once

#include <optional>

#include "symbols/dwarf/die.h"
#include "symbols/location.h"

namespace lanedb::dwarf {

class DwarfInfo;

// Reads an attribute that is an expression or a location list. `entry` is that of the function around it,
// where an empty range still counts: GCC describes arguments so that the first instruction overwrites.
Location read_location(const DwarfInfo& info, const Attribute& attribute,
                       std::optional<FileAddress> entry = {});

}  // namespace lanedb::dwarf
