#include "runtimes/sycl/explain.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "runtimes/sycl/classes.h"
#include "runtimes/sycl/frames.h"
#include "symbols/module_list.h"

namespace lanedb::sycl {
namespace {

constexpr const char* kNoDebugInfo =
    "The SYCL kernels have no debug information; compile with -g -O0 to stop in them.";

const Function* source_function(const CodeLocation& location) {
  return location.scope ? location.scope->function : location.function;
}

// DPC++ compiles each kernel for the host too, where it never runs.
bool is_host_copy_of_kernel(const Function& function) {
  constexpr std::string_view kKernelParameters[] = {"item", "nd_item", "h_item", "group", "sub_group"};
  const bool is_call_operator = function.name.starts_with("operator()");
  for (const Type* parameter : function.type()->parameters()) {
    const Type& type = parameter->resolved();
    const std::string_view name = class_of(type.is_reference() ? type.target() : type);
    if (std::find(std::begin(kKernelParameters), std::end(kKernelParameters), name) !=
        std::end(kKernelParameters))
      return true;
    if (name == "id" && is_call_operator) return true;
  }
  return false;
}

// Whether the kernels were compiled from this function's source too, though it may be inlined in them.
bool is_compiled_into(const Function& function, const Module& kernels) {
  const SourceLine& declared = function.declaration;
  const Resolution found =
      resolve({.kind = LocationSpec::Kind::Function, .function = function.name}, kernels);
  return declared.file &&
         std::any_of(found.locations.begin(), found.locations.end(), [&](const CodeLocation& location) {
           const Function* twin = source_function(location);
           return twin && twin->declaration.file && twin->declaration.line == declared.line &&
                  base_name(twin->declaration.file->path) == base_name(declared.file->path);
         });
}

// In any other, a pending breakpoint may be waiting for anything while a library runs kernels of its own.
bool is_sycl_program_without_debug_info(const Module* program) {
  return program && !program->has_debug_info() && !program->symbols_containing("__sycl_register_lib").empty();
}

std::optional<std::string> explain_for(const Module& kernels, const BreakpointReview& review,
                                       bool is_in_host_copy) {
  if (!kernels.has_debug_info()) return is_in_host_copy ? std::optional(kNoDebugInfo) : std::nullopt;
  for (const CodeLocation& location : review.locations) {
    const Function* function = source_function(location);
    if (!function || !location.line.file) continue;
    const bool has_source = !find_source_files(kernels, base_name(location.line.file->path)).empty();
    if (has_source && is_compiled_into(*function, kernels))
      return fmt::format(
          "Line {} was optimized out of the SYCL kernel, and only its host copy matched; compile with -O0.",
          location.line.line);
  }
  return std::nullopt;
}

// A function that is inlined in the kernel alone leaves no code on the host, so its breakpoint slides to the
// next one.
std::optional<std::string> explain_slide(const BreakpointReview& review) {
  if (review.spec.kind != LocationSpec::Kind::Line) return std::nullopt;
  for (const CodeLocation& location : review.locations) {
    const Function* function = source_function(location);
    if (!function || !function->unit || function->declaration.line <= review.spec.line) return std::nullopt;
    if (!contains(function->unit->info().producer, "DPC++") || !function->unit->is_optimized())
      return std::nullopt;
  }

  return fmt::format(
      "Line {} has no code on the host, so the breakpoint is in the next function; if it was optimized away, "
      "compile with -O0.",
      review.spec.line);
}

}  // namespace

std::optional<std::string> explain_breakpoint(const BreakpointReview& review) {
  if (review.locations.empty()) {
    const bool may_speak = !review.loaded || review.loaded->kind() != ModuleKind::Library;
    return may_speak && is_sycl_program_without_debug_info(review.modules.executable())
               ? std::optional(kNoDebugInfo)
               : std::nullopt;
  }
  bool is_in_host_copy = false;
  for (const CodeLocation& location : review.locations) {
    if (!location.module || location.module->kind() == ModuleKind::Jit ||
        location.module->kind() == ModuleKind::Device)
      return std::nullopt;
    is_in_host_copy |= source_function(location) && is_host_copy_of_kernel(*source_function(location));
  }
  if (review.spec.kind == LocationSpec::Kind::Address) return std::nullopt;
  if (std::optional<std::string> reason = review.loaded ? std::nullopt : explain_slide(review)) return reason;
  if (review.loaded)
    return has_kernels(*review.loaded) ? explain_for(*review.loaded, review, is_in_host_copy) : std::nullopt;
  for (const Module* module : review.modules.modules()) {
    if (!has_kernels(*module)) continue;
    if (std::optional<std::string> reason = explain_for(*module, review, is_in_host_copy)) return reason;
  }
  if (!review.has_exited || !is_in_host_copy) return std::nullopt;
  return "Only the host copy of this SYCL kernel matched, and that never runs: the kernel was not launched, "
         "was compiled without "
         "-g -O0, or ran on a device that cannot be debugged (choose one with "
         "ONEAPI_DEVICE_SELECTOR=opencl:cpu).";
}

}  // namespace lanedb::sycl
