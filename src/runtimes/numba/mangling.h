#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "symbols/debug_info.h"

// The names that Numba gives to what it compiles.
namespace lanedb::numba {

constexpr std::string_view kLoopPrefix = "__numba_parfor_gufunc_";

// The module and Python's qualified name, such as "__main__", "outer", "<locals>", "inner". A wrapper's begin
// with "cpython" or "cfunc". Empty for a name that is not Numba's.
std::vector<std::string> name_parts(std::string_view linkage_name);
// The mangled type of each parameter: "d", "v" for None, "5TupleIbdE".
std::vector<std::string_view> parameter_codes(std::string_view linkage_name);
bool is_wrapper(std::string_view linkage_name);
// On the CPU or, by numba-dpex, for a device.
bool is_numba_function(const Function& function);

}  // namespace lanedb::numba
