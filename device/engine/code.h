// A kernel, decoded into operations that each act on all lanes of a thread.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "base/address.h"
#include "device/abi/arena.h"
#include "device/engine/array.h"
#include "device/engine/checker.h"
#include "device/engine/scalar.h"

namespace lanedb::engine {

// Where a value lies: a byte offset, plus in its two low bits the Base that it counts from.
// A value is a run of planes, and a plane holds one dword for each lane. A scalar of up to 32 bits takes one
// plane, zero-extended; a wider one takes two, the low half first.
using Operand = std::uint32_t;
enum Base : Operand { InFrame, InPool, InStack, InScratch };

class Traces;
struct Machine;
struct Op;
// Runs an operation and returns the next. To give up the processor it returns null, having said in the
// thread why and where to go on.
using Handler = const Op* (*)(Machine&, const Op*);

// How the lanes of a load or store lay in memory. With nothing set, side by side in global memory.
struct AccessPattern {
  bool is_uniform : 1 = false;
  bool is_local : 1 = false;
  bool is_other : 1 = false;
};

struct Op {
  Handler run = nullptr;  // `action`, unless something watches this operation
  Operand result = 0;
  Operand a = 0;
  Operand b = 0;
  Operand c = 0;
  Operand origin = InPool;        // of the pointer a
  Operand other_origin = InPool;  // of the pointer b
  union {
    std::uint64_t number = 0;
    ScalarFunction scalar;
    const void* detail;  // kept by its Code
  };
  Handler action = nullptr;
  spirv::Offset pc = 0;
  // The allocation that it last touched, or how much more often it has branched than not.
  mutable std::uint32_t hint = 0;
  Format format;
  // It has overrun an array, and that has been reported. From now on it reads zeros there and writes nothing.
  mutable bool may_overrun = false;
  bool is_stop = false;  // the first operation of its instruction: a thread may stand here
  // A load that nothing is to notice. In lanes that it cannot read for, it sets c to 1.
  bool only_peeks = false;
  mutable bool has_looked_up_origin = false;  // of a pointer that had none
  mutable AccessPattern pattern{};            // when all lanes were last active
  // For when some lanes are active, and for when all are: how often it has been interpreted, and its trace.
  mutable std::array<std::uint8_t, 2> heat{};
  mutable std::array<const void*, 2> native{};
};

// The instructions, from `begin` up to `end`, that a stop stands for. Many need no operation of their own.
struct StopRange {
  spirv::Offset begin;
  spirv::Offset end;
  std::uint32_t op;
};

// An access to one of a function's own variables, which needs no pointer.
struct VariableAccess {
  std::uint32_t op;
  std::uint32_t slot;  // a byte offset in one lane's frame
  std::uint32_t size;
  bool is_write;
};

// Its operations are ordered so that running the lowest waiting one first makes lanes reconverge.
struct Function {
  Pc module_base = 0;
  std::vector<Op> ops;
  std::vector<StopRange> stops;
  std::vector<abi::ValueRecord> values;
  std::vector<VariableAccess> variable_accesses;  // sorted by operation
  std::vector<const Function*> callees;
  // A frame holds the parameters, then variables and registers. Sizes are in bytes of one lane.
  std::uint32_t frame_size = 0;
  std::uint32_t frame_alignment = 16;
  std::uint32_t parameter_planes = 0;
  std::uint32_t parameter_origins = 0;  // a plane for each pointer among the parameters follows them
  std::uint32_t result_planes = 0;
  bool grows_stack = false;

  // The place among `ops` of the stop that stands for the instruction at a PC.
  std::optional<std::uint32_t> find_stop(Pc pc) const {
    for (const StopRange& stop : stops)
      if (module_base + stop.begin <= pc && pc < module_base + stop.end) return stop.op;
    return std::nullopt;
  }
};

struct alignas(32) Chunk {
  std::uint32_t lanes[8];
};

// How a kernel's argument becomes its parameter.
struct ParameterLayout {
  struct Field {
    std::uint64_t offset;
    unsigned bits;
    bool is_pointer;
  };

  std::vector<Field> scalars;
  // If not 0, the argument is copied to private memory with this alignment, and the parameter points to it.
  std::uint64_t copy_alignment = 0;
};

// One kernel at one SIMD width.
struct Code {
  unsigned width = 0;
  Instrumentation instrumentation;
  const Function* entry = nullptr;
  std::vector<ParameterLayout> parameters;
  std::map<Pc, Function> functions;       // by the PC of their OpFunction
  std::vector<Array> arrays = {Array{}};  // its variables; the first stands for no_origin
  std::map<Pc, Origin> origins;           // of those outside functions
  std::vector<Chunk> pool;                // starts with zero
  std::map<std::uint64_t, Operand> pooled;
  std::vector<std::shared_ptr<const void>> details;
  std::shared_ptr<Traces> traces;               // null if they are not wanted
  std::map<Pc, std::uint64_t> local_variables;  // their addresses, by the PC of their OpVariable
  std::uint64_t local_size = 0;
  std::uint64_t stack_size = 0;      // of the deepest chain of calls
  bool has_unbounded_stack = false;  // by recursion or variable-length arrays
  std::uint32_t used_built_ins = 0;
  std::uint32_t kernel_built_ins = 0;  // without those of functions that were added for the debugger
};

}  // namespace lanedb::engine
