#include "runtimes/cxx/printers.h"

#include "base/error.h"
#include "base/recursion.h"
#include "runtimes/cxx/containers.h"
#include "runtimes/cxx/wrappers.h"
#include "values/convert.h"
#include "values/parts.h"

namespace lanedb::cxx {
namespace {

using Render = Rendering (*)(const Value&, const PrintOptions&);

std::string counted(const Container& container) {
  return fmt::format("{} with {} element{}", container.name, container.size, container.size == 1 ? "" : "s");
}

Rendering numbered(std::string summary, const Container& container) {
  Rendering rendering = array_rendering(std::move(summary), container.size, container.at);
  rendering.shape = Rendering::Shape::Fields;
  return rendering;
}

Rendering render_container(const Value& value, const PrintOptions& options) {
  const Container container = *read_container(value);
  switch (container.kind) {
    case ContainerKind::String:
      return {format_text(to_address(*container.data), container.size, container.data->layout().target(),
                          value.viewpoint(), options)};
    case ContainerKind::Vector:
      return array_rendering(fmt::format("std::vector{} of length {}, capacity {}",
                                         container.data ? "" : "<bool>", container.size, *container.capacity),
                             container.size, container.at);
    case ContainerKind::Array:
      return container.size == 0 ? Rendering{"{}"} : Rendering{.stand_in = member(value, "_M_elems")};
    case ContainerKind::View:
      return array_rendering(fmt::format("{} of length {}", container.name, container.size), container.size,
                             container.at);
    case ContainerKind::Deque:
      return array_rendering(counted(container), container.size, container.at);
    case ContainerKind::List:
      return numbered((container.size == 0 ? "empty " : "") + std::string(container.name), container);
    case ContainerKind::Set:
      return numbered(counted(container), container);
    case ContainerKind::Map:
      break;
  }
  Rendering rendering =
      array_rendering(counted(container), container.size * 2, [at = container.at](std::uint64_t index) {
        return member(at(index / 2), index % 2 == 0 ? "first" : "second");
      });
  rendering.shape = Rendering::Shape::Map;
  return rendering;
}

// "std::optional<std::string>", not the defaults that the compiler spells out.
std::string short_name(const Type& type) {
  check_stack("The type");
  if (is_instance(type, "std::basic_string") && type.resolved().name().find("<char,") != std::string::npos)
    return "std::string";
  if (is_instance(type, "std::vector")) return "std::vector<" + short_name(template_type(type, 0)) + ">";
  return type_name(type);
}

std::string with_first_argument(const Value& value) {
  return template_name(value.type()) + "<" + short_name(template_type(value.type(), 0)) + ">";
}

Rendering render_optional(const Value& value, const PrintOptions& /*options*/) {
  const std::optional<Value> content = optional_content(value);
  if (!content) return {with_first_argument(value) + " [no contained value]"};
  return fields_rendering(with_first_argument(value), {{"[contained value]", *content}});
}

Rendering render_pointer(const Value& value, const PrintOptions& /*options*/) {
  std::string summary = with_first_argument(value);
  if (is_shared_pointer(value.type())) {
    const std::optional<UseCounts> counts = use_counts(value);
    summary += !counts ? " (empty)"
               : counts->strong == 0
                   ? fmt::format(" (expired, weak count {})", counts->weak)
                   : fmt::format(" (use count {}, weak count {})", counts->strong, counts->weak);
  }
  return fields_rendering(std::move(summary), {{"get()", *held_pointer(value)}});
}

Rendering render_pair(const Value& value, const PrintOptions& /*options*/) {
  return fields_rendering("", {{"first", member(value, "first")}, {"second", member(value, "second")}});
}

Rendering render_tuple(const Value& value, const PrintOptions& /*options*/) {
  std::vector<NamedValue> fields;
  for (const Value& item : tuple_elements(value))
    fields.push_back({fmt::format("[{}]", fields.size()), item});
  const bool is_empty = fields.empty();
  return fields_rendering(is_empty ? "empty std::tuple" : "std::tuple containing", std::move(fields));
}

Rendering render_variant(const Value& value, const PrintOptions& /*options*/) {
  const std::optional<Alternative> content = variant_content(value);
  if (!content) return {"std::variant [no contained value]"};
  return array_rendering(fmt::format("std::variant [index {}]", content->index), 1,
                         [content](std::uint64_t) { return content->value; });
}

Rendering render_atomic(const Value& value, const PrintOptions& outer) {
  if (outer.max_depth == 0) return {with_first_argument(value) + " = {...}"};
  PrintOptions options = outer;
  options.max_depth = std::min(outer.max_depth, PrintOptions().max_depth) - 1;
  return {fmt::format("{} = {{ {} }}", with_first_argument(value),
                      format_nested(*wrapped_value(value), options))};
}

Rendering render_complex(const Value& value, const PrintOptions& /*options*/) {
  return {.stand_in = member(value, "_M_value")};
}

Rendering render_adaptor(const Value& value, const PrintOptions& /*options*/) {
  return {template_name(value.type()) + " wrapping: ", member(value, "c")};
}

constexpr std::pair<std::string_view, Render> kWrappers[] = {
    {"std::optional", render_optional},  {"std::unique_ptr", render_pointer},
    {"std::shared_ptr", render_pointer}, {"std::weak_ptr", render_pointer},
    {"std::pair", render_pair},          {"std::tuple", render_tuple},
    {"std::variant", render_variant},    {"std::atomic", render_atomic},
    {"std::complex", render_complex},    {"std::stack", render_adaptor},
    {"std::queue", render_adaptor},      {"std::priority_queue", render_adaptor}};

void add(PrinterRegistry& printers, std::string_view name, Render render) {
  printers.add("libstdc++", std::string(name),
               [name, render](const Value& value, const PrintOptions& options) -> std::optional<Rendering> {
                 if (!value.layout().name().starts_with("std::") || !is_instance(value.type(), name))
                   return std::nullopt;
                 try {
                   return render(value, options);
                 } catch (const Error& error) {
                   // A local that is not constructed yet is common, and its raw members would fill the
                   // screen.
                   if (error.kind() != ErrorKind::BadInput && error.kind() != ErrorKind::Memory) throw;
                   return Rendering{fmt::format("<error: {}>", error.what())};
                 }
               });
}

}  // namespace

void add_printers(PrinterRegistry& printers) {
  for (const std::string_view name : container_names()) add(printers, name, render_container);
  for (const auto& [name, render] : kWrappers) add(printers, name, render);
}

}  // namespace lanedb::cxx
