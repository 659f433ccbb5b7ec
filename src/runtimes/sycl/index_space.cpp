#include "runtimes/sycl/index_space.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "expr/extension.h"
#include "target/target.h"
#include "values/arithmetic.h"
#include "values/convert.h"
#include "values/parts.h"

namespace lanedb::sycl {
namespace {

constexpr std::string_view kClasses[] = {"group",   "h_item",   "id",    "item",
                                         "nd_item", "nd_range", "range", "sub_group"};

// The ids and ranges of the work-item that a value was read in.
class Position {
 public:
  Position(const Viewpoint& viewpoint, std::size_t dimensions)
      : dimensions_(dimensions), item_(viewpoint.work_item()) {
    if (viewpoint.is_type_only()) item_ = WorkItem{{}, Dim3{}, Dim3{}, Dim3{1, 1, 1}, Dim3{1, 1, 1}, Dim3{}};
  }

  bool is_known() const { return item_.has_value(); }
  Coordinates global_id() const { return reversed(item().global_id); }
  Coordinates local_id() const { return reversed(item().local_id); }
  Coordinates group_id() const { return reversed(item().group_id); }
  Coordinates global_range() const { return reversed(item().global_size); }
  Coordinates local_range() const { return reversed(item().local_size); }
  Coordinates offset() const { return reversed(item().global_offset); }
  Coordinates group_range() const { return divided(global_range(), local_range()); }

  static Coordinates divided(Coordinates whole, const Coordinates& part) {
    for (std::size_t i = 0; i < std::min(whole.size(), part.size()); ++i)
      whole[i] /= std::max<std::uint64_t>(part[i], 1);
    return whole;
  }

 private:
  const WorkItem& item() const {
    if (!item_)
      throw Error(ErrorKind::Unavailable, "The work-item is not known here; compile the kernel with -g -O0.");
    return *item_;
  }
  Coordinates reversed(const std::optional<Dim3>& value) const {
    if (!value) throw Error(ErrorKind::Unavailable, "Only the global id of this work-item is known here.");
    return {value->rend() - static_cast<std::ptrdiff_t>(dimensions_), value->rend()};
  }

