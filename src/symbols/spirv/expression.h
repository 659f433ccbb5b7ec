#pragma once

#include <cstdint>

#include "symbols/location.h"
#include "symbols/spirv/record.h"

namespace lanedb::spirv {

// Some of a variable's bits, and where they are.
struct Fragment {
  std::uint64_t offset = 0;
  std::uint64_t bits = 0;
  LocationProgram program;  // empty if they are lost

  bool operator==(const Fragment& other) const;
};

// What a DebugDeclare or a DebugValue says of a variable of this size. Whatever could read wrongly is lost
// instead.
Fragment lower_binding(const Module& module, const Record& binding, std::uint64_t variable_bits);
LocationProgram lower_global(const Module& module, const Record& variable, std::uint64_t variable_bits);

// The variable or parameter that a pointer is a cast of, or else the pointer itself.
Id without_casts(const Module& module, Id pointer);

}  // namespace lanedb::spirv
