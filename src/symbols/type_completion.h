#pragma once

#include <cstdint>

namespace lanedb {

class Type;

// How Type::resolved() finds a definition outside the declaration's own module. ModuleList installs it.
struct TypeCompletion {
  const Type* (*find_definition)(const Type& declaration) = nullptr;
  std::uint64_t generation = 1;  // a search that failed is repeated only once this has changed
};

TypeCompletion& type_completion();

}  // namespace lanedb
