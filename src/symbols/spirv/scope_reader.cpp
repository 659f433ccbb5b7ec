#include "symbols/spirv/scope_reader.h"

#include <algorithm>
#include <set>

#include "device/abi/addresses.h"
#include "symbols/names.h"
#include "symbols/spirv/expression.h"
#include "symbols/spirv/liveness.h"
#include "symbols/spirv/numba_versions.h"

namespace lanedb::spirv {
namespace {

bool is_variable(const Record& record) {
  return (record.tag() == Tag::LocalVariable || record.tag() == Tag::GlobalVariable) &&
         !record.name().empty();
}

bool is_named_type(const Record& record) {
  return record.tag() == Tag::Enum ||
         ((record.tag() == Tag::Composite || record.tag() == Tag::Typedef) && !record.name().empty());
}

void extend(std::vector<FileRange>& ranges, FileRange range) {
  if (!ranges.empty() && ranges.back().end == range.begin)
    ranges.back().end = range.end;
  else
    ranges.push_back(range);
}

std::string demangled_name(std::string_view symbol) {
  return std::string(split_function_name(demangle(symbol)).qualified);
}

}  // namespace

std::string_view symbol_name(const Module& module, Id function) {
  if (const std::optional<Linkage> linkage = module.linkage(function)) return linkage->name;
  for (const EntryPoint& entry : module.entry_points())
    if (entry.function == function) return entry.name;
  return module.name(function);
}

Import lower_import(const Catalog& catalog, const Record& record) {
  const Record entity = record.record(record.size() - 4).unwrapped();
  const std::string_view alias =
      !record.name().empty() || entity.is_namespace() ? record.name() : entity.name();
  return {catalog.scope_name(record), entity.name().empty() ? "" : catalog.qualified_name(entity),
          std::string(alias)};
}

ScopeReader::Tree& ScopeReader::tree(const Function& code) {
  return trees_.try_emplace(code.id, catalog_, code).first->second;
}

const Body& ScopeReader::body(const Function& code) {
  return tree(code).body;
}

lanedb::Function& ScopeReader::describe(const Record& record, std::string_view symbol) {
  lanedb::Function& function = functions_.emplace_back();
  function.name = record.name();
  function.linkage_name = record.linkage_name();
  function.qualified_name = catalog_.qualified_name(record);
  if (function.linkage_name.starts_with("_Z") && demangle(function.linkage_name) != function.linkage_name) {
    function.qualified_name = demangled_name(function.linkage_name);
  } else if (symbol.starts_with("_ZN")) {
    // numba-dpex gives a bare name; the Python module is only in the symbol.
    function.linkage_name = symbol;
    function.qualified_name = qualify(parent_scope(demangled_name(symbol)), function.name);
  }
  function.unit = &unit_;
  function.declaration = catalog_.declaration(record);
  function.is_external = !record.has(flag::kLocal);
  function.is_artificial = record.has(flag::kArtificial);
  function.type.defer([this, record] { return &types_.read_function(record.type()); });
  if (const Record owner = record.parent(); owner.tag() == Tag::Composite)
    function.owner.defer([this, owner] { return &types_.read(owner); });
  return function;
}

const lanedb::Function& ScopeReader::callee(const Record& record) {
  const lanedb::Function*& function = functions_by_id_[record.id()];
  if (!function) function = &describe(record, "");
  return *function;
}

const lanedb::Function& ScopeReader::function(const Function& code) {
  const lanedb::Function*& known = functions_by_id_[code.id];
  if (known) return *known;
  const Module& module = catalog_.module();
  const std::string_view symbol = symbol_name(module, code.id);
  lanedb::Function& function = describe(catalog_.description_of(code), symbol);
  // The entry point itself is a wrapper of the same name.
  function.is_entry_point = std::any_of(
      module.entry_points().begin(), module.entry_points().end(),
      [&](const EntryPoint& entry) { return entry.name == symbol || entry.name == function.name; });
  function.ranges = {code_of(module, code)};
  function.entry = function.ranges[0].begin;
  function.scope.defer([this, code, &function] { return build_scopes(tree(code), function); });
  return *(known = &function);
}

const Scope* ScopeReader::build_scopes(Tree& tree, const lanedb::Function& function) {
  Scope& root = add_scope(tree, nullptr, catalog_.description_of(tree.body.function), 0);
  root.kind = ScopeKind::Function;
  root.function = &function;
  root.ranges = function.ranges;
  root.entry = function.entry;
  tree.root = &root;
  for (const Body::Stretch& stretch : tree.body.stretches) {
    for (Scope* scope = &find_scope(tree, stretch.scope, 0); scope != &root;
         scope = const_cast<Scope*>(scope->parent)) {
      if (scope->ranges.empty()) scope->entry = stretch.range.begin;
      extend(scope->ranges, stretch.range);
    }
  }
  return &root;
}

Scope& ScopeReader::find_scope(Tree& tree, Body::Instance instance, int depth) {
  if (const auto found = tree.scopes.find(instance); found != tree.scopes.end()) return *found->second;
  const Record record(catalog_.module(), instance.first);
  const Record inlined_at(catalog_.module(), instance.second);
  Scope* scope = tree.root;
  if (depth < kMaxNesting && record.tag() == Tag::Block) {
    scope = &find_scope(tree, {record.parent().id(), instance.second}, depth + 1);
    // As in DWARF, a block that declares nothing is left out.
    const std::span<const Record> children = catalog_.children(record);
    if (std::any_of(children.begin(), children.end(),
                    [](const Record& child) { return child.tag() != Tag::Block; }))
      scope = &add_scope(tree, scope, record, instance.second);
  } else if (depth < kMaxNesting && record.tag() == Tag::Function && inlined_at) {
    const CallPlace place(catalog_, instance.second);
    scope = &add_scope(tree, &find_scope(tree, place.outer, depth + 1), record, instance.second);
    scope->kind = ScopeKind::InlinedCall;
    scope->function = &callee(record);
    scope->call_site = place.line;
    tree.calls.emplace(instance.second, scope);
  }
  return *(tree.scopes[instance] = scope);
}

Scope& ScopeReader::add_scope(Tree& tree, Scope* parent, const Record& record, Id inlined_at) {
  Scope& scope = scopes_.emplace_back();
  scope.parent = parent;
  if (parent) {
    scope.function = parent->function;
    parent->children.push_back(&scope);
  }
  scope.variables.defer(
      [this, &tree, record, inlined_at] { return variables_of(tree.body, record, inlined_at); });
  scope.types.defer([this, record] {
    std::vector<const lanedb::Type*> types;
    for (const Record& child : catalog_.children(record))
      if (is_named_type(child)) types.push_back(&types_.read(child));
    return types;
  });
  scope.imports.defer([this, record] {
    std::vector<Import> imports;
    for (const Record& child : catalog_.children(record))
      if (child.tag() == Tag::Import) imports.push_back(lower_import(catalog_, child));
    return imports;
  });
  return scope;
}

Variable& ScopeReader::describe_variable(const Record& record) {
  Variable& variable = variables_.emplace_back();
  variable.qualified_name = variable.name = record.name();
  variable.type = &types_.read(record.type());
  variable.unit = &unit_;
  variable.declaration = catalog_.declaration(record);
  variable.is_artificial = record.has(flag::kArtificial);
  variable.is_parameter = catalog_.parameter_number(record) != 0;
  return variable;
}

const Variable& ScopeReader::global(const Record& record) {
  const Variable*& known = globals_[record.id()];
  if (known) return *known;
  Variable& variable = describe_variable(record);
  variable.linkage_name = record.linkage_name();
  // A static member is defined outside its class.
  const bool is_member = record.size() > 9 && variable.linkage_name.starts_with("_Z");
  variable.qualified_name = is_member ? demangle(variable.linkage_name) : catalog_.qualified_name(record);
  variable.is_external = !record.has(flag::kLocal);
  variable.location.set({{}, lower_global(catalog_.module(), record, 8 * variable.type->size())});
  return *(known = &variable);
}

Location ScopeReader::locate(const Body& body, const Record& record, Id inlined_at,
                             const Variable& variable) {
  const auto version_of = [&](const Record& each) {
    const auto found = body.bindings.find({each.id(), inlined_at});
    return Version{each.id(), 8 * types_.read(each.type()).size(),
                   found == body.bindings.end() ? std::span<const Body::Binding>() : found->second};
  };
  const Version own = version_of(record);
  if (!catalog_.is_from_numba() || own.bits == 0)
    return locate_variable(catalog_.module(), body, own.bindings, variable);
  std::vector<Version> versions;
  for (const Record& other : catalog_.children(record.parent()))
    if (other.tag() == Tag::LocalVariable && python_name(other.name()) == python_name(record.name()))
      versions.push_back(version_of(other));
  return locate_version(catalog_.module(), body, versions, own);
}

std::vector<const Variable*> ScopeReader::variables_of(const Body& body, const Record& scope, Id inlined_at) {
  std::vector<Record> records;
  const std::span<const Record> children = catalog_.children(scope);
  std::copy_if(children.begin(), children.end(), std::back_inserter(records), is_variable);
  // Parameters by their number, then the rest by line: an optimiser's order is not the source's.
  const auto rank = [this](const Record& record) {
    return std::pair(catalog_.parameter_number(record) - 1, record.line());
  };
  std::stable_sort(records.begin(), records.end(),
                   [&](const Record& a, const Record& b) { return rank(a) < rank(b); });

  std::vector<const Variable*> variables;
  for (const Record& record : records) {
    if (record.tag() == Tag::GlobalVariable) {
      variables.push_back(&global(record));
      continue;
    }
    Variable& variable = describe_variable(record);
    variable.location.defer(
        [this, &body, &variable, record, inlined_at] { return locate(body, record, inlined_at, variable); });
    variables.push_back(&variable);
  }
  if (scope.tag() == Tag::Function && inlined_at == 0)
    if (const Variable* result = result_pointer(body.function, scope)) variables.push_back(result);
  return variables;
}

// Numba returns a result through a first parameter that it does not describe, and calls that pointer the
// return type.
const Variable* ScopeReader::result_pointer(const Function& code, const Record& description) {
  if (!catalog_.is_from_numba()) return nullptr;
  for (const Instruction instruction : catalog_.module().instructions(code)) {
    if (instruction.opcode() != Opcode::OpFunctionParameter) continue;
    Variable& variable = variables_.emplace_back();
    variable.qualified_name = variable.name = ".retptr";
    variable.type = &types_.read_function(description.type()).target();
    variable.unit = &unit_;
    variable.is_artificial = true;
    variable.location.set({{}, {{Op::InRegister, raw(abi::value_register(instruction.result()))}}});
    return &variable;
  }
  return nullptr;
}

std::vector<Body::Instance> ScopeReader::inlined_calls(const Function& code) {
  const Module& module = catalog_.module();
  std::vector<Body::Instance> calls;
  std::set<Id> seen{0};
  for (const Body::Stretch& stretch : body(code).stretches) {
    for (Body::Instance at = stretch.scope; seen.insert(at.second).second;
         at = CallPlace(catalog_, at.second).outer) {
      const Record scope(module, at.first);
      calls.emplace_back((scope.tag() == Tag::Function ? scope : catalog_.function_of(scope)).id(),
                         at.second);
    }
  }
  return calls;
}

const Scope* ScopeReader::inlined_call(const Function& code, Id inlined_at) {
  function(code).scope();
  const std::map<Id, const Scope*>& calls = tree(code).calls;
  const auto found = calls.find(inlined_at);
  return found == calls.end() ? nullptr : found->second;
}

}  // namespace lanedb::spirv
