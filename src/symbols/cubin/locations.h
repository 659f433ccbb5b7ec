#pragma once

#include <cstdint>

#include "symbols/cubin/cubin.h"
#include "symbols/location.h"

namespace lanedb::dwarf {
class Die;
}

namespace lanedb::cubin {

// A cubin's DWARF names PTX registers, and gives the space of an address in an attribute of its own. This
// turns `location`, as read from `variable`, into machine registers and addresses with spaces. `owner` is any
// address in the variable's function.
Location place_variable(const Cubin& cubin, const dwarf::Die& variable, Location location, std::uint64_t size,
                        Pc owner);

}  // namespace lanedb::cubin
