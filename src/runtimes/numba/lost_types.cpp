#include "runtimes/numba/lost_types.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "runtimes/numba/mangling.h"
#include "stack/stack.h"

namespace lanedb::numba {
namespace {

using NumbaTypes = std::set<const NumbaType*>;

// With the types that it is made of.
void collect(const NumbaType* type, NumbaTypes& all) {
  if (!type || !all.insert(type).second) return;
  for (const NumbaType* item : type->items) collect(item, all);
  for (const Field& field : type->fields) collect(field.type, all);
}

NumbaTypes types_in(const Scope& scope) {
  NumbaTypes all;
  for (const Variable* variable : scope.variables()) collect(numba_type_of_variable(*variable->type), all);
  return all;
}

template <typename Keeps>
const NumbaType* only(const NumbaTypes& types, Keeps keeps) {
  return std::count_if(types.begin(), types.end(), keeps) == 1
             ? *std::find_if(types.begin(), types.end(), keeps)
             : nullptr;
}

const NumbaType* record_of_size(const NumbaTypes& types, std::uint64_t size) {
  return only(types,
              [size](const NumbaType* type) { return type->kind == Kind::Record && type->size() == size; });
}

bool is_record_pointer(const Type& type) {
  return type.kind() == TypeKind::Pointer && type.target().kind() == TypeKind::Array &&
         type.target().name().ends_with(" x i8]");
}

// Names Numba's type for one of LLVM's, preferring what the function's own variables have.
class ResultNamer {
 public:
  explicit ResultNamer(const Scope& scope) : scope_(scope), used_(types_in(scope)) {}

  std::string name(const Type& type) const {
    if (type.kind() == TypeKind::Float) return fmt::format("float{}", 8 * type.size());
    if (type.is_integral()) return integer(type.size());
    if (is_record_pointer(type)) return name_of(record_of_size(used_, type.target().size()));
    if (is_dummy(type)) return "constant";
    if (type.kind() == TypeKind::Array)
      return fmt::format("UniTuple({} x {})", name(type.target()), type.count().value_or(0));
    if (!type.is_record()) return "?";
    if (const NumbaType* known = variable_like(type)) return name_of(known);
    const std::vector<Member>& members = type.members();
    const auto kind_at = [&](std::size_t i) { return members[i].type->kind(); };
    if (members.size() == 7 && kind_at(0) == TypeKind::Pointer && kind_at(4) == TypeKind::Pointer)
      return fmt::format("array({}, {}d, A)", element(members[4].type->target()),
                         members[5].type->size() / 8);
    if (members.size() == 7 && kind_at(0) == TypeKind::Pointer) return "unicode_type";
    if (members.size() == 2 && kind_at(0) == TypeKind::Float &&
        members[0].type->size() == members[1].type->size() && kind_at(1) == TypeKind::Float)
      return fmt::format("complex{}", 8 * type.size());
    std::vector<std::string> names;
    for (const Member& member : members) names.push_back(name(*member.type));
    return "Tuple(" + join(names, ", ") + ")";
  }

 private:
  static std::string name_of(const NumbaType* type) { return type ? type->type->name() : "?"; }

  bool uses(const std::string& name) const {
    return used_.contains(parse_numba_type(name)) || used_.contains(parse_numba_type(name, Form::Stored));
  }

  std::string integer(std::uint64_t size) const {
    const std::string name = fmt::format("int{}", 8 * size);
    if (size == 1 && !uses(name) && !uses("u" + name)) return "bool";
    return uses("u" + name) && !uses(name) ? "u" + name : name;
  }

  std::string element(const Type& type) const {
    return type.kind() == TypeKind::Array ? name_of(record_of_size(used_, type.size())) : name(type);
  }

  const NumbaType* variable_like(const Type& type) const {
    NumbaTypes matches;
    for (const Variable* variable : scope_.variables())
      if (llvm_part(variable->type->name()) == llvm_part(type.name()))
        matches.insert(numba_type_of(*variable->type));
    return only(matches, [](const NumbaType* match) { return match != nullptr; });
  }

  const Scope& scope_;
  NumbaTypes used_;
};

}  // namespace

bool is_dummy(const Type& type) {
  return type.kind() == TypeKind::Pointer && type.target().name() == "i8";
}

bool is_none(const Variable& variable, const CompiledFunction& function) {
  if (variable.is_parameter) {
    std::vector<const Variable*> parameters = function.function().scope()->variables();
    std::erase_if(parameters, [](const Variable* other) { return !other->is_parameter; });
    const std::vector<std::string_view> codes = parameter_codes(function.function().linkage_name);
    for (std::size_t i = 0; i < codes.size() && codes.size() == parameters.size(); ++i)
      if (parameters[i]->name == variable.name)
        return codes[i] == "v" || contains(codes[i], "default_3dNone");
    return false;
  }
  const PythonSource* source = function.origin().source.get();
  return source && source->mentions("None", variable.declaration.line, variable.declaration.line);
}

Value with_lost_type(const Value& value, const Frame& frame) {
  // A voidptr looks like a dummy too, but is not null.
  if (value.type().name() == "constant" && !value.is_wholly_absent() && !value.is_partly_absent() &&
      load<std::uint64_t>(value.bytes()) != 0)
    return value.as(pointer_to(builtin_type(BuiltinType::Void)));
  if (!is_record_pointer(value.type())) return value;
  NumbaTypes seen;
  for (const Frame* next = &frame; next && next->function() && is_numba_function(*next->function());
       next = next->caller()) {
    seen.merge(types_in(next->place().scope->function_scope()));
    const NumbaType* record = record_of_size(seen, value.type().target().size());
    if (const NumbaType* view = record ? parse_numba_type(record->type->name()) : nullptr)
      return value.as(*view->type);
  }
  return value;
}

const NumbaType* result_type(const Function& function) {
  // It is declared to return the pointer through which it really does.
  const Type& pointer = function.type()->target();
  if (pointer.kind() != TypeKind::Pointer || is_dummy(pointer.target()) || !function.scope()) return nullptr;
  const NumbaType* type = parse_numba_type(ResultNamer(*function.scope()).name(pointer.target()));
  return type && type->size() == pointer.target().size() ? type : nullptr;
}

}  // namespace lanedb::numba
