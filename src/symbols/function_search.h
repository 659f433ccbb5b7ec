#pragma once

#include <string_view>
#include <vector>

#include "symbols/module.h"
#include "symbols/names.h"

// Matching functions against what the user typed; shared by lookups and breakpoints.
namespace lanedb {

// The ways to write its qualified name: the demangler and the debug information can spell a class
// differently.
std::vector<std::string> spellings_of(const Function& function);
bool parameters_match(std::string_view actual, std::string_view typed);
bool function_matches(const Function& function, const FunctionName& typed, bool whole);
// By linkage name, or by demangled name under function_name_matches(). Data symbols too.
std::vector<Symbol> symbols_matching(const Module& module, const FunctionName& typed, bool whole);

}  // namespace lanedb
