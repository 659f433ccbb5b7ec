// Compiles the commonest accesses to global and local memory: all lanes side by side, or all at one address.
#pragma once

#include "device/engine/access.h"
#include "device/engine/trace_values.h"

namespace lanedb::engine::trace {

// It guesses from the operation's last run. Where the guess is wrong, the operation's handler is called.
class RowAccess {
 public:
  RowAccess(const Operands& operands, x86::Assembler& line, const Op& op, const Meaning& meaning);

  // Provided that all lanes are active.
  bool is_likely() const;
  unsigned bytes() const { return op_.pattern.is_uniform ? size_ : size_ * operands_.width(); }

  // These come in this order. The first two jump away unless the access is as guessed, and inside the window.
  void check_pattern(const std::uint8_t* otherwise);
  void find_in(const Window* window, const std::uint8_t* otherwise);
  void carry_out();

 private:
  void load();
  void add_to_read_sum(const Plane& low, const Plane& high);

  const Operands& operands_;
  Planes& planes_;
  x86::Assembler& line_;
  const Op& op_;
  Form form_;
  unsigned size_;
  Plane low_;
  Plane high_;
};

}  // namespace lanedb::engine::trace
