#include "stack/machine.h"

#include <algorithm>
#include <cmath>

#include "symbols/type.h"

namespace lanedb {
namespace {

using Signed128 = __int128_t;
using Outcome = std::optional<MachineValue>;

constexpr int kMaxSteps = 10'000;

std::size_t size_of(const Type* type) {
  return type ? std::clamp<std::size_t>(type->size(), 1, sizeof(Bits128)) : 8;
}

bool is_float(const Type* type) {
  return type && type->kind() == TypeKind::Float;
}

MachineValue make(Bits128 bits, const Type* type, Space space = Space::Generic) {
  const std::size_t unused = 128 - 8 * size_of(type);
  return {bits << unused >> unused, type, space};
}

MachineValue from_bytes(ByteView bytes, const Type* type) {
  return make(load<Bits128>(bytes), type);
}

Outcome from_address(std::optional<Address> address) {
  return address ? Outcome(make(address->offset, nullptr, address->space)) : std::nullopt;
}

Signed128 sign_extended(const MachineValue& value) {
  const std::size_t unused = 128 - 8 * size_of(value.type);
  return static_cast<Signed128>(value.bits << unused) >> unused;
}

std::optional<long double> to_real(const MachineValue& value) {
  if (!is_float(value.type))
    return value.type && value.type->is_signed() ? static_cast<long double>(sign_extended(value))
                                                 : static_cast<long double>(value.bits);
  const ByteView bytes = view_of(value.bits);
  if (value.type->float_format() == FloatFormat::Single) return load<float>(bytes);
  if (value.type->float_format() == FloatFormat::Double) return load<double>(bytes);
  if (value.type->float_format() == FloatFormat::X87) return load<long double>(bytes);
  return std::nullopt;
}

Outcome from_real(long double real, const Type* type) {
  if (!is_float(type))
    return std::fabs(real) < 1e38L ? Outcome(make(static_cast<Signed128>(real), type)) : std::nullopt;
  if (type->float_format() == FloatFormat::Single) return from_bytes(view_of(static_cast<float>(real)), type);
  if (type->float_format() == FloatFormat::Double)
    return from_bytes(view_of(static_cast<double>(real)), type);
  if (type->float_format() == FloatFormat::X87) return from_bytes(view_of(real).first(10), type);
  return std::nullopt;
}

Outcome convert(const MachineValue& value, const Type* type) {
  if (!is_float(value.type) && !is_float(type))
    return make(value.type && value.type->is_signed() ? sign_extended(value) : value.bits, type);
  const std::optional<long double> real = to_real(value);
  return real ? from_real(*real, type) : std::nullopt;
}

template <typename Number>
Outcome compare(Op op, Number a, Number b) {
  switch (op) {
    case Op::Equal:
      return MachineValue{a == b};
    case Op::NotEqual:
      return MachineValue{a != b};
    case Op::Less:
      return MachineValue{a < b};
    case Op::LessEqual:
      return MachineValue{a <= b};
    case Op::Greater:
      return MachineValue{a > b};
    case Op::GreaterEqual:
      return MachineValue{a >= b};
    default:
      return std::nullopt;
  }
}

// In the precision of the type, so that the result is the one that the program would have had.
template <typename Real>
Outcome combine_reals(Op op, Real a, Real b, const Type* type) {
  if (op == Op::Add) return from_real(a + b, type);
  if (op == Op::Subtract) return from_real(a - b, type);
  if (op == Op::Multiply) return from_real(a * b, type);
  if (op == Op::Divide) return from_real(a / b, type);
  return compare(op, a, b);
}

Outcome combine_floats(Op op, const MachineValue& left, const MachineValue& right) {
  const std::optional<long double> a = to_real(left);
  const std::optional<long double> b = to_real(right);
  if (!a || !b) return std::nullopt;
  if (left.type->size() == 4)
    return combine_reals(op, static_cast<float>(*a), static_cast<float>(*b), left.type);
  if (left.type->size() == 8)
    return combine_reals(op, static_cast<double>(*a), static_cast<double>(*b), left.type);
  return combine_reals(op, *a, *b, left.type);
}

Outcome divide(Op op, const MachineValue& left, const MachineValue& right) {
  // Without a type, DWARF divides signed numbers but takes the remainder of unsigned ones.
  const bool is_signed = left.type ? left.type->is_signed() : op == Op::Divide;
  if (right.bits == 0) return std::nullopt;
  if (!is_signed) return make(op == Op::Divide ? left.bits / right.bits : left.bits % right.bits, left.type);
  const Signed128 a = sign_extended(left);
  const Signed128 b = sign_extended(right);
  if (b == -1) return make(op == Op::Divide ? -left.bits : 0, left.type);
  return make(op == Op::Divide ? a / b : a % b, left.type);
}

Outcome combine(Op op, const MachineValue& left, const MachineValue& right) {
  if (is_float(left.type)) return combine_floats(op, left, right);
  const Type* type = left.type;
  const auto shift = static_cast<unsigned>(std::min<Bits128>(right.bits, 127));
  switch (op) {
    case Op::Add:
      return make(left.bits + right.bits, type, left.space != Space::Generic ? left.space : right.space);
    case Op::Subtract:
      return make(left.bits - right.bits, type, left.space);
    case Op::Multiply:
      return make(left.bits * right.bits, type);
    case Op::Divide:
    case Op::Modulo:
      return divide(op, left, right);
    case Op::And:
      return make(left.bits & right.bits, type);
    case Op::Or:
      return make(left.bits | right.bits, type);
    case Op::Xor:
      return make(left.bits ^ right.bits, type);
    case Op::ShiftLeft:
      return make(right.bits > shift ? 0 : left.bits << shift, type);
    case Op::ShiftRight:
      return make(right.bits > shift ? 0 : left.bits >> shift, type);
    case Op::ShiftRightSigned:
      return make(sign_extended(left) >> shift, type);
    default:
      return type && !type->is_signed() ? compare(op, left.bits, right.bits)
                                        : compare(op, sign_extended(left), sign_extended(right));
  }
}

class Machine {
 public:
  Machine(const MachineEnvironment& environment, Outcome initial) : environment_(environment) {
    push(initial);
  }

