#pragma once

#include "base/utf8.h"

namespace lanedb {

// Whether a terminal can show it.
bool is_printable(char32_t code);

}  // namespace lanedb
