#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "runtimes/numba/numba_type.h"

namespace lanedb::numba {

// The elements of one array as NumPy shows them. They are formatted together, since they share a width, a
// precision and a notation.
std::vector<std::string> format_elements(const NumbaType& item, std::span<const ByteView> elements);

// What follows "dtype=" in an array's repr.
std::string dtype_text(const NumbaType& item);
// Whether a repr leaves the dtype out.
bool is_default_dtype(const NumbaType& item);

// For Kind::Float, and for Kind::Bytes and Kind::Characters, without the zeros that pad them.
double load_float(ByteView bytes);
std::u32string load_text(const NumbaType& item, ByteView bytes);

// "(1, 2)" or "(1,)"
std::string tuple_text(const std::vector<std::string>& parts);

}  // namespace lanedb::numba
