#pragma once

#include <string>

#include "runtimes/numba/array_view.h"
#include "values/format.h"

namespace lanedb::numba {

// NumPy's repr with its default options. It reads only the elements that it shows. `options.elements` raises
// the size from which an array is summarised, and `options.format` applies to the elements.
std::string array_repr(const ArrayView& array, const PrintOptions& options);

}  // namespace lanedb::numba
