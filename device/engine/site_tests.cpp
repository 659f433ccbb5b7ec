#include "device/engine/site_tests.h"

#include <algorithm>

#include "base/lanes.h"
#include "device/engine/access.h"
#include "device/engine/arithmetic.h"
#include "device/engine/built_in_variables.h"

namespace lanedb::engine {
namespace {

using predicate::Identity;
using predicate::Node;
using spirv::Opcode;
using NodeCode = predicate::Code;

constexpr std::size_t most_ops = 1 << 17;

// What a node gives.
struct Term {
  enum class Kind : std::uint8_t {
    Number,
    Narrow,   // one plane, extended with zeros
    Wide,     // two planes
    InFrame,  // the frame's offset in the stack, plus `number`
  };

  Kind kind = Kind::Number;
  Operand planes = 0;
  std::uint64_t number = 0;
  std::optional<Operand> failed{};  // 1 in the lanes where it has

  static Term of(std::uint64_t number) { return {Kind::Number, 0, number}; }
  static Term at(Operand planes, unsigned bits) { return {bits > 32 ? Kind::Wide : Kind::Narrow, planes}; }
  bool is_narrow() const { return kind == Kind::Narrow || (kind == Kind::Number && number >> 32 == 0); }
};

std::uint64_t identity_of(const abi::LaunchRecord& launch, const Thread& thread, unsigned lane,
                          Identity which, unsigned axis) {
  const Group& group = *thread.group;
  // clang-format off
  switch (which) {
    case Identity::GlobalId: return global_id(launch, thread, lane)[axis];
    case Identity::LocalId: return abi::local_id(thread.index * launch.width + lane, group.size)[axis];
    case Identity::GroupId: return group.id[axis];
    case Identity::LocalSize: return group.size[axis];
    case Identity::GlobalSize: return launch.global_size[axis];
    case Identity::GlobalOffset: return launch.global_offset[axis];
    case Identity::Dimensions: return launch.dimensions;
    default: return lane;
  }
  // clang-format on
}

// result = the Identity a along the axis b, in the launch `detail`.
const Op* identify(Machine& machine, const Op* op) {
  for (const int lane : LaneMask(machine.active))
    machine.set(op->result, lane, 64,
                identity_of(detail_of<abi::LaunchRecord>(op), *machine.thread, lane,
                            static_cast<Identity>(op->a), op->b));
  return op + 1;
}

// result = whether the thread's id is `number`.
const Op* is_thread(Machine& machine, const Op* op) {
  std::fill_n(machine.at(op->result), machine.width, machine.thread->id == op->number);
  return op + 1;
}

std::optional<spv::BuiltIn> built_in_for(Identity which) {
  if (which == Identity::GlobalId) return spv::BuiltIn::GlobalInvocationId;
  if (which == Identity::LocalId) return spv::BuiltIn::LocalInvocationId;
  return which == Identity::GroupId ? std::optional(spv::BuiltIn::WorkgroupId) : std::nullopt;
}

Opcode opcode_for(NodeCode code) {
  // clang-format off
  switch (code) {
    case NodeCode::Add: return Opcode::OpIAdd;
    case NodeCode::Subtract: return Opcode::OpISub;
    case NodeCode::Multiply: return Opcode::OpIMul;
    case NodeCode::DivideSigned: return Opcode::OpSDiv;
    case NodeCode::DivideUnsigned: return Opcode::OpUDiv;
    case NodeCode::RemainderSigned: return Opcode::OpSRem;
    case NodeCode::RemainderUnsigned: return Opcode::OpUMod;
    case NodeCode::And: return Opcode::OpBitwiseAnd;
    case NodeCode::Or: return Opcode::OpBitwiseOr;
    case NodeCode::Xor: return Opcode::OpBitwiseXor;
    case NodeCode::ShiftLeft: return Opcode::OpShiftLeftLogical;
    case NodeCode::ShiftRightSigned: return Opcode::OpShiftRightArithmetic;
    case NodeCode::ShiftRightUnsigned: return Opcode::OpShiftRightLogical;
    case NodeCode::Equal: return Opcode::OpIEqual;
    case NodeCode::NotEqual: return Opcode::OpINotEqual;
    case NodeCode::LessSigned: return Opcode::OpSLessThan;
    case NodeCode::LessUnsigned: return Opcode::OpULessThan;
    case NodeCode::LessEqualSigned: return Opcode::OpSLessThanEqual;
    case NodeCode::LessEqualUnsigned: return Opcode::OpULessThanEqual;
    case NodeCode::FloatAdd: return Opcode::OpFAdd;
    case NodeCode::FloatSubtract: return Opcode::OpFSub;
    case NodeCode::FloatMultiply: return Opcode::OpFMul;
    case NodeCode::FloatDivide: return Opcode::OpFDiv;
    case NodeCode::FloatEqual: return Opcode::OpFOrdEqual;
    case NodeCode::FloatLess: return Opcode::OpFOrdLessThan;
    default: return Opcode::OpFOrdLessThanEqual;
  }
  // clang-format on
}

// Whether it gives on 32 bits what it would on those bits extended with zeros.
bool can_be_narrow(Opcode opcode) {
  return opcode == Opcode::OpIEqual || opcode == Opcode::OpINotEqual || opcode == Opcode::OpULessThan ||
         opcode == Opcode::OpULessThanEqual ||
         (opcode >= Opcode::OpBitwiseOr && opcode <= Opcode::OpBitwiseAnd);
}

}  // namespace

// Where it cannot tell what the debugger would find, it fails, and the debugger is asked.
class Lowering {
 public:
  explicit Lowering(SiteTests& tests) : tests_(tests), width_(tests.code_->width) {}

