#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "symbols/type.h"

// Numba's types. Its debug information has them in full only in their names, so those are parsed.
namespace lanedb::numba {

enum class Kind {
  Bool,
  Integer,
  Float,
  Complex,
  DateTime,
  TimeDelta,
  Bytes,        // [char x N]
  Characters,   // [unichr x N]
  Record,       // as it lies in an array
  RecordView,   // as a variable holds it: a pointer to item()
  NestedArray,  // a record's field
  Array,
  Buffer,  // bytes or bytearray
  Tuple,
  String,
  TypedList,
  TypedDict,
  List,
  Set,
  Optional,
  Range,
  Slice,
  Instance,  // of a jitclass: item() is the record of its attributes
  None,  // also the type "constant", for a function, dtype or literal string, which has no value at run time
};

struct NumbaType;

struct Field {
  std::string name;
  const NumbaType* type = nullptr;
  std::uint64_t offset = 0;
};

// Never destroyed.
struct NumbaType {
  Kind kind = Kind::None;
  const Type* type = nullptr;           // its layout, under Numba's name for it
  std::vector<const NumbaType*> items;  // of a container; a dict has its key and its value
  std::vector<Field> fields;            // of a record or tuple
  std::vector<std::uint64_t> shape;     // of a nested array
  std::size_t rank = 0;                 // of an array
  std::string label;                    // the unit of a time, or the class of a named tuple or an instance
  bool is_aligned = false;              // of a record

  const NumbaType& item() const { return *items.front(); }
  const Field* field(std::string_view name) const;
  std::uint64_t size() const { return type->size(); }
};

// A variable holds a record by address; arrays and containers hold the record itself.
enum class Form { Variable, Stored };

// "array(float64, 2d, C)". Null for a name that is malformed or of an unknown type.
const NumbaType* parse_numba_type(std::string_view name, Form form = Form::Variable);
// Recognises the types that parse_numba_type() has made, and the composite ones in Numba's debug information.
const NumbaType* numba_type_of(const Type& type);
// The same for a type that is known to come from Numba, so that "bool" is Python's.
const NumbaType* numba_type_of_variable(const Type& type);
// "{i64, double}" for "Tuple(int64, float64) ({i64, double})"; empty if the name has no such part.
std::string_view llvm_part(std::string_view debug_name);

const NumbaType& array_type(const NumbaType& item, std::size_t rank, Space space = Space::Generic);
const NumbaType& int64_type();

// Splits at the separators that are outside all brackets, and trims each part.
std::vector<std::string_view> split_outside_brackets(std::string_view text, char separator);

}  // namespace lanedb::numba
