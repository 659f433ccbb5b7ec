#include "symbols/function_search.h"

#include <algorithm>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/text.h"

namespace lanedb {
namespace {

// Text that any mangled form of the name contains; empty if there is none worth searching for.
std::string mangled_part(std::string_view key) {
  if (key == "operator new") return "_Znw";
  if (key == "operator new[]") return "_Zna";
  if (key == "operator delete") return "_Zdl";
  if (key == "operator delete[]") return "_Zda";
  if (operator_name_length(key, 0) != 0) return "";
  if (key.starts_with('~')) key.remove_prefix(1);
  return fmt::format("{}{}", key.size(), key);
}

}  // namespace

std::vector<std::string> spellings_of(const Function& function) {
  std::vector<std::string> all{function.qualified_name};
  if (const Type* owner = function.owner(); owner && !owner->name().empty()) {
    std::string other = qualify(owner->name(), function.name);
    if (other != all.front()) all.push_back(std::move(other));
  }
  return all;
}

bool parameters_match(std::string_view actual, std::string_view typed) {
  if (typed.empty()) return true;
  // "f(int)" also means "f(int) const".
  const std::string wanted = canonical_name(typed);
  const std::string have = canonical_name(actual);
  return wanted.ends_with(')') ? have.starts_with(wanted) && !contains(have.substr(wanted.size()), ")")
                               : have == wanted;
}

bool function_matches(const Function& function, const FunctionName& typed, bool whole) {
  const auto matches = [&](const std::string& name) {
    return function_name_matches(name, typed.qualified, whole);
  };
  if (!matches(function.qualified_name)) {
    const std::vector<std::string> names = spellings_of(function);
    if (std::none_of(names.begin(), names.end(), matches)) return false;
  }
  const std::string signature = typed.parameters.empty() ? "" : function.signature();
  return parameters_match(split_function_name(signature).parameters, typed.parameters) ||
         (function.type() && parameters_match(parameter_list(*function.type()), typed.parameters));
}

std::vector<Symbol> symbols_matching(const Module& module, const FunctionName& typed, bool whole) {
  const std::string key = index_key(typed.qualified);
  const std::string mangled = mangled_part(key);
  if (mangled.empty() || key.empty()) return {};
  const std::string_view plain =
      typed.qualified.starts_with("::") ? typed.qualified.substr(2) : typed.qualified;
  const std::string_view part = mangled.starts_with('_') || key.starts_with('~') ? mangled : key;
  std::vector<Symbol> found = module.symbols_containing(part);
  std::erase_if(found, [&](const Symbol& symbol) {
    if (symbol.linkage_name == plain) return !typed.parameters.empty();
    if (!symbol.linkage_name.starts_with("_Z") || !contains(symbol.linkage_name, mangled)) return true;
    // Virtual tables, guard variables and thunks are named after something else.
    if (symbol.linkage_name.starts_with("_ZT") || symbol.linkage_name.starts_with("_ZG")) return true;
    check_interrupt();
    const std::string demangled = demangle(symbol.linkage_name);
    const FunctionName actual = split_function_name(demangled);
    return contains(demangled, "[clone .cold") ||
           !function_name_matches(actual.qualified, typed.qualified, whole) ||
           !parameters_match(actual.parameters, typed.parameters);
  });
  return found;
}

}  // namespace lanedb
