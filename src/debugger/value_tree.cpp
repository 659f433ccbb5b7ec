#include "debugger/value_tree.h"

#include <algorithm>
#include <cctype>

#include "base/error.h"
#include "base/interrupt.h"
#include "values/convert.h"
#include "values/parts.h"

namespace lanedb {
namespace {

constexpr int kMostStandIns = 8;

bool can_follow(const Type& pointer) {
  const TypeKind target = pointer.target().resolved().kind();
  return pointer.kind() == TypeKind::Pointer && target != TypeKind::Void && target != TypeKind::Function;
}

std::string as_operand(const std::string& expression) {
  const bool is_postfix = std::all_of(expression.begin(), expression.end(), [](unsigned char letter) {
    return std::isalnum(letter) ||
           std::string_view("_$.[]").find(static_cast<char>(letter)) != std::string::npos;
  });
  return is_postfix ? expression : "(" + expression + ")";
}

}  // namespace

ValueTree::ValueTree(const Value& value, const PrintOptions& options) {
  try {
    unfold(value, options);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::Interrupted) throw;
    value_ = Value();
    rendering_.reset();
  }
}

void ValueTree::unfold(const Value& value, const PrintOptions& options) {
  value_ = referent(value);
  if (!options.raw && options.printers != nullptr) rendering_ = options.printers->render(value_, options);
  // What stands in for a value lends it its children.
  for (int depth = 0; rendering_ && rendering_->stand_in && !rendering_->child && depth < kMostStandIns;
       ++depth) {
    std::optional<Rendering> inner = options.printers->render(referent(*rendering_->stand_in), options);
    if (!inner) break;
    rendering_ = std::move(inner);
  }
  if (rendering_) return;
  if (value_.kind() == TypeKind::Pointer && value_.layout().target().resolved().is_record()) {
    value_ = dereference(value_);
    is_through_pointer_ = true;
  }
  if (!value_.layout().is_record()) return;
  for (const Member& member : value_.layout().members()) {
    if (!member.is_static && !member.is_artificial) members_.push_back(&member);
  }
}

bool ValueTree::is_indexed() const {
  return rendering_ ? rendering_->shape == Rendering::Shape::Array : value_.kind() == TypeKind::Array;
}

std::uint64_t ValueTree::count() const {
  const Type& type = value_.layout();
  if (!rendering_) {
    if (type.is_record()) return type.bases().size() + members_.size();
    return type.kind() == TypeKind::Array ? type.count().value_or(0) : can_follow(type) ? 1 : 0;
  }
  if (!rendering_->child) return 0;
  if (rendering_->child_count) return *rendering_->child_count;
  std::uint64_t found = 0;
  try {
    for (; found < kMostCounted && rendering_->child(found); ++found) check_interrupt();
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::Interrupted) throw;
    ++found;  // to show the error
  }
  return found;
}

ValueTree::Child ValueTree::child(std::uint64_t index) const {
  check_interrupt();
  Child child = {.role = Role::Printed, .name = fmt::format("[{}]", index)};
  const Type* type = &builtin_type(BuiltinType::Int);
  try {
    const Type& layout = value_.layout();
    if (rendering_) {
      std::optional<NamedValue> printed = rendering_->child(index);
      if (!printed) throw Error(ErrorKind::NotFound, "no such element");
      if (!printed->name.empty()) child.name = printed->name;
      child.value = printed->value;
    } else if (!layout.is_record()) {
      type = &layout.target();
      if (layout.kind() == TypeKind::Pointer) child = {.role = Role::Pointee};
      if (layout.kind() == TypeKind::Array) child.role = Role::Element;
      child.value = child.role == Role::Pointee ? dereference(value_)
                                                : element(value_, static_cast<std::int64_t>(index));
    } else if (index < layout.bases().size()) {
      const BaseClass& base = layout.bases()[index];
      type = base.type;
      child = {.role = Role::Base, .name = type_name(*type), .access = base.access};
      child.value = base_value(value_, base);
    } else {
      const Member& member = *members_.at(index - layout.bases().size());
      type = member.type;
      child = {.role = Role::Member, .name = member.name, .access = member.access};
      child.value = member_value(value_, member);
    }
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::Interrupted) throw;
    child.value = Value::failed(*type, error.what());
  }
  return child;
}

std::string ValueTree::expression_of(const Child& child, const std::string& parent) const {
  if (child.role == Role::Printed || parent.empty()) {
    // Only its address can name it.
    const std::optional<Address> address = child.value.address();
    if (!address || address->space != Space::Generic || child.value.bit_size() != 0 ||
        !is_scalar(child.value.type()))
      return "";
    return fmt::format("*({}) {:#x}", type_name(pointer_to(child.value.type())), address->offset);
  }
  const std::string operand = as_operand(parent);
  const std::string record = is_through_pointer_ ? "*" + operand : operand;
  if (child.role == Role::Element) return operand + child.name;
  if (child.role == Role::Pointee) return "*" + operand;
  if (child.role == Role::Base) return fmt::format("({} &) {}", child.name, record);
  return child.name.empty() ? record : operand + (is_through_pointer_ ? "->" : ".") + child.name;
}

}  // namespace lanedb
