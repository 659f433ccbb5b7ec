#include "symbols/dwarf/entity_reader.h"

#include <algorithm>

#include "symbols/cubin/locations.h"
#include "symbols/dwarf/dwarf_info.h"
#include "symbols/dwarf/location_list.h"
#include "symbols/names.h"

namespace lanedb::dwarf {
namespace {

constexpr int kMaxNesting = 1000;

bool is_block(const Die& die) {
  return die.tag() == DW_TAG_lexical_block || die.tag() == DW_TAG_try_block ||
         die.tag() == DW_TAG_catch_block;
}

// What it declares belongs to the scope around it.
bool is_block_without_code(const Die& die) {
  return is_block(die) && !die.has(DW_AT_low_pc) && !die.has(DW_AT_ranges);
}

bool is_variable(const Die& die) {
  return (die.tag() == DW_TAG_variable || die.tag() == DW_TAG_formal_parameter ||
          die.tag() == DW_TAG_constant) &&
         !die.abstract().has(DW_AT_declaration);
}

// DWARF 5 took these over from GCC under new numbers.
Attribute either(const Die& die, unsigned standard, unsigned gnu) {
  return die.has(standard) ? die.own(standard) : die.own(gnu);
}

}  // namespace

const Function& EntityReader::function(const Die& die) {
  const auto [entry, is_new] = functions_.try_emplace(die.key());
  Function& function = entry->second;
  if (!is_new) return function;
  function.name = standard_spelling(die.name());
  function.linkage_name = die.linkage_name();
  const std::string demangled = demangle(function.linkage_name);
  const FunctionName parts = split_function_name(demangled);
  function.qualified_name = demangled != function.linkage_name && !parts.parameters.empty()
                                ? std::string(parts.qualified)
                            : function.name.empty() ? function.linkage_name
                                                    : owner_.qualified_name(die);
  function.unit = &owner_.unit_of(die.unit());
  function.declaration = owner_.source_line(die, DW_AT_decl_file, DW_AT_decl_line);
  function.is_external = die[DW_AT_external].flag();
  function.is_artificial = die[DW_AT_artificial].flag();
  function.is_callable = die[DW_AT_calling_convention].number() != std::uint64_t{DW_CC_nocall};
  function.is_entry_point = die[DW_AT_main_subprogram].flag();
  function.type.defer([this, die] {
    return die.tag() == DW_TAG_subprogram ? &owner_.types().type(die)
                                          : &function_returning(builtin_type(BuiltinType::Void));
  });
  function.owner.defer([this, die]() -> const Type* {
    const Die declared = die.declaration();
    const Die parent = owner_.unit_of(declared.unit()).parent_of(declared);
    return is_record_tag(parent.tag()) ? &owner_.types().type(parent) : nullptr;
  });
  function.ranges = code_ranges(die, owner_.file());
  if (function.ranges.empty()) return function;

  function.entry = function.ranges.front().begin;
  function.describes_all_tail_calls =
      either(die, DW_AT_call_all_calls, DW_AT_GNU_all_call_sites).flag() ||
      either(die, DW_AT_call_all_tail_calls, DW_AT_GNU_all_tail_call_sites).flag();
  function.frame_base.defer([this, die] { return read_location(owner_, die.own(DW_AT_frame_base)); });
  function.call_sites.defer([this, die] {
    std::vector<CallSite> sites;
    read_call_sites(die, sites, 0);
    return sites;
  });
  function.scope.defer([this, die, &function] {
    Scope& scope = read_scope(die, ScopeKind::Function, function, function.ranges);
    read_children(die, scope, 0);
    return &scope;
  });
  return function;
}

const Scope* EntityReader::inlined_call(const Die& caller, const Die& call) {
  if (!caller || !function(caller).scope()) return nullptr;
  const auto found = scopes_.find(call.key());
  return found != scopes_.end() ? &found->second : nullptr;
}

Scope& EntityReader::read_scope(const Die& die, ScopeKind kind, const Function& function,
                                std::vector<FileRange> ranges) {
  Scope& scope = scopes_[die.key()];
  scope.kind = kind;
  scope.function = &function;
  scope.entry = ranges.front().begin;
  scope.ranges = std::move(ranges);
  if (kind == ScopeKind::InlinedCall) {
    scope.call_site = owner_.source_line(die, DW_AT_call_file, DW_AT_call_line);
    const auto entry = die.own(DW_AT_entry_pc).address();
    if (entry && scope.contains(FileAddress{*entry})) scope.entry = FileAddress{*entry};
  }
  scope.variables.defer([this, die] { return read_variables(die); });
  scope.types.defer([this, die] { return read_types(die); });
  scope.imports.defer([this, die] { return read_imports(die); });
  return scope;
}

void EntityReader::read_children(const Die& die, Scope& scope, int depth) {
  if (depth > kMaxNesting) return;
  for (const Die& child : die.children()) {
    const bool is_call = child.tag() == DW_TAG_inlined_subroutine;
    if (is_block_without_code(child)) read_children(child, scope, depth + 1);
    if ((!is_call && !is_block(child)) || scopes_.contains(child.key())) continue;
    std::vector<FileRange> ranges = code_ranges(child, owner_.file());
    if (ranges.empty()) continue;
    Scope& inner = read_scope(child, is_call ? ScopeKind::InlinedCall : ScopeKind::Block,
                              is_call ? function(child.abstract()) : *scope.function, std::move(ranges));
    inner.parent = &scope;
    scope.children.push_back(&inner);
    read_children(child, inner, depth + 1);
  }
}

// A concrete scope leaves out what was optimised away, and may reorder the rest, so its abstract one leads.
std::vector<Die> EntityReader::declared_in(const Die& die, int depth) {
  std::vector<Die> concrete;
  for (const Die& child : die.flat_children()) {
    if (is_block_without_code(child) && depth < kMaxNesting) {
      const std::vector<Die> hoisted = declared_in(child, depth + 1);
      concrete.insert(concrete.end(), hoisted.begin(), hoisted.end());
    } else if (!is_block(child) && child.tag() != DW_TAG_inlined_subroutine) {
      concrete.push_back(child);
    }
  }
  const Die origin = die.abstract();
  if (origin.key() == die.key()) return concrete;
  std::vector<Die> all = origin.flat_children();
  std::unordered_map<std::uint64_t, std::size_t> unclaimed;
  for (std::size_t i = 0; i < all.size(); ++i) unclaimed[all[i].key()] = i;
  for (const Die& child : concrete) {
    const auto slot = unclaimed.find(child.abstract().key());
    if (slot == unclaimed.end()) {
      all.push_back(child);
    } else {
      all[slot->second] = child;
      unclaimed.erase(slot);
    }
  }
  return all;
}

std::vector<const Variable*> EntityReader::read_variables(const Die& scope) {
  std::vector<const Variable*> all;
  for (const Die& die : declared_in(scope))
    if (is_variable(die) && !die.name().empty()) all.push_back(&variable(die));
  return all;
}

std::vector<const Type*> EntityReader::read_types(const Die& scope) {
  std::vector<const Type*> all;
  for (const Die& die : declared_in(scope))
    if (is_record_tag(die.tag()) || die.tag() == DW_TAG_enumeration_type || die.tag() == DW_TAG_typedef)
      all.push_back(&owner_.types().type(die.abstract()));
  return all;
}

std::vector<Import> EntityReader::read_imports(const Die& scope) {
  std::vector<Import> all;
  for (const Die& die : declared_in(scope))
    if (std::optional<Import> found = import(die)) all.push_back(std::move(*found));
  return all;
}

std::optional<Import> EntityReader::import(const Die& die) {
  const int tag = die.tag();
  if (tag == DW_TAG_namespace) return Import{"", owner_.qualified_name(die), ""};
  if (tag != DW_TAG_imported_module && tag != DW_TAG_imported_declaration) return std::nullopt;
  Die target = die[DW_AT_import].reference();
  if (target.tag() == DW_TAG_imported_declaration)
    target = target[DW_AT_import].reference();  // through an alias
  if (!target) return std::nullopt;
  Import found{"", owner_.qualified_name(target.through_signature()), std::string(die.name())};
  if (tag == DW_TAG_imported_declaration && found.alias.empty()) found.alias = last_component(found.target);
  return found.target.empty() ? std::nullopt : std::optional(found);
}

const Variable& EntityReader::variable(const Die& die) {
  const auto [entry, is_new] = variables_.try_emplace(die.key());
  Variable& variable = entry->second;
  if (!is_new) return variable;
  variable.name = die.name();
  variable.is_parameter = die.tag() == DW_TAG_formal_parameter;
  variable.qualified_name =
      variable.is_parameter || variable.name.empty() ? variable.name : owner_.qualified_name(die);
  variable.linkage_name = die.linkage_name();
  variable.type = &owner_.types().type_of(die);
  variable.unit = &owner_.unit_of(die.unit());
  variable.declaration = owner_.source_line(die, DW_AT_decl_file, DW_AT_decl_line);
  variable.is_artificial = die[DW_AT_artificial].flag();
  variable.is_external = die[DW_AT_external].flag();
  variable.location.defer([this, die, &variable] { return read_variable_location(die, variable); });
  if (die.tag() == DW_TAG_dwarf_procedure) {  // a string literal that an implicit pointer points to
    const LocationProgram& program = variable.location().otherwise;
    variable.type =
        &array_of(builtin_type(BuiltinType::Char), program.empty() ? 0 : program.front().bytes.size());
  }
  return variable;
}

Location EntityReader::read_variable_location(const Die& die, const Variable& variable) {
  const Type& type = *variable.type;
  if (owner_.cubin() && die.has(DW_AT_location)) {
    Die around = die;
    while (around && around.ranges().empty()) around = owner_.unit_of(die.unit()).parent_of(around);
    return cubin::place_variable(*owner_.cubin(), die, read_location(owner_, die.own(DW_AT_location)),
                                 type.size(), around ? raw(around.ranges().front().begin) : 0, &variable);
  }
  if (const Attribute location = die.own(DW_AT_location)) {
    const std::vector<FileRange> around = owner_.unit_of(die.unit()).parent_of(die).ranges();
    return read_location(owner_, location,
                         around.empty() ? std::nullopt : std::optional(around.front().begin));
  }
  if (std::optional<Bytes> bytes = constant_value(die, type))
    return {{}, {Operation{.op = Op::Literal, .bytes = std::move(*bytes)}}};
  // A static local has its address in the abstract instance.
  Location inherited = read_location(owner_, die.abstract().own(DW_AT_location));
  return inherited.needs_frame() ? Location{} : inherited;
}

void EntityReader::read_call_sites(const Die& parent, std::vector<CallSite>& sites, int depth) {
  if (depth > kMaxNesting) return;
  for (const Die& child : parent.children()) {
    if (child.tag() == DW_TAG_call_site || child.tag() == DW_TAG_GNU_call_site)
      sites.push_back(read_call_site(child));
    if (is_block(child) || child.tag() == DW_TAG_inlined_subroutine) read_call_sites(child, sites, depth + 1);
  }
}

CallSite EntityReader::read_call_site(const Die& die) {
  const auto program_of = [this](const Attribute& attribute) {
    return read_location(owner_, attribute).otherwise;
  };
  CallSite site;
  site.is_tail_call = either(die, DW_AT_call_tail_call, DW_AT_GNU_tail_call).flag();
  // For a tail call Clang gives the address of the jump itself. One past it serves as well as the true end.
  const auto jump = die.own(DW_AT_call_pc).address();
  site.return_address =
      FileAddress{either(die, DW_AT_call_return_pc, DW_AT_low_pc).address().value_or(jump ? *jump + 1 : 0)};
  site.callee_address = program_of(either(die, DW_AT_call_target, DW_AT_GNU_call_site_target));
  const Die callee = either(die, DW_AT_call_origin, DW_AT_abstract_origin).reference();
  if (const std::vector<FileRange> ranges = code_ranges(callee, owner_.file()); !ranges.empty()) {
    site.callee = ranges.front().begin;
  } else if (callee.tag() == DW_TAG_subprogram) {
    site.callee_symbol = callee.linkage_name().empty() ? callee.name() : callee.linkage_name();
  }
  for (const Die& child : die.children()) {
    CallSite::Argument& argument = site.arguments.emplace_back();
    const LocationProgram place = program_of(child.own(DW_AT_location));
    if (place.size() == 1 && place.front().op == Op::InRegister)
      argument.in_register = Register{static_cast<std::uint32_t>(place.front().a)};
    argument.parameter_key = either(child, DW_AT_call_parameter, DW_AT_abstract_origin).reference().key();
    argument.value = program_of(either(child, DW_AT_call_value, DW_AT_GNU_call_site_value));
    argument.pointee = program_of(either(child, DW_AT_call_data_value, DW_AT_GNU_call_site_data_value));
  }
  return site;
}

}  // namespace lanedb::dwarf
