#pragma once

#include <span>
#include <string_view>

#include "symbols/spirv/body.h"

namespace lanedb::spirv {

// Numba splits a Python variable into versions (`total`, `total$2`), and wipes each with zeros after its last
// use.
struct Version {
  Id record = 0;
  std::uint64_t bits = 0;
  std::span<const Body::Binding> bindings;
};

std::string_view python_name(std::string_view version_name);
// Gives a version a location only where it holds the variable's current value.
Location locate_version(const Module& module, const Body& body, std::span<const Version> versions,
                        const Version& wanted);

}  // namespace lanedb::spirv