  void add(const abi::ConditionRecord& condition, predicate::PredicateView nodes) {
    std::optional<Operand> holds;
    if (condition.thread != 0) emit(is_thread, *(holds = fresh(1))).number = condition.thread;
    for (unsigned axis = 0; condition.has_item && axis < 3; ++axis) {
      const abi::LaunchRecord& launch = *tests_.launch_;
      if (launch.global_size[axis] == 1 && launch.global_offset[axis] == condition.item[axis]) continue;
      holds =
          join(Opcode::OpBitwiseAnd, holds,
               compute(Opcode::OpIEqual, identity(Identity::GlobalId, axis), Term::of(condition.item[axis]))
                   .planes);
    }
    if (!nodes.empty()) holds = join(Opcode::OpBitwiseAnd, holds, matters(nodes));
    tests_.matters_ = join(Opcode::OpBitwiseOr, tests_.matters_, holds ? *holds : constant(1));
  }

 private:
  // In either half of the scratch memory.
  Operand reserve(std::size_t& used, unsigned planes) {
    const std::size_t size = std::size_t{4} * planes * width_;
    tests_.is_spoilt_ |= used + size > SiteTests::first_constant;
    return tests_.is_spoilt_ ? InScratch : static_cast<Operand>(std::exchange(used, used + size)) + InScratch;
  }
  Operand fresh(unsigned planes) { return reserve(tests_.scratch_used_, planes); }

  Operand constant(std::uint64_t number) {
    const Operand planes = SiteTests::first_constant + reserve(tests_.constants_used_, 2);
    if (tests_.is_spoilt_) return planes;
    auto* lanes = reinterpret_cast<std::uint32_t*>(tests_.scratch() + planes - InScratch);
    std::fill_n(std::fill_n(lanes, width_, static_cast<std::uint32_t>(number)), width_,
                static_cast<std::uint32_t>(number >> 32));
    return planes;
  }

  Op& emit(Handler handler, Operand result, Operand a = 0, Operand b = 0, Operand c = 0) {
    tests_.is_spoilt_ |= tests_.op_count_ == most_ops;
    Op& op = tests_.ops_[tests_.is_spoilt_ ? most_ops : tests_.op_count_++];
    op = {.run = handler, .result = result, .a = a, .b = b, .c = c};
    op.action = handler;
    return op;
  }

