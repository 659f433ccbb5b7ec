#include "values/scalars.h"

#include <algorithm>
#include <bit>

#include "base/error.h"
#include "base/text.h"
#include "symbols/module_list.h"
#include "symbols/names.h"
#include "values/characters.h"
#include "values/convert.h"
#include "values/floats.h"

namespace lanedb {
namespace {

std::string decimal(const Value& value) {
  const Int128 number = to_int128(value);
  return value.layout().is_signed() ? fmt::format("{}", number)
                                    : fmt::format("{}", static_cast<UInt128>(number));
}

std::string symbol_suffix(std::uint64_t address, const Viewpoint& viewpoint) {
  const std::string name = address == 0 ? "" : viewpoint.modules().name_of(address);
  return name.empty() ? name : " <" + name + ">";
}

// As in GDB, the bytes are reinterpreted, not converted, by every letter but `c`.
std::string format_with_letter(const Value& value, char letter, bool is_padded) {
  const std::size_t size = std::min<std::size_t>(value.size(), 16);
  const ByteView bytes = value.bytes().first(size);
  const auto bits = load<UInt128>(bytes);
  switch (letter) {
    case 'x':
    case 'z':
      return fmt::format("0x{:0{}x}", bits, is_padded || letter == 'z' ? size * 2 : 1);
    case 'o':
      return bits == 0 ? "0" : fmt::format("0{:o}", bits);
    case 't':
      return fmt::format("{:0{}b}", bits, is_padded ? size * 8 : 1);
    case 'u':
      return fmt::format("{}", bits);
    case 'd':
      return decimal(Value::of(integer_type(size, true), bytes_of(bits)));
    case 'a':
      return format_address(static_cast<std::uint64_t>(bits), value.viewpoint());
    case 'c': {
      const bool is_signed = value.layout().is_signed() || value.kind() == TypeKind::Float;
      return format_scalar(cast(value, integer_type(1, is_signed)), {});
    }
    case 'f':
      if (value.kind() == TypeKind::Float) return format_real(value.layout().float_format(), bytes);
      if (size != 4 && size != 8) return decimal(value);
      return format_real(size == 4 ? FloatFormat::Single : FloatFormat::Double, bytes);
    default:
      throw Error(ErrorKind::Usage, "Undefined output format \"{}\".", letter);
  }
}

std::string format_enum(const Value& value) {
  const Type& type = value.layout();
  const std::int64_t number = to_integer(value);
  bool is_flags = true;
  for (const Enumerator& enumerator : type.enumerators()) {
    if (enumerator.value == number) return qualified_enumerator(type, enumerator);
    is_flags &= enumerator.value >= 0 && std::popcount(static_cast<std::uint64_t>(enumerator.value)) <= 1;
  }
  if (!is_flags || number == 0 || type.enumerators().empty()) return decimal(value);
  std::vector<std::string> names;
  auto rest = static_cast<std::uint64_t>(number);
  for (const Enumerator& enumerator : type.enumerators()) {
    if ((rest & enumerator.value) == 0) continue;
    rest &= ~enumerator.value;
    names.push_back(qualified_enumerator(type, enumerator));
  }
  if (rest != 0) names.push_back(fmt::format("unknown: {:#x}", rest));
  return "(" + join(names, " | ") + ")";
}

std::string format_flags(const Value& value) {
  std::string text = "[";
  for (const Enumerator& flag : value.layout().enumerators())
    if ((to_integer(value) & flag.value) != 0) text += " " + flag.name;
  return text + " ]";
}

std::string format_pointer(const Value& value, const PrintOptions& options) {
  const Address address = to_address(value);
  const Type& target = value.layout().target();
  const bool is_code = target.resolved().kind() == TypeKind::Function;
  std::string text = options.address ? fmt::format("{:#x}", address.offset) : "";
  if ((options.symbol || is_code) && address.space == Space::Generic)
    text += symbol_suffix(address.offset, value.viewpoint());
  const bool is_byte = target.resolved().kind() == TypeKind::Integer && target.size() == 1;
  if ((is_character(target) || is_byte) && address.offset != 0)
    text += " " + format_terminated_text(address, target, value.viewpoint(), options).text;
  return std::string(trim(text));
}

std::optional<std::string> member_at(const Type& record, std::uint64_t offset, int depth) {
  for (const Member& member : record.members())
    if (!member.is_static && member.offset == offset) return qualify(record.name(), member.name);
  for (const BaseClass& base : record.bases()) {
    if (base.is_virtual || offset - base.offset >= base.type->size() || depth > 32) continue;
    if (auto name = member_at(base.type->resolved(), offset - base.offset, depth + 1)) return name;
  }
  return std::nullopt;
}

// The Itanium ABI: a data member's offset, or -1; a method's address, or 1 + its offset in the virtual table.
std::string format_member_pointer(const Value& value) {
  const Type& type = value.layout();
  if (!is_true(value)) return "NULL";
  const std::uint64_t word = to_unsigned(value);
  if (!type.owner()) return fmt::format("{:#x}", word);
  const Type& owner = type.owner()->resolved();
  if (type.target().resolved().kind() != TypeKind::Function) {
    const std::optional<std::string> name = member_at(owner, word, 0);
    return name ? "&" + *name : fmt::format("{}", word);
  }
  if (word % 2 == 0) return fmt::format("({}) {}", type_name(type), format_address(word, value.viewpoint()));
  for (const Method& method : owner.methods())
    if (method.vtable_index == word / 8)
      return "&virtual " + qualify(owner.name(), method.name) + parameter_list(*method.type, false);
  return fmt::format("&virtual table offset {}", word / 8);
}

std::string format_opaque(const Value& value) {
  std::string digits;
  const ByteView bytes = value.bytes();
  for (auto byte = bytes.rbegin(); byte != bytes.rend(); ++byte) digits += fmt::format("{:02x}", *byte);
  if (!digits.empty()) return "0x" + digits;
  return value.layout().name().starts_with('<') ? value.layout().name() : "<unknown type>";
}

}  // namespace

bool has_number_format(const PrintOptions& options) {
  return options.format != 0 && options.format != 's';
}

std::string qualified_enumerator(const Type& type, const Enumerator& enumerator) {
  return qualify(type.is_scoped_enum() ? std::string_view(type.name()) : parent_scope(type.name()),
                 enumerator.name);
}

std::string format_address(std::uint64_t address, const Viewpoint& viewpoint) {
  return fmt::format("{:#x}{}", address, symbol_suffix(address, viewpoint));
}

std::string format_scalar(const Value& value, const PrintOptions& options) {
  const Type& type = value.layout();
  if (type.kind() == TypeKind::Void) return "void";
  if (type.kind() == TypeKind::Function) {
    const std::uint64_t entry = to_unsigned(value);
    if (has_number_format(options))
      return format_with_letter(make_size(entry).seen_from(value.viewpoint()), options.format, false);
    return fmt::format("{{{}}} {}", type_name(value.type()), format_address(entry, value.viewpoint()));
  }
  if (type.kind() == TypeKind::Complex) {
    const Type& part = type.target();
    return fmt::format("{} + {}i", format_nested(value.part(part, 0), options),
                       format_nested(value.part(part, static_cast<std::int64_t>(part.size())), options));
  }
  if (type.kind() == TypeKind::Opaque) return format_opaque(value);
  if (has_number_format(options)) return format_with_letter(value, options.format, false);
  switch (type.kind()) {
    case TypeKind::Bool: {
      const auto bits = load<std::uint64_t>(value.bytes());
      return bits == 0 ? "false" : bits == 1 ? "true" : decimal(value);
    }
    case TypeKind::Float:
      return format_real(type.float_format(), value.bytes());
    case TypeKind::Enum:
      return format_enum(value);
    case TypeKind::Pointer:
      return format_pointer(value, options);
    case TypeKind::MemberPointer:
      return format_member_pointer(value);
    case TypeKind::Nullptr:
      return "0";
    default:
      break;
  }
  if (!type.enumerators().empty()) return format_flags(value);
  const std::string number = options.output_radix == 10
                                 ? decimal(value)
                                 : format_with_letter(value, options.output_radix == 8 ? 'o' : 'x', false);
  if (!is_character(value.type())) return number;
  return number + " " + format_character(static_cast<std::uint32_t>(to_unsigned(value)), value.type());
}

Examined examine(Address address, char letter, unsigned size, const Viewpoint& viewpoint,
                 const PrintOptions& options) {
  if (letter == 's') {
    const Type& character = builtin_type(size == 2   ? BuiltinType::Char16
                                         : size == 4 ? BuiltinType::Char32
                                                     : BuiltinType::Char);
    TerminatedText text = format_terminated_text(address, character, viewpoint, options);
    return {std::move(text.text), Value::at(character, address, viewpoint), text.size};
  }
  const Value value = Value::at(integer_type(size, true), address, viewpoint);
  return {format_with_letter(value, letter, true), value, size};
}

}  // namespace lanedb
