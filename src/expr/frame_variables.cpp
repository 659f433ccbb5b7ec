#include "expr/frame_variables.h"

#include "base/error.h"
#include "stack/stack.h"
#include "values/variables.h"

namespace lanedb {
namespace {

std::vector<NamedValue> read_all(const Frame& frame, const Viewpoint& viewpoint, Extensions extensions,
                                 bool arguments) {
  std::vector<NamedValue> values;
  for (const FrameVariable& variable : visible_variables(frame.context(), extensions)) {
    if (variable.is_argument != arguments || !variable.is_listed) continue;
    try {
      values.push_back({variable.name, read_variable(variable, frame, viewpoint)});
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::Interrupted) throw;
      values.push_back({variable.name, Value::failed(builtin_type(BuiltinType::Int), error.what())});
    }
  }
  return values;
}

}  // namespace

std::vector<FrameVariable> visible_variables(const LookupContext& place, Extensions extensions) {
  std::vector<FrameVariable> variables;
  for (const Scope* scope = place.scope; scope;
       scope = scope->kind == ScopeKind::Block ? scope->parent : nullptr) {
    for (const Variable* variable : scope->variables()) {
      if (variable->name.empty()) continue;
      variables.push_back(
          {variable->name, variable->type, {place.module, variable, scope}, variable->is_parameter});
    }
  }
  if (place.scope)
    for (const Extension* extension : extensions) extension->edit_variables(place, variables);
  return variables;
}

Value read_variable(const FrameVariable& variable, const Frame& frame, const Viewpoint& viewpoint) {
  return variable.read ? variable.read(frame, viewpoint) : read_variable(variable.source, frame, viewpoint);
}

std::vector<NamedValue> frame_arguments(const Frame& frame, const Viewpoint& viewpoint,
                                        Extensions extensions) {
  return read_all(frame, viewpoint, extensions, true);
}

std::vector<NamedValue> frame_locals(const Frame& frame, const Viewpoint& viewpoint, Extensions extensions) {
  return read_all(frame, viewpoint, extensions, false);
}

}  // namespace lanedb
