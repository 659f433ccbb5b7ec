#include "runtimes/cxx/wrappers.h"

#include "base/error.h"
#include "runtimes/cxx/containers.h"
#include "values/convert.h"
#include "values/parts.h"

namespace lanedb::cxx {
namespace {

// A tuple derives from the tuple of its tail and then from its head.
void collect_heads(const Value& part, std::vector<Value>& heads, std::size_t depth) {
  const std::vector<BaseClass>& bases = part.layout().bases();
  for (auto base = bases.rbegin(); base != bases.rend() && depth < 256; ++base) {
    const Value inner = base_value(part, *base);
    if (!is_instance(inner.type(), "std::_Head_base")) {
      collect_heads(inner, heads, depth + 1);
    } else if (const Member* head = inner.layout().find_member("_M_head_impl")) {
      heads.push_back(member_value(inner, *head));
    } else {
      heads.push_back(inner.as(template_type(inner.type(), 1)));
    }
  }
}

}  // namespace

Value optional_storage(const Value& optional) {
  return member(optional, {"_M_payload", "_M_payload", "_M_value"});
}

std::optional<Value> optional_content(const Value& optional) {
  const std::uint64_t engaged = to_unsigned(member(optional, {"_M_payload", "_M_engaged"}));
  if (engaged > 1) throw Error(ErrorKind::BadInput, "std::optional is not constructed or is damaged");
  return engaged != 0 ? std::optional(optional_storage(optional)) : std::nullopt;
}

std::vector<Value> tuple_elements(const Value& tuple) {
  std::vector<Value> heads;
  collect_heads(tuple, heads, 0);
  return heads;
}

std::optional<Alternative> variant_content(const Value& variant) {
  const Value stored = member(variant, "_M_index");
  const std::uint64_t index = to_unsigned(stored);
  if (to_integer(stored.as(integer_type(stored.size(), true))) == -1) return std::nullopt;
  Value rest = member(variant, "_M_u");
  for (std::uint64_t i = 0; i < index && has_member(rest.type(), "_M_rest"); ++i)
    rest = member(rest, "_M_rest");
  const std::optional<Value> first = find_member(rest, "_M_first");
  if (!first) throw Error(ErrorKind::BadInput, "std::variant is not constructed or is damaged");
  return Alternative{index, first->as(template_type(first->type(), 0))};
}

bool is_shared_pointer(const Type& type) {
  return is_instance(type, "std::shared_ptr") || is_instance(type, "std::weak_ptr");
}

std::optional<Value> held_pointer(const Value& value) {
  if (is_shared_pointer(value.type())) return member(value, "_M_ptr");
  if (!is_instance(value.type(), "std::unique_ptr")) return std::nullopt;
  const std::vector<Value> parts = tuple_elements(member(value, {"_M_t", "_M_t"}));
  if (parts.empty())
    throw Error(ErrorKind::NotFound, "The layout of `{}' is not known.", type_name(value.type()));
  return parts[0];
}

std::optional<UseCounts> use_counts(const Value& shared_pointer) {
  const Address block = to_address(member(shared_pointer, {"_M_refcount", "_M_pi"}));
  if (block.offset == 0) return std::nullopt;
  // By offset, since Clang often leaves the block's type incomplete. All strong owners together hold one weak
  // count.
  const auto counts = shared_pointer.viewpoint().read<std::array<std::int32_t, 2>>(block + 8);
  return UseCounts{counts[0], counts[1] - (counts[0] > 0)};
}

std::optional<Value> wrapped_value(const Value& value) {
  const std::string_view whole = value.layout().name();
  if (!whole.starts_with("std::") && !whole.starts_with("__gnu_cxx::")) return std::nullopt;
  const std::string name = template_name(value.type());
  if (name == "std::atomic") return value.part(template_type(value.type(), 0), 0);
  if (name == "std::complex") return find_member(value, "_M_value");
  if (name == "std::reference_wrapper") return dereference(member(value, "_M_data"));
  if (name == "std::chrono::duration") return find_member(value, "__r");
  if (name == "__gnu_cxx::__normal_iterator") return find_member(value, "_M_current");
  return std::nullopt;
}

}  // namespace lanedb::cxx