  // Its low plane comes first, so that this serves for 32 bits too.
  Operand planes_of(const Term& term, unsigned bits = 64) {
    if (term.kind == Term::Kind::Number) return constant(term.number);
    if (term.kind == Term::Kind::Wide || (term.kind == Term::Kind::Narrow && bits <= 32)) return term.planes;
    const Operand result = fresh(2);
    if (term.kind == Term::Kind::Narrow)
      emit(extend_handler(false), result, term.planes).format.bits = 32;
    else
      emit(address_handler(), result).number = term.number - abi::private_space;
    return result;
  }

  Term apply(Opcode opcode, const Term& a, const Term& b, unsigned bits, unsigned result_bits) {
    const Operand left = planes_of(a, bits);
    const Operand right = &a == &b ? left : planes_of(b, bits);
    const Handler vector = vector_handler(opcode, bits, result_bits);
    Op& op = emit(vector ? vector : apply_scalar, fresh(result_bits > 32 ? 2 : 1), left, right);
    op.scalar = scalar_function(opcode);
    op.format = {static_cast<std::uint8_t>(bits), static_cast<std::uint8_t>(result_bits),
                 default_rounding(opcode)};
    return Term::at(op.result, result_bits);
  }

  Term compute(Opcode opcode, const Term& a, const Term& b, unsigned bits = 64) {
    if (opcode == Opcode::OpIAdd && a.kind == Term::Kind::InFrame && b.kind == Term::Kind::Number)
      return {a.kind, 0, a.number + b.number};
    if (a.is_narrow() && b.is_narrow() && can_be_narrow(opcode)) bits = 32;
    return apply(opcode, a, b, bits, is_comparison(opcode) ? 1 : bits);
  }

  std::optional<Operand> join(Opcode how, std::optional<Operand> a, std::optional<Operand> b) {
    return a && b ? compute(how, Term::at(*a, 32), Term::at(*b, 32)).planes : a ? a : b;
  }

  Term select(Operand condition, const Term& a, const Term& b) {
    const unsigned bits = a.is_narrow() && b.is_narrow() ? 32 : 64;
    const Operand first = planes_of(a, bits);
    const Operand second = planes_of(b, bits);
    Op& op = emit(select_handler(), fresh(bits / 32), first, second, condition);
    op.number = bits / 32;
    return Term::at(op.result, bits);
  }

  Term failure() { return {.failed = constant(1)}; }

  Term extract(Operand plane, unsigned shift, unsigned bits) {
    Op& op = emit(extract_handler(), fresh(1), plane);
    op.number = shift;
    op.format.bits = static_cast<std::uint8_t>(bits);
    return Term::at(op.result, 32);
  }

  Term extend(const Term& a, unsigned bits, bool is_signed) {
    if (bits == 64) return a;
    const Operand low = planes_of(a, 32);
    if (!is_signed) return bits == 32 ? Term::at(low, 32) : extract(low, 0, bits);
    Op& op = emit(extend_handler(true), fresh(2), low);
    op.format.bits = static_cast<std::uint8_t>(bits);
    return Term::at(op.result, 64);
  }

  Term identity(Identity which, unsigned axis) {
    if (axis > 2) return failure();
    const std::optional<spv::BuiltIn> variable = built_in_for(which);
    // Only those that the kernel itself uses are kept in the stack.
    if (const std::optional<unsigned> index = variable ? built_in_index(*variable) : std::nullopt;
        index && (tests_.code_->kernel_built_ins >> *index & 1) != 0)
      return Term::at((*index * built_in_size + 8 * axis) * width_ + InStack, 64);
    Op& op = emit(identify, fresh(2), static_cast<Operand>(which), axis);
    op.detail = tests_.launch_;
    return Term::at(op.result, 64);
  }

