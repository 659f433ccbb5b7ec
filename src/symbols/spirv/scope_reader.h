#pragma once

#include <deque>
#include <map>
#include <unordered_map>

#include "symbols/debug_info.h"
#include "symbols/spirv/body.h"
#include "symbols/spirv/type_reader.h"

namespace lanedb::spirv {

// Lowers the functions and variables of one unit on demand, and owns them.
class ScopeReader {
 public:
  ScopeReader(const Catalog& catalog, TypeReader& types, const Unit& unit)
      : catalog_(catalog), types_(types), unit_(unit) {}

  const Body& body(const Function& code);
  const lanedb::Function& function(const Function& code);
  const Variable& global(const Record& record);

  // The calls that are inlined in a function: each callee, and the DebugInlinedAt of its copy.
  std::vector<Body::Instance> inlined_calls(const Function& code);
  const Scope* inlined_call(const Function& code, Id inlined_at);

 private:
  struct Tree {
    Tree(const Catalog& catalog, const Function& code) : body(catalog, code) {}

    Body body;
    Scope* root = nullptr;
    std::map<Body::Instance, Scope*> scopes;
    std::map<Id, const Scope*> calls;
  };

  Tree& tree(const Function& code);
  lanedb::Function& describe(const Record& record, std::string_view symbol);
  const lanedb::Function& callee(const Record& record);
  const Scope* build_scopes(Tree& tree, const lanedb::Function& function);
  Scope& find_scope(Tree& tree, Body::Instance instance, int depth);
  Scope& add_scope(Tree& tree, Scope* parent, const Record& record, Id inlined_at);
  std::vector<const Variable*> variables_of(const Body& body, const Record& scope, Id inlined_at);
  Location locate(const Body& body, const Record& record, Id inlined_at, const Variable& variable);
  const Variable* result_pointer(const Function& code, const Record& description);
  Variable& describe_variable(const Record& record);

  const Catalog& catalog_;
  TypeReader& types_;
  const Unit& unit_;
  std::unordered_map<Id, Tree> trees_;
  std::unordered_map<Id, const lanedb::Function*>
      functions_by_id_;  // of an OpFunction, or of a callee's record
  std::unordered_map<Id, const Variable*> globals_;
  std::deque<lanedb::Function> functions_;
  std::deque<Scope> scopes_;
  std::deque<Variable> variables_;
};

// The name by which the linker knows a function, or failing that the one that the compiler gave it.
std::string_view symbol_name(const Module& module, Id function);
// A `using` declaration or directive, or a namespace alias.
Import lower_import(const Catalog& catalog, const Record& record);

}  // namespace lanedb::spirv
