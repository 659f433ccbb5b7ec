#pragma once

#include <optional>
#include <string_view>

#include "base/work_item.h"
#include "symbols/module.h"

// Telling the modules of the CPU runtimes apart.
namespace lanedb::opencl {

constexpr std::string_view kIntelBodyPrefix = "__clang_ocl_kern_imp_";
constexpr std::string_view kPoclRenamedPrefix = "_cl_";
constexpr std::string_view kPoclKernelPrefix = "_pocl_kernel_";

// A library that exists only to compile or launch kernels.
bool is_runtime_library(const Module& module);
// One that a runtime's compiler brings along, but that a program may use for itself too.
bool is_compiler_dependency(const Module& module);
// A JIT object of Intel's runtime: a program, or its library of built-in functions.
bool is_intel_object(const Module& module);
bool is_intel_builtins(const Module& module);

// PoCL builds each kernel for each local size as CACHE/HA/SH/KERNEL/X-Y-Z[-TRAITS]/KERNEL.so.
struct PoclPath {
  std::string_view hash;
  std::string_view kernel;
  Dim3 local_size{};  // zeros if it is built for any
};
std::optional<PoclPath> parse_pocl_path(const Module& module);

// PoCL's headers rename whatever is called like a built-in function: `length` becomes `_cl_length`.
std::string_view without_pocl_prefix(std::string_view name);

bool is_opencl_c(const Function& function);
// The loop over a work-group that Intel's runtime makes for a kernel. In OpenCL C it has the kernel's name.
bool is_intel_wrapper(const Module& module, const Function& function);
// Whether a function in a kernel's module has been through the optimiser.
bool is_optimized(const Function& function);

}  // namespace lanedb::opencl
