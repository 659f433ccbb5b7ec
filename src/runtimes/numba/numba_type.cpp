#include "runtimes/numba/numba_type.h"

#include <algorithm>
#include <deque>
#include <map>
#include <optional>
#include <unordered_map>

#include "base/error.h"
#include "base/ids.h"
#include "base/text.h"

namespace lanedb::numba {
namespace {

using Text = std::optional<std::string_view>;

constexpr std::uint64_t kMaxRank = 64;
constexpr std::uint64_t kMaxCount = 1 << 20;
constexpr std::uint64_t kMaxSize = std::uint64_t{1} << 32;
constexpr int kMaxDepth = 32;

// Unlike other failures, it says nothing of the inner name where it is noticed, so it is not remembered.
struct TooDeep {};

struct Registry {
  std::deque<NumbaType> storage;
  std::map<std::pair<std::string, Form>, const NumbaType*> by_name;
  std::unordered_map<const Type*, const NumbaType*> by_type;
};

Registry& registry() {
  static auto& all = *new Registry;
  return all;
}

const NumbaType* keep(NumbaType made) {
  const NumbaType& kept = registry().storage.emplace_back(std::move(made));
  registry().by_type[kept.type] = &kept;
  return &kept;
}

Text between(std::string_view text, std::string_view prefix, std::string_view suffix) {
  if (text.size() < prefix.size() + suffix.size() || !text.starts_with(prefix) || !text.ends_with(suffix))
    return {};
  return text.substr(prefix.size(), text.size() - prefix.size() - suffix.size());
}

std::optional<std::uint64_t> number_up_to(Text text, std::uint64_t limit) {
  const std::optional<std::int64_t> number = text ? parse_integer(trim(*text)) : std::nullopt;
  if (!number || *number < 0 || static_cast<std::uint64_t>(*number) > limit) return std::nullopt;
  return *number;
}

const Type& byte_pointer() {
  return pointer_to(integer_type(1, false));
}

// With the padding that LLVM gives a struct.
const Type& natural_struct(std::string_view name, std::vector<Member> members) {
  std::uint64_t end = 0;
  std::uint64_t strictest = 1;
  for (Member& member : members) {
    const std::uint64_t alignment = member.type->alignment();
    member.offset = (end + alignment - 1) / alignment * alignment;
    end = member.offset + member.type->size();
    strictest = std::max(strictest, alignment);
  }
  return make_struct(std::string(name), (end + strictest - 1) / strictest * strictest, std::move(members));
}

class Parser {
 public:
  Parser(std::string_view name, Form form, int depth) : name_(name), form_(form), depth_(depth) {}

  static const NumbaType* parse(std::string_view name, Form form, int depth) {
    if (depth > kMaxDepth) throw TooDeep{};
    std::pair key(std::string(trim(name)), form);
    if (const auto known = registry().by_name.find(key); known != registry().by_name.end())
      return known->second;
    const NumbaType* type = Parser(key.first, form, depth).read();
    return registry().by_name[std::move(key)] = type && type->size() <= kMaxSize ? type : nullptr;
  }

 private:
  const NumbaType* inner(std::string_view name, Form form) const { return parse(name, form, depth_ + 1); }

  const NumbaType* read() const {
    if (const NumbaType* scalar = read_scalar()) return scalar;
    const std::string_view text = name_.substr(0, name_.ends_with('>') ? name_.rfind("<iv=") : name_.size());
    for (const std::string_view adjective : {"unaligned ", "readonly ", "reflected "})
      if (text.starts_with(adjective)) return inner(text.substr(adjective.size()), form_);
    if (const Text body = between(text, "array(", ")")) return read_array(*body, Kind::Array);
    if (const Text body = between(text, "bytes(", ")")) return read_array(*body, Kind::Buffer);
    if (const Text body = between(text, "bytearray(", ")")) return read_array(*body, Kind::Buffer);
    if (const Text body = between(text, "nestedarray(", ")")) return read_nested_array(*body);
    if (const Text body = between(text, "Record(", ")")) return read_record(*body);
    if (const Text body = between(text, "ListType[", "]")) return read_container(*body, Kind::TypedList, 1);
    if (const Text body = between(text, "DictType[", "]")) return read_container(*body, Kind::TypedDict, 2);
    if (const Text body = between(text, "list(", ")")) return read_container(*body, Kind::List, 1);
    if (const Text body = between(text, "set(", ")")) return read_container(*body, Kind::Set, 1);
    if (const Text body = between(text, "OptionalType(", ")")) return read_optional(*body);
    if (const Text body = between(text, "instance.jitclass.", ">")) return read_instance(*body);
    if (text.starts_with("Literal[int](")) return inner("int64", form_);
    if (text.starts_with("Literal[bool](")) return inner("bool", form_);
    if (text.starts_with("Enum<") || text.starts_with("IntEnum<")) {
      const std::string_view rest = text.substr(text.find('<') + 1);
      return inner(rest.substr(0, rest.find('>')), form_);
    }
    const std::size_t open = text.find('(');
    if (open == std::string_view::npos || !text.ends_with(')')) return read_fixed_struct();
    return read_tuple(text.substr(0, open), text.substr(open + 1, text.size() - open - 2));
  }

