#include "values/convert.h"

#include <algorithm>

#include "base/error.h"
#include "base/interrupt.h"
#include "values/floats.h"
#include "values/parts.h"

namespace lanedb {
namespace {

// C leaves a conversion that does not fit undefined; this saturates, and takes NaN as zero.
Int128 truncate(Real number) {
  const auto limit = static_cast<Real>(UInt128{1} << 126);
  if (number > -limit && number < limit) return static_cast<Int128>(number);
  return number > 0   ? static_cast<Int128>(~UInt128{0} >> 1)
         : number < 0 ? static_cast<Int128>(UInt128{1} << 127)
                      : 0;
}

}  // namespace

Value make_integer(const Type& type, Int128 number, Viewpoint viewpoint) {
  const TypeKind kind = type.resolved().kind();
  if (kind == TypeKind::Float) return make_real(type, static_cast<Real>(number));
  return Value::of(type, bytes_of(kind == TypeKind::Bool ? Int128{number != 0} : number),
                   std::move(viewpoint));
}

Value make_real(const Type& type, Real number) {
  const Type& layout = type.resolved();
  if (layout.kind() == TypeKind::Float) return Value::of(type, encode_real(layout.float_format(), number));
  return make_integer(type, layout.kind() == TypeKind::Bool ? Int128{number != 0} : truncate(number));
}

Value make_int(int number) {
  return make_integer(builtin_type(BuiltinType::Int), number);
}

Value make_long(std::int64_t number) {
  return make_integer(builtin_type(BuiltinType::Long), number);
}

Value make_size(std::uint64_t number) {
  return make_integer(builtin_type(BuiltinType::UnsignedLong), number);
}

Value make_bool(bool truth) {
  return make_integer(builtin_type(BuiltinType::Bool), truth);
}

Value make_pointer(const Type& target, Address address, Viewpoint viewpoint) {
  return make_integer(pointer_to(target, address.space), address.offset, std::move(viewpoint));
}

Value make_string(std::string_view text) {
  return Value::of(array_of(builtin_type(BuiltinType::Char), text.size() + 1),
                   Bytes(text.begin(), text.end()));
}

Value make_array(const Type& element, std::span<const Value> elements) {
  Bytes bytes;
  for (const Value& value : elements) {
    const Value converted = cast(value, element);
    bytes.insert(bytes.end(), converted.bytes().begin(), converted.bytes().end());
  }
  return Value::of(array_of(element, elements.size()), std::move(bytes),
                   elements.empty() ? Viewpoint() : elements[0].viewpoint());
}

Value make_dim3(const Dim3& id) {
  const bool is_wide = *std::max_element(id.begin(), id.end()) >> 32 != 0;
  const Value parts[] = {make_size(id[0]), make_size(id[1]), make_size(id[2])};
  return make_array(builtin_type(is_wide ? BuiltinType::UnsignedLong : BuiltinType::UnsignedInt), parts);
}

bool is_scalar(const Type& type) {
  const Type& layout = type.resolved();
  return layout.is_integral() || layout.kind() == TypeKind::Float || layout.kind() == TypeKind::Pointer ||
         layout.kind() == TypeKind::Nullptr;
}

Int128 to_int128(const Value& original) {
  const Value value = decay(original);
  const Type& layout = value.layout();
  if (layout.kind() == TypeKind::Float) return truncate(to_real(value));
  if (layout.kind() == TypeKind::Nullptr) return 0;
  if (!is_scalar(layout) && layout.kind() != TypeKind::MemberPointer)
    throw Error(ErrorKind::Usage, "Value can't be converted to integer.");
  const auto bits = load<UInt128>(value.bytes());
  const unsigned unused = 128 - 8 * static_cast<unsigned>(std::clamp<std::uint64_t>(value.size(), 1, 16));
  return layout.is_integral() && layout.is_signed() ? static_cast<Int128>(bits << unused) >> unused
                                                    : static_cast<Int128>(bits);
}

std::int64_t to_integer(const Value& value) {
  return static_cast<std::int64_t>(to_int128(value));
}

std::uint64_t to_unsigned(const Value& value) {
  return static_cast<std::uint64_t>(to_int128(value));
}

Real to_real(const Value& original) {
  const Value value = referent(original);
  if (value.kind() == TypeKind::Float) return decode_real(value.layout().float_format(), value.bytes());
  const Int128 number = to_int128(value);
  return value.layout().is_signed() ? static_cast<Real>(number)
                                    : static_cast<Real>(static_cast<UInt128>(number));
}

bool is_true(const Value& original) {
  const Value value = decay(original);
  if (value.kind() == TypeKind::Float) return to_real(value) != 0;
  if (value.kind() == TypeKind::Complex) {
    const Type& part = value.layout().target();
    return is_true(value.part(part, 0)) || is_true(value.part(part, static_cast<std::int64_t>(part.size())));
  }
  if (value.synthetic_pointer()) return true;
  if (value.kind() == TypeKind::MemberPointer)
    return to_integer(value) != (value.layout().target().resolved().kind() == TypeKind::Function ? 0 : -1);
  if (value.kind() == TypeKind::Void) return false;
  if (!is_scalar(value.type()))
    throw Error(ErrorKind::Usage, "A value of type `{}' is neither true nor false.", type_name(value.type()));
  return to_int128(value) != 0;
}

Value decay(const Value& original) {
  Value value = referent(original);
  if (!value.address()) return value;
  if (value.kind() == TypeKind::Function) return address_of(value);
  if (value.kind() != TypeKind::Array || value.layout().is_vector()) return value;
  return make_pointer(value.layout().target(), *value.address(), value.viewpoint());
}

Address to_address(const Value& original) {
  const Value value = decay(original);
  if (value.kind() == TypeKind::Array && value.address()) return *value.address();
  return {value.kind() == TypeKind::Pointer ? value.layout().space() : Space::Generic, to_unsigned(value)};
}

std::string to_text(const Value& original, std::size_t limit) {
  const Value value = referent(original);
  const bool is_array = value.kind() == TypeKind::Array;
  if ((!is_array && value.kind() != TypeKind::Pointer) || value.layout().target().size() != 1)
    throw Error(ErrorKind::Usage, "Trying to read string with inappropriate type `{}'",
                type_name(value.type()));
  if (is_array && value.size() > 0) {
    if (!value.is_lazy()) {
      const ByteView bytes = value.bytes().first(std::min<std::size_t>(limit, value.size()));
      return {bytes.begin(), std::find(bytes.begin(), bytes.end(), 0)};
    }
    limit = std::min<std::size_t>(limit, value.size());
  }
  std::string text;
  for (const Address start = to_address(value); text.size() < limit; check_interrupt()) {
    Bytes chunk(std::min<std::size_t>(64, limit - text.size()));
    chunk.resize(value.viewpoint().read_some(start + text.size(), chunk));
    if (chunk.empty()) throw_memory_error(start + text.size());
    const auto end = std::find(chunk.begin(), chunk.end(), 0);
    text.append(chunk.begin(), end);
    if (end != chunk.end()) break;
  }
  return text;
}

}  // namespace lanedb
