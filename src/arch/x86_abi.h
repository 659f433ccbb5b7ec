#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "base/ids.h"

namespace lanedb {
class Type;
}

// Where the System V ABI puts a call's arguments and its result.
namespace lanedb::x86 {

// `size` bytes at `offset` in a value, which are at the start of a register.
struct RegisterPiece {
  Register id{};
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

struct ResultPlace {
  std::vector<RegisterPiece> pieces;
  // The caller passes an address for the result in rdi, and gets it back in rax.
  bool is_in_memory = false;
};

struct ArgumentPlace {
  std::vector<RegisterPiece> pieces;
  std::optional<std::uint64_t> stack_offset;  // from the stack pointer just before the call
};

struct CallLayout {
  ResultPlace result;
  std::vector<ArgumentPlace> arguments;
  std::uint64_t stack_size = 0;
  unsigned vector_registers = 0;  // a variadic callee wants this count in al
};

// Both throw Error(Unsupported) for a type whose layout is not known.
ResultPlace place_result(const Type& type);
// A reference, or an argument that is passed by reference, takes the place of a pointer.
CallLayout lay_out_call(const Type& result, std::span<const Type* const> arguments);

}  // namespace lanedb::x86