  const NumbaType* scalar(Kind kind, TypeKind layout, std::uint64_t size, bool is_signed,
                          std::string_view label = "") const {
    return keep({.kind = kind,
                 .type = &make_type(
                     {.kind = layout, .name = std::string(name_), .size = size, .is_signed = is_signed}),
                 .label = std::string(label)});
  }

  const NumbaType* text_of(Kind kind, BuiltinType character, std::uint64_t count) const {
    return keep({kind, &make_type({.kind = TypeKind::Array,
                                   .name = std::string(name_),
                                   .target = &builtin_type(character),
                                   .count = count})});
  }

  const NumbaType* read_scalar() const {
    const auto size_after = [&](std::string_view prefix, std::uint64_t least,
                                std::uint64_t most) -> std::uint64_t {
      const std::uint64_t bits = number_up_to(between(name_, prefix, ""), most).value_or(0);
      return bits >= least && (bits & (bits - 1)) == 0 ? bits / 8 : 0;
    };
    if (name_ == "bool") return scalar(Kind::Bool, TypeKind::Bool, 1, false);
    if (name_ == "constant") return scalar(Kind::None, TypeKind::Opaque, 8, false, "<compile-time constant>");
    if (name_ == "none") return scalar(Kind::None, TypeKind::Opaque, 8, false);
    if (const std::uint64_t size = size_after("int", 8, 64))
      return scalar(Kind::Integer, TypeKind::Integer, size, true);
    if (const std::uint64_t size = size_after("uint", 8, 64))
      return scalar(Kind::Integer, TypeKind::Integer, size, false);
    if (const std::uint64_t size = size_after("float", 16, 64))
      return scalar(Kind::Float, TypeKind::Float, size, true);
    if (const std::uint64_t size = size_after("complex", 64, 128)) {
      const NumbaType* part = parse(size == 8 ? "float32" : "float64", form_, 0);
      return keep({Kind::Complex,
                   &make_type({.kind = TypeKind::Complex, .name = std::string(name_), .target = part->type}),
                   {part}});
    }
    if (const Text unit = between(name_, "datetime64[", "]"))
      return scalar(Kind::DateTime, TypeKind::Integer, 8, true, *unit);
    if (const Text unit = between(name_, "timedelta64[", "]"))
      return scalar(Kind::TimeDelta, TypeKind::Integer, 8, true, *unit);
    if (const auto count = number_up_to(between(name_, "[char x ", "]"), kMaxCount))
      return text_of(Kind::Bytes, BuiltinType::Char, *count);
    if (const auto count = number_up_to(between(name_, "[unichr x ", "]"), kMaxCount))
      return text_of(Kind::Characters, BuiltinType::Char32, *count);
    return nullptr;
  }

  const NumbaType* read_fixed_struct() const {
    const Type* word = int64_type().type;
    if (name_ == "range_state_int64" || name_ == "slice<a:b>" || name_ == "slice<a:b:c>")
      return keep({name_.starts_with("range") ? Kind::Range : Kind::Slice,
                   &natural_struct(name_, {{"start", word}, {"stop", word}, {"step", word}})});
    if (name_ != "unicode_type") return nullptr;
    return keep({Kind::String, &natural_struct(name_, {{"data", &byte_pointer()},
                                                       {"length", word},
                                                       {"kind", &integer_type(4, true)},
                                                       {"is_ascii", &integer_type(4, false)},
                                                       {"hash", word},
                                                       {"meminfo", &byte_pointer()},
                                                       {"parent", &byte_pointer()}})});
  }

