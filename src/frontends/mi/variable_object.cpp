#include "frontends/mi/variable_object.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/recursion.h"
#include "base/text.h"
#include "debugger/debugger.h"
#include "debugger/focus_context.h"
#include "frontends/cli/view/thread_ids.h"
#include "stack/stack.h"
#include "target/target.h"
#include "values/convert.h"

namespace lanedb::mi {
namespace {

// A client that asks for all children of a huge array would wait for minutes. `has_more` tells it of the
// rest.
constexpr std::uint64_t kMostListed = 10'000;

const Type& without_reference(const Type& type) {
  return type.resolved().is_reference() ? type.resolved().target().resolved() : type.resolved();
}

bool lies_within(const Scope* inner, const Scope* outer) {
  while (inner != nullptr && inner != outer) inner = inner->parent;
  return inner != nullptr;
}

}  // namespace

VariableObject::VariableObject(Server& server, std::string name, const std::string& expression,
                               const Focus& focus, bool is_floating)
    : server_(server),
      name_(std::move(name)),
      expression_(expression),
      home_(focus),
      is_floating_(is_floating) {
  FocusContext context(server.debugger, focus);
  const Expression parsed = Expression::parse(expression, context);
  if (parsed.is_type()) throw Error(ErrorKind::Usage, "Attempt to use a type name as an expression.");
  scope_ = parsed.check_names(context);
  last_type_ = &parsed.type(context);
  place_ = context.place();
  if (place_.module != nullptr) module_path_ = place_.module->path();
  // Registers, and variables such as $_simd_lane, belong to a thread too.
  has_thread_ =
      !is_floating && context.frame() != nullptr && (scope_ != nullptr || contains(expression, "$"));
  if (has_thread_) frame_ = context.frame()->id();
  shown_ = present();
}

VariableObject::VariableObject(VariableObject& parent, std::uint64_t index)
    : format(parent.format),
      server_(parent.server_),
      parent_(&parent),
      index_(index),
      group_(parent.slot(index).group) {
  constexpr std::array kGroups = {"public", "protected", "private"};
  expression_ =
      group_ ? kGroups.at(raw(*group_)) : parent.label(parent.tree_->child(parent.slot(index).index), index);
  const bool is_anonymous = expression_.starts_with("<anonymous");
  name_ = fmt::format("{}.{}", parent.name_, is_anonymous ? fmt::format("{}_anonymous", index) : expression_);
  shown_ = present();
}

std::string VariableObject::label(const ValueTree::Child& child, std::uint64_t index) const {
  if (child.role == ValueTree::Role::Element) return std::to_string(index);
  if (child.role == ValueTree::Role::Pointee) return "*" + expression_;
  if (!child.name.empty()) return child.name;
  return child.value.kind() == TypeKind::Union ? "<anonymous union>" : "<anonymous struct>";
}

std::optional<Focus> VariableObject::find_focus() const {
  Debugger& debugger = server_.debugger;
  if (is_floating_ || (!has_thread_ && debugger.focus().inferior == home_.inferior)) return debugger.focus();
  Inferior* inferior = debugger.find_inferior(home_.inferior);
  if (inferior == nullptr) return std::nullopt;
  if (!has_thread_) return debugger.focus_on(*inferior);
  if (!cli::is_alive(server_.session, home_.key()) ||
      !inferior->target()->lanes(*home_.thread).valid.contains(home_.lane))
    return std::nullopt;
  const Frame* frame = inferior->stack(home_.lane_ref()).find(*frame_);
  if (scope_ != nullptr && (frame == nullptr || !lies_within(frame->place().scope, scope_)))
    return std::nullopt;
  Focus focus = home_;
  focus.level = frame != nullptr ? frame->level() : 0;
  return focus;
}

// Names mean what they meant where it was made, though its module may have been loaded anew.
LookupContext VariableObject::find_place(const Focus& focus) const {
  for (const Module* module : server_.debugger.inferior(focus).modules().modules()) {
    if (module == place_.module || (module->kind() <= ModuleKind::Library && module->path() == module_path_))
      return {module, place_.scope, place_.unit};
  }
  return {};
}

std::string_view VariableObject::language() const {
  const Scope* scope = root().place_.scope;
  const Unit* unit = scope != nullptr ? scope->function->unit : nullptr;
  return unit != nullptr && unit->info().language == Language::Cxx ? "C++" : "C";
}

void VariableObject::read_root() {
  const std::optional<Focus> focus = find_focus();
  if (!focus) return;
  FocusContext context(server_.debugger, *focus,
                       is_floating_ ? std::nullopt : std::optional(find_place(*focus)));
  path_ = expression_;
  try {
    value_ = lanedb::evaluate(expression_, context);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::Interrupted) throw;
    if (error.kind() != ErrorKind::NotFound) value_ = Value::failed(*last_type_, error.what());
  }
}

