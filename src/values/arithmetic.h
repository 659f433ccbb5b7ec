#pragma once

#include "values/operator.h"
#include "values/value.h"

// C's operators on numbers, pointers, vectors and arrays. They never call the program.
namespace lanedb {

// A comparison gives a bool; of two vectors, a vector of masks. Two arrays are equal if their elements are.
Value apply(Operator op, const Value& left, const Value& right);
// Negate, Plus, Not or Complement.
Value apply(Operator op, const Value& operand);

// The type that C's integer promotions give.
const Type& promoted(const Type& type);
// The type that C's usual arithmetic conversions give.
const Type& common_type(const Type& left, const Type& right);

}  // namespace lanedb
