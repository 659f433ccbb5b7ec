#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "symbols/module_list.h"

// Finding what a name means, as seen from some place in the program.
namespace lanedb {

// Frame::context() gives one. Every field may be null; all null is the view from outside any function.
struct LookupContext {
  const Module* module = nullptr;
  const Scope* scope = nullptr;
  const Unit* unit = nullptr;  // by default, the scope's
};

struct EnumeratorRef {
  const Type* type = nullptr;
  std::int64_t value = 0;
};

// The meanings that a name has in the nearest scope that has any. Several can be set: `struct stat` and
// stat().
struct NameMeaning {
  std::optional<VariableRef> variable;
  std::vector<FunctionRef> functions;  // the overloads and template instances that have code, each once
  std::optional<EnumeratorRef> enumerator;
  const Type* type = nullptr;
  bool is_namespace = false;

  bool empty() const { return !variable && functions.empty() && !enumerator && !type && !is_namespace; }
};

// From `context.scope` outward to the scope of its function or inlined call: variables, types, enumerators.
// The members of `this` come next in C++, and are the caller's business.
NameMeaning find_local(std::string_view name, const LookupContext& context);

// `name` may be qualified ("a::B<int>::c", "::c"). Tries the enclosing classes and namespaces of the
// context's function from the inside out, with their using-directives; in each, the context's unit first,
// then its module, the executable, and the rest. Finds static members, nested types and
// "function::static_local" too.
NameMeaning find_global(const ModuleList& modules, std::string_view name, const LookupContext& context = {});

// The same searches, local then global, for one kind of meaning; others do not hide it. Where C has both a
// typedef and a tag of that name, `is_tag` asks for the struct, union or enum.
const Type* find_type(const ModuleList& modules, std::string_view name, const LookupContext& context = {},
                      bool is_tag = false);
std::optional<VariableRef> find_variable(const ModuleList& modules, std::string_view name,
                                         const LookupContext& context = {});
std::vector<FunctionRef> find_functions(const ModuleList& modules, std::string_view name,
                                        const LookupContext& context = {});

// The function with this linkage name, preferring the module `near`.
std::optional<FunctionRef> find_function_by_linkage_name(const ModuleList& modules,
                                                         std::string_view linkage_name,
                                                         const Module* near = nullptr);
// For names without debug information: by linkage name, or by demangled name with or without parameters.
std::vector<Symbol> find_symbols(const ModuleList& modules, std::string_view name);
// The context for 'file.c'::name. Absent if no unit has that main file.
std::optional<LookupContext> find_file_context(const ModuleList& modules, std::string_view file);

}  // namespace lanedb
