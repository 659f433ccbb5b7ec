#include "symbols/type.h"

#include <algorithm>
#include <bit>
#include <set>

#include "base/scope_exit.h"
#include "base/text.h"
#include "symbols/names.h"
#include "symbols/type_completion.h"

namespace lanedb {
namespace {

// Only damaged debug information nests records deeper.
constexpr int kMaxDepth = 64;

bool is_alias(const Type& type) {
  return type.kind() == TypeKind::Typedef || type.kind() == TypeKind::Qualified;
}

// Walks the types that a record holds by value, within a budget that damaged input cannot exceed.
class RecordWalk {
 public:
  std::uint64_t alignment(const Type& any, int depth = 0) {
    if (any.spec().alignment) return *any.spec().alignment;
    if (!may_enter(depth)) return 1;
    if (is_alias(any)) return alignment(any.target(), depth + 1);
    const Type& type = any.resolved();
    if (type.spec().alignment) return *type.spec().alignment;
    if (type.kind() == TypeKind::Complex || (type.kind() == TypeKind::Array && !type.is_vector()))
      return alignment(type.target(), depth + 1);
    if (type.kind() == TypeKind::MemberPointer) return 8;
    if (!type.is_record()) return std::bit_floor(std::max<std::uint64_t>(type.size(), 1));
    std::uint64_t most = 1;
    for (const BaseClass& base : type.bases()) most = std::max(most, alignment(*base.type, depth + 1));
    for (const Member& member : type.members())
      if (!member.is_static) most = std::max(most, alignment(*member.type, depth + 1));
    return most;
  }

  bool is_passed_by_reference(const Type& any, int depth = 0) {
    const Type& type = any.resolved();
    if (!may_enter(depth)) return false;
    if (type.kind() == TypeKind::Array) return is_passed_by_reference(type.target(), depth + 1);
    if (!type.is_record() || type.is_c()) return false;
    if (type.spec().is_passed_by_reference) return *type.spec().is_passed_by_reference;
    for (const Method& method : type.methods())
      if (method.is_virtual || (!method.is_artificial && !method.is_defaulted && is_special(type, method)))
        return true;
    for (const BaseClass& base : type.bases())
      if (base.is_virtual || is_passed_by_reference(*base.type, depth + 1)) return true;
    for (const Member& member : type.members())
      if (!member.is_static && is_passed_by_reference(*member.type, depth + 1)) return true;
    return false;
  }

 private:
  bool may_enter(int depth) { return depth < kMaxDepth && ++visits_ < 1'000'000; }

  // A destructor, or a copy or move constructor.
  static bool is_special(const Type& record, const Method& method) {
    if (method.name.starts_with('~')) return true;
    const std::vector<const Type*>& parameters = method.type->parameters();
    if (method.name != identifier_of(record.unqualified_name()) || parameters.size() != 2) return false;
    const Type& source = parameters[1]->resolved();
    return source.is_reference() && same_type(source.target(), record);
  }

  int visits_ = 0;
};

bool same_type_within(const Type& first_alias, const Type& second_alias, int depth);

bool same_records(const Type& first, const Type& second, int depth) {
  if (first.name() != second.name() && canonical_name(first.name()) != canonical_name(second.name()))
    return false;
  if (first.is_declaration() || second.is_declaration()) return true;
  if (first.size() != second.size()) return false;
  if (!first.name().empty()) return true;
  return std::equal(first.members().begin(), first.members().end(), second.members().begin(),
                    second.members().end(), [&](const Member& a, const Member& b) {
                      return a.name == b.name && a.offset == b.offset &&
                             same_type_within(*a.type, *b.type, depth + kMaxDepth / 4);
                    });
}

bool same_type_within(const Type& first_alias, const Type& second_alias, int depth) {
  const Type& first = first_alias.resolved();
  const Type& second = second_alias.resolved();
  if (&first == &second || depth > kMaxDepth) return true;
  if (first.is_record() && second.is_record()) return same_records(first, second, depth);
  if (first.kind() != second.kind()) return false;
  const auto same = [&](const Type* a, const Type* b) { return same_type_within(*a, *b, depth + 1); };
  switch (first.kind()) {
    case TypeKind::Void:
    case TypeKind::Nullptr:
      return true;
    case TypeKind::Array:
      return first.count() == second.count() && first.is_vector() == second.is_vector() &&
             same(&first.target(), &second.target());
    case TypeKind::Pointer:
    case TypeKind::Reference:
    case TypeKind::RvalueReference:
    case TypeKind::Complex:
      return same(&first.target(), &second.target());
    case TypeKind::MemberPointer:
      return first.owner() && second.owner() && same(first.owner(), second.owner()) &&
             same(&first.target(), &second.target());
    case TypeKind::Function:
      return first.is_variadic() == second.is_variadic() && same(&first.target(), &second.target()) &&
             std::equal(first.parameters().begin(), first.parameters().end(), second.parameters().begin(),
                        second.parameters().end(), same);
    case TypeKind::Bool:
      return first.size() == second.size();
    case TypeKind::Float:
      return first.float_format() == second.float_format();
    default:
      return first.size() == second.size() && first.is_signed() == second.is_signed() &&
             first.name() == second.name();
  }
}

// Finds the parts that lead back to their own record, which only damaged debug information has. Every record
// on such a circle is at least as large as the smallest, so that one finds it without reading smaller types.
class CircleSearch {
 public:
  explicit CircleSearch(const Type& record) : record_(record) {}