  const NumbaType* read_array(std::string_view body, Kind kind) const {
    const std::vector<std::string_view> parts = split_outside_brackets(body, ',');
    const NumbaType* item = parts.size() == 3 ? inner(parts[0], Form::Stored) : nullptr;
    const auto rank = item ? number_up_to(between(parts[1], "", "d"), kMaxRank) : std::nullopt;
    if (!rank) return nullptr;
    const Type* word = int64_type().type;
    const Type* extents = parse(fmt::format("UniTuple(int64 x {})", *rank), Form::Variable, 0)->type;
    const Type& layout = natural_struct(name_, {{"meminfo", &byte_pointer()},
                                                {"parent", &byte_pointer()},
                                                {"nitems", word},
                                                {"itemsize", word},
                                                {"data", &pointer_to(*item->type)},
                                                {"shape", extents},
                                                {"strides", extents}});
    return keep({.kind = kind, .type = &layout, .items = {item}, .rank = *rank});
  }

  const NumbaType* read_nested_array(std::string_view body) const {
    const std::vector<std::string_view> parts = split_outside_brackets(body, ',');
    const Text extents = parts.size() == 2 ? between(parts[1], "(", ")") : Text();
    NumbaType made{.kind = Kind::NestedArray, .items = {extents ? inner(parts[0], Form::Stored) : nullptr}};
    if (!made.items[0]) return nullptr;
    std::uint64_t count = 1;
    for (const std::string_view extent : split_outside_brackets(*extents, ',')) {
      if (extent.empty()) continue;
      const auto number = number_up_to(extent, kMaxCount);
      if (!number || (count *= *number) > kMaxCount || made.shape.size() == kMaxRank) return nullptr;
      made.shape.push_back(*number);
    }
    made.rank = made.shape.size();
    if (form_ == Form::Variable) return &array_type(made.item(), made.rank);
    made.type = &make_type(
        {.kind = TypeKind::Array, .name = std::string(name_), .target = made.item().type, .count = count});
    return keep(std::move(made));
  }

  const NumbaType* record_of(NumbaType made, std::uint64_t size, std::uint64_t alignment) const {
    std::vector<Member> members;
    for (const Field& field : made.fields) members.push_back({field.name, field.type->type, field.offset});
    made.type = &make_type({.kind = TypeKind::Struct,
                            .name = std::string(name_),
                            .size = size,
                            .alignment = alignment,
                            .contents = [members] { return TypeContents{.members = members}; }});
    return keep(std::move(made));
  }

  // "key[type=int32;offset=0],weight[type=float64;offset=8];16;True"
  const NumbaType* read_record(std::string_view body) const {
    if (form_ == Form::Variable) {
      const NumbaType* record = inner(name_, Form::Stored);
      if (!record) return nullptr;
      return keep(
          {Kind::RecordView,
           &make_type({.kind = TypeKind::Pointer, .name = std::string(name_), .target = record->type}),
           {record}});
    }
    const std::vector<std::string_view> parts = split_outside_brackets(body, ';');
    const auto size = parts.size() == 3 ? number_up_to(parts[1], kMaxCount * 16) : std::nullopt;
    if (!size) return nullptr;
    NumbaType made{.kind = Kind::Record, .is_aligned = parts[2] == "True"};
    for (const std::string_view text : split_outside_brackets(parts[0], ',')) {
      const std::size_t open = text.find("[type=");
      const Text inside = open != std::string_view::npos ? between(text.substr(open), "[type=", "]") : Text();
      const std::vector<std::string_view> facts = split_outside_brackets(inside.value_or(""), ';');
      const NumbaType* type = facts.size() >= 2 ? inner(facts[0], Form::Stored) : nullptr;
      const auto offset = type ? number_up_to(between(facts[1], "offset=", ""), *size) : std::nullopt;
      if (!offset || *offset + type->size() > *size) return nullptr;
      made.fields.push_back({std::string(text.substr(0, open)), type, *offset});
    }
    return record_of(std::move(made), *size, 1);  // to LLVM it is an array of bytes
  }

