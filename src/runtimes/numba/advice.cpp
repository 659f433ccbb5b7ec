#include "runtimes/numba/advice.h"

#include <algorithm>
#include <fstream>

#include "base/error.h"
#include "base/text.h"
#include "runtimes/numba/mangling.h"

namespace lanedb::numba {
namespace {

// The strings in /proc/PID/cmdline or environ.
std::vector<std::string> process_strings(int pid, std::string_view name) {
  std::ifstream file(fmt::format("/proc/{}/{}", pid, name), std::ios::binary);
  std::vector<std::string> all;
  for (std::string next; std::getline(file, next, '\0');) all.push_back(next);
  return all;
}

struct Script {
  std::shared_ptr<const PythonSource> source;
  bool is_main = false;
};

// With no debug information nothing records the file, so look where the user and Python would.
Script find_script(const std::string& typed, Catalog& catalog, int pid) {
  const auto in_process = [pid](const std::string& path) {
    return path.starts_with('/') ? path : fmt::format("/proc/{}/cwd/{}", pid, path);
  };
  std::vector<std::string> places{in_process(typed), typed};
  for (const std::string& argument : process_strings(pid, "cmdline")) {
    if (!argument.ends_with(".py")) continue;
    if (base_name(argument) == base_name(typed)) return {catalog.source(in_process(argument)), true};
    places.push_back(in_process(argument.substr(0, argument.rfind('/') + 1) + typed));
  }
  for (const std::string& path : places)
    if (auto source = catalog.source(path)) return {std::move(source)};
  return {};
}

bool has_setting(int pid, std::string_view setting) {
  const std::vector<std::string> environment = process_strings(pid, "environ");
  return std::find(environment.begin(), environment.end(), setting) != environment.end();
}

std::string cache_advice(const PythonSource* source, int line) {
  const PythonSource::Definition* definition = source ? source->definition_at(line) : nullptr;
  const bool is_cached =
      definition && source->mentions("cache", definition->first_line, definition->def_line - 1);
  return is_cached ? "delete its .nbi and .nbc files in __pycache__" : "";
}

// The module's own function of that name, if it lacks debug information.
bool has_bare_function(const Module& module, std::string_view name, std::string_view python_module) {
  const std::vector<Symbol> symbols = module.symbols_containing(fmt::format("{}{}B", name.size(), name));
  return std::any_of(symbols.begin(), symbols.end(), [&](const Symbol& symbol) {
    const std::vector<std::string> parts = name_parts(symbol.linkage_name);
    return symbol.is_code() && !parts.empty() && parts.back() == name && !is_wrapper(symbol.linkage_name) &&
           parts.front() != "numba" &&
           (python_module.empty() || std::find(parts.begin(), parts.end(), python_module) != parts.end()) &&
           !module.function_at(symbol.address);
  });
}

std::optional<std::string> advise_on_bare_code(const BreakpointReview& review, Catalog& catalog, int pid) {
  const LocationSpec& spec = review.spec;
  const Script script = spec.file.empty() ? Script{} : find_script(spec.file, catalog, pid);
  const PythonSource::Definition* definition =
      script.source ? script.source->definition_at(spec.line) : nullptr;
  const std::string name =
      definition ? definition->name : spec.function.substr(spec.function.find_last_of(":.") + 1);
  const std::string_view file = base_name(spec.file);
  const std::string_view python_module = script.is_main ? "__main__" : file.substr(0, file.rfind('.'));
  const auto lacks_it = [&](const Module* module) {
    return module->kind() == ModuleKind::Jit && has_bare_function(*module, name, python_module);
  };
  const std::span<const Module* const> modules =
      review.loaded ? std::span(&review.loaded, 1) : review.modules.modules();
  if (name.empty() || std::none_of(modules.begin(), modules.end(), lacks_it)) return std::nullopt;
  const std::string cache = cache_advice(script.source.get(), spec.line);
  if (!cache.empty() && has_setting(pid, "NUMBA_DEBUGINFO=1"))
    return fmt::format("Numba loaded {} from a stale cache, without debug information; {}.", name, cache);
  return fmt::format(
      "Numba compiled {} without debug information; add debug=True to its decorator, or set "
      "NUMBA_DEBUGINFO=1{}.",
      name, cache.empty() ? "" : " and, since it is cached, " + cache);
}

std::optional<std::string> advise_on_optimized_code(const BreakpointReview& review, Catalog& catalog) {
  for (const CodeLocation& location : review.locations) {
    const CompiledFunction* compiled =
        location.function ? catalog.find(*location.module, *location.function) : nullptr;
    if (!compiled || !compiled->is_optimized()) continue;
    const Origin& origin = compiled->origin();
    const std::string cache = cache_advice(origin.source.get(), origin.first_line);
    const bool has_slid =
        review.spec.kind == LocationSpec::Kind::Line && location.line.line != review.spec.line;
    return fmt::format("Numba optimized {}, so {}; set NUMBA_OPT=0{}.", origin.function->name,
                       has_slid ? fmt::format("line {} has no code of its own", review.spec.line)
                                : "lines and variables may be missing",
                       cache.empty() ? "" : " and, since it is cached, " + cache);
  }
  return std::nullopt;
}

std::optional<std::string> advise_on_kernel(const BreakpointReview& review, int pid) {
  for (const CodeLocation& location : review.locations) {
    const bool is_kernel = location.function && location.module->kind() == ModuleKind::Device &&
                           is_numba_function(*location.function);
    if (is_kernel && !location.module->symbols_containing("dpex_kernel").empty() && pid != 0 &&
        !has_setting(pid, "NUMBA_DPEX_OPT=0"))
      return "numba-dpex optimizes kernels, which loses variables, unless NUMBA_DPEX_OPT=0 is set.";
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> advise(const BreakpointReview& review, Catalog& catalog, int pid) {
  const LocationSpec& spec = review.spec;
  const bool is_python_file = spec.file.ends_with(".py");
  if (!is_python_file && (spec.kind != LocationSpec::Kind::Function || !spec.file.empty()))
    return std::nullopt;
  if (auto advice = advise_on_kernel(review, pid)) return advice;
  if (review.loaded && review.loaded->kind() != ModuleKind::Jit) return std::nullopt;
  if (auto advice = advise_on_optimized_code(review, catalog)) return advice;
  if (!review.has_exited && pid != 0) return advise_on_bare_code(review, catalog, pid);
  if (!review.has_exited || !is_python_file || !review.locations.empty()) return std::nullopt;
  return fmt::format(
      "No code that Numba compiled with debug information has {}. Only a function that is called, and has "
      "debug=True or runs "
      "under NUMBA_DEBUGINFO=1, can be stopped in; NUMBA_OPT=0 keeps all its lines.",
      spec.to_string());
}

}  // namespace lanedb::numba
