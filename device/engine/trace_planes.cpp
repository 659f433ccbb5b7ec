#include "device/engine/trace_planes.h"

#include <algorithm>
#include <bit>

namespace lanedb::engine::trace {

using namespace x86;
using Kind = Fact::Kind;

Planes::Entry& Planes::entry_for(Memory place) {
  return entries_[(static_cast<std::size_t>(place.offset) / 4 / width_ + std::size_t{place.base} * 397) %
                  entries_.size()];
}

Plane Planes::input(Memory place) {
  const Entry& entry = entry_for(place);
  return entry.era == era_ && entry.plane.place == place ? entry.plane : output(place);
}

Plane Planes::output(Memory place) {
  return (entry_for(place) = {{place, {Kind::Unknown, false, ++last_unknown_}}, era_}).plane;
}

Vector Planes::fresh() {
  auto* oldest = std::min_element(registers_.begin(), registers_.end(),
                                  [](const Held& a, const Held& b) { return a.last_use < b.last_use; });
  ++clock_;
  *oldest = {{}, 0, clock_, clock_};
  return {static_cast<unsigned>(oldest - registers_.begin()), clock_};
}

unsigned Planes::use(Vector vector) {
  Held& held = registers_[vector.number];
  has_lost_a_vector_ |= held.serial != vector.serial;
  held.last_use = ++clock_;
  return vector.number;
}

std::optional<Vector> Planes::find(Fact fact, unsigned chunk) {
  for (unsigned number = 0; number < registers_.size(); ++number) {
    if (registers_[number].fact != fact || registers_[number].chunk != chunk) continue;
    const Vector found{number, registers_[number].serial};
    use(found);
    return found;
  }
  return std::nullopt;
}

Vector Planes::label(Vector vector, Fact fact, unsigned chunk) {
  if (Held& held = registers_[use(vector)]; held.fact == Fact{}) {
    held.fact = fact;
    held.chunk = chunk;
  }
  return vector;
}

void Planes::load_address(Assembler& code, Register to, std::uint32_t offset) const {
  code.address(qword, to, {frame_register, std::int64_t{offset} * width_});
  code.apply(Arithmetic::Subtract, qword, to, stack_register);
  code.shift_right(to, std::countr_zero(width_));
}

Vector Planes::uniform(Fact fact) {
  const std::optional<Vector> found = find(fact, 0);
  return found ? *found : label(make_uniform(fact), fact, 0);
}

Vector Planes::make_uniform(Fact fact) {
  if (fact.is_sealed) {
    const Vector plain = uniform({fact.kind, false, fact.number});
    return apply(vpxor, plain, seal());
  }
  if (fact.kind != Kind::Number && fact.number != 0) {
    const Vector start = uniform({fact.kind});
    return apply(vpaddd, start, constant(fact.number));
  }
  const Vector made = fresh();
  if (fact.kind == Kind::Number) {
    *constants_ = fact.number;
    code_.broadcast(made.number, constants_++);
  } else if (fact.kind == Kind::Seal) {
    code_.vector(vpbroadcastd, made.number, 0, in_machine(offsetof(Machine, seal)));
  } else {
    fact.kind == Kind::Address ? load_address(code_, rax, 0)
                               : code_.multiply(rax, depth_register, depth_origin);
    code_.broadcast(made.number, rax);
  }
  return made;
}

Vector Planes::read(const Plane& plane, unsigned chunk) {
  if (plane.fact.kind != Kind::Unknown) return uniform(plane.fact);
  if (const std::optional<Vector> found = find(plane.fact, chunk)) return *found;
  return label(load(vmovdqa_load, plane.place + std::int64_t{32} * chunk), plane.fact, chunk);
}

Vector Planes::active_lanes(unsigned chunk) {
  return read({in_machine(offsetof(Machine, lane_masks)), {Kind::Unknown, false, 1}}, chunk);
}

void Planes::write(const Plane& plane, unsigned chunk, Vector value) {
  const Memory place = plane.place + std::int64_t{32} * chunk;
  label(value, plane.fact, chunk);
  if (!has_all_lanes_) {
    const Vector mask = active_lanes(chunk);
    const Vector merged = fresh();
    code_.vector(vmovdqa_load, merged.number, 0, place);
    code_.vector(vblendvps, merged.number, merged.number, use(value));
    code_.byte(use(mask) << 4);
    // It is of no further use, so its register is the next to be taken.
    registers_[merged.number].last_use = 0;
    return code_.vector(vmovdqa_store, merged.number, 0, place);
  }
  code_.vector(vmovdqa_store, use(value), 0, place);
}

void Planes::copy(Memory to, const Plane& from) {
  if (input(to).fact == from.fact) return;
  for (unsigned chunk = 0; chunk < chunks(); ++chunk) write({to, from.fact}, chunk, read(from, chunk));
  learn({to, from.fact});
}

void Planes::copy_sealed(Memory to, const Plane& from) {
  const Plane sealed{to, from.fact.sealed()};
  if (from.fact.kind != Kind::Unknown) return copy(to, sealed);
  for (unsigned chunk = 0; chunk < chunks(); ++chunk) {
    const Vector plain = read(from, chunk);
    write(sealed, chunk, apply(vpxor, plain, seal()));
  }
  learn(sealed);
}

Vector Planes::apply(Instruction instruction, Vector a) {
  const unsigned source = use(a);
  const Vector result = fresh();
  code_.vector(instruction, result.number, 0, source);
  return result;
}

Vector Planes::apply(Instruction instruction, Vector a, Vector b) {
  const unsigned first = use(a);
  const unsigned second = use(b);
  const Vector result = fresh();
  code_.vector(instruction, result.number, first, second);
  return result;
}

Vector Planes::apply(Instruction instruction, Vector a, Vector b, unsigned immediate) {
  const Vector result = apply(instruction, a, b);
  code_.byte(immediate);
  return result;
}

Vector Planes::shift(Shift how, Vector a, unsigned count) {
  if (count == 0) return a;
  const unsigned source = use(a);
  const Vector result = fresh();
  code_.vector(shift_dwords, static_cast<unsigned>(how), result.number, source);
  code_.byte(count);
  return result;
}

Vector Planes::odd_lanes(Vector a) {
  const Vector result = apply(vpshufd, a);
  code_.byte(0xf5);
  return result;
}

Vector Planes::swap_middle_quarters(Vector a) {
  const Vector result = apply(vpermq, a);
  code_.byte(0xd8);
  return result;
}

Vector Planes::load(Instruction instruction, Memory from) {
  const Vector loaded = fresh();
  code_.vector(instruction, loaded.number, 0, from);
  return loaded;
}

Vector Planes::blend(Vector if_clear, Vector if_set, Vector signs) {
  return apply(vblendvps, if_clear, if_set, use(signs) << 4);
}

Vector Planes::fused(Instruction instruction, Vector a, Vector b, Vector c) {
  const unsigned factor = use(b);
  const unsigned addend = use(c);
  const Vector result = apply(vmovdqa_load, a);
  code_.vector(instruction, result.number, factor, addend);
  return result;
}

}  // namespace lanedb::engine::trace