  const NumbaType* read_container(std::string_view body, Kind kind, std::size_t item_count) const {
    NumbaType made{kind};
    for (const std::string_view part : split_outside_brackets(body, ','))
      made.items.push_back(inner(part, Form::Stored));
    if (made.items.size() != item_count || std::count(made.items.begin(), made.items.end(), nullptr) > 0)
      return nullptr;
    const bool is_typed = kind == Kind::TypedList || kind == Kind::TypedDict;
    made.type = &natural_struct(
        name_, {{"meminfo", &byte_pointer()}, {is_typed ? "data" : "parent", &byte_pointer()}});
    return keep(std::move(made));
  }

  const NumbaType* read_optional(std::string_view body) const {
    const NumbaType* item = inner(body, form_);
    if (!item) return nullptr;
    return keep({Kind::Optional,
                 &natural_struct(name_, {{"data", item->type}, {"valid", parse("bool", form_, 0)->type}}),
                 {item}});
  }

  // Lays the fields out one after the other.
  const NumbaType* sequence_of(NumbaType made) const {
    std::vector<Member> members;
    for (const Field& field : made.fields) {
      if (!field.type) return nullptr;
      members.push_back({field.name, field.type->type});
    }
    made.type = &natural_struct(name_, std::move(members));
    for (std::size_t i = 0; i < made.fields.size(); ++i)
      made.fields[i].offset = made.type->members()[i].offset;
    return keep(std::move(made));
  }

  // "Point#7f3a<x:float64,y:float64"
  const NumbaType* read_instance(std::string_view body) const {
    const std::size_t open = body.find('<');
    if (open == std::string_view::npos) return nullptr;
    NumbaType attributes{.kind = Kind::Record};
    for (const std::string_view text : split_outside_brackets(body.substr(open + 1), ',')) {
      const std::size_t colon = text.find(':');
      if (colon != std::string_view::npos)
        attributes.fields.push_back(
            {std::string(text.substr(0, colon)), inner(text.substr(colon + 1), Form::Stored)});
    }
    const NumbaType* record = sequence_of(std::move(attributes));
    if (!record) return nullptr;
    return keep(
        {.kind = Kind::Instance,
         .type = &natural_struct(name_, {{"meminfo", &byte_pointer()}, {"data", &pointer_to(*record->type)}}),
         .items = {record},
         .label = std::string(body.substr(0, body.find_first_of("#<")))});
  }

  // "int64, float64" or "int64 x 2". Any name but Numba's own for tuples is that of a named tuple.
  const NumbaType* read_tuple(std::string_view kind, std::string_view body) const {
    constexpr std::uint64_t kMaxLength = 1000;
    const bool is_plain =
        kind == "Tuple" || kind == "UniTuple" || kind == "StarArgTuple" || kind == "StarArgUniTuple";
    // Numba's other types with parentheses, such as iter(...), are in lower case or have a dot.
    const bool is_class = !kind.empty() && kind[0] >= 'A' && kind[0] <= 'Z' &&
                          kind.find_first_of(".[< ") == std::string_view::npos;
    if (!is_class) return nullptr;
    std::vector<std::string_view> names =
        body.empty() ? std::vector<std::string_view>{} : split_outside_brackets(body, ',');
    const std::size_t times = body.rfind(" x ");
    const auto count =
        times != std::string_view::npos ? number_up_to(body.substr(times + 3), kMaxLength) : std::nullopt;
    if (count) names.assign(*count, body.substr(0, times));
    NumbaType made{.kind = Kind::Tuple, .label = is_plain ? "" : std::string(kind)};
    const NumbaType* item = count ? inner(body.substr(0, times), form_) : nullptr;
    for (const std::string_view name : names)
      made.fields.push_back({fmt::format("f{}", made.fields.size()), count ? item : inner(name, form_)});
    if (!item) return sequence_of(std::move(made));
    for (std::size_t i = 0; i < made.fields.size(); ++i) made.fields[i].offset = i * item->size();
    made.type = &make_type(
        {.kind = TypeKind::Array, .name = std::string(name_), .target = item->type, .count = count});
    return keep(std::move(made));
  }

