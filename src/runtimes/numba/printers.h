#pragma once

#include <string>

#include "values/printers.h"

namespace lanedb::numba {

// As Python's repr. A value that is not Numba's is shown as usual.
std::string python_repr(const Value& value, const PrintOptions& options);

// They show nothing unless `*is_enabled`.
void add_printers(PrinterRegistry& printers, const bool* is_enabled);

}  // namespace lanedb::numba
