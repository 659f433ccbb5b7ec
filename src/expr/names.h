#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "expr/context.h"
#include "expr/frame_variables.h"

namespace lanedb {

// What a name stands for, worked out without reading the program.
struct Binding {
  enum class Kind {
    Local,        // `local`, in the context's frame
    OuterLocal,   // function::variable: `variable`, in the nearest frame that runs its scope
    Global,       // `variable`
    ThisMember,   // a member of what `local` points to: `this`, or a lambda's closure
    ClassMember,  // a member or method of `type`, with no object
    Enumerator,   // `number`, of `type`; a template's constant too
    Functions,    // `functions`
    Symbol,       // `symbol`, which has no debug information
    Type,         // `type`
  };

  Kind kind = Kind::Local;
  const FrameVariable* local = nullptr;
  VariableRef variable;
  const Type* type = nullptr;
  std::int64_t number = 0;
  std::vector<FunctionRef> functions;
  Symbol symbol;
};

// The names that are visible at one place.
class Names final : public NameClassifier {
 public:
  explicit Names(EvalContext& context) : Names(context, context.place()) {}
  Names(EvalContext& context, const LookupContext& place);

  const LookupContext& place() const { return place_; }
  const ModuleList& modules() const { return modules_; }
  Dialect dialect() const;

  // A Binding is valid as long as this object.
  std::optional<Binding> find(std::string_view name);
  // Throws `No symbol "NAME" in current context.` or the like.
  Binding bind(std::string_view name);
  // Binds a Name or a FileName.
  Binding bind(const Node& node);
  const FrameVariable* find_local(std::string_view name);
  // Whether a runtime supplies a function of this name.
  bool is_supplied_function(std::string_view name);

  // Whether any namespace has a function of this name.
  bool has_function_anywhere(std::string_view name);

  // Null if there is none.
  const Type* find_type(std::string_view name);
  // What the steps of `name` apply to. Throws if there is none.
  const Type& base_type(const TypeName& name);

  bool is_value(std::string_view name) override;
  bool is_type(std::string_view name) override;

 private:
  std::optional<Binding> find_nearby(std::string_view name);
  std::optional<Binding> find_afar(std::string_view name);
  NameMeaning find_outside(std::string_view name) const;
  NameMeaning find_around_lambda(const ModuleList& modules, std::string_view name,
                                 const LookupContext& place) const;
  std::optional<Binding> find_in_this(std::string_view name);
  std::optional<Binding> find_in_scope(std::string_view scope, std::string_view name);
  const Type* find_opencl_type(std::string_view name) const;

  Extensions extensions_;
  const ModuleList& modules_;
  const ModuleList& host_modules_;
  LookupContext place_;
  std::optional<std::vector<FrameVariable>> locals_;
};

// The member of a lambda's closure that holds the `this` which it captured. Null if there is none.
const Member* captured_this(const Type& closure);
// Whether `record` or a base declares a method of this name, with or without template arguments.
bool has_method(const Type& record, std::string_view name);
bool method_has_name(const Method& method, std::string_view name);

// The types of what has a symbol but no debug information.
const Type& unknown_data_type();
const Type& unknown_function_type();

}  // namespace lanedb
