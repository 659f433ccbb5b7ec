#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "base/address.h"
#include "base/bytes.h"
#include "base/ids.h"
#include "symbols/lazy.h"

// The one language in which every reader says where a variable is: DWARF's stack machine, with its many
// encodings folded together. stack/locate.h runs it.
namespace lanedb {

class Type;
struct Variable;

struct FileRange {
  FileAddress begin{};
  FileAddress end{};  // exclusive

  bool contains(FileAddress address) const { return begin <= address && address < end; }
  bool operator==(const FileRange&) const = default;
};

enum class Op : std::uint8_t {
  // These push.
  Constant,       // `a`; or, if `type` is set, `bytes` of that type
  ModuleAddress,  // the run-time address of the file address `a`
  FrameBase,      // the function's frame base plus `a`; on a device, DeviceFrame::base with its space
  Cfa,            // the canonical frame address
  RegisterValue,  // what register `a` holds, plus `b`; of `type`, if set
  EntryValue,     // what register `a` held on entry to the function; if `b` is 1, what it pointed to
  Parameter,      // what the caller passed for the removed parameter with the key `a`

  // These replace the top of the stack.
  Load,         // by the `a` bytes at that address, of `type` if set. The result is a Generic address
  InSpace,      // by the same offset in the Space `a`
  ThreadLocal,  // by the address of that offset in the module's thread-local block
  Convert,      // by its value as `type`; as an address-sized integer if that is null
  Reinterpret,  // by its bits as `type`
  Abs,
  Negate,
  Not,

  // These pop two and push one. Add and Subtract keep an address's space.
  Add,
  Subtract,
  Multiply,
  Divide,
  Modulo,
  And,
  Or,
  Xor,
  ShiftLeft,
  ShiftRight,
  ShiftRightSigned,
  Equal,
  NotEqual,
  Less,
  LessEqual,
  Greater,
  GreaterEqual,

  Pick,  // pushes a copy of entry `a`, the top being 0
  Drop,
  Swap,
  Rotate,
  Jump,    // to the operation with index `a`
  JumpIf,  // pops, and jumps unless that was 0

  // A value is in memory, at the address on top of the stack, unless one of these says otherwise.
  InRegister,       // register `a`
  StackValue,       // it is the top of the stack
  Literal,          // it is `bytes`
  ImplicitPointer,  // it points `b` bytes into `variable`, which has no address

  Piece,    // what came before gives the next `a` bits, from its own bit `b`; if nothing did, they are lost
  Unknown,  // cannot be evaluated: the value counts as optimised out
};

struct Operation {
  Op op = Op::Unknown;
  std::uint64_t a = 0;
  std::uint64_t b = 0;
  const Type* type = nullptr;
  Bytes bytes;
  Lazy<const Variable*> variable;
};

// Empty means optimised out.
using LocationProgram = std::vector<Operation>;

struct Location {
  struct Entry {
    FileRange range;
    LocationProgram program;
  };

  std::vector<Entry> entries;  // the first that contains the address counts
  LocationProgram otherwise;

  const LocationProgram& at(FileAddress address) const;
  // Whether it can be evaluated only in a frame.
  bool needs_frame() const;
};

// The run-time extent of a variable-length array: the value of `variable`, or else of `location`.
struct ArrayBound {
  Lazy<const Variable*> variable;
  Location location;     // its result is the bound itself, not the bound's address
  bool is_count = true;  // or else the highest index
};

}  // namespace lanedb
