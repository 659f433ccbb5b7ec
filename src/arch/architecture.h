#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/address.h"
#include "base/bytes.h"
#include "base/ids.h"

namespace lanedb {

// What a register's bytes mean, which decides the type of `$name`.
enum class RegisterKind {
  Integer,      // signed
  Unsigned,     // masks and the like
  CodePointer,  // void (*)()
  DataPointer,  // void *
  Flags,        // see `flags`
  Float,        // 10 bytes are an x87 long double
  Vector,
};

// `info registers` lists General; `info all-registers` adds Float and Vector; System is shown only by name.
enum class RegisterGroup { General, Float, Vector, System };

struct RegisterFlag {
  std::string_view name;
  int bit = 0;
};

struct RegisterInfo {
  std::string name;
  Register id{};           // the DWARF number, where there is one
  std::uint32_t size = 0;  // in bytes
  RegisterKind kind = RegisterKind::Integer;
  RegisterGroup group = RegisterGroup::General;
  // A part, such as eax, is `size` bytes at `offset` in the register `id`. Listings leave parts out.
  bool is_part = false;
  std::uint32_t offset = 0;
  std::vector<RegisterFlag> flags;
};

enum class InstructionKind { Other, Call, Return, Jump, ConditionalJump, SystemCall, Trap };

struct Instruction {
  std::uint32_t size = 0;
  InstructionKind kind = InstructionKind::Other;
  std::optional<Pc> target;  // of a direct call or jump
  // The fixed address that a memory operand names, such as the slot that `jmp *0x2fe2(%rip)` reads.
  std::optional<std::uint64_t> memory;
};

enum class DisassemblyFlavor { Att, Intel };

// Gives "<main+4>" for an address, or "" if it has no name.
using AddressNamer = std::function<std::string(std::uint64_t)>;

// A kind of processor or device.
class Architecture {
 public:
  virtual ~Architecture() = default;

  // As `show architecture` prints it: "i386:x86-64".
  virtual std::string_view name() const = 0;

  // In the order of listings. A target lacks some (no AVX-512, say): reading one gives nothing.
  virtual std::span<const RegisterInfo> registers() const = 0;
  virtual Register pc_register() const = 0;
  virtual std::optional<Register> stack_register() const = 0;
  virtual std::optional<Register> frame_register() const = 0;
  // Whether a caller finds it unchanged after a call, unless call-frame information says otherwise.
  virtual bool is_callee_saved(Register id) const = 0;

  // `code` starts at `pc`, and should hold max_instruction_size() bytes where that many can be read.
  virtual std::uint32_t max_instruction_size() const = 0;
  // Absent if the bytes are no instruction.
  virtual std::optional<Instruction> decode(Pc pc, ByteView code) const = 0;
  // "call   0x1030 <puts@plt>", or "(bad)". `namer` may be empty.
  virtual std::string disassemble(Pc pc, ByteView code, DisassemblyFlavor flavor,
                                  const AddressNamer& namer) const = 0;

  // Knows parts, and "pc", "sp" and "fp". Null if there is none.
  const RegisterInfo* find_register(std::string_view name) const;
  // The whole register.
  const RegisterInfo* find_register(Register id) const;
};

// The host's architecture.
const Architecture& x86_64_architecture();

}  // namespace lanedb
