#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/address.h"
#include "base/bytes.h"

// One model of types for every kind of debug information. A Type is immutable and is never destroyed, so a
// `const Type*` may be kept for good. The same source type can have several Type objects (one for each unit
// that defines it): compare with same_type().
namespace lanedb {

class Type;
struct ArrayBound;

enum class TypeKind : std::uint8_t {
  Void,
  Bool,
  Char,  // char, signed char, unsigned char, wchar_t, char8_t, char16_t, char32_t
  Integer,
  Float,            // see float_format()
  Complex,          // two of target()
  Enum,             // target() is the underlying integer type
  Pointer,          // to target(), in space()
  Reference,        // to target(), in space()
  RvalueReference,  // to target(), in space()
  MemberPointer,    // to a member of owner() of type target(), which is a Function for a method
  Nullptr,
  Array,  // count() of target(); an array of several dimensions is an array of arrays
  Struct,
  Class,
  Union,
  Function,   // returns target()
  Typedef,    // of target()
  Qualified,  // target() with qualifiers()
  Opaque,     // size() bytes that cannot be interpreted, or damaged debug information
};

enum class FloatFormat : std::uint8_t { Half, BFloat16, Single, Double, X87, Quad };
enum class Access : std::uint8_t { Public, Protected, Private };

struct Qualifiers {
  bool is_const = false;
  bool is_volatile = false;
  bool is_restrict = false;
  bool is_atomic = false;

  bool operator==(const Qualifiers&) const = default;
  Qualifiers operator|(Qualifiers other) const {
    return {is_const || other.is_const, is_volatile || other.is_volatile, is_restrict || other.is_restrict,
            is_atomic || other.is_atomic};
  }
};

struct Member {
  std::string name;  // empty for an anonymous struct or union
  const Type* type = nullptr;
  std::uint64_t offset = 0;  // bytes from the start of the record
  unsigned bit_offset = 0;   // 0 to 7 further bits, counted from the least significant
  unsigned bit_size = 0;     // 0 unless it is a bit-field
  Access access = Access::Public;
  bool is_artificial = false;     // such as the pointer to the virtual table
  bool is_static = false;         // it has no offset: use `constant`, or look up the global RECORD::name
  std::optional<Bytes> constant;  // the value of a static member, if the debug information gives it
};

struct BaseClass {
  const Type* type = nullptr;
  std::uint64_t offset = 0;  // unless it is virtual
  Access access = Access::Public;
  bool is_virtual = false;
  // A virtual base lies at `object + *(int64_t*)(*(char**)object + *vtable_offset)`. Absent if unknown.
  std::optional<std::int64_t> vtable_offset;
};

struct Method {
  std::string name;            // "size", "operator[]", "get<0>"
  std::string linkage_name;    // may be empty, as for constructors; then look up the function RECORD::name
  const Type* type = nullptr;  // a Function; see has_this()
  Access access = Access::Public;
  bool is_artificial = false;
  bool is_virtual = false;
  std::optional<std::uint64_t> vtable_index;
  bool is_defaulted = false;  // `= default` inside the class, or `= delete`
};

// Parameter packs are flattened.
struct TemplateArgument {
  std::string name;
  const Type* type = nullptr;         // the argument, or the type of `value`
  std::optional<std::int64_t> value;  // set for an integer, enum or bool argument
  bool is_type = true;
};

struct Enumerator {
  std::string name;        // unqualified
  std::int64_t value = 0;  // extended as the enum's is_signed() says
};

struct NestedType {
  std::string name;  // unqualified
  const Type* type = nullptr;
  Access access = Access::Public;
};

// What is inside a record or an enum, in the order of declaration.
struct TypeContents {
  std::vector<Member> members;
  std::vector<BaseClass> bases;
  std::vector<Method> methods;
  std::vector<TemplateArgument> template_arguments;
  std::vector<Enumerator> enumerators;
  std::vector<NestedType> typedefs;      // each `type` is the Typedef itself
  std::vector<NestedType> nested_types;  // records and enums
};

// All that makes a type: what readers and runtimes give to make_type(). Fill in what the kind needs.
struct TypeSpec {
  TypeKind kind = TypeKind::Void;
  std::string name;                   // qualified, without "struct"; empty if it has none
  std::optional<std::uint64_t> size;  // worked out for pointers, arrays, typedefs and qualifiers if absent
  const Type* target = nullptr;       // null means void
  const Type* owner = nullptr;
  bool is_signed = false;
  std::optional<FloatFormat> float_format;  // worked out from the size and name if absent
  Qualifiers qualifiers;
  Space space = Space::Generic;
  std::optional<std::uint64_t> count;
  std::shared_ptr<const ArrayBound> dynamic_bound;
  std::optional<std::uint64_t> alignment;
  std::vector<const Type*> parameters;
  bool has_this = false;
  bool is_variadic = false;
  bool is_prototyped = true;
  bool is_vector = false;
  bool is_scoped_enum = false;
  bool is_declaration = false;
  bool is_c = false;  // declared in C or OpenCL C, where a record is spelled with its keyword
  std::optional<bool> is_passed_by_reference;  // worked out from the contents if absent
  // Called at most once, when first needed, so a record may refer to itself. It must not throw.
  std::function<TypeContents()> contents;
  // Finds the definition of a declaration in its own module; null if there is none.
  std::function<const Type*()> definition;
};

class Type {
 public:
  Type(const Type&) = delete;
  Type& operator=(const Type&) = delete;

