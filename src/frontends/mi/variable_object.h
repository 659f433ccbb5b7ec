#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "debugger/value_tree.h"
#include "expr/expression.h"
#include "frontends/mi/records.h"
#include "stack/frame_id.h"
#include "symbols/lookup.h"

namespace lanedb::mi {

// An expression that the client follows from stop to stop, or a part of one. It remembers the way to its
// value, and goes that way again whenever the program may have changed.
class VariableObject {
 public:
  // A floating one is evaluated wherever the focus is. Throws if the expression is wrong.
  VariableObject(Server& server, std::string name, const std::string& expression, const Focus& focus,
                 bool is_floating);
  VariableObject(VariableObject& parent, std::uint64_t index);

  const std::string& name() const { return name_; }
  const std::string& expression() const { return expression_; }
  VariableObject* parent() const { return parent_; }
  std::uint64_t index() const { return index_; }
  bool is_floating() const { return is_floating_; }
  std::string_view language() const;
  // Empty if nothing names it.
  std::string path();
  // `numchild`, `value`, `type` and what else describes it, for -var-create and -var-list-children.
  Fields description(PrintValues values);
  std::string text() { return text(format); }
  std::string text(char letter);
  // Empty for a group such as `public`.
  std::string type();
  bool is_editable();
  void assign(const std::string& expression);

  std::uint64_t count_children();
  // Made if they are new. A negative bound means all.
  std::vector<VariableObject*> list_children(std::int64_t from, std::int64_t to);
  bool is_printed();
  // `displayhint`, if it has one.
  Fields hint();
  // Adds what has changed since the client was last told, in it and below it.
  void update(Fields& changes, PrintValues values, bool is_named);

  char format = 0;
  bool is_frozen = false;
  std::pair<std::int64_t, std::int64_t> update_range = {-1, -1};
  std::map<std::uint64_t, std::unique_ptr<VariableObject>> children;

 private:
  // A child in a C++ class may be a group of those that have one access.
  struct Slot {
    std::optional<Access> group;
    std::uint64_t index = 0;  // in the tree
  };
  // What the client knows.
  struct Shown {
    bool is_in_scope = true;
    std::string type;
    std::string text;
    std::uint64_t children = 0;
  };

  const VariableObject& root() const { return parent_ != nullptr ? parent_->root() : *this; }
  std::optional<Focus> find_focus() const;
  LookupContext find_place(const Focus& focus) const;
  void refresh();
  void read_root();
  void read_child();
  void find_slots();
  Slot slot(std::uint64_t index) const { return slots_ ? slots_->at(index) : Slot{.index = index}; }
  std::string label(const ValueTree::Child& child, std::uint64_t index) const;
  PrintOptions options(char letter) const;
  Shown present();
  Fields update_printed_children();

  Server& server_;
  std::string name_;
  std::string expression_;
  VariableObject* parent_ = nullptr;
  std::uint64_t index_ = 0;
  std::optional<Access> group_;
  Shown shown_;
  bool are_children_listed_ = false;

  // Of a root.
  Focus home_;
  bool is_floating_ = false;
  bool has_thread_ = false;
  LookupContext place_;
  const Scope* scope_ = nullptr;
  std::optional<FrameId> frame_;
  std::string module_path_;

  // Valid for one epoch.
  std::optional<unsigned> epoch_;
  std::optional<Value> value_;  // absent while it is out of scope
  std::optional<ValueTree> tree_;
  std::optional<std::vector<Slot>> slots_;
  std::string path_;
  const Type* last_type_ = nullptr;
};

}  // namespace lanedb::mi
