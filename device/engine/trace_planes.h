// What a trace knows of the planes that it has read and written, and which of them are in vector registers.
// Every write goes to memory at once, so a trace can be left after any operation.
#pragma once

#include <array>
#include <cstddef>

#include "device/engine/machine.h"
#include "device/engine/x86.h"

namespace lanedb::engine::trace {

// What a trace keeps in the registers that calls preserve. The frame is the one that it was entered in.
constexpr x86::Register machine_register = x86::rbx;
constexpr x86::Register thread_register = x86::r12;
constexpr x86::Register stack_register = x86::r15;
constexpr x86::Register frame_register = x86::rbp;
constexpr x86::Register kept_register = x86::r14;     // the origins that are kept for that frame
constexpr x86::Register depth_register = x86::r13;    // the number of frames up to that one
constexpr x86::Register scratch_register = x86::rsi;  // loaded where it is needed

constexpr x86::Memory in_machine(std::size_t offset) {
  return {machine_register, static_cast<std::int64_t>(offset)};
}

constexpr x86::Memory in_thread(std::size_t offset) {
  return {thread_register, static_cast<std::int64_t>(offset)};
}

// What a plane holds in the active lanes. Planes with equal facts are equal there.
struct Fact {
  enum class Kind : std::uint8_t {
    Unknown,  // `number` tells it from others
    Number,
    Address,  // the low half of the address of byte `number` of the frame
    Origin,   // `number`, with the frame's depth added
    Seal,
  };

  Kind kind = Kind::Unknown;
  bool is_sealed = false;  // combined with the seal
  std::uint32_t number = 0;

  static Fact of(std::uint32_t number) { return {Kind::Number, false, number}; }
  bool is(Kind wanted) const { return kind == wanted && !is_sealed; }
  bool is_number() const { return is(Kind::Number); }
  Fact sealed() const { return {kind, true, number}; }
  bool operator==(const Fact&) const = default;
};

struct Plane {
  x86::Memory place;
  Fact fact;

  static Plane of(Fact fact) { return {{}, fact}; }
};

// Eight lanes in a register. It lasts until a dozen others have been made since it was last used.
struct Vector {
  unsigned number;
  std::uint32_t serial;
};

class Planes {
 public:
  Planes(x86::Assembler& code, std::uint32_t*& constants, unsigned width, bool has_all_lanes)
      : code_(code), constants_(constants), width_(width), has_all_lanes_(has_all_lanes) {}

  unsigned chunks() const { return width_ / 8; }
  x86::Memory next(x86::Memory place, std::int64_t planes = 1) const { return place + 4 * planes * width_; }

  // An operation takes all its inputs before its first output.
  Plane input(x86::Memory place);
  Plane output(x86::Memory place);
  void learn(const Plane& plane) { entry_for(plane.place) = {plane, era_}; }
  Vector read(const Plane& plane, unsigned chunk);
  void write(const Plane& plane, unsigned chunk, Vector value);
  void copy(x86::Memory to, const Plane& from);
  void copy_sealed(x86::Memory to, const Plane& from);

  // For memory that is no plane.
  Vector load(x86::Instruction instruction, x86::Memory from);
  void store(x86::Memory to, Vector value) { code_.vector(x86::vmovdqa_store, use(value), 0, to); }
  void take_first_lane(x86::Register to, Vector from) { code_.take_first_lane(to, use(from)); }

  Vector constant(std::uint32_t number) { return uniform(Fact::of(number)); }
  Vector seal() { return uniform({Fact::Kind::Seal}); }
  Vector active_lanes(unsigned chunk);
  Vector apply(x86::Instruction instruction, Vector a);
  Vector apply(x86::Instruction instruction, Vector a, Vector b);
  Vector apply(x86::Instruction instruction, Vector a, Vector b, unsigned immediate);
  Vector shift(x86::Shift how, Vector a, unsigned count);
  Vector odd_lanes(Vector a);  // each in the even lane below it too
  Vector swap_middle_quarters(Vector a);
  Vector blend(Vector if_clear, Vector if_set, Vector signs);
  Vector fused(x86::Instruction instruction, Vector a, Vector b, Vector c);
  // Clears the zero flag if `value` is not zero in some active lane.
  template <typename Chunk>
  void test_active(Chunk value) {
    Vector all{};
    for (unsigned chunk = 0; chunk < chunks(); ++chunk) {
      Vector part = value(chunk);
      if (!has_all_lanes_) part = apply(x86::vpand, part, active_lanes(chunk));
      all = chunk == 0 ? part : apply(x86::vpor, all, part);
    }
    code_.vector(x86::vptest, use(all), 0, use(all));
  }

  // The frame's base, plus an offset.
  void load_address(x86::Assembler& code, x86::Register to, std::uint32_t offset) const;
  void forget_registers() { registers_ = {}; }
  void forget_facts() { ++era_; }
  // If so, the code is wrong and must not be run.
  bool has_lost_a_vector() const { return has_lost_a_vector_; }

 private:
  struct Entry {
    Plane plane;
    std::uint32_t era;
  };
  struct Held {
    Fact fact;  // as it is made, it equals that of no plane
    unsigned chunk = 0;
    std::uint32_t serial = 0;
    std::uint32_t last_use = 0;
  };

  Entry& entry_for(x86::Memory place);
  Vector fresh();
  unsigned use(Vector vector);
  std::optional<Vector> find(Fact fact, unsigned chunk);
  Vector label(Vector vector, Fact fact, unsigned chunk);
  Vector uniform(Fact fact);
  Vector make_uniform(Fact fact);

  x86::Assembler& code_;
  std::uint32_t*& constants_;  // free room, near the code
  unsigned width_;
  bool has_all_lanes_;
  std::array<Entry, 1021> entries_{};  // a plane that collides with another is forgotten
  std::array<Held, 16> registers_{};
  std::uint32_t era_ = 1;
  std::uint32_t last_unknown_ = 1;  // 1 stands for the mask of active lanes
  std::uint32_t clock_ = 0;
  bool has_lost_a_vector_ = false;
};

}  // namespace lanedb::engine::trace