  std::string_view name_;
  Form form_;
  int depth_;
};

// "DpnpNdArray(dtype=float32, ndim=1, ...)". Its layout is the one that the debug information gives.
const NumbaType* read_device_array(const Type& type) {
  NumbaType made{.kind = Kind::Array, .type = &type, .items = {nullptr}};
  const std::string_view name = type.name();
  for (const std::string_view part : split_outside_brackets(name.substr(name.find('(') + 1), ','))
    if (const Text item = between(part, "dtype=", "")) made.items[0] = parse_numba_type(*item, Form::Stored);
  const Member* shape = type.find_member("shape");
  if (!made.items[0] || !shape || !type.find_member("strides") || !type.find_member("data")) return nullptr;
  made.rank = std::min(shape->type->size() / 8, kMaxRank);
  return keep(std::move(made));
}

const NumbaType* recognize(const Type& type) {
  const std::string_view name = type.name();
  const std::string_view kind = name.substr(0, name.find('('));
  if (type.is_record() && (kind.ends_with("NdArray") || kind == "LocalAccessor"))
    return read_device_array(type);
  const std::string_view llvm = llvm_part(name);
  if (llvm.empty()) return nullptr;
  const NumbaType* parsed = parse_numba_type(name.substr(0, name.size() - llvm.size() - 3));
  // Another size means that the name was misread, or that this Numba lays the type out differently.
  return parsed && parsed->size() == type.size() ? parsed : nullptr;
}

}  // namespace

const Field* NumbaType::field(std::string_view name) const {
  for (const Field& candidate : fields)
    if (candidate.name == name) return &candidate;
  return nullptr;
}

std::vector<std::string_view> split_outside_brackets(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  int depth = 0;
  std::size_t start = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (contains("([{<", text.substr(i, 1))) ++depth;
    if (contains(")]}>", text.substr(i, 1))) --depth;
    if (depth != 0 || text[i] != separator) continue;
    parts.push_back(trim(text.substr(start, i - start)));
    start = i + 1;
  }
  parts.push_back(trim(text.substr(start)));
  return parts;
}

std::string_view llvm_part(std::string_view debug_name) {
  if (!debug_name.ends_with("})") && !debug_name.ends_with("])")) return {};
  int depth = 0;
  for (std::size_t i = debug_name.size(); i-- > 1;) {
    depth += debug_name[i] == ')' ? 1 : debug_name[i] == '(' ? -1 : 0;
    if (depth == 0)
      return debug_name[i - 1] == ' ' ? debug_name.substr(i + 1, debug_name.size() - i - 2) : "";
  }
  return {};
}

const NumbaType* parse_numba_type(std::string_view name, Form form) {
  try {
    return Parser::parse(name, form, 0);
  } catch (const TooDeep&) {
    return nullptr;
  }
}

const NumbaType* numba_type_of(const Type& any) {
  const Type& type = any.resolved();
  if (type.name().empty()) return nullptr;
  if (const auto known = registry().by_type.find(&type); known != registry().by_type.end())
    return known->second;
  return type.name().ends_with(')') ? registry().by_type[&type] = recognize(type) : nullptr;
}

const NumbaType* numba_type_of_variable(const Type& type) {
  if (const NumbaType* composite = numba_type_of(type)) return composite;
  const NumbaType* scalar = type.is_record() ? nullptr : parse_numba_type(type.name());
  return scalar && scalar->size() == type.size() ? scalar : nullptr;
}

const NumbaType& array_type(const NumbaType& item, std::size_t rank, Space space) {
  const NumbaType* array = parse_numba_type(fmt::format("array({}, {}d, A)", item.type->name(), rank));
  if (!array)
    throw Error(ErrorKind::Unsupported, "Cannot make an array of {} with {} dimensions.", item.type->name(),
                rank);
  if (space == Space::Generic) return *array;
  const NumbaType*& elsewhere =
      registry().by_name[{fmt::format("{} in {}", array->type->name(), raw(space)), Form::Stored}];
  if (!elsewhere) {
    std::vector<Member> members = array->type->members();
    for (Member& member : members)
      if (member.name == "data") member.type = &pointer_to(*item.type, space);
    NumbaType copy = *array;
    copy.type = &natural_struct(array->type->name(), std::move(members));
    elsewhere = keep(std::move(copy));
  }
  return *elsewhere;
}

const NumbaType& int64_type() {
  return *parse_numba_type("int64");
}

}  // namespace lanedb::numba