  bool leads_back(const Type& part, int depth = 0) {
    const Type* type = &part;
    while (is_alias(*type) || type->kind() == TypeKind::Array) type = &type->target();
    if (!type->is_record() || depth > kMaxDepth) return false;
    // To look for a definition would read other units, so only a namesake is worth it.
    if (type->is_declaration() && type->name() == record_.name()) type = &type->resolved();
    if (type == &record_) return true;
    if (type->spec().size < record_.spec().size || cleared_.contains(type)) return false;
    cleared_.insert(type);
    const auto leads = [&](const Type* inner) { return leads_back(*inner, depth + 1); };
    const bool found = std::any_of(type->bases().begin(), type->bases().end(),
                                   [&](const BaseClass& base) { return leads(base.type); }) ||
                       std::any_of(type->members().begin(), type->members().end(), [&](const Member& member) {
                         return !member.is_static && leads(member.type);
                       });
    if (found) cleared_.erase(type);
    return found;
  }

 private:
  const Type& record_;
  std::set<const Type*> cleared_;
};

void cut_circles(const Type& record, TypeContents& contents) {
  // Reading a part's contents comes back here.
  static int depth = 0;
  if (depth > kMaxDepth) return;
  const ScopedValue deeper(depth, depth + 1);
  static const Type& itself =
      make_type({.kind = TypeKind::Opaque, .name = "<type that contains itself>", .size = 0});
  CircleSearch search(record);
  std::erase_if(contents.bases, [&](const BaseClass& base) { return search.leads_back(*base.type); });
  for (Member& member : contents.members)
    if (!member.is_static && search.leads_back(*member.type)) member.type = &itself;
}

}  // namespace

TypeCompletion& type_completion() {
  static TypeCompletion completion;
  return completion;
}

const Type& make_type(TypeSpec spec) {
  static auto& all = *new std::vector<const Type*>;  // reachable to the end, so that it is no leak
  all.push_back(new Type(std::move(spec)));
  return *all.back();
}

std::string_view Type::unqualified_name() const {
  return last_component(spec_.name);
}

std::uint64_t Type::size() const {
  const Type& type = resolved();
  if (type.spec_.size) return *type.spec_.size;
  switch (type.kind()) {
    case TypeKind::Void:
    case TypeKind::Function:
      return 1;
    case TypeKind::Pointer:
    case TypeKind::Reference:
    case TypeKind::RvalueReference:
    case TypeKind::Nullptr:
      return 8;
    case TypeKind::MemberPointer:
      return type.target().resolved().kind() == TypeKind::Function ? 16 : 8;
    case TypeKind::Complex:
      return 2 * type.target().size();
    case TypeKind::Enum:
      return type.spec_.target ? type.target().size() : 4;
    case TypeKind::Array: {
      std::uint64_t count = type.count().value_or(0);
      if (type.is_vector() && count == 3) count = 4;
      std::uint64_t size = 0;
      return __builtin_mul_overflow(count, type.target().size(), &size) ? 0 : size;
    }
    default:
      return 0;
  }
}

std::uint64_t Type::alignment() const {
  return RecordWalk().alignment(*this);
}

const Type& Type::target() const {
  return spec_.target ? *spec_.target : builtin_type(BuiltinType::Void);
}

// A target always exists before the type that names it, so these chains cannot be circles.
const Type& Type::resolved() const {
  const Type* type = this;
  while (is_alias(*type)) type = &type->target();
  return type->is_declaration() ? type->definition() : *type;
}

const Type& Type::unqualified() const {
  const Type* type = this;
  while (type->kind() == TypeKind::Qualified) type = &type->target();
  return *type;
}

Qualifiers Type::qualifiers() const {
  Qualifiers all;
  for (const Type* type = this; is_alias(*type); type = &type->target()) all = all | type->spec_.qualifiers;
  return all;
}

const Type& Type::definition() const {
  const TypeCompletion& completion = type_completion();
  if (!definition_ && searched_generation_ != completion.generation) {
    searched_generation_ = completion.generation;
    const Type* found = spec_.definition ? spec_.definition() : nullptr;
    if (!found && completion.find_definition) found = completion.find_definition(*this);
    if (found && !found->is_declaration() && (found->is_record() || found->kind() == TypeKind::Enum))
      definition_ = found;
  }
  return definition_ ? *definition_ : *this;
}

bool Type::is_record() const {
  return kind() == TypeKind::Struct || kind() == TypeKind::Class || kind() == TypeKind::Union;
}

bool Type::is_reference() const {
  return kind() == TypeKind::Reference || kind() == TypeKind::RvalueReference;
}

bool Type::is_integral() const {
  return kind() == TypeKind::Bool || kind() == TypeKind::Char || kind() == TypeKind::Integer ||
         kind() == TypeKind::Enum;
}

FloatFormat Type::float_format() const {
  if (spec_.float_format) return *spec_.float_format;
  switch (size()) {
    case 2:
      return contains(name(), "bf") ? FloatFormat::BFloat16 : FloatFormat::Half;
    case 4:
      return FloatFormat::Single;
    case 8:
      return FloatFormat::Double;
    default:
      return contains(name(), "128") ? FloatFormat::Quad : FloatFormat::X87;
  }
}

bool Type::is_passed_by_reference() const {
  return RecordWalk().is_passed_by_reference(*this);
}

const TypeContents& Type::contents() const {
  if (!contents_) {
    contents_ = std::make_unique<TypeContents>();
    TypeContents contents = spec_.contents ? spec_.contents() : TypeContents{};
    if (is_record()) cut_circles(*this, contents);
    *contents_ = std::move(contents);
  }
  return *contents_;
}

const Member* Type::find_member(std::string_view name) const {
  for (const Member& member : members())
    if (member.name == name) return &member;
  return nullptr;
}

bool same_type(const Type& first, const Type& second) {
  return same_type_within(first, second, 0);
}

}  // namespace lanedb
