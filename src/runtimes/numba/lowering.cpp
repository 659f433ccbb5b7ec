#include "runtimes/numba/lowering.h"

#include <algorithm>

#include "runtimes/numba/array_view.h"
#include "runtimes/numba/numba_type.h"
#include "runtimes/numba/operators.h"
#include "runtimes/numba/split_variable.h"
#include "values/convert.h"
#include "values/parts.h"

namespace lanedb::numba {
namespace {

using predicate::Code;

bool is_number(const Value& value) {
  return value.layout().is_integral() || value.kind() == TypeKind::Float;
}

const NumbaType* array_type_of(const Value& value) {
  const NumbaType* type = numba_type_of(value.type());
  return type && type->kind == Kind::Array && type->rank > 0 ? type : nullptr;
}

std::vector<Term> words_of(Stage& stage, const Value& array, std::string_view name) {
  std::vector<Term> words;
  for (std::size_t i = 0; i < array_type_of(array)->rank; ++i)
    words.push_back(stage.bytes(member(array, name), 8 * i, 8));
  return words;
}

std::vector<Term> shape_of(Stage& stage, const Value& array) {
  std::vector<Term> shape = words_of(stage, array, "shape");
  for (const Term& extent : shape) stage.require(at_most(extent, INT64_MAX));
  return shape;
}

Value widened(Stage& stage, const Value& number) {
  return number.layout().is_integral() && number.size() < 8 ? stage.cast(number, *int64_type().type) : number;
}

// Numbers that a double does not hold exactly are left to the evaluator.
Term true_quotient(Stage& stage, const Value& left, const Value& right) {
  constexpr std::uint64_t kExact = std::uint64_t{1} << 53;
  const auto real = [&](const Value& value) {
    const Term number = stage.number(value);
    stage.require(value.layout().is_signed() ? below(number + kExact, 2 * kExact) : below(number, kExact));
    return sized(Code::SignedToFloat, 8, number);
  };
  stage.require(stage.number(right));
  return sized(Code::FloatDivide, 8, real(left), real(right));
}

// It has the sign of the divisor.
Term floor_remainder(Stage& stage, const Value& left, const Value& right) {
  if (!left.layout().is_integral() || !right.layout().is_integral())
    cannot_lower("it takes the remainder of a float");
  const Value rest = stage.apply(Operator::Remainder, left, right);
  const auto is_below_zero = [&](const Value& value) {
    return value.layout().is_signed() ? is_negative(stage.number(value)) : Term(0);
  };
  const Term bits = stage.number(rest);
  return select(unequal(bits, 0) & unequal(is_below_zero(rest), is_below_zero(right)),
                bits + stage.number(right), bits);
}

Term is_nonzero(Stage& stage, const Value& value) {
  Term any;
  for (std::uint64_t at = 0; at < value.size();) {
    const std::uint64_t size = value.size() - at >= 8 ? 8 : value.size() - at >= 4 ? 4 : 1;
    any = stage.bytes(value, at, size) | any;
    at += size;
  }
  return any;
}

Value lower_remnant(Stage& stage, const Type& type, const Remnant& remnant) {
  return stage.read_by(type, [parts = remnant.parts](std::uint64_t offset, std::uint64_t size) {
    for (const Remnant::Part& part : parts) {
      const std::uint64_t within = offset - static_cast<std::uint64_t>(part.offset);
      if (within >= static_cast<std::uint64_t>(part.size) ||
          within + size > static_cast<std::uint64_t>(part.size))
        continue;
      if (part.constant) return sized(Code::ZeroExtend, size, within < 8 ? *part.constant >> 8 * within : 0);
      const Place& copy = part.copies.front();
      const Term bits = load(predicate::register_bytes(raw(copy.base)) + copy.offset + within, size);
      return part.is_low_bit && within == 0 ? bits & ~std::uint64_t{0xfe} : bits;
    }
    cannot_lower("only the debugger can put a variable together here");
  });
}

}  // namespace

Value SplitVariable::lower_slots(Stage& stage) const {
  const Whereabouts where = flow_->at(stage.place().pc);
  const auto version = [&](std::size_t index) { return stage.variable({module_, &versions_[index]}); };
  if (where.is_unassigned) cannot_lower("a variable in it is not yet assigned");
  if (!where.holders.empty()) return version(where.holders.front());
  for (const std::size_t slot : where.candidates) {
    Value value = version(slot);
    const bool is_last_choice = slot == where.candidates.back() && where.if_all_zero &&
                                versions_[*where.if_all_zero].type == &value.type();
    if (is_last_choice || stage.decide(is_nonzero(stage, value))) return value;
  }
  if (where.if_all_zero) return version(*where.if_all_zero);
  if (!where.remnant || function_->has_been_edited) cannot_lower("a variable in it is optimized out here");
  return lower_remnant(stage, *versions_[where.remnant->slot].type, *where.remnant);
}

Value SplitVariable::lower(Stage& stage) {
  const auto version = [&](std::size_t index) { return stage.variable({module_, &versions_[index]}); };
  Value value = Value::optimized_out(declared_type());
  if (is_spirv()) {
    for (std::size_t i = 0; i < versions_.size() && !stage.address(value); ++i)
      if (const Value next = version(i); value.is_wholly_absent() || stage.address(next)) value = next;
  } else if (stage.is_device()) {
    cannot_lower("only the debugger can tell which copy of a variable is current");
  } else if (flow()) {
    value = lower_slots(stage);
  } else {
    const CodePlace& place = stage.place();
    const std::optional<std::size_t> current = version_at(place.line ? place.line->line : 0);
    if (current && !may_be_cleared(*current, place.pc)) value = version(*current);
  }
  // The real type of these is found from their contents or from other frames.
  if (value.type().name() == "constant" || value.kind() == TypeKind::Pointer)
    cannot_lower("only the debugger can tell the type of a variable in it");
  return value;
}

std::optional<Value> PythonRules::lower_variable(Stage& stage, const FrameVariable& variable) const {
  const auto* reader = variable.read.target<SplitReader>();
  return reader ? std::optional(reader->variable->lower(stage)) : std::nullopt;
}

std::optional<Value> PythonRules::lower_member(Stage& stage, const Value& object,
                                               std::string_view name) const {
  const NumbaType* type = array_type_of(object);
  if (!type || !python_values_) return std::nullopt;
  if (name == "shape")
    return stage.made_of(make_extents(std::vector<std::int64_t>(type->rank)).type(), shape_of(stage, object));
  if (name != "size") return std::nullopt;
  Term count = 1;
  for (const Term& extent : shape_of(stage, object)) count = count * extent;
  return stage.computed(*int64_type().type, count);
}

std::optional<Value> PythonRules::lower_index(Stage& stage, const Value& object, Arguments indices) const {
  const NumbaType* type = array_type_of(object);
  if (!type || indices.size() > type->rank ||
      !std::all_of(indices.begin(), indices.end(),
                   [](const Value& index) { return index.layout().is_integral(); }))
    return std::nullopt;
  const Value data = member(object, "data");
  const std::vector<Term> shape = shape_of(stage, object), strides = words_of(stage, object, "strides");
  Term address = stage.number(data);
  for (std::size_t i = 0; i < indices.size(); ++i) {
    const Term given = stage.number(indices[i]);
    const Term position =
        indices[i].layout().is_signed() ? select(is_negative(given), given + shape[i], given) : given;
    stage.require(below(position, shape[i]));
    address = address + position * strides[i];
  }
  const Space space = data.layout().space();
  if (indices.size() == type->rank) return stage.in_memory(*type->item().type, address, space);

  // A row, laid out as ArrayView::to_value() has it.
  const auto used = std::ssize(indices);
  Term count = 1;
  for (auto extent = shape.begin() + used; extent != shape.end(); ++extent) count = count * *extent;
  std::vector<Term> words = {0, 0, count, type->item().size(), address};
  words.insert(words.end(), shape.begin() + used, shape.end());
  words.insert(words.end(), strides.begin() + used, strides.end());
  return stage.made_of(*array_type(type->item(), type->rank - indices.size(), space).type, words);
}

std::optional<Value> PythonRules::lower_unary(Stage& stage, Operator op, const Value& operand) const {
  if (!python_values_ || !is_number(operand) || Stage::is_known(operand)) return std::nullopt;
  const std::optional<Value> sample = operate(op, sample_of(operand));
  if (!sample) return std::nullopt;
  return stage.computed(sample->type(), stage.number(stage.apply(op, widened(stage, operand))));
}

std::optional<Value> PythonRules::lower_binary(Stage& stage, Operator op, const Value& left,
                                               const Value& right) const {
  if (!python_values_ || !is_number(left) || !is_number(right)) return std::nullopt;
  const std::optional<Value> sample = operate(op, sample_of(left), sample_of(right));
  if (!sample) return std::nullopt;
  if (is_comparison(op)) return stage.computed(sample->type(), stage.number(stage.apply(op, left, right)));
  if (op == Operator::Divide && left.layout().is_integral() && right.layout().is_integral())
    return stage.computed(sample->type(), true_quotient(stage, left, right));
  const Value a = widened(stage, left), b = widened(stage, right);
  return stage.computed(sample->type(), op == Operator::Remainder ? floor_remainder(stage, a, b)
                                                                  : stage.number(stage.apply(op, a, b)));
}

std::optional<Value> PythonRules::lower_function(Stage& stage, std::string_view name,
                                                 Arguments arguments) const {
  if (arguments.size() != 1) return std::nullopt;
  const Value& argument = arguments[0];
  if (name == "len" && array_type_of(argument))
    return stage.computed(*int64_type().type, shape_of(stage, argument).front());
  if (name != "abs" || !is_number(argument)) return std::nullopt;
  const bool is_below_zero = stage.decide(stage.is_true(stage.apply(Operator::Less, argument, make_int(0))));
  return is_below_zero ? stage.apply(Operator::Negate, argument) : argument;
}

}  // namespace lanedb::numba
