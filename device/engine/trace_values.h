// Compiles the operations that only move and compute planes.
#pragma once

#include "device/engine/forms.h"
#include "device/engine/trace_planes.h"

namespace lanedb::engine::trace {

// Finds operands, in whichever frame the trace has got to.
class Operands {
 public:
  Operands(Planes& planes, const Code& code, const std::uint8_t* scratch)
      : planes_(planes), code_(code), scratch_(scratch) {}

  Planes& planes() const { return planes_; }
  unsigned width() const { return code_.width; }
  x86::Memory place(Operand operand, unsigned plane = 0) const;
  Plane input(Operand operand, unsigned plane = 0) const;
  Plane output(Operand operand, unsigned plane = 0) const { return planes_.output(place(operand, plane)); }
  void set(Operand operand, unsigned plane, const Plane& from) const {
    planes_.copy(place(operand, plane), from);
  }

  std::uint32_t frame_offset = 0;  // from the frame that the trace was entered in, in bytes of one lane

 private:
  Planes& planes_;
  const Code& code_;
  const std::uint8_t* scratch_;
};

// The most planes that one operation moves without calling its handler.
constexpr std::uint64_t most_planes = 96;

// Each gives false, having written no code, if the operation's handler must be called.
bool compile_arithmetic(const Operands& operands, const Op& op, const Meaning& meaning);
bool compile_move(const Operands& operands, const Op& op, const Meaning& meaning);

// The field of `bits` at bit `shift` of a dword.
void extract_field(Planes& planes, x86::Memory to, const Plane& from, unsigned shift, unsigned bits);
void insert_field(Planes& planes, x86::Memory to, const Plane& from, unsigned shift, unsigned bits);

}  // namespace lanedb::engine::trace
