#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "values/value.h"

// From a value to its members, elements and bases, and to what it points at. Results are lazy where they can
// be.
namespace lanedb {

// What a reference refers to; any other value is returned as it is. All below do this first.
Value referent(const Value& value);
// `*value`
Value dereference(const Value& value);
// `&value`
Value address_of(const Value& value);
// `value[index]`, of an array, vector or pointer.
Value element(const Value& value, std::int64_t index);

// A direct member or base of the record's own type.
Value member_value(const Value& record, const Member& member);
Value base_value(const Value& record, const BaseClass& base);
// Searches anonymous members and bases too, and finds static members. Absent if there is none, or if `record`
// is not a record. Throws if the name is ambiguous.
std::optional<Value> find_member(const Value& record, std::string_view name);
// Throws "There is no member named NAME."
Value member(const Value& record, std::string_view name);
// member(member(record, a), b)...
Value member(const Value& record, std::initializer_list<std::string_view> path);
// Whether find_member would find it.
bool has_member(const Type& record, std::string_view name);
// Of data members and methods, those of bases too; sorted, without repeats.
std::vector<std::string> member_names(const Type& record);

// The part of `record` that is a `base`; `record` itself if it is one.
std::optional<Value> find_base(const Value& record, const Type& base);
// How many derivations lead from `base` to `derived`: 0 if they are the same. Absent if none do.
std::optional<int> derivation_depth(const Type& derived, const Type& base);
// Where a `base` lies within a `derived`, unless that goes through a virtual base.
std::optional<std::uint64_t> base_offset(const Type& derived, const Type& base);

// Whether objects of this type begin with a pointer to a virtual table.
bool is_polymorphic(const Type& type);
// The complete object that `record` is part of, by its virtual table. Absent if that cannot be told.
std::optional<Value> dynamic_object(const Value& record);

// Whether the resolved type is an instance of this template: is_instance(type, "std::vector"). Inline
// namespaces that begin with two underscores (std::__cxx11::, std::__1::) are ignored.
bool is_instance(const Type& type, std::string_view template_name);
// The name that is_instance compares: "std::vector". A class that is no template gives its whole name.
std::string template_name(const Type& type);

}  // namespace lanedb
