// Operations that call the kernel's library: OpenCL.std, printf and assert.
#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "device/builtins/builtins.h"
#include "device/engine/machine.h"

namespace lanedb::engine {

// What a launch prints, held in a buffer of fixed size until it is flushed.
class Output {
 public:
  using Sink = std::function<void(std::string_view)>;

  void direct_to(const Sink* sink) { sink_ = sink; }
  // Room for one call of printf.
  std::span<char> reserve();
  void commit(std::size_t size) { used_ += size; }
  void flush();

 private:
  static constexpr std::size_t longest_message = 64 * 1024;

  const Sink* sink_ = nullptr;
  std::array<char, 2 * longest_message> buffer_;
  std::size_t used_ = 0;
};

struct BuiltinCall {
  builtins::Function function;
  Operand stored = 0;
};

struct PrintfCall {
  static constexpr std::size_t max_arguments = 64;

  struct Argument {
    builtins::Type type;
    Operand planes;
  };
  std::vector<Argument> arguments;
};

const Op* call_builtin(Machine& machine, const Op* op);    // result = a BuiltinCall on a, b and c
const Op* call_printf(Machine& machine, const Op* op);     // result = a PrintfCall with format a
const Op* fail_assertion(Machine& machine, const Op* op);  // of expression a, in file b at line c

}  // namespace lanedb::engine
