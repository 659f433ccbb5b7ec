// Spelling types in C's declarator syntax, with GDB's spacing.

#include "base/error.h"
#include "symbols/type.h"

namespace lanedb {
namespace {

std::string spell(Qualifiers qualifiers) {
  std::string text;
  if (qualifiers.is_const) text += " const";
  if (qualifiers.is_volatile) text += " volatile";
  if (qualifiers.is_restrict) text += " restrict";
  if (qualifiers.is_atomic) text += " _Atomic";
  return text;
}

// Whether it is written around the declared name instead of before it.
bool is_declarator(const Type& type) {
  switch (type.kind()) {
    case TypeKind::Pointer:
    case TypeKind::Reference:
    case TypeKind::RvalueReference:
    case TypeKind::MemberPointer:
    case TypeKind::Array:
    case TypeKind::Function:
      return type.name().empty();
    default:
      return false;
  }
}

std::string_view keyword(const Type& type) {
  switch (type.kind()) {
    case TypeKind::Struct:
      return "struct";
    case TypeKind::Class:
      return "class";
    case TypeKind::Union:
      return "union";
    case TypeKind::Enum:
      return "enum";
    default:
      return "";
  }
}

std::string base_spelling(const Type& type) {
  if (keyword(type).empty()) {
    if (!type.name().empty()) return type.name();
    return type.kind() == TypeKind::Void ? "void" : "<unknown type>";
  }
  if (type.name().empty()) return fmt::format("{} {{...}}", keyword(type));
  return type.is_c() ? fmt::format("{} {}", keyword(type), type.name()) : type.name();
}

std::string pointer_symbol(const Type& type) {
  if (type.kind() == TypeKind::MemberPointer) return (type.owner() ? type.owner()->name() : "?") + "::*";
  if (type.kind() == TypeKind::Pointer) return "*";
  return type.kind() == TypeKind::Reference ? "&" : "&&";
}

std::string array_suffix(const Type& type) {
  if (type.is_vector()) return fmt::format(" __attribute__ ((vector_size({})))", type.count().value_or(0));
  if (type.count()) return fmt::format("[{}]", *type.count());
  return type.dynamic_bound() ? "[variable length]" : "[]";
}

std::string parameters_of(const Type& function, bool void_if_empty, bool shows_this);

std::string declare(const Type& outermost, std::string_view name, std::optional<std::string_view> base) {
  std::string text(name);
  Qualifiers pending;
  bool after_pointer = false;
  bool is_in_local_memory = false;
  const Type* type = &outermost;
  for (; type->kind() == TypeKind::Qualified || is_declarator(*type); type = &type->target()) {
    if (type->kind() == TypeKind::Qualified) {
      pending = pending | type->spec().qualifiers;
    } else if (type->kind() == TypeKind::Array || type->kind() == TypeKind::Function) {
      if (after_pointer) text = "(" + text + ")";
      // An array's qualifiers belong to its elements, so they stay pending.
      text +=
          type->kind() == TypeKind::Array ? array_suffix(*type) : parameters_of(*type, true, after_pointer);
      after_pointer = false;
    } else {
      const std::string qualifiers = spell(std::exchange(pending, {}));
      text = pointer_symbol(*type) + qualifiers + (!qualifiers.empty() && !text.empty() ? " " : "") + text;
      after_pointer = true;
      is_in_local_memory = type->space() == Space::Local;
    }
  }
  const std::string qualifiers = spell(pending);
  std::string result = base                 ? std::string(*base)
                       : qualifiers.empty() ? base_spelling(*type)
                                            : qualifiers.substr(1) + " " + base_spelling(*type);
  if (!text.empty() && !text.starts_with(' ')) result += ' ';
  return (is_in_local_memory ? "@slm " : "") + result + text;
}

std::string parameters_of(const Type& function, bool void_if_empty, bool shows_this) {
  const std::vector<const Type*>& parameters = function.parameters();
  const bool hides_this = function.has_this() && !shows_this && !parameters.empty();
  std::string text;
  // Functions that take each other can double the text at every level.
  constexpr std::size_t kLongest = 1 << 16;
  for (std::size_t i = hides_this ? 1 : 0; i < parameters.size() && text.size() < kLongest; ++i)
    text += (text.empty() ? "" : ", ") +
            type_name(qualified(*parameters[i], {.is_const = i == 0 && function.has_this()}));
  if (function.is_variadic() || text.size() >= kLongest) text += text.empty() ? "..." : ", ...";
  if (text.empty() && void_if_empty && function.is_prototyped()) text = "void";
  return "(" + text + ")" + (hides_this ? spell(parameters[0]->resolved().target().qualifiers()) : "");
}

}  // namespace

std::string type_name(const Type& type) {
  return declare(type, "", std::nullopt);
}

std::string declaration_of(const Type& type, std::string_view name) {
  return declare(type, name, std::nullopt);
}

std::string declaration_of(const Type& type, std::string_view name, std::string_view base) {
  return declare(type, name, base);
}

const Type& innermost_type(const Type& type) {
  const Type* inner = &type;
  Qualifiers pending;
  while (is_declarator(inner->unqualified())) {
    const Type& declarator = inner->unqualified();
    pending = declarator.kind() == TypeKind::Array ? pending | inner->qualifiers() : Qualifiers{};
    inner = &declarator.target();
  }
  return qualified(*inner, pending);
}

std::string parameter_list(const Type& function, bool void_if_empty) {
  return parameters_of(function, void_if_empty, false);
}

}  // namespace lanedb
