#include "runtimes/opencl/modules.h"

#include <algorithm>
#include <cstring>

#include "base/text.h"

namespace lanedb::opencl {
namespace {

bool is_named(const Module& module, std::initializer_list<std::string_view> prefixes) {
  const std::string_view name = base_name(module.path());
  return module.kind() == ModuleKind::Library &&
         std::any_of(prefixes.begin(), prefixes.end(),
                     [&](std::string_view prefix) { return name.starts_with(prefix); });
}

bool is_inlined_body(const Scope* scope) {
  return scope && scope->kind == ScopeKind::InlinedCall &&
         (scope->function->linkage_name.starts_with(kIntelBodyPrefix) ||
          scope->function->name.starts_with("operator()"));
}

}  // namespace

bool is_runtime_library(const Module& module) {
  return is_named(module, {"libintelocl", "libcommon_clang", "libopencl-clang", "libocl_svml", "libpocl",
                           "libur_", "libumf", "libtcm", "libsycl.", "liblanedb-vgpu"});
}

bool is_compiler_dependency(const Module& module) {
  return is_named(module,
                  {"libLLVM", "libclang", "libtbb",   "libhwloc",  "libz3",    "libz.",  "libicu", "libxml2",
                   "libedit", "libffi",   "libtinfo", "liblzma",   "libudev",  "libbsd", "libmd.", "libsvml",
                   "libimf",  "libirng",  "libintlc", "libstdc++", "libgcc_s", "libm."});
}

bool is_intel_object(const Module& module) {
  // Its compiler signs each object, and other JIT compilers in the process do not.
  constexpr std::string_view kSignature = "Intel(R) oneAPI DPC++";
  const Bytes* contents = module.image().contents.get();
  return module.kind() == ModuleKind::Jit && contents &&
         (memmem(contents->data(), contents->size(), kSignature.data(), kSignature.size()) != nullptr ||
          module.find_symbol("__emutls_v.__pWorkDim"));
}

bool is_intel_builtins(const Module& module) {
  return !module.has_debug_info() && module.find_symbol("load_pixel_RG_SIGNED_INT16");
}

std::optional<PoclPath> parse_pocl_path(const Module& module) {
  if (module.kind() != ModuleKind::Library || !module.path().ends_with(".so")) return std::nullopt;
  const std::vector<std::string_view> parts = split(module.path(), '/');
  if (parts.size() < 4) return std::nullopt;
  const auto end = parts.end();
  PoclPath path{end[-4], end[-1].substr(0, end[-1].size() - 3)};
  const std::vector<std::string_view> sizes = split(end[-2], '-');
  if (end[-3] != path.kernel || sizes.size() < 3) return std::nullopt;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const auto size = parse_integer(sizes[axis]);
    if (!size) return std::nullopt;
    path.local_size[axis] = static_cast<std::uint64_t>(*size);
  }
  return path;
}

std::string_view without_pocl_prefix(std::string_view name) {
  return name.substr(name.starts_with(kPoclRenamedPrefix) ? kPoclRenamedPrefix.size() : 0);
}

bool is_opencl_c(const Function& function) {
  return function.unit && function.unit->info().language == Language::OpenCl;
}

bool is_intel_wrapper(const Module& module, const Function& function) {
  if (!is_opencl_c(function)) return function.is_artificial && function.is_entry_point;
  if (function.linkage_name.starts_with(kIntelBodyPrefix)) return false;
  if (module.find_symbol(std::string(kIntelBodyPrefix) + function.name)) return true;
  return function.scope() &&
         std::any_of(function.scope()->children.begin(), function.scope()->children.end(), is_inlined_body);
}

bool is_optimized(const Function& function) {
  const Scope* scope = function.scope();
  if (!scope) return false;
  if (function.describes_all_tail_calls) return true;
  const bool may_be_wrapper = function.is_entry_point || is_opencl_c(function);
  if (may_be_wrapper && std::any_of(scope->children.begin(), scope->children.end(), is_inlined_body))
    return true;
  // Even without optimisation, an array in local memory and a record that is passed by value have lists of
  // places.
  return std::any_of(scope->variables().begin(), scope->variables().end(), [](const Variable* each) {
    return each->is_parameter && !each->type->resolved().is_record() && !each->location().entries.empty();
  });
}

}  // namespace lanedb::opencl
