#pragma once

#include <functional>
#include <vector>

#include "device/engine/linker.h"

namespace lanedb::engine {

// Works out the ids that are defined outside functions: constants, constant expressions and addresses.
class Constants {
 public:
  using AddressOf = std::function<std::uint64_t(Symbol variable)>;

  Constants(Unit& unit, AddressOf address_of) : unit_(unit), address_of_(std::move(address_of)) {}

  // The bits of each of its scalars.
  std::vector<std::uint64_t> scalars(spirv::Id id) const { return scalars(id, 0); }
  // Writes it to memory that is full of zeros.
  void store(spirv::Id id, MutableByteView memory, int depth = 0) const;

 private:
  std::vector<std::uint64_t> scalars(spirv::Id id, int depth) const;
  std::uint64_t scalar(spirv::Id id, int depth) const;
  std::vector<std::uint64_t> evaluate(const spirv::Instruction& expression, int depth) const;
  std::uint64_t evaluate_access_chain(std::span<const spirv::Id> operands, bool has_element, int depth) const;

  Unit& unit_;
  AddressOf address_of_;
  mutable std::uint64_t fuel_ = 1 << 27;  // shared subexpressions could otherwise take exponential time
};

// Throws for a type whose scalars do not fit two planes.
void require_supported_width(const spirv::Type& scalar);

}  // namespace lanedb::engine
