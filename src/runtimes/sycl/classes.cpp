#include "runtimes/sycl/classes.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/text.h"
#include "symbols/names.h"
#include "values/convert.h"
#include "values/parts.h"

namespace lanedb::sycl {
namespace {

// On the host these two keep their bits in an integer.
const Type* builtin_float(const Type& type) {
  const std::string_view name = class_of(type);
  return name == "half"       ? &builtin_type(BuiltinType::Half)
         : name == "bfloat16" ? &builtin_type(BuiltinType::BFloat16)
                              : nullptr;
}

}  // namespace

std::string_view class_of(const Type& type) {
  const Type& layout = type.resolved();
  if (!layout.name().starts_with("sycl::") || !layout.is_record()) return {};
  const std::string_view name = last_component(layout.name());
  return name.substr(0, name.find('<'));
}

std::size_t dimensions_of(const Type& type) {
  const std::string_view name = last_component(type.resolved().name());
  const std::size_t open = name.find('<');
  const char digit = open == std::string_view::npos ? '1' : name[open + 1];
  return digit == '2' ? 2 : digit == '3' ? 3 : 1;
}

std::string class_name(std::string_view name, std::size_t dimensions) {
  return fmt::format("{}{}<{}>", kNamespace, name, dimensions);
}

std::string element_name(const Type& type) {
  std::string name = type_name(type.resolved());
  constexpr std::string_view kHalfScope = "detail::half_impl::";
  if (const std::size_t found = name.find(kHalfScope); found != std::string::npos)
    name.erase(found, kHalfScope.size());
  return name;
}

Value components(const Value& id) {
  return member(id, "common_array");
}

Coordinates coordinates_of(const Value& id) {
  const Value array = components(id);
  array.fetch();
  Coordinates coordinates;
  for (std::int64_t i = 0;
       i < static_cast<std::int64_t>(std::min<std::uint64_t>(array.layout().count().value_or(0), 3)); ++i)
    coordinates.push_back(to_unsigned(element(array, i)));
  return coordinates;
}

Value make_id(std::string_view name, const Coordinates& coordinates) {
  static std::map<std::string, const Type*> types;
  const std::string full_name = class_name(name, coordinates.size());
  const Type*& type = types[full_name];
  if (!type) {
    const Type& array = array_of(builtin_type(BuiltinType::UnsignedLong), coordinates.size());
    type = &make_struct(full_name, array.size(), {{"common_array", &array}});
  }
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(coordinates.data());
  return Value::of(*type, Bytes(bytes, bytes + coordinates.size() * sizeof coordinates[0]));
}

std::string format_coordinates(const Coordinates& coordinates) {
  std::vector<std::string> parts;
  for (const std::uint64_t coordinate : coordinates) parts.push_back(std::to_string(coordinate));
  return parts.size() == 1 ? parts[0] : "{" + join(parts, ", ") + "}";
}

std::uint64_t product(const Coordinates& range) {
  std::uint64_t result = 1;
  for (const std::uint64_t extent : range) result *= extent;
  return result;
}

std::uint64_t linear_index(const Coordinates& id, const Coordinates& range) {
  std::uint64_t index = 0;
  for (std::size_t i = 0; i < std::min(id.size(), range.size()); ++i) index = index * range[i] + id[i];
  return index;
}

std::optional<Value> builtin_form(const Value& value) {
  if (const Type* type = builtin_float(value.type())) return value.as(*type);
  const std::vector<TemplateArgument>& arguments = value.layout().template_arguments();
  if (class_of(value.type()) != "vec" || arguments.size() < 2 || !arguments[0].type || !arguments[1].value)
    return std::nullopt;
  const Type* scalar = builtin_float(*arguments[0].type);
  return value.as(
      vector_of(scalar ? *scalar : *arguments[0].type, std::clamp<std::int64_t>(*arguments[1].value, 1, 16)));
}

}  // namespace lanedb::sycl
