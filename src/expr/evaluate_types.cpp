// Written types, casts and initialisers.
#include <algorithm>

#include "base/error.h"
#include "base/recursion.h"
#include "expr/evaluator.h"
#include "symbols/names.h"
#include "values/arithmetic.h"
#include "values/bits.h"
#include "values/convert.h"
#include "values/parts.h"
#include "values/unicode.h"

namespace lanedb {
namespace {

// Where one item of a braced list goes.
struct Slot {
  const Type* type = nullptr;
  std::uint64_t bit_offset = 0;
  std::uint64_t bit_size = 0;
};

[[noreturn]] void reject_construction(const Type& layout) {
  throw Error(ErrorKind::Usage, "Cannot make a `{}' without running its constructor.", type_name(layout));
}

bool has_constructor(const Type& layout) {
  return std::any_of(layout.methods().begin(), layout.methods().end(), [&](const Method& method) {
    return !method.is_artificial && identifier_of(method.name) == identifier_of(layout.unqualified_name());
  });
}

std::vector<Slot> slots_of(const Type& layout, std::size_t wanted) {
  std::vector<Slot> slots;
  if (layout.kind() == TypeKind::Array || layout.kind() == TypeKind::Complex) {
    const std::uint64_t count = layout.kind() == TypeKind::Array ? layout.count().value_or(0) : 2,
                        bits = layout.target().size() * 8;
    for (std::uint64_t i = 0; i < std::min<std::uint64_t>(count, wanted); ++i)
      slots.push_back({&layout.target(), i * bits, bits});
    return slots;
  }
  if (layout.is_passed_by_reference()) reject_construction(layout);
  for (const BaseClass& base : layout.bases())
    if (base.type->size() > 1 || !base.type->resolved().members().empty())
      slots.push_back({base.type, base.offset * 8, base.type->size() * 8});
  for (const Member& member : layout.members()) {
    if (member.is_static) continue;
    slots.push_back({member.type, member.offset * 8 + member.bit_offset,
                     member.bit_size != 0 ? member.bit_size : member.type->size() * 8});
    if (layout.kind() == TypeKind::Union) break;
  }
  return slots;
}

// Whether all of it is one array or base.
bool is_wrapper(const Type& layout) {
  const std::vector<Slot> slots = layout.is_record() ? slots_of(layout, 0) : std::vector<Slot>();
  return slots.size() == 1 && !is_scalar(*slots[0].type) && slots[0].type->size() == layout.size();
}

bool is_number(const Value& value) {
  return value.layout().is_integral() || value.kind() == TypeKind::Float;
}

}  // namespace

const Type& Evaluator::written_type(const Node& node) {
  using Step = TypeStep::Kind;
  check_stack("The type");
  auto operand = node.operands.begin();
  const Type* type =
      node.type.tag == TypeName::Tag::Decltype ? &type_of(*operand++) : &names_.base_type(node.type);
  Space space = Space::Generic;
  for (const TypeStep& step : node.type.steps) {
    switch (step.kind) {
      case Step::Pointer:
        type = &pointer_to(*type, std::exchange(space, Space::Generic));
        break;
      case Step::Reference:
        type = &reference_to(*type, std::exchange(space, Space::Generic));
        break;
      case Step::RvalueReference:
        type = &rvalue_reference_to(*type, std::exchange(space, Space::Generic));
        break;
      case Step::Array:
        if (step.count > 0 && type->size() > (std::uint64_t{1} << 56) / step.count)
          throw Error(ErrorKind::Usage, "Array is too large.");
        type = &array_of(*type, step.count < 0 ? std::nullopt : std::optional<std::uint64_t>(step.count));
        break;
      case Step::Function: {
        std::vector<const Type*> parameters;
        for (std::int64_t i = 0; i < step.count; ++i) parameters.push_back(&written_type(*operand++));
        type = &function_returning(*type, parameters);
        break;
      }
      case Step::Const:
        type = &qualified(*type, {.is_const = true});
        break;
      case Step::Volatile:
        type = &qualified(*type, {.is_volatile = true});
        break;
      case Step::LocalSpace:
        space = Space::Local;
        break;
    }
  }
  return *type;
}

Value Evaluator::string_literal(const Node& node) {
  const Type& character = names_.base_type(node.type);
  if (character.size() == 1) return make_string(node.text).seen_from(viewpoint_);
  std::vector<Value> units;
  for (std::string_view rest = node.text; !rest.empty();) {
    const std::optional<char32_t> code = take_utf8(rest);
    if (!code) throw Error(ErrorKind::Usage, "Invalid character in a wide string.");
    const bool is_pair = character.size() == 2 && *code > 0xffff;
    if (is_pair) units.push_back(make_size(0xd800 + ((*code - 0x10000) >> 10)));
    units.push_back(make_size(is_pair ? 0xdc00 + (*code & 0x3ff) : *code));
  }
  units.push_back(make_size(0));
  return make_array(character, units).seen_from(viewpoint_);
}

Value Evaluator::convert(const Value& value, const Type& type) {
  if (type.resolved().kind() == TypeKind::Pointer && value.kind() == TypeKind::Array && !value.address() &&
      !value.layout().is_vector())
    return lanedb::cast(lanedb::assign(allocate(value.type()), value), type);
  if (!value.layout().is_record() || !(is_scalar(type) || type.resolved().is_vector()))
    return lanedb::cast(value, type);
  if (type.resolved().kind() == TypeKind::Bool) return make_integer(type, truth(value));
  const Value plain = underlying(value);
  if (plain.layout().is_record()) {
    const std::optional<Value> converted = try_method(value, "operator " + type_name(type.resolved()), {});
    if (converted) return lanedb::cast(*converted, type);
  }
  return lanedb::cast(plain, type);
}

Value Evaluator::cast(const Node& node) {
  const Type& type = written_type(node.operands[0]);
  const Node& operand = node.operands[1];
  if (operand.kind == NodeKind::Call && node.text.empty())
    return convert(referent(call(operand, &type)), type);
  if (operand.kind == NodeKind::Braces && type.resolved().kind() != TypeKind::Pointer)
    return initialized(type, operand);
  if (operand.kind == NodeKind::Comma && type.resolved().is_vector())
    return initialized(type, operand.operands);
  const Value value =
      referent(operand.kind == NodeKind::Name ? named(operand, names_.bind(operand)) : evaluate(operand));
  if (&value.type() == &unknown_data_type()) return value.as(type);
  if (node.text == "dynamic_cast") return dynamic_cast_to(value, type);
  if (node.text != "reinterpret_cast") return convert(value, type);
  const Type& bytes = builtin_type(BuiltinType::Char);
  if (type.resolved().is_reference()) return lanedb::cast(value.as(bytes), type);
  const Value plain = decay(value);
  if (plain.kind() == TypeKind::Pointer)
    return lanedb::cast(make_pointer(bytes, to_address(plain), viewpoint_), type);
  if (!plain.layout().is_integral() ||
      (type.resolved().kind() != TypeKind::Pointer && !same_type(type, plain.type())))
    throw Error(ErrorKind::Usage, "Invalid reinterpret_cast");
  return lanedb::cast(plain, type);
}

Value Evaluator::dynamic_cast_to(const Value& value, const Type& type) {
  const Type& layout = type.resolved();
  const bool is_pointer = layout.kind() == TypeKind::Pointer;
  if (!is_pointer && !layout.is_reference())
    throw Error(ErrorKind::Usage, "Argument to dynamic_cast must be a pointer or reference type");
  const bool is_to_void = layout.target().resolved().kind() == TypeKind::Void;
  if (!is_to_void && !layout.target().resolved().is_record())
    throw Error(ErrorKind::Usage, "Argument to dynamic_cast must be pointer to class or `void *'");
  if (viewpoint_.is_type_only() || (is_pointer && !is_true(value))) return Value::of(type, Bytes());
  const Value object = is_pointer ? dereference(value) : value;
  std::optional<Value> found = find_base(object, layout.target());
  if (!found) {
    const std::optional<Value> whole = dynamic_object(object);
    if (!whole)
      throw Error(ErrorKind::Usage, "Couldn't determine value's most derived type for dynamic_cast");
    found = is_to_void ? whole : find_base(*whole, layout.target());
  }
  if (found) return lanedb::cast(is_pointer ? address_of(*found) : *found, type);
  if (!is_pointer) throw Error(ErrorKind::Usage, "dynamic_cast failed");
  return Value::of(type, Bytes());
}

Value Evaluator::construct(const Node& node) {
  const Type& type = written_type(node.operands[0]);
  const Type& layout = type.resolved();
  if (has_constructor(layout) && !is_wrapper(layout) &&
      underlying(Value::of(type, Bytes(), viewpoint_)).layout().is_record())
    reject_construction(layout);
  return initialized(type, std::span(node.operands).subspan(1));
}

Value Evaluator::braces(const Node& node) {
  std::vector<Value> items;
  for (const Node& operand : node.operands) items.push_back(object(operand));
  const Type* type = &items[0].type();
  for (const Value& item : items) {
    if (same_type(*type, item.type())) continue;
    if (is_number(items[0]) && is_number(item))
      type = &common_type(*type, item.type());
    else if (item.size() != type->size())
      throw Error(ErrorKind::Usage, "array elements must all be the same size");
  }
  return make_array(*type, items).seen_from(viewpoint_);
}

Value Evaluator::initialized(const Type& type, const Node& node) {
  if (node.kind == NodeKind::Braces) return initialized(type, node.operands);
  const Value value = object(node);
  const Value zero = Value::of(type, Bytes(), viewpoint_);
  const auto ignore = [](std::uint64_t, std::uint64_t, ByteView) {};
  if (is_scalar(type)) return convert(value, type);
  // `sycl::half(1)`, or `{1, 2}` for a record whose first member is an array.
  if (type.resolved().is_record() && !derivation_depth(value.type(), type)) {
    if (zero.size() != underlying(zero).size() || underlying(zero).layout().is_record())
      throw Error(ErrorKind::Usage, "Invalid cast.");
    return lanedb::assign(underlying(zero).stored_by(ignore), underlying(value)).as(type).snapshot();
  }
  return lanedb::assign(zero.stored_by(ignore), value).snapshot();
}

Value Evaluator::initialized(const Type& written, std::span<const Node> items) {
  check_stack("The expression");
  const bool is_unsized = written.resolved().kind() == TypeKind::Array && !written.resolved().count();
  const Type& type = is_unsized ? array_of(written.resolved().target(), items.size()) : written;
  const Type& layout = type.resolved();
  // A class that stands for a number may keep it in another form: a half's bits are in an integer.
  const bool is_one_number =
      is_scalar(type) ||
      (layout.is_record() && is_scalar(underlying(Value::of(type, Bytes(), viewpoint_)).type()));
  if (is_one_number && items.size() == 1) return initialized(type, items[0]);
  std::vector<Slot> slots = is_scalar(type) ? std::vector<Slot>() : slots_of(layout, items.size());
  // As in C++, the braces of a lone array or base may be left out: `sycl::id<2>{1, 2}`.
  if (is_wrapper(layout) && !items.empty() && items[0].kind != NodeKind::Braces)
    return initialized(*slots[0].type, items).as(type);
  if (items.size() > slots.size())
    throw Error(ErrorKind::Usage, "{}",
                layout.kind() == TypeKind::Array ? "Too many array elements" : "Too many initializers.");
  const Value zero = Value::of(type, Bytes());
  Bytes bytes(zero.size());
  for (std::size_t i = 0; i < items.size(); ++i) {
    const Value item = initialized(*slots[i].type, items[i]);
    if (slots[i].bit_offset + slots[i].bit_size > bytes.size() * 8 || slots[i].bit_size > item.size() * 8)
      throw Error(ErrorKind::BadInput, "A member lies outside `{}'.", type_name(type));
    copy_bits(bytes, slots[i].bit_offset, item.bytes(), 0, slots[i].bit_size);
  }
  return Value::of(type, std::move(bytes), viewpoint_);
}

}  // namespace lanedb