  std::optional<MachineResult> run(const LocationProgram& program, std::size_t begin, std::size_t end) {
    int steps = 0;
    for (next_ = begin; next_ < end;) {
      const Operation& operation = program[next_++];
      const Op op = operation.op;
      if (op == Op::InRegister || op == Op::Literal || op == Op::ImplicitPointer)
        return next_ == end ? std::optional(MachineResult{{}, &operation}) : std::nullopt;
      if (op == Op::StackValue && !stack_.empty()) return MachineResult{stack_.back(), &operation};
      if (++steps > kMaxSteps || !step(operation) || next_ < begin || next_ > end) return std::nullopt;
    }
    return stack_.empty() ? std::nullopt : std::optional(MachineResult{stack_.back()});
  }

 private:
  bool push(Outcome value) {
    if (value) stack_.push_back(*value);
    return value.has_value();
  }

  MachineValue pop() {
    const MachineValue value = stack_.back();
    stack_.pop_back();
    return value;
  }

  Outcome register_value(const Operation& operation) const {
    const auto bytes =
        operation.a >> 32 == 0 ? environment_.read_register(Register(operation.a)) : std::nullopt;
    return bytes ? Outcome(make(load<Bits128>(*bytes) + operation.b, operation.type)) : std::nullopt;
  }

  bool step(const Operation& operation) {
    switch (operation.op) {
      case Op::Constant:
        return push(operation.type ? from_bytes(operation.bytes, operation.type) : MachineValue{operation.a});
      case Op::ModuleAddress:
        return push(MachineValue{operation.a + environment_.bias()});
      case Op::FrameBase:
        return push(from_address(environment_.frame_address(operation.a)));
      case Op::Cfa:
        return push(from_address(environment_.cfa()));
      case Op::RegisterValue:
        return push(register_value(operation));
      case Op::EntryValue:
      case Op::Parameter: {
        const Outcome value = environment_.entry_value(operation);
        return value && push(make(value->bits, operation.type));
      }
      case Op::Pick:
        return operation.a < stack_.size() && push(stack_[stack_.size() - 1 - operation.a]);
      case Op::Swap:
      case Op::Rotate: {
        const std::ptrdiff_t count = operation.op == Op::Swap ? 2 : 3;
        if (std::ssize(stack_) < count) return false;
        std::rotate(stack_.end() - count, stack_.end() - 1, stack_.end());
        return true;
      }
      case Op::Jump:
        next_ = operation.a;
        return true;
      default:
        return !stack_.empty() && step_on(pop(), operation);
    }
  }

  bool step_on(const MachineValue& top, const Operation& operation) {
    const Bits128 sign_bit = Bits128{1} << (is_float(top.type) && top.type->float_format() == FloatFormat::X87
                                                ? 79
                                                : 8 * size_of(top.type) - 1);
    switch (operation.op) {
      case Op::Drop:
        return true;
      case Op::JumpIf:
        if (top.bits != 0) next_ = operation.a;
        return true;
      case Op::Load:
        return operation.a <= sizeof(Bits128) &&
               push(from_bytes(environment_.read_memory(top.address(), operation.a), operation.type));
      case Op::InSpace:
        return push(MachineValue{top.bits, nullptr, static_cast<Space>(operation.a)});
      case Op::ThreadLocal:
        return push(from_address(environment_.thread_local_address(top.word())));
      case Op::Convert:
        return push(convert(top, operation.type));
      case Op::Reinterpret:
        return push(make(top.bits, operation.type));
      case Op::Not:
        return push(make(~top.bits, top.type));
      case Op::Abs:
        if ((top.bits & sign_bit) == 0 || (top.type && !top.type->is_signed())) return push(top);
        [[fallthrough]];
      case Op::Negate:
        return push(make(is_float(top.type) ? top.bits ^ sign_bit : -top.bits, top.type));
      default:
        return !stack_.empty() && push(combine(operation.op, pop(), top));
    }
  }

  const MachineEnvironment& environment_;
  std::vector<MachineValue> stack_;
  std::size_t next_ = 0;
};

}  // namespace

Bytes MachineValue::bytes() const {
  Bytes all = bytes_of(bits);
  all.resize(size_of(type));
  return all;
}

std::optional<MachineResult> run_machine(const LocationProgram& program, std::size_t begin, std::size_t end,
                                         const MachineEnvironment& environment, Outcome initial) {
  return Machine(environment, initial).run(program, begin, end);
}

Outcome compute(const LocationProgram& program, const MachineEnvironment& environment, Outcome initial) {
  const std::optional<MachineResult> result = run_machine(program, 0, program.size(), environment, initial);
  if (!result) return std::nullopt;
  if (!result->ending || result->ending->op == Op::StackValue) return result->top;
  if (result->ending->op == Op::Literal) return from_bytes(result->ending->bytes, nullptr);
  if (result->ending->op != Op::InRegister) return std::nullopt;
  const std::optional<Bytes> bytes = environment.read_register(Register(result->ending->a));
  return bytes ? Outcome(from_bytes(*bytes, nullptr)) : std::nullopt;
}

}  // namespace lanedb
