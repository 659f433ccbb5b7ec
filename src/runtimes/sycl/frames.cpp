#include "runtimes/sycl/frames.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "symbols/names.h"

namespace lanedb::sycl {
namespace {

// A kernel's entry has the name of the type information of the kernel's class.
constexpr std::string_view kEntryPrefix = "_ZTS";
constexpr std::string_view kRuntimeLibraries[] = {"libsycl", "libur_", "libumf", "libpi_", "libxptifw"};
constexpr std::size_t kLongestArguments = 32;

const Function* function_of(const CodePlace& place) {
  return place.scope ? place.scope->function : place.function;
}

std::string_view linkage_name_of(const CodePlace& place) {
  if (const Function* function = function_of(place))
    return function->linkage_name.empty() ? function->name : function->linkage_name;
  return place.symbol ? place.symbol->linkage_name : std::string_view();
}

bool is_kernel_code(const Module& module) {
  return module.kind() == ModuleKind::Jit || module.kind() == ModuleKind::Device;
}

// Also of a vectorised copy, whose name has a prefix.
std::string_view entry_name(const CodePlace& place) {
  const std::string_view name = linkage_name_of(place);
  const std::size_t start = name.find(kEntryPrefix);
  const bool is_entry = is_kernel_code(*place.module) &&
                        (start == 0 || (start != std::string_view::npos && name.starts_with("_ZGV")));
  return is_entry ? name.substr(start) : std::string_view();
}

// "f<int>(char) const" gives "f<int>".
std::string without_parameters(std::string_view component) {
  if (component.starts_with('(')) return std::string(component);  // (anonymous namespace)
  std::size_t end = component.starts_with("operator()") ? 10
                    : component.starts_with("operator") ? component.find('(')
                                                        : 0;
  const std::size_t start = std::min(end, component.size());
  int depth = 0;
  for (end = start; end < component.size() && (depth > 0 || component[end] != '('); ++end)
    depth += (component[end] == '<') - (component[end] == '>');
  const std::string_view name = component.substr(0, end);
  const std::size_t open = name.find('<', start);
  if (open == std::string_view::npos) return std::string(name);
  if (name.starts_with("operator()")) return "operator()";
  return name.size() - open > kLongestArguments ? std::string(name.substr(0, open)) + "<...>"
                                                : std::string(name);
}

std::int64_t lambda_number(std::string_view lambda) {
  const std::size_t hash = lambda.rfind('#');
  return parse_integer(lambda.substr(hash + 1, lambda.size() - hash - 2)).value_or(1);
}

// `lambdas` are nested, outermost first. The compiler numbers those of each signature apart, so only command
// groups, and the kernel in each, can be counted. `line` is the innermost's, or 0.
std::string lambda_label(const std::vector<std::string_view>& lambdas, int line) {
  const bool is_in_group = !lambdas.empty() && lambdas[0].starts_with("{lambda(sycl::_V1::handler&)");
  const bool is_kernel = lambdas.size() == 2 && lambda_number(lambdas[1]) == 1 &&
                         (lambdas[1].starts_with("{lambda(sycl::") || lambdas[1].starts_with("{lambda()"));
  if (is_in_group && (lambdas.size() == 1 || is_kernel))
    return fmt::format("$_{}", 2 * (lambda_number(lambdas[0]) - 1) + is_kernel);
  return line > 0 ? fmt::format("$_L{}", line) : "lambda";
}

// A demangled name without parameters or long template arguments, and with nested lambdas as one.
std::string shorten(std::string_view demangled, int line) {
  std::vector<std::string> parts;
  std::vector<std::string_view> lambdas;
  for (const std::string_view component : split_scopes(demangled)) {
    if (!component.starts_with("{lambda")) {
      parts.push_back(without_parameters(component));
      continue;
    }
    if (!lambdas.empty() && parts.size() >= 2 && parts.back() == "operator()") parts.resize(parts.size() - 2);
    lambdas.push_back(component);
    parts.push_back(lambda_label(lambdas, line));
  }
  return without_abi_tags(join(parts, "::"));
}

}  // namespace

bool has_kernels(const Module& module) {
  if (!is_kernel_code(module)) return false;
  const std::vector<Symbol> symbols = module.symbols_containing(kEntryPrefix);
  return std::any_of(symbols.begin(), symbols.end(), [](const Symbol& symbol) { return symbol.is_code(); });
}

std::optional<CodeRole> role_of(const CodePlace& place) {
  for (const std::string_view library : kRuntimeLibraries)
    if (base_name(place.module->path()).starts_with(library)) return CodeRole::Runtime;
  if (!entry_name(place).empty()) return CodeRole::Wrapper;
  const Function* function = function_of(place);
  const SourceFile* file = function ? function->declaration.file : nullptr;
  if (!file && place.line) file = place.line->file;
  if (file && contains(file->path, "/include/sycl/")) return CodeRole::Library;
  return std::nullopt;
}

std::optional<std::string> short_name(const CodePlace& place) {
  if (const std::string_view entry = entry_name(place); !entry.empty()) {
    constexpr std::string_view kDemangledPrefix = "typeinfo name for ";
    const std::string name = demangle(entry);
    if (!name.starts_with(kDemangledPrefix)) return "kernel";
    // The class that names a kernel is often declared where it is launched.
    constexpr std::string_view kLambdaScope = "operator()::";
    const std::string kernel = shorten(name.substr(kDemangledPrefix.size()), 0);
    const std::size_t inner = kernel.rfind(kLambdaScope);
    return "kernel " + kernel.substr(inner == std::string::npos ? 0 : inner + kLambdaScope.size());
  }
  const Function* function = function_of(place);
  const std::string_view linkage_name = linkage_name_of(place);
  // A kernel with no parameters mentions nothing of SYCL.
  const bool is_lambda_in_kernel =
      is_kernel_code(*place.module) && function && function->name.starts_with("operator()");
  if (!contains(linkage_name, "4sycl3_V1") && !is_lambda_in_kernel) return std::nullopt;
  const std::string name = demangle(linkage_name);
  const bool is_call_operator = function && function->name.starts_with("operator()");
  const int line = is_call_operator ? function->declaration.line : 0;
  if (name != linkage_name) return shorten(split_function_name(name).qualified, line);
  // Some of DPC++'s names are beyond the demangler.
  if (!function || function->name.empty()) return std::nullopt;
  return is_call_operator ? lambda_label({}, line) + "::operator()" : without_parameters(function->name);
}

}  // namespace lanedb::sycl
