#pragma once

#include <string>

#include "values/format.h"

// The text of values that have no parts. Private to this folder.
namespace lanedb {

// Throws if it cannot be read.
std::string format_scalar(const Value& value, const PrintOptions& options);
// Whether a format letter changes how numbers look.
bool has_number_format(const PrintOptions& options);
// "ns::Red", "Colour::Red"
std::string qualified_enumerator(const Type& type, const Enumerator& enumerator);

}  // namespace lanedb
