#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "symbols/dwarf/die.h"
#include "symbols/scope.h"

namespace lanedb::dwarf {

class DwarfInfo;

// Turns entries into functions, scopes and variables, each once.
class EntityReader {
 public:
  explicit EntityReader(const DwarfInfo& owner) : owner_(owner) {}

  const Function& function(const Die& die);
  // `call` lies in the subprogram `function`.
  const Scope* inlined_call(const Die& function, const Die& call);
  const Variable& variable(const Die& die);
  // Without its `into`.
  std::optional<Import> import(const Die& die);

 private:
  Scope& read_scope(const Die& die, ScopeKind kind, const Function& function, std::vector<FileRange> ranges);
  void read_children(const Die& die, Scope& scope, int depth);
  std::vector<Die> declared_in(const Die& die, int depth = 0);
  std::vector<const Variable*> read_variables(const Die& scope);
  std::vector<const Type*> read_types(const Die& scope);
  std::vector<Import> read_imports(const Die& scope);
  Location read_variable_location(const Die& die, const Variable& variable);
  void read_call_sites(const Die& parent, std::vector<CallSite>& sites, int depth);
  CallSite read_call_site(const Die& die);

  const DwarfInfo& owner_;
  std::unordered_map<std::uint64_t, Function> functions_;
  std::unordered_map<std::uint64_t, Scope> scopes_;
  std::unordered_map<std::uint64_t, Variable> variables_;
};

}  // namespace lanedb::dwarf
