#pragma once

#include "values/printers.h"

namespace lanedb::cxx {

// The formats are those that GDB users know from libstdc++'s own printers.
void add_printers(PrinterRegistry& printers);

}  // namespace lanedb::cxx