  TypeKind kind() const { return spec_.kind; }
  // "unsigned int", "std::vector<int, std::allocator<int> >". Empty for anonymous and derived types, which
  // type_name() spells.
  const std::string& name() const { return spec_.name; }
  // name() without its namespaces and classes.
  std::string_view unqualified_name() const;
  // In bytes, through typedefs and declarations. 1 for void and functions; 0 if unknown.
  std::uint64_t size() const;
  std::uint64_t alignment() const;
  // See TypeKind. Void where there is none.
  const Type& target() const;
  const Type* owner() const { return spec_.owner; }

  // The type that gives the layout: without outer typedefs and qualifiers, and with a declaration replaced by
  // its definition if any loaded module has one. ALL THAT FOLLOWS LOOKS AT THIS TYPE ALONE, so call
  // resolved() first.
  const Type& resolved() const;
  // Without outer qualifiers; typedefs stay.
  const Type& unqualified() const;
  // The outer qualifiers, gathered through typedefs.
  Qualifiers qualifiers() const;

  bool is_record() const;     // Struct, Class, Union
  bool is_reference() const;  // Reference, RvalueReference
  bool is_integral() const;   // Bool, Char, Integer, Enum
  bool is_signed() const { return spec_.is_signed; }
  FloatFormat float_format() const;
  Space space() const { return spec_.space; }
  bool is_scoped_enum() const { return spec_.is_scoped_enum; }
  // After resolved(), this means an incomplete type.
  bool is_declaration() const { return spec_.is_declaration; }
  bool is_c() const { return spec_.is_c; }
  // Whether calls pass and return it through a hidden pointer, because it is not trivial to copy or destroy.
  bool is_passed_by_reference() const;

  // Absent for `T[]` and for a variable-length array, whose bound stack/locate.h fills in.
  std::optional<std::uint64_t> count() const { return spec_.count; }
  const ArrayBound* dynamic_bound() const { return spec_.dynamic_bound.get(); }
  // A SIMD vector. Its size may exceed its elements': a float3 takes 16 bytes.
  bool is_vector() const { return spec_.is_vector; }

  // Of a Function. If has_this(), the first is the type of `this`.
  const std::vector<const Type*>& parameters() const { return spec_.parameters; }
  bool has_this() const { return spec_.has_this; }
  bool is_variadic() const { return spec_.is_variadic; }
  bool is_prototyped() const { return spec_.is_prototyped; }

