#include "base/error.h"
#include "stack/activation.h"
#include "stack/stack.h"
#include "symbols/names.h"

namespace lanedb {

FrameId Frame::id() const {
  constexpr int kDepthsPerTailCall = 1 << 16;
  FrameId id{activation_->position, activation_->function, -activation_->tail_depth * kDepthsPerTailCall};
  if (kind_ == FrameKind::Inlined) {
    id.inline_depth += place_.scope->inline_depth();
    id.inlined_entry = place_.module->loaded_at(place_.scope->function_scope().entry);
  }
  return id;
}

const Frame* Frame::caller() const {
  return stack_->frame(level_ + 1);
}

std::string Frame::name() const {
  if (function()) return function()->qualified_name;
  return place_.symbol ? place_.symbol->name() : "";
}

bool Frame::shows_address() const {
  if (has_inlined_callee_) return false;
  if (!place_.line || place_.line->range.begin != pc_ || !activation_->was_interrupted()) return true;
  if (place_.line->is_statement) return false;
  // A row that is no statement only continues its line.
  const std::optional<LineInfo> before = place_.module->line_at(pc_ - 1);
  return before && before->line == place_.line->line && before->file == place_.line->file;
}

std::vector<VariableRef> Frame::arguments() const {
  std::vector<VariableRef> all;
  if (!place_.scope) return all;
  const Scope& scope = place_.scope->function_scope();
  for (const Variable* variable : scope.variables())
    if (variable->is_parameter) all.push_back({place_.module, variable, &scope});
  return all;
}

std::vector<VariableRef> Frame::locals() const {
  std::vector<VariableRef> all;
  for (const Scope* scope = place_.scope; scope;
       scope = scope->kind == ScopeKind::Block ? scope->parent : nullptr)
    for (const Variable* variable : scope->variables())
      if (!variable->is_parameter) all.push_back({place_.module, variable, scope});
  return all;
}

std::optional<Bytes> Frame::read_register(Register id) const {
  return activation_->read_register(id);
}

void Frame::write_register(Register id, ByteView bytes) const {
  activation_->write_register(id, bytes);
}

std::optional<Address> Frame::saved_at(Register id) const {
  const RegisterHome home = activation_->home_of(id);
  return home.kind == RegisterHome::Kind::Saved ? std::optional(generic_address(home.value)) : std::nullopt;
}

std::optional<Address> Frame::cfa() const {
  return activation_->cfa;
}

bool Frame::is_in_prologue() const {
  const Function* physical = place_.function;
  const Pc entry = physical ? place_.module->loaded_at(physical->entry) : 0;
  if (!physical || place_.pc < entry || place_.pc >= place_.module->after_prologue(*physical)) return false;
  // The body may be laid out before the prologue's end.
  const std::optional<LineInfo> first = place_.module->line_at(entry);
  const std::optional<LineInfo>& own = activation_->place().line;
  return !first || !own || own->line <= first->line;
}

}  // namespace lanedb
