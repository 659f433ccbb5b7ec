#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>

#include "symbols/cubin/cubin.h"
#include "symbols/cubin/whereabouts.h"
#include "symbols/location.h"

namespace lanedb::dwarf {
class Die;
}

namespace lanedb {
class Module;
}

namespace lanedb::cubin {

// Null unless the module is a cubin with variables.
const Cubin* cubin_of(const Module& module);

// Turns the places that hold a variable's value into a location. The function must have a Flow.
struct Storage {
  struct Choice {
    HolderId id = 0;
    bool is_assignable = false;

    bool operator==(const Choice&) const = default;
  };

  const Cubin& cubin;
  const Code& function;
  std::set<HolderId> own;             // only these can be assigned to: the others merely have the same value
  std::optional<std::int64_t> depot;  // the offset of %SP from the frame base
  mutable std::map<Register, std::vector<Pc>> spill_stores;  // filled in when first needed

  // One that can be read at `pc`.
  std::optional<Choice> choose(const Holders& holders, std::uint64_t size, Pc pc) const;
  // Whether the program may yet read what it holds at `pc`.
  bool is_needed(HolderId id, Pc pc) const;
  bool is_in_lent_slot(HolderId id, Pc pc) const;
  // With the PTX register's name.
  LocationProgram describe(Choice choice) const;
  // With machine registers. Empty if none can be read.
  LocationProgram place(const Holders& holders, std::uint64_t size, Pc pc) const;
};

// A variable that lives in registers, or is loaded into one, as it moves through its function.
struct Followed {
  // Where it is in the frame, as wide as the register or slot.
  struct Home {
    LocationProgram program;
    std::uint64_t size = 0;
  };

  Storage storage;
  Whereabouts whereabouts;

  // All that an assignment at `pc` must change. Empty if the program would not use the new value.
  std::vector<Home> homes(Pc pc, std::uint64_t size) const;
};

// For a number or pointer of C++. Absent if it lives in memory, or cannot be followed.
std::optional<Followed> follow(const Cubin& cubin, const Code& function, const Description& description);

// Where the function at `pc` keeps its first argument, which must be a pointer. Empty if it no longer does.
LocationProgram place_first_argument(const Module& module, Pc pc);

// A cubin's DWARF names PTX registers, and gives the space of an address in an attribute of its own. This
// turns `location`, as read from `variable`, into machine registers and addresses with spaces. `owner` is any
// address in the variable's function.
Location place_variable(const Cubin& cubin, const dwarf::Die& variable, Location location, std::uint64_t size,
                        Pc owner, const Variable* described = nullptr);

}  // namespace lanedb::cubin
