#include "expr/overloads.h"

#include "expr/names.h"
#include "values/arithmetic.h"
#include "values/convert.h"
#include "values/parts.h"

namespace lanedb {
namespace {

// Each is worse than any likely sum of those before it.
constexpr long kExact = 0, kQualified = 1, kPromotion = 100, kConversion = 10'000, kVariadic = 1'000'000,
               kLenient = 100'000'000;

std::optional<long> pointer_cost(const Type& from, const Type& to) {
  const bool had_const = from.qualifiers().is_const, has_const = to.qualifiers().is_const;
  const long qualifiers = had_const == has_const ? kExact : has_const ? kQualified : kLenient;
  if (same_type(from, to)) return qualifiers;
  if (const std::optional<int> depth = derivation_depth(from, to))
    return kConversion + 2 * *depth + qualifiers;
  if (to.resolved().kind() == TypeKind::Void) return kConversion + kPromotion + qualifiers;
  if (from.resolved().kind() == TypeKind::Void || (is_scalar(from) && is_scalar(to))) return kLenient;
  return std::nullopt;
}

std::optional<long> number_cost(const Type& from, const Type& to) {
  if (to.kind() == TypeKind::Enum) return from.is_integral() ? std::optional(kLenient) : std::nullopt;
  if (from.is_scoped_enum()) return kLenient;
  const bool is_widened =
      from.kind() == TypeKind::Float && to.kind() == TypeKind::Float && from.size() == 4 && to.size() == 8;
  const bool is_small_enum = from.kind() == TypeKind::Enum && from.size() <= 4;
  if (is_widened || same_type(is_small_enum ? builtin_type(BuiltinType::Int) : promoted(from), to))
    return kPromotion;
  // C++ would call these ambiguous; keeping the kind of number is the better guess.
  return kConversion + ((from.kind() == TypeKind::Float) != (to.kind() == TypeKind::Float) ? kPromotion : 0);
}

std::optional<long> value_cost(const Value& argument, const Type& parameter) {
  const Type &from = argument.layout(), &to = parameter.resolved();
  if (to.kind() == TypeKind::Pointer) {
    if (from.kind() == TypeKind::Pointer || (from.kind() == TypeKind::Array && !from.is_vector())) {
      const bool is_literal = from.kind() == TypeKind::Array && !argument.address();
      const bool is_const = is_literal
                                ? to.target().qualifiers().is_const
                                : argument.type().qualifiers().is_const && from.kind() == TypeKind::Array;
      return pointer_cost(qualified(from.target(), {.is_const = is_const}), to.target());
    }
    if (from.kind() == TypeKind::Function)
      return to.target().resolved().kind() == TypeKind::Function ? kExact : kLenient;
    if (from.kind() == TypeKind::Nullptr) return kConversion;
    if (from.kind() == TypeKind::Integer)
      return !argument.is_assignable() && !is_true(argument) ? kConversion + 2 * kPromotion : kLenient;
    return std::nullopt;
  }
  if (same_type(from, to)) return kExact;
  if (to.is_record()) {
    const std::optional<int> depth = derivation_depth(from, to);
    return depth ? std::optional(kConversion + 2 * *depth) : std::nullopt;
  }
  if (!is_scalar(to)) return std::nullopt;
  if (from.kind() == TypeKind::Pointer || from.kind() == TypeKind::Array)
    return to.kind() == TypeKind::Bool          ? std::optional(2 * kConversion)
           : to.is_integral() && to.size() == 8 ? std::optional(kLenient)
                                                : std::nullopt;
  return is_scalar(from) ? number_cost(from, to) : std::nullopt;
}

std::optional<long> argument_cost(const Value& argument, const Type& parameter) {
  const Type& to = parameter.resolved();
  if (!to.is_reference()) return value_cost(argument, parameter);
  const std::optional<long> cost = value_cost(argument, to.target());
  if (!cost) return std::nullopt;
  const bool is_lvalue = argument.address().has_value(), is_const = to.target().qualifiers().is_const;
  if (to.kind() == TypeKind::RvalueReference) return *cost + (is_lvalue ? kLenient : kExact);
  if (!is_const) return *cost + (is_lvalue && !argument.type().qualifiers().is_const ? kExact : kLenient);
  return *cost + (argument.type().qualifiers().is_const ? kExact : kQualified);
}

std::optional<long> call_cost(const Candidate& candidate, std::span<const Value> arguments) {
  const Type& type = *candidate.type;
  const std::size_t first = candidate.object && type.has_this() ? 1 : 0;
  if (type.parameters().size() < first) return std::nullopt;
  const std::size_t wanted = type.parameters().size() - first;
  if (arguments.size() < wanted || (arguments.size() > wanted && !type.is_variadic() && type.is_prototyped()))
    return std::nullopt;
  long total = arguments.size() > wanted ? kVariadic : kExact;
  if (first == 1) {
    const bool is_const = type.parameters()[0]->resolved().target().qualifiers().is_const;
    total += is_const == candidate.object->type().qualifiers().is_const ? kExact
             : is_const                                                 ? kQualified
                                                                        : kLenient;
  }
  for (std::size_t i = 0; i < wanted; ++i) {
    const std::optional<long> cost = argument_cost(arguments[i], *type.parameters()[first + i]);
    if (!cost) return std::nullopt;
    total += *cost;
  }
  return total;
}

}  // namespace

const Candidate* best_overload(std::span<const Candidate> candidates, std::span<const Value> arguments) {
  const Candidate* best = nullptr;
  long lowest = 0;
  for (const Candidate& candidate : candidates) {
    const std::optional<long> cost = call_cost(candidate, arguments);
    if (!cost || (best && *cost >= lowest)) continue;
    best = &candidate;
    lowest = *cost;
  }
  return best;
}

std::vector<Candidate> find_methods(const Value& original, std::string_view name) {
  Value object = original;
  // has_method limits the depth.
  while (has_method(object.type(), name)) {
    const Type& record = object.layout();
    std::vector<Candidate> candidates;
    for (const Method& method : record.methods())
      if (method_has_name(method, name))
        candidates.push_back({&method.type->resolved(), object, &record, &method});
    if (!candidates.empty()) return candidates;
    for (const BaseClass& base : record.bases()) {
      if (!has_method(*base.type, name) || &base.type->resolved() == &record) continue;
      object = base_value(object, base).as(qualified(*base.type, original.type().qualifiers()));
      break;
    }
    if (&object.layout() == &record) break;
  }
  return {};
}

}  // namespace lanedb
