// Writes the few x86-64 and AVX2 instructions that compiled traces are made of.
#pragma once

#include <cstdint>

namespace lanedb::engine::x86 {

enum Register : std::uint8_t { rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r12 = 12, r13, r14, r15 };

struct Memory {
  Register base;
  std::int64_t offset;  // fits 32 bits

  Memory operator+(std::int64_t more) const { return {base, offset + more}; }
  bool operator==(const Memory&) const = default;
};

enum Size : bool { dword, qword };
enum class Arithmetic : std::uint8_t { Add = 0, And = 4, Subtract = 5, Compare = 7 };
enum class Condition : std::uint8_t {
  Below = 2,
  AboveEqual,
  Equal,
  NotEqual,
  BelowEqual,
  Above,
  LessEqual = 14
};

// A VEX encoding.
struct Instruction {
  std::uint8_t prefix;  // none, 66, F3 or F2
  std::uint8_t map;     // 0F, 0F38 or 0F3A, from 1
  std::uint8_t code;
  bool is_wide = false;
};

constexpr Instruction vmovdqa_load{1, 1, 0x6f}, vmovdqa_store{1, 1, 0x7f}, vpbroadcastd{1, 2, 0x58};
constexpr Instruction vmovdqu_load{2, 1, 0x6f};
constexpr Instruction vpaddd{1, 1, 0xfe}, vpsubd{1, 1, 0xfa}, vpmulld{1, 2, 0x40}, vpmuludq{1, 1, 0xf4};
constexpr Instruction vpand{1, 1, 0xdb}, vpandn{1, 1, 0xdf}, vpor{1, 1, 0xeb}, vpxor{1, 1, 0xef};
constexpr Instruction vpsllvd{1, 2, 0x47}, vpsrlvd{1, 2, 0x45}, vpsravd{1, 2, 0x46};
constexpr Instruction vpcmpeqd{1, 1, 0x76}, vpcmpgtd{1, 1, 0x66}, vptest{1, 2, 0x17};
constexpr Instruction vpminsd{1, 2, 0x39}, vpminud{1, 2, 0x3b}, vpmaxsd{1, 2, 0x3d}, vpmaxud{1, 2, 0x3f};
constexpr Instruction vpabsd{1, 2, 0x1e}, vpsignd{1, 2, 0x0a};
constexpr Instruction vpunpckldq{1, 1, 0x62}, vpunpckhdq{1, 1, 0x6a};
constexpr Instruction vaddps{0, 1, 0x58}, vmulps{0, 1, 0x59}, vsubps{0, 1, 0x5c}, vdivps{0, 1, 0x5e};
constexpr Instruction vaddpd{1, 1, 0x58}, vmulpd{1, 1, 0x59}, vsubpd{1, 1, 0x5c}, vdivpd{1, 1, 0x5e};
constexpr Instruction vsqrtps{0, 1, 0x51}, vcvtdq2ps{0, 1, 0x5b}, vmovmskps{0, 1, 0x50};
constexpr Instruction vfmadd213ps{1, 2, 0xa8}, vfmadd213pd{1, 2, 0xa8, true};
// These take a further byte.
constexpr Instruction vcmpps{0, 1, 0xc2}, vshufps{0, 1, 0xc6}, vpshufd{1, 1, 0x70}, vpblendd{1, 3, 0x02};
constexpr Instruction vblendvps{1, 3, 0x4a}, shift_dwords{1, 1, 0x72}, vpermq{1, 3, 0x00, true};
enum class Shift : std::uint8_t { Right = 2, RightSigned = 4, Left = 6 };

// Its user sees to it that there is room.
class Assembler {
 public:
  explicit Assembler(std::uint8_t* next) : next_(next) {}

  std::uint8_t* here() const { return next_; }
  void byte(unsigned value) { *next_++ = static_cast<std::uint8_t>(value); }

  // On 256 bits. `first` is 0 for an instruction with one source.
  void vector(Instruction instruction, unsigned to, unsigned first, unsigned second);
  void vector(Instruction instruction, unsigned to, unsigned first, Memory second);
  void broadcast(unsigned to, const std::uint32_t* nearby);
  void broadcast(unsigned to, Register from);
  void take_first_lane(Register to, unsigned from);

  void load(Size size, Register to, Memory from) { general(size, 0x8b, to, from); }
  void store(Size size, Memory to, Register from) { general(size, 0x89, from, to); }
  void store(Size size, Memory to, std::int32_t value);
  void address(Size size, Register to, Memory of) { general(size, 0x8d, to, of); }
  void move(Register to, Register from) { general(qword, 0x8b, to, from); }
  void move(Register to, const void* pointer);
  void load_if(Condition condition, Register to, Memory from);
  void apply(Arithmetic how, Size size, Register to, Register from);
  void apply(Arithmetic how, Size size, Register to, Memory from);
  void apply(Arithmetic how, Size size, Register to, std::int32_t value);
  void apply(Arithmetic how, Size size, Memory to, std::int32_t value);
  void multiply(Register to, Register from, std::int32_t factor);
  void shift_right(Register to, unsigned count);
  void test(Register value) { general(qword, 0x85, value, value); }

  void push(Register value);
  void pop(Register value);
  void jump(const std::uint8_t* target);
  void jump_if(Condition condition, const std::uint8_t* target);
  void jump(Register target) { general(dword, 0xff, 4, target); }
  void call(Register target) { general(dword, 0xff, 2, target); }
  void zero_upper_halves();
  void ret() { byte(0xc3); }

 private:
  void four_bytes(std::int64_t value);
  void distance_to(const void* target);
  void operand(unsigned reg, Memory memory);
  void vex(Instruction instruction, unsigned reg, unsigned first, unsigned base, bool is_256 = true);
  void opcode(Size size, unsigned code, unsigned reg, unsigned base);
  void general(Size size, unsigned code, unsigned reg, Memory memory);
  void general(Size size, unsigned code, unsigned reg, Register other);

  std::uint8_t* next_;
};

}  // namespace lanedb::engine::x86
