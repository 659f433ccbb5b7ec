#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "symbols/lookup.h"

// Questions about all names at once. They can be slow, and stop at Ctrl-C.
namespace lanedb {

// Is given a qualified name.
using NameFilter = std::function<bool(std::string_view)>;

// Sorted by file and then name, without repeats. `symbols` are the matches that have no debug information, by
// address.
struct FunctionListing {
  std::vector<FunctionRef> functions;
  std::vector<Symbol> symbols;
};
FunctionListing list_functions(const ModuleList& modules, const NameFilter& filter);

struct VariableListing {
  std::vector<VariableRef> variables;
  std::vector<Symbol> symbols;
};
VariableListing list_variables(const ModuleList& modules, const NameFilter& filter);

struct ListedType {
  const Type* type = nullptr;
  SourceLine declaration;  // none for a base type; those come last
};
std::vector<ListedType> list_types(const ModuleList& modules, const NameFilter& filter);

// Each path once.
std::vector<const SourceFile*> list_source_files(const Module& module);

enum class CompletionKind { Expression, Function, Type, SourceFile };
// Sorted, without repeats, and at most `limit`. Qualified names that begin with `prefix`, and locals; a
// function also completes by its last component; files complete by base name.
std::vector<std::string> complete_name(const ModuleList& modules, std::string_view prefix,
                                       CompletionKind kind, const LookupContext& context = {},
                                       std::size_t limit = 200);

}  // namespace lanedb
