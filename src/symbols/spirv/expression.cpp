#include "symbols/spirv/expression.h"

#include <algorithm>
#include <vector>

#include <set>
#include "base/error.h"
#include "device/abi/addresses.h"
#include "spirv/types.h"

namespace lanedb::spirv {
namespace {

// The standard operations, then those that the translator adds for the rest of DWARF's.
// clang-format off
enum class Code : Word {
  Deref, Plus, Minus, PlusUconst, BitPiece, Swap, Xderef, StackValue, Constu, Fragment, Convert,
  Consts = 20, Dup, Drop, Over, Pick, Rot, Abs, And, Div, Mod, Mul, Neg, Not, Or, Shl, Shr, Shra, Xor,
  Eq = 39, Ge, Gt, Le, Lt, Ne, Lit0 = 46, Lit31 = 77, LlvmArg = 165,
};

struct Counterpart {
  Code code;
  Op op;
  bool needs_high_bits = false;  // its result is wrong if a narrow operand was extended the wrong way
};

constexpr Counterpart kCounterparts[] = {
    {Code::Plus, Op::Add}, {Code::Minus, Op::Subtract}, {Code::Mul, Op::Multiply}, {Code::And, Op::And},
    {Code::Or, Op::Or}, {Code::Xor, Op::Xor}, {Code::Neg, Op::Negate}, {Code::Not, Op::Not},
    {Code::Shl, Op::ShiftLeft}, {Code::Shr, Op::ShiftRight}, {Code::Eq, Op::Equal}, {Code::Ne, Op::NotEqual},
    {Code::Swap, Op::Swap}, {Code::Dup, Op::Pick}, {Code::Drop, Op::Drop}, {Code::Rot, Op::Rotate},
    {Code::Abs, Op::Abs, true}, {Code::Div, Op::Divide, true}, {Code::Mod, Op::Modulo, true},
    {Code::Shra, Op::ShiftRightSigned, true}, {Code::Ge, Op::GreaterEqual, true}, {Code::Gt, Op::Greater, true},
    {Code::Le, Op::LessEqual, true}, {Code::Lt, Op::Less, true},
};
// clang-format on

constexpr std::uint64_t kLargestLiteral = 1 << 16;

struct Step {
  Code code;
  std::uint64_t first = 0;
  std::uint64_t second = 0;
};

// An expression without its fragment, and without `Constu N, Swap, Xderef`, which only marks an address
// space.
struct Expression {
  Expression(const Record& record, std::uint64_t variable_bits) : bits(variable_bits) {
    for (std::size_t i = 0; i < record.size(); ++i) {
      const Record operation = record.record(i);
      const Step step{static_cast<Code>(operation.number(0)), operation.number(1), operation.number(2)};
      if (step.code == Code::Fragment) {
        offset = std::min(step.first, variable_bits);
        bits = std::min(step.second, variable_bits - offset);
      } else if (step.code == Code::Xderef && steps.size() >= 2 && steps.back().code == Code::Swap) {
        steps.erase(steps.end() - 2, steps.end());
      } else if (step.code != Code::LlvmArg || step.first != 0 || i != 0) {
        steps.push_back(step);
      }
    }
  }

  bool take_last(Code code) {
    if (steps.empty() || steps.back().code != code) return false;
    steps.pop_back();
    return true;
  }

  std::vector<Step> steps;
  std::uint64_t offset = 0;
  std::uint64_t bits;
};

// Appends the arithmetic of an expression to a program that has pushed an integer of `width` bits.
class Arithmetic {
 public:
  Arithmetic(LocationProgram& program, std::uint64_t width) : program_(program), width_(width) {}

  bool add(const Step& step) {
    if (step.code >= Code::Lit0 && step.code <= Code::Lit31) return push(raw(step.code) - raw(Code::Lit0));
    switch (step.code) {
      case Code::Constu:
      case Code::Consts:
        return push(step.first);
      case Code::PlusUconst:
        return push(step.first) && add({Code::Plus});
      case Code::Deref:
        program_.push_back({Op::Load, 8});
        return true;
      case Code::Convert:
        return convert(step.first, step.second);
      default:
        return add_counterpart(step.code);
    }
  }

 private:
  // Operands are cut to 32 bits, so one that looks negative has lost its upper half.
  bool push(std::uint64_t constant) {
    program_.push_back({Op::Constant, constant});
    return constant >> 31 == 0;
  }

  bool convert(std::uint64_t bits, std::uint64_t encoding) {
    constexpr std::uint64_t kDwarfSigned = 5;
    if (bits == 0 || bits > 64) return false;
    extend(bits, encoding == kDwarfSigned);
    width_ = 64;
    return true;
  }

  void extend(std::uint64_t bits, bool is_signed) {
    program_.insert(program_.end(), {{Op::Constant, 64 - bits},
                                     {Op::ShiftLeft},
                                     {Op::Constant, 64 - bits},
                                     {is_signed ? Op::ShiftRightSigned : Op::ShiftRight}});
  }

  bool add_counterpart(Code code) {
    const auto* found = std::find_if(std::begin(kCounterparts), std::end(kCounterparts),
                                     [&](const Counterpart& each) { return each.code == code; });
    if (found == std::end(kCounterparts) || (found->needs_high_bits && width_ < 64)) return false;
    program_.push_back({found->op});
    // The compiler's arithmetic wraps at the width of its operand.
    if (width_ < 64 && code != Code::Swap) extend(width_, false);
    return true;
  }

