#include "values/parts.h"

#include <algorithm>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "symbols/lookup.h"
#include "symbols/names.h"
#include "values/convert.h"
#include "values/variables.h"

namespace lanedb {
namespace {

// Only damaged debug information nests deeper.
constexpr int kMaxNesting = 48;

// One way from a record to something inside it.
struct Step {
  const BaseClass* base = nullptr;
  const Member* member = nullptr;
};
using Route = std::vector<Step>;

void find_routes(const Type& record, std::string_view name, Route& route, std::vector<Route>& found) {
  if (route.size() > kMaxNesting || !record.is_record()) return;
  check_interrupt();
  const std::size_t before = found.size();
  for (const Member& member : record.members()) {
    if (!member.name.empty() && member.name != name) continue;
    route.push_back({.member = &member});
    if (member.name.empty())
      find_routes(member.type->resolved(), name, route, found);
    else
      found.push_back(route);
    route.pop_back();
    if (found.size() > before) return;
  }
  for (const BaseClass& base : record.bases()) {
    route.push_back({.base = &base});
    find_routes(base.type->resolved(), name, route, found);
    route.pop_back();
  }
}

std::vector<Route> routes_to(const Type& record, std::string_view name) {
  Route route;
  std::vector<Route> found;
  find_routes(record.resolved(), name, route, found);
  return found;
}

bool is_virtual(const Route& route) {
  return std::any_of(route.begin(), route.end(),
                     [](const Step& step) { return step.base && step.base->is_virtual; });
}

Value follow(Value value, const Route& route) {
  for (const Step& step : route)
    value = step.base ? base_value(value, *step.base) : member_value(value, *step.member);
  return value;
}

[[noreturn]] void reject_ambiguous(const Type& record, std::string_view name,
                                   const std::vector<Route>& routes) {
  std::vector<std::string> candidates;
  for (const Route& route : routes) {
    const Type* owner = &record;
    for (const Step& step : route) owner = step.base ? step.base->type : owner;
    candidates.push_back(fmt::format("'{}::{}'", owner->name(), name));
  }
  throw Error(ErrorKind::Usage, "Request for member '{}' is ambiguous in type '{}'. Candidates are: {}", name,
              type_name(record), join(candidates, ", "));
}

// The first route from `derived` to `base`.
bool find_base_route(const Type& derived, const Type& base, Route& route) {
  if (same_type(derived, base)) return true;
  if (route.size() > kMaxNesting) return false;
  for (const BaseClass& candidate : derived.resolved().bases()) {
    route.push_back({.base = &candidate});
    if (find_base_route(*candidate.type, base, route)) return true;
    route.pop_back();
  }
  return false;
}

Value static_member_value(const Value& record, const Member& member) {
  const Viewpoint& viewpoint = record.viewpoint();
  const std::optional<VariableRef> variable =
      member.constant
          ? std::nullopt
          : find_variable(viewpoint.modules(), "::" + qualify(record.layout().name(), member.name));
  if (variable) return read_variable(*variable, viewpoint);
  return member.constant ? Value::of(*member.type, *member.constant, viewpoint)
                         : Value::optimized_out(*member.type, viewpoint);
}

void collect_names(const Type& record, int depth, std::vector<std::string>& names) {
  if (depth > kMaxNesting || !record.is_record()) return;
  check_interrupt();
  for (const Member& member : record.members()) {
    if (member.name.empty())
      collect_names(member.type->resolved(), depth + 1, names);
    else if (!member.is_artificial)
      names.push_back(member.name);
  }
  const std::string_view constructor = identifier_of(record.unqualified_name());
  for (const Method& method : record.methods())
    if (!method.is_artificial && method.name != constructor) names.push_back(method.name);
  for (const BaseClass& base : record.bases()) collect_names(base.type->resolved(), depth + 1, names);
}

bool is_polymorphic(const Type& record, int depth) {
  if (depth > kMaxNesting || !record.is_record()) return false;
  for (const Member& member : record.members())
    if (member.name.starts_with("_vptr")) return true;
  return std::any_of(record.bases().begin(), record.bases().end(), [&](const BaseClass& base) {
    return base.is_virtual || is_polymorphic(base.type->resolved(), depth + 1);
  });
}

// Of a pointer or a reference.
Value pointee(const Value& pointer) {
  const Type& target = pointer.layout().target();
  if (const Value::SyntheticPointer* synthetic = pointer.synthetic_pointer())
    return synthetic->pointee->seen_from(pointer.viewpoint()).part(target, synthetic->pointee_offset);
  return Value::at(target, {pointer.layout().space(), load<std::uint64_t>(pointer.bytes())},
                   pointer.viewpoint());
}

}  // namespace

Value referent(const Value& value) {
  if (!value.layout().is_reference()) return value;
  if (value.is_wholly_absent() && !value.synthetic_pointer())
    return Value::of(value.layout().target(), Value::Contents{.absence = value.absence()}, value.viewpoint());
  return pointee(value);
}

Value dereference(const Value& original) {
  const Value value = referent(original);
  if (value.kind() == TypeKind::Function) return value;
  if (value.kind() == TypeKind::Array) return element(value, 0);
  // As in GDB, so that `*0x601040` works.
  if (value.kind() == TypeKind::Integer)
    return Value::at(builtin_type(BuiltinType::Int), to_address(value), value.viewpoint());
  if (value.kind() != TypeKind::Pointer)
    throw Error(ErrorKind::Usage, "Attempt to take contents of a non-pointer value.");
  if (value.layout().target().resolved().kind() == TypeKind::Void)
    throw Error(ErrorKind::Usage, "Attempt to dereference a generic pointer.");
  return pointee(value);
}

Value address_of(const Value& original) {
  const Value value = referent(original);
  if (!value.address() && !value.viewpoint().is_type_only())
    throw Error(ErrorKind::Usage, "Attempt to take address of value not located in memory.");
  if (value.bit_size() != 0) throw Error(ErrorKind::Usage, "Attempt to take address of a bit-field.");
  return make_pointer(value.type(), value.address().value_or(Address{}), value.viewpoint());
}

Value element(const Value& original, std::int64_t index) {
  const Value value = referent(original);
  const Type& layout = value.layout();
  if (layout.kind() != TypeKind::Array && layout.kind() != TypeKind::Pointer)
    throw Error(ErrorKind::Usage, "cannot subscript something of type `{}'", type_name(value.type()));
  const Type& type = layout.target();
  const auto offset = static_cast<std::int64_t>(static_cast<std::uint64_t>(index) * type.size());
  if (layout.kind() == TypeKind::Pointer) {
    if (const Value::SyntheticPointer* synthetic = value.synthetic_pointer())
      return synthetic->pointee->seen_from(value.viewpoint()).part(type, synthetic->pointee_offset + offset);
    return dereference(value).part(type, offset);
  }
  const bool is_inside = static_cast<std::uint64_t>(index) < layout.count().value_or(0);
  if (is_inside || (value.address() && !layout.is_vector())) return value.part(type, offset);
  if (value.viewpoint().is_type_only()) return Value::of(type, Bytes(), value.viewpoint());
  throw Error(ErrorKind::Usage, "no such vector element");
}

Value member_value(const Value& original, const Member& member) {
  const Value record = referent(original);
  if (member.is_static) return static_member_value(record, member);
  if (member.bit_size != 0)
    return record.bit_field(*member.type, member.offset * 8 + member.bit_offset, member.bit_size);
  return record.part(*member.type, static_cast<std::int64_t>(member.offset));
}

Value base_value(const Value& original, const BaseClass& base) {
  const Value record = referent(original);
  if (!base.is_virtual) return record.part(*base.type, static_cast<std::int64_t>(base.offset));
  if (!base.vtable_offset)
    throw Error(ErrorKind::Unavailable, "Cannot find the virtual base `{}'.", base.type->name());
  const Address table = generic_address(to_unsigned(record.part(builtin_type(BuiltinType::UnsignedLong), 0)));
  return record.part(*base.type, record.viewpoint().read<std::int64_t>(
                                     table + static_cast<std::uint64_t>(*base.vtable_offset)));
}

std::optional<Value> find_member(const Value& original, std::string_view name) {
  const Value record = referent(original);
  const std::vector<Route> routes = routes_to(record.type(), name);
  if (routes.empty()) return std::nullopt;
  Value found = follow(record, routes[0]);
  for (std::size_t i = 1; i < routes.size(); ++i) {
    // A virtual base is reached by several routes, but exists once.
    const bool is_shared =
        routes[i].back().member->is_static || (is_virtual(routes[0]) && is_virtual(routes[i]));
    if (!is_shared || routes[i].back().member != routes[0].back().member)
      reject_ambiguous(record.type(), name, routes);
  }
  return found;
}

Value member(const Value& record, std::string_view name) {
  std::optional<Value> found = find_member(record, name);
  if (!found) throw Error(ErrorKind::NotFound, "There is no member named {}.", name);
  return std::move(*found);
}

Value member(const Value& record, std::initializer_list<std::string_view> path) {
  Value value = record;
  for (const std::string_view name : path) value = member(value, name);
  return value;
}

bool has_member(const Type& record, std::string_view name) {
  return !routes_to(record, name).empty();
}

std::vector<std::string> member_names(const Type& record) {
  std::vector<std::string> names;
  collect_names(record.resolved(), 0, names);
  std::sort(names.begin(), names.end());
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

std::optional<Value> find_base(const Value& original, const Type& base) {
  const Value record = referent(original);
  Route route;
  if (!find_base_route(record.type(), base, route)) return std::nullopt;
  return follow(record, route);
}

std::optional<int> derivation_depth(const Type& derived, const Type& base) {
  Route route;
  if (!find_base_route(derived, base, route)) return std::nullopt;
  return static_cast<int>(route.size());
}

std::optional<std::uint64_t> base_offset(const Type& derived, const Type& base) {
  Route route;
  if (!find_base_route(derived, base, route) || is_virtual(route)) return std::nullopt;
  std::uint64_t offset = 0;
  for (const Step& step : route) offset += step.base->offset;
  return offset;
}

bool is_polymorphic(const Type& type) {
  return is_polymorphic(type.resolved(), 0);
}

std::optional<Value> dynamic_object(const Value& original) {
  const Value record = referent(original);
  if (!record.address() || !is_polymorphic(record.type())) return std::nullopt;
  const Viewpoint& viewpoint = record.viewpoint();
  std::uint64_t table = 0;
  std::int64_t offset_to_top = 0;
  if (viewpoint.read_some(*record.address(), mutable_view_of(table)) < sizeof table ||
      viewpoint.read_some(generic_address(table - 16), mutable_view_of(offset_to_top)) < sizeof offset_to_top)
    return std::nullopt;
  // A table with no functions ends where the object points.
  const std::optional<Symbol> symbol = viewpoint.modules().symbol_at(table - 8);
  constexpr std::string_view kPrefix = "vtable for ";
  const std::string name = symbol ? symbol->name() : "";
  if (!name.starts_with(kPrefix)) return std::nullopt;
  const Type* type = find_type(viewpoint.modules(), name.substr(kPrefix.size()), {symbol->module});
  if (!type) return std::nullopt;
  return record.part(*type, offset_to_top);
}

std::string template_name(const Type& type) {
  std::string_view name = type.resolved().name();
  if (name.ends_with('>')) {
    const std::string_view last = last_component(name);
    name.remove_suffix(last.size() - std::min(last.find('<'), last.size()));
  }
  if (!name.starts_with("std::__")) return std::string(name);
  for (const std::string_view inline_namespace :
       {"std::__cxx11::", "std::__1::", "std::__ndk1::", "std::__8::"})
    if (name.starts_with(inline_namespace))
      return "std::" + std::string(name.substr(inline_namespace.size()));
  return std::string(name);
}

bool is_instance(const Type& type, std::string_view name) {
  const Type& layout = type.resolved();
  return layout.is_record() && contains(layout.name(), name.substr(name.rfind(':') + 1)) &&
         template_name(layout) == name;
}

}  // namespace lanedb