void VariableObject::read_child() {
  if (index_ >= parent_->count_children()) return;
  if (group_) {
    value_ = parent_->value_;
    path_ = parent_->path_;
    return;
  }
  const ValueTree::Child child = parent_->tree_->child(parent_->slot(index_).index);
  value_ = child.value;
  path_ = parent_->tree_->expression_of(child, parent_->path_);
}

void VariableObject::refresh() {
  check_stack("The variable object");
  if (epoch_ == server_.epoch()) return;
  value_.reset();
  tree_.reset();
  slots_.reset();
  parent_ != nullptr ? read_child() : read_root();
  if (value_) {
    last_type_ = &value_->type();
    tree_.emplace(*value_, options(0));
    find_slots();
  }
  epoch_ = server_.epoch();
}

void VariableObject::find_slots() {
  const Type* record = &without_reference(value_->type());
  if (record->kind() == TypeKind::Pointer) record = &record->target().resolved();
  if (!record->is_record() || record->is_c() || tree_->rendering() != nullptr) return;
  slots_.emplace();
  std::set<Access> groups;
  for (std::uint64_t index = 0; index < tree_->count(); index++) {
    const ValueTree::Child child = tree_->child(index);
    const bool is_base = child.role == ValueTree::Role::Base;
    if (group_ ? !is_base && child.access == group_ : is_base) slots_->push_back({.index = index});
    if (!group_ && !is_base) groups.insert(child.access);
  }
  for (const Access access : {Access::Public, Access::Private, Access::Protected}) {
    if (groups.contains(access)) slots_->push_back({.group = access});
  }
}

PrintOptions VariableObject::options(char letter) const {
  PrintOptions chosen = value_options(server_);
  chosen.format = letter;
  chosen.raw = chosen.raw || !server_.uses_printers;
  return chosen;
}

bool VariableObject::is_printed() {
  refresh();
  return tree_ && tree_->rendering() != nullptr;
}

std::uint64_t VariableObject::count_children() {
  refresh();
  return slots_ ? slots_->size() : tree_ ? tree_->count() : 0;
}

std::string VariableObject::path() {
  refresh();
  return group_ ? "" : path_;
}

std::string VariableObject::type() {
  refresh();
  return group_ || last_type_ == nullptr ? "" : type_name(*last_type_);
}

std::string VariableObject::text(char letter) {
  refresh();
  if (!value_ || group_) return "";
  const Type& layout = without_reference(value_->type());
  if (const Rendering* rendering = tree_->rendering()) {
    if (rendering->child && !rendering->is_brief && !rendering->is_summary_complete)
      return rendering->summary.empty() ? "{...}" : rendering->summary;
  } else if (layout.is_record()) {
    return "{...}";
  } else if (layout.kind() == TypeKind::Array) {
    return fmt::format("[{}]", layout.count().value_or(0));
  }
  return format_nested(*value_, options(letter));
}

bool VariableObject::is_editable() {
  refresh();
  return value_ && !group_ && value_->is_assignable() && is_simple(without_reference(value_->type()));
}

void VariableObject::assign(const std::string& expression) {
  const std::optional<Focus> focus = root().find_focus();
  if (!focus || !is_editable()) throw Error(ErrorKind::Usage, "-var-assign: Variable object is not editable");
  server_.assign(*focus, *value_, expression);
  server_.program_changed();
}