  LocationProgram& program_;
  std::uint64_t width_;
};

bool compute(LocationProgram& program, const Expression& expression, std::uint64_t width) {
  Arithmetic arithmetic(program, width);
  return std::all_of(expression.steps.begin(), expression.steps.end(),
                     [&](const Step& step) { return arithmetic.add(step); });
}

bool is_defined(const Module& module, Id whole) {
  std::set<Id> seen{whole};
  for (std::vector<Id> pending{whole}; !pending.empty();) {
    const std::optional<Instruction> value = module.find(pending.back());
    pending.pop_back();
    if (!value || value->type() == 0 || value->opcode() == Opcode::OpUndef ||
        module.is_debug_instruction(*value))
      return false;
    if (value->opcode() != Opcode::OpConstantComposite) continue;
    for (const Id part : value->operands())
      if (seen.insert(part).second) pending.push_back(part);
  }
  return true;
}

Operation push_value(const Module& module, Id id) {
  if (const std::optional<std::uint64_t> constant = module.constant(id)) return {Op::Constant, *constant};
  return {Op::RegisterValue, raw(abi::value_register(id))};
}

// The device places the variables outside functions, and gives their addresses as it would a thread-local's.
LocationProgram push_address(const Module& module, Id pointer) {
  const std::vector<Id>& globals = module.variables();
  if (std::find(globals.begin(), globals.end(), pointer) == globals.end())
    return {push_value(module, pointer)};
  return {{Op::Constant, pointer}, {Op::ThreadLocal}};
}

LocationProgram in_memory(const Module& module, Id pointer, const Expression& expression) {
  LocationProgram program = push_address(module, pointer);
  if (!compute(program, expression, 64)) return {};
  const Instruction definition = module.definition(pointer);
  if (definition.opcode() == Opcode::OpVariable && expression.steps.empty() &&
      static_cast<spv::StorageClass>(definition.operand(0)) == spv::StorageClass::Workgroup)
    program.push_back({Op::InSpace, raw(Space::Local)});
  return program;
}

LocationProgram as_value(const Module& module, Id id, Expression expression) {
  Types types(module);
  const Type& type = types.of(id);
  const bool is_computed = expression.take_last(Code::StackValue);
  if (expression.steps.empty()) {
    // A narrower value says nothing of the variable's other bits.
    if (8 * type.size < expression.bits) return {};
    if (const std::optional<std::uint64_t> constant = module.constant(id)) {
      Operation literal{.op = Op::Literal, .a = *constant, .bytes = bytes_of(*constant)};
      literal.bytes.resize(std::min(type.size, kLargestLiteral));
      return {literal};
    }
    return {{Op::InRegister, raw(abi::value_register(id))}};
  }
  if (!is_computed) {
    expression.take_last(Code::Deref);
    return type.size == 8 ? in_memory(module, id, expression) : LocationProgram{};
  }
  LocationProgram program{push_value(module, id)};
  if (!type.is_scalar() || expression.bits > 64 || !compute(program, expression, type.bits)) return {};
  program.push_back({Op::StackValue});
  return program;
}

}  // namespace

bool Fragment::operator==(const Fragment& other) const {
  return offset == other.offset && bits == other.bits &&
         std::equal(program.begin(), program.end(), other.program.begin(), other.program.end(),
                    [](const Operation& x, const Operation& y) { return x.op == y.op && x.a == y.a; });
}

Id without_casts(const Module& module, Id pointer) {
  for (int depth = 0; depth < kMaxNesting; ++depth) {
    const std::optional<Instruction> cast = module.find(pointer);
    if (!cast || cast->operands().empty()) break;
    const Opcode opcode = cast->opcode();
    if (opcode != Opcode::OpPtrCastToGeneric && opcode != Opcode::OpGenericCastToPtr &&
        opcode != Opcode::OpBitcast)
      break;
    pointer = cast->operand(0);
  }
  return pointer;
}

Fragment lower_binding(const Module& module, const Record& binding, std::uint64_t variable_bits) {
  const Expression expression(binding.record(2), variable_bits);
  Fragment fragment{expression.offset, expression.bits, {}};
  const Id id = binding.word(1);
  // Indexes after the expression pick a member, which no producer for this device does.
  if (!is_defined(module, id) || binding.size() != 3) return fragment;
  try {
    fragment.program = binding.tag() == Tag::Declare
                           ? in_memory(module, without_casts(module, id), expression)
                           : as_value(module, id, expression);
  } catch (const Error&) {
    fragment.program.clear();
  }
  return fragment;
}

LocationProgram lower_global(const Module& module, const Record& variable, std::uint64_t variable_bits) {
  const Id id = variable.word(7);
  Expression expression(variable.record(7), variable_bits);
  try {
    if (variable.constant(7)) return as_value(module, id, expression);
    if (is_defined(module, id)) return in_memory(module, id, expression);
  } catch (const Error&) {
    return {};
  }
  // A constant that has no storage. Only 32 bits of it survive the translator.
  if (!expression.take_last(Code::StackValue) || expression.steps.size() != 1 ||
      expression.steps[0].code != Code::Constu || expression.bits != variable_bits || variable_bits > 32)
    return {};
  return {{Op::Constant, expression.steps[0].first}, {Op::StackValue}};
}

}  // namespace lanedb::spirv
