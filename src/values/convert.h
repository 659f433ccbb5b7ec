#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "values/value.h"

// Between values and the debugger's own numbers and strings, and between types. All follow references.
namespace lanedb {

using Int128 = __int128;
using UInt128 = unsigned __int128;
// Holds every other floating-point format exactly.
using Real = __float128;

// `type` is integral, floating or a pointer.
Value make_integer(const Type& type, Int128 number, Viewpoint viewpoint = {});
Value make_real(const Type& type, Real number);
Value make_int(int number);
Value make_long(std::int64_t number);
Value make_size(std::uint64_t number);  // an unsigned long
Value make_bool(bool truth);
Value make_pointer(const Type& target, Address address, Viewpoint viewpoint);
// A char array, with its final zero.
Value make_string(std::string_view text);
// Each element is converted to `element`.
Value make_array(const Type& element, std::span<const Value> elements);
// Three unsigned ints, as `$_workitem_global_id` is.
Value make_dim3(const Dim3& id);

// Of an integer, enum, bool, pointer or float (truncated). Anything else throws.
Int128 to_int128(const Value& value);
std::int64_t to_integer(const Value& value);
std::uint64_t to_unsigned(const Value& value);
Real to_real(const Value& value);
// As a condition.
bool is_true(const Value& value);
// Where a pointer points, where an array or function lies, or an integer as a generic address: for `x`.
Address to_address(const Value& value);
// The text of a char array, or at a char pointer, up to its first zero.
std::string to_text(const Value& value, std::size_t limit = std::size_t{1} << 20);

// Whether it is a number, an enum or a pointer.
bool is_scalar(const Type& type);
// An array becomes a pointer to its first element if it is in memory, and a function a pointer to it.
Value decay(const Value& value);
// `(type) value`. Throws "Invalid cast."
Value cast(const Value& value, const Type& type);
// `target = source`, with C's conversion. Returns the new value.
Value assign(const Value& target, const Value& source);

}  // namespace lanedb
