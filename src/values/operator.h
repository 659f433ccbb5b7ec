#pragma once

#include <string_view>

namespace lanedb {

enum class Operator {
  None,
  // Binary
  Add,
  Subtract,
  Multiply,
  Divide,
  Remainder,
  FloorDivide,  // Python's //
  Power,        // Python's **
  ShiftLeft,
  ShiftRight,
  BitAnd,
  BitOr,
  BitXor,
  Equal,
  NotEqual,
  Less,
  LessEqual,
  Greater,
  GreaterEqual,
  LogicalAnd,
  LogicalOr,
  // Unary
  Negate,
  Plus,
  Not,
  Complement,
  Dereference,
  AddressOf,
};

// "+", "<=" and so on.
std::string_view spelling(Operator op);

inline bool is_comparison(Operator op) {
  return op >= Operator::Equal && op <= Operator::GreaterEqual;
}

}  // namespace lanedb