  // Read on first use. No type in them is null, and no record contains or derives from itself, unless the
  // debug information is damaged: limit the depth of a recursion.
  const std::vector<Member>& members() const { return contents().members; }
  const std::vector<BaseClass>& bases() const { return contents().bases; }
  const std::vector<Method>& methods() const { return contents().methods; }
  const std::vector<TemplateArgument>& template_arguments() const { return contents().template_arguments; }
  const std::vector<Enumerator>& enumerators() const { return contents().enumerators; }
  const std::vector<NestedType>& typedefs() const { return contents().typedefs; }
  const std::vector<NestedType>& nested_types() const { return contents().nested_types; }
  // A direct member; bases and anonymous members are not searched.
  const Member* find_member(std::string_view name) const;

  // To make a variation of this type.
  const TypeSpec& spec() const { return spec_; }

 private:
  friend const Type& make_type(TypeSpec spec);
  explicit Type(TypeSpec spec) : spec_(std::move(spec)) {}
  const TypeContents& contents() const;
  const Type& definition() const;

  TypeSpec spec_;
  mutable std::unique_ptr<TypeContents> contents_;
  mutable const Type* definition_ = nullptr;
  mutable std::uint64_t searched_generation_ = 0;
};

// Every call makes a new, everlasting type: keep the result instead of asking again.
const Type& make_type(TypeSpec spec);
const Type& make_struct(std::string name, std::uint64_t size, std::vector<Member> members);

// These return the same object for the same arguments.
const Type& pointer_to(const Type& target, Space space = Space::Generic);
const Type& reference_to(const Type& target, Space space = Space::Generic);
const Type& rvalue_reference_to(const Type& target, Space space = Space::Generic);
const Type& array_of(const Type& element, std::optional<std::uint64_t> count);
const Type& vector_of(const Type& element, std::uint64_t count);
const Type& complex_of(const Type& part);
const Type& qualified(const Type& type, Qualifiers qualifiers);
const Type& typedef_of(const Type& target, std::string_view name);
const Type& function_returning(const Type& result, const std::vector<const Type*>& parameters = {},
                               bool is_variadic = false);

// The types of C and C++ on LP64.
enum class BuiltinType {
  Void,
  Bool,
  Char,
  SignedChar,
  UnsignedChar,
  WideChar,
  Char8,
  Char16,
  Char32,
  Short,
  UnsignedShort,
  Int,
  UnsignedInt,
  Long,
  UnsignedLong,
  LongLong,
  UnsignedLongLong,
  Int128,
  UnsignedInt128,
  Half,
  BFloat16,
  Float,
  Double,
  LongDouble,
  Float128,
  Nullptr,
};
const Type& builtin_type(BuiltinType which);
// By its usual spelling: "unsigned long", "_Float16". Null if there is none.
const Type* builtin_type(std::string_view name);
// signed char, short, int, long or __int128, or its unsigned twin. Other sizes are rounded up.
const Type& integer_type(std::uint64_t size, bool is_signed);

// Whether they are one source type, typedefs and qualifiers aside at every level.
bool same_type(const Type& first, const Type& second);

// As `whatis` prints it: "const char *", "int (*)[3]", "struct point" for a C struct, "struct {...}".
std::string type_name(const Type& type);
// A declaration of `name`: "int (*name)[3]", "char *name(int)".
std::string declaration_of(const Type& type, std::string_view name);
// The same, with `base` in place of the innermost named type and its qualifiers: `ptype` puts a body there.
std::string declaration_of(const Type& type, std::string_view name, std::string_view base);
// The type that is left under all pointers, references, arrays and functions; its qualifiers stay.
const Type& innermost_type(const Type& type);
// "(int, char *) const", without `this`. No parameters give "(void)", or "()" if `void_if_empty` is false.
std::string parameter_list(const Type& function, bool void_if_empty = true);

}  // namespace lanedb
