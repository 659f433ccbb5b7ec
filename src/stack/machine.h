#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "base/address.h"
#include "base/bytes.h"
#include "symbols/location.h"

// The stack machine that runs location programs.
namespace lanedb {

using Bits128 = __uint128_t;

struct MachineValue {
  Bits128 bits = 0;
  const Type* type = nullptr;  // null for an address-sized integer
  Space space = Space::Generic;

  std::uint64_t word() const { return static_cast<std::uint64_t>(bits); }
  Address address() const { return {space, word()}; }
  Bytes bytes() const;
};

// What a program can ask of the world. Nothing means that the answer is lost.
class MachineEnvironment {
 public:
  virtual ~MachineEnvironment() = default;

  // Throws Error(Memory).
  virtual Bytes read_memory(Address address, std::size_t size) const = 0;
  virtual std::optional<Bytes> read_register(Register id) const = 0;
  virtual std::uint64_t bias() const = 0;
  virtual std::optional<Address> cfa() const { return {}; }
  // The frame base plus an offset.
  virtual std::optional<Address> frame_address(std::uint64_t /*offset*/) const { return {}; }
  virtual std::optional<Address> thread_local_address(std::uint64_t /*offset*/) const { return {}; }
  // For Op::EntryValue and Op::Parameter.
  virtual std::optional<MachineValue> entry_value(const Operation& /*operation*/) const { return {}; }
};

struct MachineResult {
  MachineValue top;
  // InRegister, StackValue, Literal or ImplicitPointer; null if `top` is the value's address.
  const Operation* ending = nullptr;
};

// Runs the operations from `begin` to `end`, which hold no Op::Piece. Gives nothing if they need something
// that is lost, or are malformed or endless.
std::optional<MachineResult> run_machine(const LocationProgram& program, std::size_t begin, std::size_t end,
                                         const MachineEnvironment& environment,
                                         std::optional<MachineValue> initial = {});
// For a whole program that computes a number; one that names a register gives that register's contents.
std::optional<MachineValue> compute(const LocationProgram& program, const MachineEnvironment& environment,
                                    std::optional<MachineValue> initial = {});

}  // namespace lanedb
