#include "symbols/scope.h"

#include <algorithm>

#include "symbols/debug_info.h"
#include "symbols/names.h"

namespace lanedb {
namespace {

bool any_contains(const std::vector<FileRange>& ranges, FileAddress address) {
  return std::any_of(ranges.begin(), ranges.end(), [&](FileRange range) { return range.contains(address); });
}

}  // namespace

const LocationProgram& Location::at(FileAddress address) const {
  for (const Entry& entry : entries)
    if (entry.range.contains(address)) return entry.program;
  return otherwise;
}

bool Location::needs_frame() const {
  return !entries.empty() || std::any_of(otherwise.begin(), otherwise.end(), [](const Operation& operation) {
    const Op op = operation.op;
    return op == Op::FrameBase || op == Op::Cfa || op == Op::RegisterValue || op == Op::EntryValue ||
           op == Op::Parameter || op == Op::InRegister;
  });
}

bool Scope::contains(FileAddress address) const {
  return any_contains(ranges, address);
}

const Scope& Scope::innermost_at(FileAddress address) const {
  for (const Scope* child : children)
    if (child->contains(address)) return child->innermost_at(address);
  return *this;
}

const Scope& Scope::function_scope() const {
  const Scope* scope = this;
  while (scope->kind == ScopeKind::Block && scope->parent) scope = scope->parent;
  return *scope;
}

int Scope::inline_depth() const {
  int depth = 0;
  for (const Scope* scope = this; scope; scope = scope->parent)
    depth += scope->kind == ScopeKind::InlinedCall ? 1 : 0;
  return depth;
}

bool Function::contains(FileAddress address) const {
  return any_contains(ranges, address);
}

std::string Function::signature() const {
  if (linkage_name.starts_with("_Z")) {
    const std::string demangled = demangle(linkage_name);
    return qualified_name + std::string(split_function_name(demangled).parameters);
  }
  // GCC gives no linkage name to a function that other units cannot see.
  if (!unit || unit->info().language != Language::Cxx || !linkage_name.empty() || !type())
    return qualified_name;
  if (is_external && !type()->has_this() && name != "main") return qualified_name;
  return qualified_name + standard_spelling(parameter_list(*type(), false));
}

}  // namespace lanedb