  Term read_register(const Node& node) {
    if (node.number == raw(abi::frame_register) && node.offset == 0)
      return extend({Term::Kind::InFrame, 0, abi::private_space}, 8 * node.size, false);
    const std::vector<abi::ValueRecord>& values = tests_.function_->values;
    const std::uint64_t id = node.number - abi::first_value_register;
    const auto first = std::partition_point(values.begin(), values.end(),
                                            [&](const abi::ValueRecord& value) { return value.id < id; });
    // Where the scalars of a vector or struct lie in it is for the debugger to know.
    if (node.offset != 0 || first == values.end() || first->id != id ||
        (first + 1 != values.end() && first[1].id == id))
      return failure();
    Term value = Term::of(first->number);
    if (first->kind == abi::ValueRecord::Kind::Variable)
      value = {Term::Kind::InFrame, 0, abi::private_space + first->slot + first->number};
    if (first->kind == abi::ValueRecord::Kind::Slot) {
      const Term slot = Term::at(static_cast<Operand>(first->slot * width_), 64);
      value = first->number == 0 ? slot : compute(Opcode::OpIAdd, slot, value);
    }
    return extend(value, 8 * node.size, false);
  }

  std::optional<Term> load_from_frame(const Term& address, const Node& node) {
    const bool is_tagged = (address.number & abi::space_bits) == abi::private_space;
    const std::uint64_t offset = address.number - (is_tagged ? abi::private_space : 0);
    if (address.kind != Term::Kind::InFrame || (!is_tagged && node.space != Space::Private) ||
        !Allocation{0, tests_.function_->frame_size}.contains(offset, node.size) ||
        offset % std::min<unsigned>(node.size, 4) != 0)
      return std::nullopt;
    const auto plane = static_cast<Operand>(offset / 4 * 4 * width_);
    return node.size < 4 ? extract(plane, offset % 4 * 8, 8 * node.size) : Term::at(plane, 8 * node.size);
  }

  Term load(const Term& a, const Node& node) {
    const bool adds_later =
        a.kind != Term::Kind::InFrame && node.space != Space::Private && node.space != Space::Local;
    Term address = adds_later ? a : compute(Opcode::OpIAdd, a, Term::of(node.number));
    if (const std::optional<Term> direct = load_from_frame(address, node)) return *direct;
    if (node.space == Space::Private || node.space == Space::Local) {
      const Term has_space =
          compute(Opcode::OpINotEqual, compute(Opcode::OpBitwiseAnd, address, Term::of(abi::space_bits)),
                  Term::of(0));
      const Term space = Term::of(node.space == Space::Private ? abi::private_space : abi::local_space);
      address = select(has_space.planes, address, compute(Opcode::OpBitwiseOr, address, space));
    }
    const Operand pointer = planes_of(address);
    const Operand failed = fresh(1);
    emit(copy_handler(1), failed, InPool);
    Op& op = emit(load_handler(node.size), fresh(node.size > 4 ? 2 : 1), pointer, 0, failed);
    op.number = adds_later ? node.number : 0;
    op.only_peeks = true;
    Term loaded = Term::at(op.result, 8 * node.size);
    loaded.failed = failed;
    return loaded;
  }

  Term truncate(const Term& a, unsigned bits) {
    Term whole = apply(Opcode::OpConvertFToS, a, a, bits, 64);
    const Term magnitude = compute(Opcode::OpBitwiseAnd, a, Term::of(low_bits(bits - 1)), bits);
    whole.failed =
        compute(Opcode::OpUGreaterThanEqual, magnitude, Term::of(float_bits(0x1p63, bits)), bits).planes;
    return whole;
  }

  // Its failures are those of the node itself.
  Term lower(const Node& node, const Term& a, const Term& b) {
    const unsigned bits = 8 * node.size;
    // clang-format off
    switch (node.code) {
      case NodeCode::Constant: return Term::of(node.number);
      case NodeCode::Fail: return failure();
      case NodeCode::Register: return read_register(node);
      case NodeCode::FrameBase: return {Term::Kind::InFrame};
      case NodeCode::Id: return identity(static_cast<Identity>(node.number), node.offset);
      case NodeCode::Load: return load(a, node);
      case NodeCode::SignExtend: return extend(a, bits, true);
      case NodeCode::ZeroExtend: return extend(a, bits, false);
      case NodeCode::SignedToFloat: return apply(Opcode::OpConvertSToF, a, a, 64, bits);
      case NodeCode::UnsignedToFloat: return apply(Opcode::OpConvertUToF, a, a, 64, bits);
      case NodeCode::FloatToSigned: return truncate(a, bits);
      case NodeCode::FloatToFloat: return apply(Opcode::OpFConvert, a, a, 96 - bits, bits);
      default: break;
    }
    // clang-format on
    Term result = compute(opcode_for(node.code), a, b, node.code >= NodeCode::FloatAdd ? bits : 64);
    const bool divides = node.code >= NodeCode::DivideSigned && node.code <= NodeCode::RemainderUnsigned;
    if (divides && (b.kind != Term::Kind::Number || b.number == 0))
      result.failed = compute(Opcode::OpIEqual, b, Term::of(0)).planes;
    return result;
  }

