// Casts, and the conversion that an assignment makes.
#include "base/error.h"
#include "target/target.h"
#include "values/convert.h"
#include "values/parts.h"

namespace lanedb {
namespace {

// On a device, every pointer into local memory carries this in its top three bits. A number cast to one may
// be just the offset.
constexpr std::uint64_t kLocalTag = std::uint64_t{2} << 61;
constexpr std::uint64_t kTagMask = std::uint64_t{7} << 61;

[[noreturn]] void reject_cast() {
  throw Error(ErrorKind::Usage, "Invalid cast.");
}

// Up or down a hierarchy. Absent if the two are unrelated.
std::optional<Value> cast_record(const Value& object, const Type& type) {
  if (!object.layout().is_record() || !type.resolved().is_record()) return std::nullopt;
  if (const std::optional<Value> base = find_base(object, type)) return base->as(type);
  if (!object.address() || !derivation_depth(type, object.type())) return std::nullopt;
  if (const std::optional<std::uint64_t> offset = base_offset(type, object.type()))
    return object.part(type, -static_cast<std::int64_t>(*offset));
  const std::optional<Value> whole = dynamic_object(object);
  const std::optional<Value> found = whole ? find_base(*whole, type) : std::nullopt;
  if (!found && !object.viewpoint().is_type_only())
    throw Error(ErrorKind::Usage, "Cannot cast from the virtual base `{}' to `{}'.", type_name(object.type()),
                type_name(type));
  return found.value_or(object).as(type);
}

bool is_on_device(const Value& value) {
  const Target* target = value.viewpoint().target();
  return target && target->info().device;
}

Value cast_to_pointer(const Value& value, const Type& type) {
  const Type& layout = type.resolved();
  if (value.synthetic_pointer()) return value.as(type);
  Address address = to_address(value);
  const bool is_pointer = value.kind() == TypeKind::Pointer;
  if (is_pointer && address.offset != 0 && value.layout().target().resolved().is_record()) {
    if (const std::optional<Value> object = cast_record(dereference(value), layout.target()))
      address = *object->address();
  }
  if (address.space == Space::Generic && layout.space() == Space::Local && is_on_device(value)) {
    const std::uint64_t tag = address.offset & kTagMask;
    if (tag != kLocalTag && (is_pointer || tag != 0))
      throw Error(ErrorKind::Usage, "Generic pointer does not point to SLM.");
    address.offset |= kLocalTag;
  }
  // `(char *) &x` must still point at x when x is in a lane's private memory.
  if (layout.space() == Space::Generic && address.space != Space::Generic && address.space != Space::Local)
    return make_pointer(layout.target(), address, value.viewpoint());
  return make_integer(type, address.offset, value.viewpoint());
}

Value cast_to_complex(const Value& value, const Type& type) {
  const Type& part = type.resolved().target();
  if (value.kind() != TypeKind::Complex) {
    const Value real = cast(value, part);
    return Value::of(type, Bytes(real.bytes().begin(), real.bytes().end()));
  }
  const Type& old_part = value.layout().target();
  const Value parts[] = {value.part(old_part, 0),
                         value.part(old_part, static_cast<std::int64_t>(old_part.size()))};
  return make_array(part, parts).as(type);
}

Value cast_to_scalar(const Value& value, const Type& type) {
  const Type& layout = type.resolved();
  if (layout.kind() == TypeKind::Bool) return make_integer(type, is_true(value));
  if (value.kind() == TypeKind::Complex) return cast(value.part(value.layout().target(), 0), type);
  if (layout.kind() == TypeKind::Pointer) return cast_to_pointer(value, type);
  if (value.kind() == TypeKind::Float || layout.kind() == TypeKind::Float)
    return make_real(type, to_real(value));
  return make_integer(type, to_int128(value));
}

// Converts each element, and fills the rest with zeros.
Value convert_elements(const std::vector<Value>& elements, const Type& type) {
  const Value packed = make_array(type.resolved().target(), elements);
  return Value::of(type, Bytes(packed.bytes().begin(), packed.bytes().end()), packed.viewpoint());
}

std::vector<Value> elements_of(const Value& array) {
  array.fetch();
  std::vector<Value> elements;
  for (std::uint64_t i = 0; i < array.layout().count().value_or(0); ++i)
    elements.push_back(element(array, static_cast<std::int64_t>(i)));
  return elements;
}

Value reinterpret(const Value& value, const Type& type) {
  if (value.size() != type.size() && !value.address()) reject_cast();
  return value.as(type);
}

Value cast_to_array(const Value& value, const Type& type) {
  const Type& layout = type.resolved();
  if (layout.is_vector()) {
    if (is_scalar(value.type()))
      return convert_elements(std::vector(layout.count().value_or(0), value), type);
    if (value.kind() == TypeKind::Array && !value.layout().is_vector() &&
        value.layout().count() == layout.count())
      return convert_elements(elements_of(value), type);
    if (value.size() != type.size())
      throw Error(ErrorKind::Usage, "Cannot convert between vector values of different sizes");
  }
  if (layout.count() || layout.target().size() == 0) return reinterpret(value, type);
  return value.as(array_of(layout.target(), value.size() / layout.target().size()));
}

Value converted_for_assignment(const Value& source, const Type& type) {
  const Type& layout = type.resolved();
  if (layout.kind() == TypeKind::Array && source.kind() == TypeKind::Array) {
    std::vector<Value> elements = elements_of(source);
    const bool has_spare_zero =
        elements.size() - 1 == layout.count() && layout.target().size() == 1 && !is_true(elements.back());
    if (has_spare_zero) elements.pop_back();
    if (elements.size() > layout.count().value_or(0))
      throw Error(ErrorKind::Usage, "Too many array elements");
    return convert_elements(elements, type);
  }
  // A cast would reinterpret whatever lies at the source's address.
  const bool is_aggregate = layout.is_record() || (layout.kind() == TypeKind::Array && !layout.is_vector());
  if (is_aggregate ? !derivation_depth(source.type(), type) : source.layout().is_record()) reject_cast();
  if (is_scalar(type) && decay(source).kind() == TypeKind::Array) reject_cast();
  return cast(source, type);
}

}  // namespace

Value cast(const Value& original, const Type& type) {
  const Type& layout = type.resolved();
  const Value value = referent(original);
  if (layout.kind() == TypeKind::Void) return Value::of(type, Bytes());
  if (layout.is_reference()) {
    const Value object = cast_record(value, layout.target()).value_or(value);
    const Address address = to_address(address_of(object));
    const Type& reference =
        address.space == layout.space() ? type : reference_to(layout.target(), address.space);
    return Value::of(reference, bytes_of(address.offset), value.viewpoint());
  }
  if (value.kind() == TypeKind::Void) reject_cast();
  if (&value.layout() == &layout) return value.as(type);
  if (layout.kind() == TypeKind::Array) return cast_to_array(value, type);
  if (layout.is_record()) {
    const std::optional<Value> related = cast_record(value, type);
    return related ? *related : reinterpret(value, type);
  }
  const Value decayed = decay(value);
  if (layout.kind() == TypeKind::MemberPointer && is_scalar(decayed.type()) && !is_true(decayed))
    return make_integer(type, layout.target().resolved().kind() == TypeKind::Function ? 0 : -1);
  if (is_scalar(decayed.type()) || decayed.kind() == TypeKind::Complex ||
      decayed.kind() == TypeKind::MemberPointer) {
    if (layout.kind() == TypeKind::Complex) return cast_to_complex(decayed, type);
    if (is_scalar(type)) return cast_to_scalar(decayed, type);
  }
  return reinterpret(value, type);
}

Value assign(const Value& reference, const Value& source) {
  const Value target = referent(reference);
  if (!target.is_assignable()) return target.assign({});
  if (target.kind() == TypeKind::Function || target.kind() == TypeKind::Void)
    throw Error(ErrorKind::Usage, "Left operand of assignment is not an lvalue.");
  const Value converted = converted_for_assignment(referent(source), target.type());
  if (converted.kind() == TypeKind::Pointer && converted.layout().space() != target.layout().space())
    throw Error(ErrorKind::Usage, "Cannot store a pointer to another address space in `{}'.",
                type_name(target.type()));
  if (converted.size() != target.size()) reject_cast();
  return target.assign(converted.bytes());
}

}  // namespace lanedb
