#pragma once

#include <optional>
#include <span>
#include <vector>

#include "values/value.h"

namespace lanedb {

// One function that a call might mean.
struct Candidate {
  const Type* type = nullptr;
  std::optional<Value> object;  // `*this`, as the class that declares the method
  const Type* owner = nullptr;  // that class
  const Method* method = nullptr;
  std::optional<Pc> entry;  // if it is known already
};

// The candidate that the arguments fit best, by C++'s ranking of conversions; the first among equals. Null if
// none takes them.
const Candidate* best_overload(std::span<const Candidate> candidates, std::span<const Value> arguments);

// The methods of this name in the nearest class that has any, from the object's own towards its bases.
std::vector<Candidate> find_methods(const Value& object, std::string_view name);

}  // namespace lanedb
