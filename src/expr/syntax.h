#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "values/operator.h"

namespace lanedb {

// What a frame's language adds to C++'s expressions.
enum class Dialect {
  C,
  Cxx,
  OpenCl,
  Python,  // True, False, `not` with Python's precedence, `//`, `**`, `a < b < c` and 'text'
};

// One step from a type to another, applied in order to the base type.
struct TypeStep {
  enum class Kind { Pointer, Reference, RvalueReference, Array, Function, Const, Volatile, LocalSpace };
  Kind kind = Kind::Pointer;
  std::int64_t count = -1;  // of an array, if given; of a function, how many of the node's types it takes
};

// A type as it was written. It is looked up when it is evaluated, so a tree refers to no module.
struct TypeName {
  enum class Tag { None, Builtin, Struct, Class, Union, Enum, Decltype };
  Tag tag = Tag::None;
  std::string name;  // canonical for a builtin: "unsigned long"
  std::vector<TypeStep> steps;
};

enum class NodeKind {
  Integer,        // `integer`, of the builtin `type`; characters and booleans too
  Real,           // `real`, of the builtin `type`
  Imaginary,      // likewise
  String,         // `text`, in UTF-8; `type` is that of its characters
  Null,           // nullptr
  Name,           // `text`, perhaps qualified: "x", "::x", "ns::S<int>::x", "function::x"
  FileName,       // 'file'::name: the file is `text`, the operand a Name
  History,        // $N, where N is `integer`
  HistoryBack,    // $ (0), $$ (1), $$N
  Dollar,         // $text: a register, or a convenience variable or function
  Unary,          // `op`
  Binary,         // `op`; LogicalAnd and LogicalOr may skip their second operand
  Conditional,    // a ? b : c
  Assign,         // `op` is None for a plain assignment
  PreIncrement,   // `op` is Add or Subtract
  PostIncrement,  // likewise
  Comma,
  Repeat,         // a@n
  Member,         // a.text or a->text
  MemberPointer,  // a.*b or a->*b
  Index,          // a[b, c, ...]
  Slice,          // a:b:c within an Index; each operand may be Omitted
  Omitted,
  Call,       // the callee, then the arguments
  Cast,       // a Type and the value; `text` is "dynamic_cast" or the like, if one was written
  Construct,  // T(a, b): a Type, then the arguments
  ValueAt,    // {T} address: a Type and the address
  Braces,     // {a, b, c}
  SizeOf,     // of a Type or an expression
  AlignOf,    // likewise
  Type,       // `type`; the operands are decltype's expression and its functions' parameters, in order
};

// A parsed expression: plain data, which stays valid whatever happens to the program.
struct Node {
  NodeKind kind = NodeKind::Omitted;
  Operator op = Operator::None;
  std::string text;
  std::uint64_t integer = 0;
  long double real = 0;
  TypeName type;
  std::vector<Node> operands;
};

// What the parser must know of a name to tell a cast or a template from arithmetic.
class NameClassifier {
 public:
  virtual ~NameClassifier() = default;
  virtual bool is_value(std::string_view name) = 0;
  virtual bool is_type(std::string_view name) = 0;
};

// Throws Error(Usage). A type alone is an expression too, for `whatis` and `ptype`.
Node parse_syntax(std::string_view text, Dialect dialect, NameClassifier& names);

// Splits at the commas that are outside brackets and quotes, and trims each part.
std::vector<std::string_view> split_expressions(std::string_view text);

}  // namespace lanedb