Fields VariableObject::hint() {
  if (!is_printed() || tree_->rendering()->shape == Rendering::Shape::Fields) return {};
  return Fields().add("displayhint", tree_->rendering()->shape == Rendering::Shape::Map ? "map" : "array");
}

VariableObject::Shown VariableObject::present() {
  refresh();
  return {value_.has_value(), type(), text(), is_printed() ? count_children() : 0};
}

Fields VariableObject::description(PrintValues values) {
  shown_ = present();
  // A printer's children count only once they have been listed.
  Fields fields = Fields().add("numchild", std::to_string(is_printed() ? children.size() : count_children()));
  if (values == PrintValues::All ||
      (values == PrintValues::Simple && (group_ || is_printed() || is_simple(*last_type_))))
    fields.add("value", shown_.text);
  if (!shown_.type.empty()) fields.add("type", shown_.type);
  if (const VariableObject& top = root(); top.has_thread_) {
    fields.number("thread-id", server_.number_of(top.home_.key()));
    if (top.home_.inferior != 1) fields.number("lane", top.home_.lane);
  }
  if (is_frozen) fields.add("frozen", "1");
  return is_printed() ? fields.append(hint()).add("dynamic", "1") : fields;
}

std::vector<VariableObject*> VariableObject::list_children(std::int64_t from, std::int64_t to) {
  const bool is_all = from < 0 || to < 0;
  const std::uint64_t first = is_all ? 0 : from;
  const std::uint64_t end =
      std::min({count_children(), first + kMostListed, is_all ? kUnlimited : static_cast<std::uint64_t>(to)});
  are_children_listed_ = true;
  std::vector<VariableObject*> listed;
  for (std::uint64_t index = first; index < end; index++) {
    if (!children.contains(index)) children.emplace(index, std::make_unique<VariableObject>(*this, index));
    listed.push_back(children.at(index).get());
  }
  return listed;
}

// A container may have grown or shrunk.
Fields VariableObject::update_printed_children() {
  children.erase(children.lower_bound(count_children()), children.end());
  Fields added;
  if (!are_children_listed_) return added;
  std::set<std::uint64_t> known;
  for (const auto& [index, child] : children) known.insert(index);
  for (VariableObject* child : list_children(update_range.first, update_range.second)) {
    if (!known.contains(child->index_))
      added.tuple("", Fields()
                          .add("name", child->name_)
                          .add("exp", child->expression_)
                          .append(child->description(PrintValues::All)));
  }
  return added;
}

void VariableObject::update(Fields& changes, PrintValues values, bool is_named) {
  if (is_frozen && !is_named) return;
  const Shown now = present();
  const Shown before = std::exchange(shown_, now);
  Fields fields = Fields().add("name", name_);
  if (!now.is_in_scope) {
    shown_.children = before.children;
    if (before.is_in_scope)
      changes.tuple("", fields.add("in_scope", "false").add("type_changed", "false").add("has_more", "0"));
    return;
  }
  const bool has_new_type = now.type != before.type;
  const bool has_new_count = !has_new_type && now.children != before.children;
  if (has_new_type) children.clear();
  const Fields added = has_new_count ? update_printed_children() : Fields();
  if (has_new_type || has_new_count || now.text != before.text || !before.is_in_scope) {
    if (values == PrintValues::All ||
        (values == PrintValues::Simple && (is_printed() || is_simple(*last_type_))))
      fields.add("value", now.text);
    fields.add("in_scope", "true").add("type_changed", has_new_type ? "true" : "false");
    if (has_new_type) fields.add("new_type", now.type);
    if (has_new_type || (has_new_count && are_children_listed_))
      fields.add("new_num_children", std::to_string(is_printed() ? children.size() : count_children()));
    if (is_printed()) fields.append(hint()).add("dynamic", "1");
    fields.number("has_more", now.children > children.size() ? 1 : 0);
    changes.tuple("", added.empty() ? fields : fields.list("new_children", added));
  }
  for (const auto& [index, child] : children) child->update(changes, values, false);
}

}  // namespace lanedb::mi
