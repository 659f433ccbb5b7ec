// The built-in types, and those made from other types.

#include <array>
#include <map>
#include <tuple>

#include "base/ids.h"
#include "symbols/type.h"

namespace lanedb {
namespace {

struct Builtin {
  std::string_view name;
  TypeKind kind;
  std::uint64_t size;
  bool is_signed;
};

// In the order of BuiltinType.
constexpr std::array<Builtin, raw(BuiltinType::Nullptr) + 1> kBuiltins{{
    {"void", TypeKind::Void, 1, false},
    {"bool", TypeKind::Bool, 1, false},
    {"char", TypeKind::Char, 1, true},
    {"signed char", TypeKind::Char, 1, true},
    {"unsigned char", TypeKind::Char, 1, false},
    {"wchar_t", TypeKind::Char, 4, true},
    {"char8_t", TypeKind::Char, 1, false},
    {"char16_t", TypeKind::Char, 2, false},
    {"char32_t", TypeKind::Char, 4, false},
    {"short", TypeKind::Integer, 2, true},
    {"unsigned short", TypeKind::Integer, 2, false},
    {"int", TypeKind::Integer, 4, true},
    {"unsigned int", TypeKind::Integer, 4, false},
    {"long", TypeKind::Integer, 8, true},
    {"unsigned long", TypeKind::Integer, 8, false},
    {"long long", TypeKind::Integer, 8, true},
    {"unsigned long long", TypeKind::Integer, 8, false},
    {"__int128", TypeKind::Integer, 16, true},
    {"unsigned __int128", TypeKind::Integer, 16, false},
    {"_Float16", TypeKind::Float, 2, true},
    {"__bf16", TypeKind::Float, 2, true},
    {"float", TypeKind::Float, 4, true},
    {"double", TypeKind::Float, 8, true},
    {"long double", TypeKind::Float, 16, true},
    {"__float128", TypeKind::Float, 16, true},
    {"decltype(nullptr)", TypeKind::Nullptr, 8, false},
}};

// Makes the type unless an equal request has been made. `detail` is whatever else tells requests apart.
const Type& derive(TypeSpec spec, std::uint64_t detail = 0) {
  using Key = std::tuple<const Type*, TypeKind, std::uint64_t, std::optional<std::uint64_t>, std::string,
                         std::vector<const Type*>>;
  static std::map<Key, const Type*> made;
  const Type*& type = made[{spec.target, spec.kind, detail, spec.count, spec.name, spec.parameters}];
  if (!type) type = &make_type(std::move(spec));
  return *type;
}

}  // namespace

const Type& make_struct(std::string name, std::uint64_t size, std::vector<Member> members) {
  return make_type({.kind = TypeKind::Struct,
                    .name = std::move(name),
                    .size = size,
                    .contents = [all = std::move(members)] { return TypeContents{.members = all}; }});
}

const Type& pointer_to(const Type& target, Space space) {
  return derive({.kind = TypeKind::Pointer, .target = &target, .space = space}, raw(space));
}

const Type& reference_to(const Type& target, Space space) {
  return derive({.kind = TypeKind::Reference, .target = &target, .space = space}, raw(space));
}

const Type& rvalue_reference_to(const Type& target, Space space) {
  return derive({.kind = TypeKind::RvalueReference, .target = &target, .space = space}, raw(space));
}

const Type& array_of(const Type& element, std::optional<std::uint64_t> count) {
  return derive({.kind = TypeKind::Array, .target = &element, .count = count});
}

const Type& vector_of(const Type& element, std::uint64_t count) {
  return derive({.kind = TypeKind::Array, .target = &element, .count = count, .is_vector = true}, 1);
}

const Type& complex_of(const Type& part) {
  return derive({.kind = TypeKind::Complex, .name = "complex " + type_name(part), .target = &part});
}

const Type& qualified(const Type& type, Qualifiers qualifiers) {
  if (type.kind() == TypeKind::Qualified)
    return qualified(type.target(), qualifiers | type.spec().qualifiers);
  if (qualifiers == Qualifiers{}) return type;
  const unsigned bits = (qualifiers.is_const ? 1 : 0) | (qualifiers.is_volatile ? 2 : 0) |
                        (qualifiers.is_restrict ? 4 : 0) | (qualifiers.is_atomic ? 8 : 0);
  return derive({.kind = TypeKind::Qualified, .target = &type, .qualifiers = qualifiers}, bits);
}

const Type& typedef_of(const Type& target, std::string_view name) {
  return derive({.kind = TypeKind::Typedef, .name = std::string(name), .target = &target});
}

const Type& function_returning(const Type& result, const std::vector<const Type*>& parameters,
                               bool is_variadic) {
  return derive(
      {.kind = TypeKind::Function, .target = &result, .parameters = parameters, .is_variadic = is_variadic},
      is_variadic ? 1 : 0);
}

const Type& builtin_type(BuiltinType which) {
  static std::array<const Type*, kBuiltins.size()> made{};
  const Builtin& builtin = kBuiltins[raw(which)];
  const Type*& type = made[raw(which)];
  if (!type)
    type = &make_type({.kind = builtin.kind,
                       .name = std::string(builtin.name),
                       .size = builtin.size,
                       .is_signed = builtin.is_signed});
  return *type;
}

const Type* builtin_type(std::string_view name) {
  for (std::size_t i = 0; i < kBuiltins.size(); ++i)
    if (kBuiltins[i].name == name) return &builtin_type(static_cast<BuiltinType>(i));
  return nullptr;
}

const Type& integer_type(std::uint64_t size, bool is_signed) {
  using enum BuiltinType;
  if (size <= 1) return builtin_type(is_signed ? SignedChar : UnsignedChar);
  if (size <= 2) return builtin_type(is_signed ? Short : UnsignedShort);
  if (size <= 4) return builtin_type(is_signed ? Int : UnsignedInt);
  if (size <= 8) return builtin_type(is_signed ? Long : UnsignedLong);
  return builtin_type(is_signed ? Int128 : UnsignedInt128);
}

}  // namespace lanedb