  std::size_t dimensions_;
  std::optional<WorkItem> item_;
};

Coordinates minus(Coordinates id, const Coordinates& offset) {
  for (std::size_t i = 0; i < std::min(id.size(), offset.size()); ++i) id[i] -= offset[i];
  return id;
}

// A getter gives all of an id or a range, or with an argument one dimension of it.
Value whole_or_part(const Value& id, Arguments arguments) {
  if (arguments.empty()) return id;
  const Value array = components(id);
  const std::int64_t dimension = to_integer(arguments[0]);
  const std::uint64_t count = array.layout().count().value_or(0);
  if (static_cast<std::uint64_t>(dimension) >= count && !id.viewpoint().is_type_only())
    throw Error(ErrorKind::Usage, "Dimension {} is out of range: there {} only {}.", dimension,
                count == 1 ? "is" : "are", count);
  return element(array, dimension);
}

Value make_record(const std::string& name, const std::vector<NamedValue>& fields,
                  const Viewpoint& viewpoint) {
  static std::map<std::string, const Type*> types;
  std::vector<Member> members;
  Bytes bytes;
  for (const NamedValue& field : fields) {
    members.push_back({field.name, &field.value.type(), bytes.size()});
    bytes.insert(bytes.end(), field.value.bytes().begin(), field.value.bytes().end());
  }
  const Type*& type = types[name];
  if (!type) type = &make_struct(name, std::max<std::size_t>(bytes.size(), 1), std::move(members));
  return Value::of(*type, std::move(bytes), viewpoint);
}

Value item_offset(const Value& item) {
  return find_member(member(item, "MImpl"), "MOffset")
      .value_or(make_id("id", Coordinates(dimensions_of(item.type()))));
}

std::optional<Value> item_method(const Value& item, std::string_view name, Arguments arguments) {
  const Value id = member(item, {"MImpl", "MIndex"}), range = member(item, {"MImpl", "MExtent"});
  if (name == "get_id" || name == "operator[]") return whole_or_part(id, arguments);
  if (name == "get_range") return whole_or_part(range, arguments);
  if (name == "get_offset") return whole_or_part(item_offset(item), arguments);
  if (name != "get_linear_id") return std::nullopt;
  return make_size(
      linear_index(minus(coordinates_of(id), coordinates_of(item_offset(item))), coordinates_of(range)));
}

std::optional<Value> h_item_method(const Value& item, std::string_view name, Arguments arguments) {
  constexpr std::pair<std::string_view, std::string_view> kParts[] = {
      {"get_global", "globalItem"},
      {"get_local", "logicalLocalItem"},
      {"get_logical_local", "logicalLocalItem"},
      {"get_physical_local", "localItem"}};
  for (const auto& [getter, field] : kParts) {
    if (name == getter) return member(item, field);
    if (name.starts_with(getter))
      return item_method(member(item, field), "get" + std::string(name.substr(getter.size())), arguments);
  }
  return std::nullopt;
}

std::optional<Value> nd_item_method(const Value& item, std::string_view name, Arguments arguments) {
  const std::size_t dimensions = dimensions_of(item.type());
  const Viewpoint& viewpoint = item.viewpoint();
  if (name == "get_sub_group") return make_record(std::string(kNamespace) + "sub_group", {}, viewpoint);
  const Position at(viewpoint, dimensions);
  if (name == "get_global_id") return whole_or_part(make_id("id", at.global_id()), arguments);
  if (name == "get_local_id") return whole_or_part(make_id("id", at.local_id()), arguments);
  if (name == "get_offset") return whole_or_part(make_id("id", at.offset()), arguments);
  if (name == "get_global_range") return whole_or_part(make_id("range", at.global_range()), arguments);
  if (name == "get_local_range") return whole_or_part(make_id("range", at.local_range()), arguments);
  if (name == "get_group_range") return whole_or_part(make_id("range", at.group_range()), arguments);
  if (name == "get_global_linear_id")
    return make_size(linear_index(minus(at.global_id(), at.offset()), at.global_range()));
  if (name == "get_local_linear_id") return make_size(linear_index(at.local_id(), at.local_range()));
  if (name == "get_group_linear_id") return make_size(linear_index(at.group_id(), at.group_range()));
  if (name == "get_nd_range")
    return make_record(class_name("nd_range", dimensions),
                       {{"globalSize", make_id("range", at.global_range())},
                        {"localSize", make_id("range", at.local_range())},
                        {"offset", make_id("id", at.offset())}},
                       viewpoint);
  if (name != "get_group") return std::nullopt;
  if (!arguments.empty()) return whole_or_part(make_id("id", at.group_id()), arguments);
  return make_record(class_name("group", dimensions),
                     {{"globalRange", make_id("range", at.global_range())},
                      {"localRange", make_id("range", at.local_range())},
                      {"groupRange", make_id("range", at.group_range())},
                      {"index", make_id("id", at.group_id())}},
                     viewpoint);
}

std::optional<Value> group_method(const Value& group, std::string_view name, Arguments arguments) {
  const Value id = member(group, "index"), groups = member(group, "groupRange"),
              local = member(group, "localRange");
  if (name == "get_group_id" || name == "get_id" || name == "operator[]") return whole_or_part(id, arguments);
  if (name == "get_group_range") return whole_or_part(groups, arguments);
  if (name == "get_local_range" || name == "get_max_local_range") return whole_or_part(local, arguments);
  if (name == "get_global_range") return whole_or_part(member(group, "globalRange"), arguments);
  if (name == "get_group_linear_id" || name == "get_linear_id")
    return make_size(linear_index(coordinates_of(id), coordinates_of(groups)));
  if (name == "get_group_linear_range") return make_size(product(coordinates_of(groups)));
  if (name == "get_local_linear_range") return make_size(product(coordinates_of(local)));
  const Position at(group.viewpoint(), dimensions_of(group.type()));
  if (name == "get_local_id") return whole_or_part(make_id("id", at.local_id()), arguments);
  if (name == "get_local_linear_id") return make_size(linear_index(at.local_id(), coordinates_of(local)));
  if (name == "leader") return make_bool(linear_index(at.local_id(), coordinates_of(local)) == 0);
  return std::nullopt;
}

struct SubGroup {
  std::uint64_t local_id = 0;
  std::uint64_t size = 1;
  std::uint64_t width = 1;
  std::uint64_t id = 0;
  std::uint64_t count = 1;
};

// A device's thread is one sub-group. A CPU runtime forms them as it likes, and does not say how.
std::optional<SubGroup> find_sub_group(const Viewpoint& viewpoint) {
  if (viewpoint.is_type_only()) return SubGroup{};
  Target* target = viewpoint.target();
  const Position at(viewpoint, 3);
  if (!target || !target->info().device || !at.is_known()) return std::nullopt;
  const std::uint64_t width = std::max(target->lanes(viewpoint.lane().thread).width, 1);
  const std::uint64_t index = linear_index(at.local_id(), at.local_range()),
                      total = product(at.local_range());
  return SubGroup{index % width, std::min(width, total - index / width * width), width, index / width,
                  (total + width - 1) / width};
}

std::optional<Value> sub_group_method(const Value& object, std::string_view name) {
  if (!name.starts_with("get_") && name != "leader") return std::nullopt;
  const std::optional<SubGroup> group = find_sub_group(object.viewpoint());
  if (!group)
    throw Error(ErrorKind::Unavailable,
                "The CPU runtime does not say how it forms sub-groups; run on the virtual GPU to see them.");
  const Type& number = builtin_type(BuiltinType::UnsignedInt);
  if (name == "get_local_id") return make_id("id", {group->local_id});
  if (name == "get_group_id") return make_id("id", {group->id});
  if (name == "get_local_range") return make_id("range", {group->size});
  if (name == "get_max_local_range") return make_id("range", {group->width});
  if (name == "get_group_range") return make_id("range", {group->count});
  if (name == "get_local_linear_id") return make_integer(number, group->local_id);
  if (name == "get_group_linear_id") return make_integer(number, group->id);
  if (name == "get_local_linear_range") return make_integer(number, group->size);
  if (name == "get_group_linear_range") return make_integer(number, group->count);
  return name == "leader" ? std::optional(make_bool(group->local_id == 0)) : std::nullopt;
}

std::optional<Value> nd_range_method(const Value& range, std::string_view name) {
  const Value global = member(range, "globalSize"), local = member(range, "localSize");
  if (name == "get_global_range") return global;
  if (name == "get_local_range") return local;
  if (name == "get_offset") return member(range, "offset");
  if (name != "get_group_range") return std::nullopt;
  return make_id("range", Position::divided(coordinates_of(global), coordinates_of(local)));
}

bool is_nonzero(const Value& id) {
  const Coordinates coordinates = id.is_partly_absent() ? Coordinates() : coordinates_of(id);
  return coordinates != Coordinates(coordinates.size());
}

Rendering numbers(std::string summary, const Value& id) {
  const Value array = components(id);
  return array_rendering(
      std::move(summary), array.layout().count().value_or(0),
      [array](std::uint64_t index) { return element(array, static_cast<std::int64_t>(index)); });
}

std::string range_text(std::string_view label, const Value& range) {
  return range.is_partly_absent() ? ""
                                  : fmt::format(" {} {}", label, format_coordinates(coordinates_of(range)));
}

Rendering render_nd_item(std::string summary, const Value& item) {
  const std::optional<WorkItem> known = item.viewpoint().work_item();
  if (!known) return {summary + " = <unknown work-item>"};
  const Position at(item.viewpoint(), dimensions_of(item.type()));
  std::vector<NamedValue> fields = {{"global_id", components(make_id("id", at.global_id()))}};
  if (known->local_id) fields.push_back({"local_id", components(make_id("id", at.local_id()))});
  if (known->group_id) fields.push_back({"group_id", components(make_id("id", at.group_id()))});
  return fields_rendering(std::move(summary), std::move(fields));
}

Rendering render_parts(const Value& value) {
  const std::string_view name = class_of(value.type());
  std::string summary = class_name(name, dimensions_of(value.type()));
  if (name == "id" || name == "range") return numbers(summary, value);
  if (name == "nd_item") return render_nd_item(summary, value);
  if (name == "item") {
    summary += range_text("range", member(value, {"MImpl", "MExtent"}));
    if (is_nonzero(item_offset(value))) summary += range_text("offset", item_offset(value));
    return numbers(summary, member(value, {"MImpl", "MIndex"}));
  }
  const auto field = [&](std::string label, std::initializer_list<std::string_view> path) {
    return NamedValue{std::move(label), components(member(value, path))};
  };
  if (name == "h_item")
    return fields_rendering(summary, {field("global_id", {"globalItem", "MImpl", "MIndex"}),
                                      field("local_id", {"logicalLocalItem", "MImpl", "MIndex"})});
  if (name == "group")
    return fields_rendering(summary, {field("group_id", {"index"}), field("group_range", {"groupRange"}),
                                      field("local_range", {"localRange"})});
  if (name == "nd_range") {
    std::vector<NamedValue> fields = {field("global_range", {"globalSize"}),
                                      field("local_range", {"localSize"})};
    if (is_nonzero(member(value, "offset"))) fields.push_back(field("offset", {"offset"}));
    return fields_rendering(summary, std::move(fields));
  }
  summary = std::string(kNamespace) + "sub_group";
  const std::optional<SubGroup> group = find_sub_group(value.viewpoint());
  if (!group) return {summary};
  return fields_rendering(summary, {{"group_id", make_size(group->id)},
                                    {"local_id", make_size(group->local_id)},
                                    {"local_range", make_size(group->size)}});
}

bool is_id_or_range(const Value& value) {
  return class_of(value.type()) == "id" || class_of(value.type()) == "range";
}

}  // namespace

std::span<const std::string_view> index_classes() {
  return kClasses;
}

Rendering render_index(const Value& value) {
  Rendering rendering = render_parts(value);
  rendering.is_brief = true;
  return rendering;
}

std::optional<Value> id_within(const Value& value) {
  if (is_id_or_range(value)) return value;
  return class_of(value.type()) == "item" ? std::optional(member(value, {"MImpl", "MIndex"})) : std::nullopt;
}

std::optional<Value> index_method(const Value& object, std::string_view name, Arguments arguments) {
  const std::string_view kind = class_of(object.type());
  if (arguments.size() > 1 || (arguments.size() == 1 && !arguments[0].layout().is_integral()))
    return std::nullopt;
  if (is_id_or_range(object)) {
    if ((name == "get" || name == "operator[]") && arguments.size() == 1)
      return whole_or_part(object, arguments);
    return name == "size" && kind == "range" ? std::optional(make_size(product(coordinates_of(object))))
                                             : std::nullopt;
  }
  if (kind == "item") return item_method(object, name, arguments);
  if (kind == "h_item") return h_item_method(object, name, arguments);
  if (kind == "nd_item") return nd_item_method(object, name, arguments);
  if (kind == "nd_range") return nd_range_method(object, name);
  if (kind == "group") return group_method(object, name, arguments);
  return kind == "sub_group" ? sub_group_method(object, name) : std::nullopt;
}

// One dimension with a number is plain arithmetic, which the extension's `underlying` gives.
std::optional<Value> index_operator(Operator op, const Value& left, const Value& right) {
  const std::optional<Value> first = id_within(left), second = id_within(right);
  if (!first && !second) return std::nullopt;
  const Value &id = first ? *first : *second, a = first ? components(*first) : left,
              b = second ? components(*second) : right;
  const std::size_t dimensions = dimensions_of(id.type());
  const bool are_arrays = a.kind() == TypeKind::Array && b.kind() == TypeKind::Array;
  if (!are_arrays && (dimensions == 1 || !(first ? b : a).layout().is_integral())) return std::nullopt;
  if (op == Operator::Equal || op == Operator::NotEqual) {
    if (!are_arrays)
      throw Error(ErrorKind::Usage,
                  "Cannot compare {} dimensions with one number; write a list such as {{1, 2}}.", dimensions);
    if (a.layout().count() != b.layout().count())
      throw Error(ErrorKind::Usage, "Cannot compare {} dimensions with {}.", a.layout().count().value_or(0),
                  b.layout().count().value_or(0));
  } else if (dimensions == 1 && is_comparison(op)) {
    return apply(op, element(a, 0), element(b, 0));
  }
  Coordinates results;
  for (std::int64_t i = 0; i < static_cast<std::int64_t>(dimensions); ++i)
    results.push_back(to_unsigned(apply(op, a.kind() == TypeKind::Array ? element(a, i) : a,
                                        b.kind() == TypeKind::Array ? element(b, i) : b)));
  if (op == Operator::Equal) return make_bool(product(results) == 1);
  if (op == Operator::NotEqual) return make_bool(results != Coordinates(dimensions));
  return make_id(class_of(id.type()), results);
}

}  // namespace lanedb::sycl
