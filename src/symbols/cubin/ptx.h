#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/work_item.h"

namespace lanedb::cubin {

// threadIdx, blockIdx, blockDim and gridDim.
using Indices = std::array<Dim3, 4>;

// An integer that depends on nothing but a thread's indices.
struct Formula {
  enum class Kind : std::uint8_t {
    Constant,
    Index,
    Convert,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    ShiftLeft,
    ShiftRight,
    And
  };

  Kind kind = Kind::Constant;
  std::uint64_t number = 0;  // a Constant; for an Index, 3 times its place in Indices plus its axis
  unsigned bits = 64;        // the operands are cut to this width, and extended again
  bool is_signed = false;
  std::vector<Formula> operands;

  // Bits above the register's width mean nothing. Absent where the hardware's result is not defined.
  std::optional<std::uint64_t> evaluate(const Indices& indices) const;
};

// The PTX of one function, as the compiler leaves it in a cubin with debug information.
class PtxFunction {
 public:
  // `text` holds a whole module, with a null character after each line. It must outlive this object.
  PtxFunction(std::string_view text, std::string_view function);

  bool is_empty() const { return definitions_.empty(); }
  // Gives the value of a register, or of a parameter in brackets, where the caller knows it.
  using Known = std::function<std::optional<std::uint64_t>(std::string_view)>;

  // Set if the register is assigned once, from indices, constants and what is known.
  std::optional<Formula> formula_of(std::string_view name, const Known& known = {}) const;
  // 1 for "[NAME_param_1]", if this is a kernel.
  std::optional<unsigned> kernel_parameter(std::string_view operand) const;
  bool holds_zero(std::string_view name) const;
  bool holds_parameter(std::string_view name) const;
  // Whether it is assigned once, from a parameter of the kernel, and so is the same in all threads.
  bool holds_kernel_parameter(std::string_view name) const;

 private:
  void add_statement(std::string_view statement);
  std::optional<Formula> operand(std::string_view text, const Known& known, int& budget) const;
  std::optional<Formula> result_of(std::string_view statement, const Known& known, int& budget) const;

  std::string parameter_prefix_;  // empty unless it is a kernel
  // By register: its one unconditional assignment, or an empty text.
  std::map<std::string_view, std::string_view> definitions_;
};

}  // namespace lanedb::cubin
