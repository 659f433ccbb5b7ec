#include "values/arithmetic.h"

#include <cmath>

#include "base/error.h"
#include "base/interrupt.h"
#include "values/convert.h"
#include "values/parts.h"

namespace lanedb {
namespace {

bool is_number(const Type& layout) {
  return layout.is_integral() || layout.kind() == TypeKind::Float;
}

[[noreturn]] void reject_operand() {
  throw Error(ErrorKind::Usage, "Argument to arithmetic operation not a number or boolean.");
}

template <typename T>
Value compare(Operator op, T left, T right) {
  switch (op) {
    case Operator::Equal:
      return make_bool(left == right);
    case Operator::NotEqual:
      return make_bool(left != right);
    case Operator::Less:
      return make_bool(left < right);
    case Operator::LessEqual:
      return make_bool(left <= right);
    case Operator::Greater:
      return make_bool(left > right);
    default:
      return make_bool(left >= right);
  }
}

// In T itself, so that the result is rounded as the program's would be.
template <typename T>
Real compute_real(Operator op, Real wide_left, Real wide_right) {
  const auto left = static_cast<T>(wide_left), right = static_cast<T>(wide_right);
  switch (op) {
    case Operator::Add:
      return left + right;
    case Operator::Subtract:
      return left - right;
    case Operator::Multiply:
      return left * right;
    case Operator::Divide:
      return left / right;
    case Operator::FloorDivide:
      return std::floor(static_cast<long double>(left / right));
    case Operator::Power:
      return std::pow(static_cast<double>(left), static_cast<double>(right));
    default:
      throw Error(ErrorKind::Usage, "Integer-only operation on floating point number.");
  }
}

Value apply_real(Operator op, Real left, Real right, const Type& type) {
  if (is_comparison(op)) return compare(op, left, right);
  switch (type.float_format()) {
    case FloatFormat::Double:
      return make_real(type, compute_real<double>(op, left, right));
    case FloatFormat::X87:
      return make_real(type, compute_real<long double>(op, left, right));
    case FloatFormat::Quad:
      return make_real(type, compute_real<Real>(op, left, right));
    default:
      return make_real(type, compute_real<float>(op, left, right));
  }
}

UInt128 divide(Operator op, Int128 left, Int128 right, bool is_signed) {
  if (right == 0) throw Error(ErrorKind::Usage, "Division by zero");
  const auto dividend = static_cast<UInt128>(left), divisor = static_cast<UInt128>(right);
  if (!is_signed) return op == Operator::Remainder ? dividend % divisor : dividend / divisor;
  if (right == -1) return op == Operator::Remainder ? 0 : -dividend;
  if (op == Operator::Remainder) return left % right;
  return left / right - (op == Operator::FloorDivide && left % right != 0 && (left < 0) != (right < 0));
}

UInt128 power(UInt128 base, Int128 exponent) {
  if (exponent < 0) throw Error(ErrorKind::Usage, "Cannot raise an integer to a negative power.");
  UInt128 result = 1;
  for (; exponent != 0; exponent >>= 1, base *= base)
    if ((exponent & 1) != 0) result *= base;
  return result;
}

UInt128 compute_integer(Operator op, Int128 left, Int128 right, bool is_signed) {
  const auto a = static_cast<UInt128>(left), b = static_cast<UInt128>(right);
  switch (op) {
    case Operator::Add:
      return a + b;
    case Operator::Subtract:
      return a - b;
    case Operator::Multiply:
      return a * b;
    case Operator::BitAnd:
      return a & b;
    case Operator::BitOr:
      return a | b;
    case Operator::BitXor:
      return a ^ b;
    case Operator::Power:
      return power(a, right);
    default:
      return divide(op, left, right, is_signed);
  }
}

Value shift(Operator op, const Value& left, const Value& right) {
  const Type& type = promoted(left.type());
  const Int128 number = to_int128(left), count = to_int128(right);
  const std::string_view side = op == Operator::ShiftLeft ? "left" : "right";
  if (count < 0) throw Error(ErrorKind::Usage, "{} shift count is negative", side);
  if (count >= type.size() * 8) throw Error(ErrorKind::Usage, "{} shift count >= width of type", side);
  const auto bits = static_cast<UInt128>(number);
  if (op == Operator::ShiftLeft) return make_integer(type, static_cast<Int128>(bits << count));
  return make_integer(type, type.is_signed() ? number >> count : static_cast<Int128>(bits >> count));
}

Value apply_numbers(Operator op, const Value& left, const Value& right) {
  const Type& type = common_type(left.type(), right.type());
  if (type.kind() == TypeKind::Float)
    return apply_real(op, to_real(cast(left, type)), to_real(cast(right, type)), type);
  if (op == Operator::ShiftLeft || op == Operator::ShiftRight) return shift(op, left, right);
  const Int128 a = to_int128(cast(left, type)), b = to_int128(cast(right, type));
  if (is_comparison(op))
    return type.is_signed() ? compare(op, a, b)
                            : compare(op, static_cast<UInt128>(a), static_cast<UInt128>(b));
  return make_integer(type, static_cast<Int128>(compute_integer(op, a, b, type.is_signed())));
}

const Type& real_type(const Value& value) {
  return value.kind() == TypeKind::Complex ? value.layout().target() : value.type();
}

Value apply_complex(Operator op, const Value& left, const Value& right) {
  using enum Operator;
  const Type& part = common_type(real_type(left), real_type(right));
  const Type& type = complex_of(part);
  const auto size = static_cast<std::int64_t>(part.size());
  const Value x = cast(left, type), y = cast(right, type);
  const Value a = x.part(part, 0), b = x.part(part, size), c = y.part(part, 0), d = y.part(part, size);
  const auto make = [&](const Value& real, const Value& imaginary) {
    const Value parts[] = {real, imaginary};
    return make_array(part, parts).as(type);
  };
  const auto products = [](const Value& p, const Value& q, Operator sign, const Value& r, const Value& s) {
    return apply(sign, apply(Multiply, p, q), apply(Multiply, r, s));
  };
  if (op == Add || op == Subtract) return make(apply(op, a, c), apply(op, b, d));
  if (op == Multiply) return make(products(a, c, Subtract, b, d), products(a, d, Add, b, c));
  if (op == Divide) {
    const Value norm = products(c, c, Add, d, d);
    return make(apply(Divide, products(a, c, Add, b, d), norm),
                apply(Divide, products(b, c, Subtract, a, d), norm));
  }
  if (op != Equal && op != NotEqual) throw Error(ErrorKind::Usage, "Invalid binary operation on numbers.");
  return make_bool((is_true(apply(Equal, a, c)) && is_true(apply(Equal, b, d))) == (op == Equal));
}

std::int64_t stride_of(const Value& pointer) {
  const Type& target = pointer.layout().target();
  if (target.size() == 0)
    throw Error(
        ErrorKind::Usage,
        "Cannot perform pointer math on incomplete type \"{}\", try casting to a known type, or void *.",
        target.name());
  return static_cast<std::int64_t>(target.size());
}

Value apply_pointers(Operator op, const Value& left, const Value& right) {
  const bool both = left.kind() == right.kind();
  if (is_comparison(op)) {
    if (!both) return compare(op, to_unsigned(left), to_unsigned(right));
    const Type &first = left.layout().target(), &second = right.layout().target();
    // Pointers to one object differ in their bits if one is to a base.
    if (derivation_depth(first, second).value_or(0) > 0) return apply(op, cast(left, right.type()), right);
    if (derivation_depth(second, first).value_or(0) > 0) return apply(op, left, cast(right, left.type()));
    return compare(op, to_unsigned(left), to_unsigned(right));
  }
  if (op == Operator::Subtract && both) {
    if (stride_of(left) != stride_of(right))
      throw Error(ErrorKind::Usage,
                  "First argument of `-' is a pointer and second argument is neither an integer nor a "
                  "pointer of the same type.");
    return make_long(static_cast<std::int64_t>(to_unsigned(left) - to_unsigned(right)) / stride_of(left));
  }
  if (op == Operator::Add && left.layout().is_integral()) return apply_pointers(op, right, left);
  if ((op != Operator::Add && op != Operator::Subtract) || !right.layout().is_integral()) reject_operand();
  const Int128 offset = static_cast<Int128>(to_integer(right)) * stride_of(left);
  return make_integer(left.type(), to_int128(left) + (op == Operator::Add ? offset : -offset),
                      left.viewpoint());
}

bool is_vector(const Value& value) {
  return value.kind() == TypeKind::Array && value.layout().is_vector();
}

Value make_vector(const Type& type, const std::vector<Value>& elements) {
  const Value packed = make_array(type.resolved().target(), elements);
  return Value::of(type, Bytes(packed.bytes().begin(), packed.bytes().end()));
}

// True is all ones, in an integer as wide as the operands' elements.
Value make_mask(const Type& operand, std::vector<Value> truths) {
  for (Value& truth : truths) truth = make_int(is_true(truth) ? -1 : 0);
  return make_vector(vector_of(integer_type(operand.resolved().target().size(), true), truths.size()),
                     truths);
}

Value apply_vectors(Operator op, const Value& left, const Value& right) {
  const Type& type = is_vector(left) ? left.type() : right.type();
  const Value a = is_vector(left) ? left : cast(left, type), b = is_vector(right) ? right : cast(right, type);
  if (a.layout().count() != b.layout().count() || a.layout().target().size() != b.layout().target().size() ||
      (a.layout().target().resolved().kind() == TypeKind::Float) !=
          (b.layout().target().resolved().kind() == TypeKind::Float))
    throw Error(ErrorKind::Usage, "Cannot perform operation on vectors with different types");
  std::vector<Value> results;
  for (std::int64_t i = 0; i < static_cast<std::int64_t>(a.layout().count().value_or(0)); ++i)
    results.push_back(apply(op, element(a, i), element(b, i)));
  return is_comparison(op) ? make_mask(type, results) : make_vector(type, results);
}

// Two arrays in memory compare as pointers, as in C; it is a literal or a computed array that asks for more.
bool compares_elements(Operator op, const Value& left, const Value& right) {
  return (op == Operator::Equal || op == Operator::NotEqual) && left.kind() == TypeKind::Array &&
         right.kind() == TypeKind::Array && !(is_vector(left) && is_vector(right)) &&
         !(left.address() && right.address());
}

bool have_equal_elements(const Value& left, const Value& right) {
  if (left.layout().target().resolved().kind() == TypeKind::Char && left.layout().target().size() == 1 &&
      same_type(left.layout().target(), right.layout().target()))
    return to_text(left) == to_text(right);
  if (left.layout().count() != right.layout().count())
    throw Error(ErrorKind::Usage, "Cannot compare arrays of {} and {} elements.",
                left.layout().count().value_or(0), right.layout().count().value_or(0));
  for (std::int64_t i = 0; i < static_cast<std::int64_t>(left.layout().count().value_or(0)); ++i) {
    check_interrupt();
    if (!is_true(apply(Operator::Equal, element(left, i), element(right, i)))) return false;
  }
  return true;
}

[[noreturn]] void reject_operands(Operator op, const Value& left, const Value& right) {
  if (op != Operator::Equal && op != Operator::NotEqual) {
    if (!is_comparison(op)) reject_operand();
    throw Error(ErrorKind::Usage, "Invalid type combination in ordering comparison.");
  }
  const bool is_text = (left.kind() == TypeKind::Pointer && right.kind() == TypeKind::Array) ||
                       (left.kind() == TypeKind::Array && right.kind() == TypeKind::Pointer);
  if (is_text)
    throw Error(ErrorKind::Usage, "A pointer cannot equal a literal: compare text with $_streq(A, B).");
  throw Error(ErrorKind::Usage, "Invalid type combination in equality test.");
}

}  // namespace

const Type& promoted(const Type& type) {
  const Type& layout = type.resolved();
  if (!layout.is_integral()) return layout;
  return layout.size() < 4 ? builtin_type(BuiltinType::Int) : integer_type(layout.size(), layout.is_signed());
}

const Type& common_type(const Type& left, const Type& right) {
  const Type &a = promoted(left), &b = promoted(right);
  if ((a.kind() == TypeKind::Float) != (b.kind() == TypeKind::Float))
    return a.kind() == TypeKind::Float ? a : b;
  if (a.size() != b.size()) return a.size() > b.size() ? a : b;
  if (a.kind() == TypeKind::Float) return a.float_format() >= b.float_format() ? a : b;
  return a.is_signed() ? b : a;
}

Value apply(Operator op, const Value& left_operand, const Value& right_operand) {
  if (op == Operator::LogicalAnd) return make_bool(is_true(left_operand) && is_true(right_operand));
  if (op == Operator::LogicalOr) return make_bool(is_true(left_operand) || is_true(right_operand));
  Value left = referent(left_operand), right = referent(right_operand);
  if (is_number(left.layout()) && is_number(right.layout())) return apply_numbers(op, left, right);
  if (compares_elements(op, left, right))
    return make_bool(have_equal_elements(left, right) == (op == Operator::Equal));
  if (is_vector(left) || is_vector(right)) return apply_vectors(op, left, right);
  left = decay(left);
  right = decay(right);
  if (is_number(real_type(left).resolved()) && is_number(real_type(right).resolved()))
    return apply_complex(op, left, right);
  if (is_comparison(op) &&
      (left.kind() == TypeKind::MemberPointer || right.kind() == TypeKind::MemberPointer)) {
    const Type& type = left.kind() == TypeKind::MemberPointer ? left.type() : right.type();
    return compare(op, to_int128(cast(left, type)), to_int128(cast(right, type)));
  }
  if (!is_scalar(left.type()) || !is_scalar(right.type()) || left.kind() == TypeKind::Float ||
      right.kind() == TypeKind::Float)
    reject_operands(op, left, right);
  return apply_pointers(op, left, right);
}

Value apply(Operator op, const Value& operand) {
  const Value value = referent(operand);
  if (is_vector(value)) {
    std::vector<Value> results;
    for (std::int64_t i = 0; i < static_cast<std::int64_t>(value.layout().count().value_or(0)); ++i)
      results.push_back(apply(op, element(value, i)));
    return op == Operator::Not ? make_mask(value.type(), results) : make_vector(value.type(), results);
  }
  if (op == Operator::Not) return make_bool(!is_true(value));
  if (value.kind() == TypeKind::Complex) {
    const Type& part = value.layout().target();
    const Value real = value.part(part, 0),
                imaginary = value.part(part, static_cast<std::int64_t>(part.size()));
    // GNU C's ~ is the conjugate.
    const Value parts[] = {op == Operator::Negate ? apply(op, real) : real,
                           op == Operator::Plus ? imaginary : apply(Operator::Negate, imaginary)};
    return make_array(part, parts).as(value.type());
  }
  const Type& type = promoted(value.type());
  if (op == Operator::Complement) {
    if (!type.is_integral())
      throw Error(ErrorKind::Usage, "Argument to complement operation not an integer, boolean.");
    return make_integer(type, ~to_int128(value));
  }
  if (!is_number(type))
    throw Error(ErrorKind::Usage, "Argument to {} operation not a number.",
                op == Operator::Negate ? "negate" : "positive");
  if (type.kind() == TypeKind::Float)
    return make_real(type, op == Operator::Negate ? -to_real(value) : to_real(value));
  const auto bits = static_cast<UInt128>(to_int128(value));
  return make_integer(type, static_cast<Int128>(op == Operator::Negate ? -bits : bits));
}

}  // namespace lanedb
