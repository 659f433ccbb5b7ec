#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// Scalars as Python and NumPy write them. `size` is that of the float's own type: 2, 4 or 8.
namespace lanedb::numba {

// The fewest digits that identify a finite number: 0.0125 has "125" and -2.
struct Digits {
  bool is_negative = false;
  std::string digits;
  int exponent = 0;  // of the first digit

  // "-0.0125" or "3.", always with a point.
  std::string positional() const;
};
Digits shortest_digits(double number, std::uint64_t size);

// "2.0", "1e-07", "nan"
std::string float_repr(double number, std::uint64_t size);
// "(1+2j)", "2j"
std::string complex_repr(double real, double imaginary, std::uint64_t part_size);
// 'naïve', or b'na\xefve' if `is_bytes`.
std::string text_repr(std::u32string_view text, bool is_bytes);
// "2024-02-29T12:30", for a count of `unit` since 1970; "NaT" for the lowest number.
std::string date_text(std::int64_t count, std::string_view unit);

}  // namespace lanedb::numba
