// The walk over a tree, and operators.
#include "expr/evaluator.h"

#include <algorithm>

#include "base/error.h"
#include "base/recursion.h"
#include "base/scope_exit.h"
#include "values/arithmetic.h"
#include "values/convert.h"
#include "values/parts.h"

namespace lanedb {
namespace {

bool is_record(const Value& value) {
  return value.layout().is_record();
}

// `whatis 1 / x` must not fail for x's sake.
Value apply_for_type(Operator op, const Value& left, const Value& right) {
  const bool can_fail = op >= Operator::Divide && op <= Operator::ShiftRight && right.layout().is_integral();
  return apply(op, left, can_fail ? make_integer(right.type(), 1) : right);
}

Value slice_of(const Value& object, const Subscript& slice) {
  const Type& layout = object.layout();
  if (layout.kind() != TypeKind::Array && layout.kind() != TypeKind::Pointer)
    throw Error(ErrorKind::Usage, "cannot take slice of non-array");
  if (slice.step.value_or(1) != 1) throw Error(ErrorKind::Usage, "A slice of this type cannot have a step.");
  const std::optional<std::uint64_t> count = layout.kind() == TypeKind::Array ? layout.count() : std::nullopt;
  const std::int64_t start = slice.start.value_or(0), stop = slice.stop.value_or(count.value_or(0));
  if (start < 0 || stop <= start || static_cast<std::uint64_t>(stop) > count.value_or(std::uint64_t{1} << 40))
    throw Error(ErrorKind::Usage, "slice out of range");
  const Type& type = array_of(layout.target(), stop - start);
  if (layout.kind() == TypeKind::Pointer) return element(object, start).as(type);
  return object.part(type, start * static_cast<std::int64_t>(layout.target().size()));
}

bool fits_in_bit_field(const Value& target, const Value& source) {
  if (target.bit_size() == 0 || target.bit_size() > 64 || !source.layout().is_integral()) return true;
  const Int128 rest = to_int128(source) >> (target.bit_size() - 1);
  return rest >= -1 && rest <= 1;
}

}  // namespace

Value Evaluator::run(const Node& root) {
  try {
    Value result = evaluate(root);
    // A result that cannot be read is a failure too.
    if (!undo_.empty() && result.size() <= kMaxValueSize) result.fetch();
    return result;
  } catch (const Error&) {
    for (; !undo_.empty(); undo_.pop_back()) undo_.back()();
    throw;
  }
}

Value Evaluator::adopted(const Value& value) const {
  return value.viewpoint().is_blind() ? value.seen_from(viewpoint_) : value;
}

Value Evaluator::evaluate(const Node& node) {
  check_stack("The expression");
  switch (node.kind) {
    case NodeKind::Integer:
      return make_integer(names_.base_type(node.type), node.integer, viewpoint_);
    case NodeKind::Real:
      return make_real(names_.base_type(node.type), node.real);
    case NodeKind::Imaginary: {
      const Type& part = names_.base_type(node.type);
      const Value parts[] = {make_int(0), make_real(part, node.real)};
      return make_array(part, parts).as(complex_of(part));
    }
    case NodeKind::String:
      return string_literal(node);
    case NodeKind::Null:
      return Value::of(builtin_type(BuiltinType::Nullptr), Bytes(), viewpoint_);
    case NodeKind::Name:
    case NodeKind::FileName:
      return named(node);
    case NodeKind::History:
    case NodeKind::HistoryBack:
      return history(node);
    case NodeKind::Dollar:
      return dollar(node.text);
    case NodeKind::Unary:
      return adopted(unary(node));
    case NodeKind::Binary:
      return adopted(binary(node));
    case NodeKind::Conditional:
      return conditional(node);
    case NodeKind::Assign:
      return assignment(node);
    case NodeKind::PreIncrement:
    case NodeKind::PostIncrement:
      return increment(node);
    case NodeKind::Comma:
      for (std::size_t i = 0; i + 1 < node.operands.size(); ++i) evaluate(node.operands[i]);
      return evaluate(node.operands.back());
    case NodeKind::Repeat:
      return repeat(node);
    case NodeKind::Member:
      return member(member_owner(node, node.text), node.text);
    case NodeKind::MemberPointer: {
      const Value owner = pointed_object(object(node.operands[0]));
      return through_member_pointer(owner, object(node.operands[1]));
    }
    case NodeKind::Index:
      return index(node);
    case NodeKind::Call:
      return call(node, nullptr);
    case NodeKind::Cast:
      return adopted(cast(node));
    case NodeKind::Construct:
      return adopted(construct(node));
    case NodeKind::ValueAt:
      return Value::at(written_type(node.operands[0]), to_address(underlying(object(node.operands[1]))),
                       viewpoint_);
    case NodeKind::Braces:
      return braces(node);
    case NodeKind::SizeOf:
    case NodeKind::AlignOf:
      return size_query(node);
    case NodeKind::Type:
    case NodeKind::Slice:
    case NodeKind::Omitted:
      break;
  }
  throw Error(ErrorKind::Usage, "Attempt to use a type name as an expression");
}

Value Evaluator::object(const Node& node) {
  return referent(evaluate(node));
}

Value Evaluator::underlying(const Value& value) {
  Value result = value;
  // An atomic may hold a half, which holds a number.
  for (int depth = 0; depth < 4 && is_record(result); ++depth) {
    const std::optional<Value> inner =
        ask([&](const Extension& extension) { return extension.underlying(result); });
    if (!inner) break;
    result = referent(*inner);
  }
  return result;
}

bool Evaluator::truth(const Value& original) {
  const Value value = referent(original);
  if (!is_record(value)) return is_true(value);
  const std::optional<Value> supplied =
      ask([&](const Extension& extension) { return extension.method(value, "operator bool", {}); });
  const Value plain = supplied ? *supplied : underlying(value);
  return is_true(is_record(plain) ? try_method(plain, "operator bool", {}).value_or(plain) : plain);
}

Value Evaluator::for_printf(const Value& original) {
  const Value value = underlying(referent(original));
  if (is_scalar(value.type())) value.fetch();
  if (!is_record(value)) return value;
  return ask([&](const Extension& extension) { return extension.method(value, "c_str", {}); })
      .value_or(value);
}

Value Evaluator::boolean(bool truth) {
  const Dialect dialect = names_.dialect();
  return dialect == Dialect::C || dialect == Dialect::OpenCl ? make_int(truth) : make_bool(truth);
}

const Type& Evaluator::type_of(const Node& node) {
  if (node.kind == NodeKind::Type) return written_type(node);
  const ScopedValue viewpoint(viewpoint_, viewpoint_.type_only());
  return evaluate(node).type();
}

Value Evaluator::size_query(const Node& node) {
  const Type& whole = type_of(node.operands[0]).resolved();
  if (&whole == &unknown_data_type())
    throw Error(ErrorKind::Usage, "'{}' has unknown type; cast it to its declared type",
                node.operands[0].text);
  const Type& type = whole.is_reference() ? whole.target() : whole;
  return make_size(node.kind == NodeKind::SizeOf ? type.size() : type.alignment());
}

void Evaluator::reject_operator(std::string_view symbol) {
  if (names_.dialect() == Dialect::Cxx)
    throw Error(ErrorKind::NotFound, "No symbol \"operator{}\" in current context.", symbol);
  throw Error(ErrorKind::Usage, "Structure has no component named operator{}.", symbol);
}

Value Evaluator::unary(const Node& node) {
  const Node& operand = node.operands[0];
  if (node.op == Operator::AddressOf &&
      (operand.kind == NodeKind::Name || operand.kind == NodeKind::FileName))
    return address_of_name(operand);
  if (node.op == Operator::AddressOf) return address_of(object(operand));
  return unary(node.op, object(operand));
}

Value Evaluator::unary(Operator op, const Value& operand) {
  if (auto result = ask([&](const Extension& extension) { return extension.unary(op, operand); }))
    return *result;
  const Value plain = underlying(operand);
  if (is_record(plain)) {
    if (std::optional<Value> result = try_operator(spelling(op), {&plain, 1})) return *result;
    if (op != Operator::Not) reject_operator(spelling(op));
  }
  if (op == Operator::Dereference) return dereference(adopted(plain));
  if (op == Operator::Not && !plain.layout().is_vector()) return boolean(!truth(operand));
  return apply(op, plain);
}

Value Evaluator::binary(const Node& node) {
  const Value left = object(node.operands[0]);
  if (node.op == Operator::LogicalAnd) return boolean(truth(left) && truth(evaluate(node.operands[1])));
  if (node.op == Operator::LogicalOr) return boolean(truth(left) || truth(evaluate(node.operands[1])));
  // The right operand may change it: `x + (x = 1)`.
  if (is_scalar(left.type())) left.fetch();
  return binary(node.op, left, object(node.operands[1]));
}

Value Evaluator::binary(Operator op, const Value& left, const Value& right) {
  std::optional<Value> result =
      ask([&](const Extension& extension) { return extension.binary(op, left, right); });
  if (!result) {
    const Value a = underlying(left), b = underlying(right);
    if (is_record(a) || is_record(b)) {
      const Value operands[] = {left, right};
      if (std::optional<Value> called = try_operator(spelling(op), operands)) return *called;
      // C++20 derives != from ==.
      if (op == Operator::NotEqual)
        if (std::optional<Value> called = try_operator("==", operands)) return boolean(!truth(*called));
      if (is_record(a)) reject_operator(spelling(op));
    }
    result = viewpoint_.is_type_only() ? apply_for_type(op, a, b) : apply(op, a, b);
  }
  return is_comparison(op) && &result->type() == &builtin_type(BuiltinType::Bool) ? boolean(is_true(*result))
                                                                                  : *result;
}

Value Evaluator::conditional(const Node& node) {
  return evaluate(node.operands[truth(evaluate(node.operands[0])) ? 1 : 2]);
}

Value Evaluator::store(const Value& original, const Value& source) {
  const bool is_same_record = is_record(original) && derivation_depth(source.type(), original.type());
  const Value target = is_same_record ? original : underlying(original);
  // Copying the bytes of a class that owns memory would make the program free it twice.
  if (is_record(target) && !target.is_in_debugger() &&
      (!is_same_record || target.layout().is_passed_by_reference())) {
    std::vector<Candidate> methods = find_methods(target, "operator=");
    std::erase_if(methods, [&](const Candidate& found) {
      return found.method->is_artificial && !entry_of(found, false);
    });
    if (const Candidate* best = best_overload(methods, {&source, 1})) return invoke(*best, {&source, 1});
  }
  Value value = is_record(target) ? source : underlying(source);
  if (target.kind() == TypeKind::Pointer && value.kind() == TypeKind::Array && !value.address() &&
      target.is_assignable())
    value = lanedb::assign(allocate(value.type()), value);
  if (!fits_in_bit_field(target, value) && !viewpoint_.is_type_only())
    context_.warn(fmt::format("Value does not fit in {} bits.", target.bit_size()));

  if (target.is_assignable()) target.fetch();
  const Value stored = lanedb::assign(target, value);
  if (viewpoint_.is_type_only()) return stored;
  const auto announce = [this, target] {
    if (!target.is_in_debugger()) context_.program_changed();
  };
  announce();
  if (!target.is_partly_absent())
    undo_.emplace_back([target, announce] {
      target.assign(target.bytes());
      announce();
    });
  return stored;
}

Value Evaluator::assignment(const Node& node) {
  const Node &left = node.operands[0], &right = node.operands[1];
  const bool is_variable = left.kind == NodeKind::Dollar && !named_register(left.text);
  if (is_variable && node.op == Operator::None) return set_dollar(left.text, decay(object(right)));
  const Value target = object(left);
  if (node.op == Operator::None)
    return store(target, right.kind == NodeKind::Braces ? initialized(underlying(target).type(), right)
                                                        : object(right));
  const Value operands[] = {target, object(right)};
  if (is_record(underlying(target))) {
    if (std::optional<Value> result = try_operator(std::string(spelling(node.op)) + "=", operands))
      return *result;
  }
  const Value result = binary(node.op, target, operands[1]);
  return is_variable ? set_dollar(left.text, result) : store(target, result);
}

Value Evaluator::increment(const Node& node) {
  const bool is_post = node.kind == NodeKind::PostIncrement;
  const Value target = underlying(object(node.operands[0]));
  if (is_record(target)) {
    const std::string_view symbol = node.op == Operator::Add ? "++" : "--";
    const Value operands[] = {target, make_int(0)};
    if (std::optional<Value> result = try_operator(symbol, {operands, is_post ? 2U : 1U})) return *result;
    reject_operator(symbol);
  }
  target.fetch();
  const Value stored = store(target, apply(node.op, target, make_int(1)));
  return is_post ? target.snapshot().seen_from(viewpoint_) : stored;
}

Value Evaluator::repeat(const Node& node) {
  const Node &left = node.operands[0], &right = node.operands[1];
  if (left.kind == NodeKind::Name && right.kind == NodeKind::Name && right.text == "entry")
    return entry_value(left);
  const Value first = object(left), count = underlying(object(right));
  if (!first.address() && !viewpoint_.is_type_only())
    throw Error(ErrorKind::Usage, "Only values in memory can be extended with '@'.");
  if (!count.layout().is_integral())
    throw Error(ErrorKind::Usage, "Non-integral right operand for \"@\" operator.");
  const Int128 number = to_int128(count);
  if ((number < 1 && !viewpoint_.is_type_only()) ||
      number > (Int128{1} << 56) / std::max<std::uint64_t>(first.size(), 1))
    throw Error(ErrorKind::Usage, "Invalid number {} of repetitions.", number);
  return Value::at(array_of(first.type(), static_cast<std::uint64_t>(std::max<Int128>(number, 1))),
                   first.address().value_or(Address{}), viewpoint_);
}

Value Evaluator::index(const Node& node) {
  Value indexed = object(node.operands[0]);
  const auto bound = [&](const Node& part) -> std::optional<std::int64_t> {
    if (part.kind == NodeKind::Omitted) return std::nullopt;
    return to_integer(underlying(object(part)));
  };
  std::vector<Subscript> subscripts;
  for (const Node& item : std::span(node.operands).subspan(1)) {
    if (item.kind == NodeKind::Slice)
      subscripts.push_back(
          {std::nullopt, bound(item.operands[0]), bound(item.operands[1]), bound(item.operands[2])});
    else
      subscripts.push_back({object(item)});
  }
  const auto supplied = [&](std::span<const Subscript> items) {
    return ask([&](const Extension& extension) { return extension.index(indexed, items); });
  };
  if (std::optional<Value> result = supplied(subscripts)) return *result;
  std::vector<Subscript> plain = subscripts;
  for (Subscript& item : plain)
    if (item.index) item.index = underlying(*item.index);
  if (std::optional<Value> result = is_record(indexed) ? supplied(plain) : std::nullopt) return *result;
  // C would take `m[1, 2]` as m[2], which nobody means.
  for (const Subscript& item : subscripts) indexed = index(referent(indexed), item);
  return indexed;
}

Value Evaluator::index(const Value& original, const Subscript& subscript) {
  const Value indexed = underlying(original);
  if (!subscript.index) return slice_of(indexed, subscript);
  if (is_record(indexed)) {
    const Value operands[] = {indexed, *subscript.index};
    if (std::optional<Value> result = try_operator("[]", operands)) return *result;
    reject_operator("[]");
  }
  const Value position = underlying(*subscript.index);
  const bool is_reversed = position.kind() == TypeKind::Pointer || position.kind() == TypeKind::Array;
  if (indexed.layout().is_integral() && is_reversed) return element(position, to_integer(indexed));
  if (!is_scalar(position.type()) || is_reversed)
    throw Error(ErrorKind::Usage, "Array subscript is not an integer.");
  return element(adopted(indexed), to_integer(position));
}

}  // namespace lanedb