  Operand truth(const Node& node, const Term& term) {
    const bool is_flag = (node.code >= NodeCode::Equal && node.code <= NodeCode::LessEqualUnsigned) ||
                         (node.code >= NodeCode::FloatEqual && node.code <= NodeCode::FloatLessEqual);
    return is_flag ? term.planes : compute(Opcode::OpINotEqual, term, Term::of(0)).planes;
  }

  Term choose(Operand condition, const Term& b, const Term& c) {
    const auto failures = [](const Term& term) {
      return term.failed ? Term::at(*term.failed, 32) : Term::of(0);
    };
    Term chosen = select(condition, b, c);
    if (b.failed || c.failed) chosen.failed = select(condition, failures(b), failures(c)).planes;
    return chosen;
  }

  Operand matters(predicate::PredicateView nodes) {
    std::array<Term, predicate::kMaxNodes> terms;
    for (std::size_t index = 0; index < nodes.size(); ++index) {
      const Node& node = nodes[index];
      const int count = predicate::operand_count(node.code);
      const Term a = count > 0 ? terms[node.a] : Term{};
      const Term b = count > 1 ? terms[node.b] : Term{};
      Term term = count == 3 ? choose(truth(nodes[node.a], a), b, terms[node.c]) : lower(node, a, b);
      if (term.failed != a.failed) term.failed = join(Opcode::OpBitwiseOr, term.failed, a.failed);
      if (count == 2) term.failed = join(Opcode::OpBitwiseOr, term.failed, b.failed);
      terms[index] = term;
    }
    const Term& last = terms[nodes.size() - 1];
    const Operand holds = truth(nodes.back(), last);
    tests_.failed_ = last.failed;
    return join(Opcode::OpBitwiseOr, holds, last.failed).value_or(holds);
  }

  SiteTests& tests_;
  unsigned width_;
};

SiteTests::SiteTests() {
  ops_.make_room(most_ops + 1);  // the last takes what does not fit
  scratch_.make_room(std::size_t{2} * first_constant);
}

void SiteTests::clear(const Code& code, const abi::LaunchRecord& launch) {
  code_ = &code;
  launch_ = &launch;
  op_count_ = scratch_used_ = constants_used_ = 0;
}

void SiteTests::begin(const Function& function) {
  function_ = &function;
  first_op_ = op_count_;
  matters_.reset();
  failed_.reset();
  is_condition_only_ = is_spoilt_ = false;
}

void SiteTests::add(const abi::ConditionRecord& condition, const abi::Filters& filters) {
  is_spoilt_ |= !Allocation{0, filters.nodes.size()}.contains(condition.first_node, condition.node_count);
  if (is_spoilt_) return;
  const predicate::PredicateView nodes(filters.nodes.data() + condition.first_node, condition.node_count);
  is_spoilt_ = !nodes.empty() && !predicate::is_valid(nodes);
  is_condition_only_ |= condition.thread == 0 && condition.has_item == 0;
  counter_ = matters_ || condition.counter > filters.counters.size() ? 0 : condition.counter;
  if (!is_spoilt_) Lowering(*this).add(condition, nodes);
}

std::optional<SiteTest> SiteTests::take() {
  if (is_spoilt_ || !matters_) return std::nullopt;
  return SiteTest{
      {ops_.data() + first_op_, op_count_ - first_op_}, *matters_, is_condition_only_, counter_, failed_};
}

}  // namespace lanedb::engine
