#pragma once

#include <unordered_map>
#include <vector>

#include "spirv/module.h"

namespace lanedb::spirv {

// A type with its layout in memory, by OpenCL's rules for a 64-bit device.
struct Type {
  enum class Kind { Void, Bool, Integer, Float, Pointer, Event, Vector, Array, Struct, Opaque };
  struct Member {
    const Type* type;
    std::uint64_t offset;
  };

  Kind kind = Kind::Void;
  Id id = 0;
  std::uint64_t size = 0;
  std::uint64_t alignment = 1;
  std::uint64_t scalar_count = 0;  // how many scalars a value of it holds
  unsigned bits = 0;               // of a scalar
  std::uint64_t count = 0;         // the parts of a vector, array or struct
  const Type* element = nullptr;   // of a vector or array
  std::vector<Member> members;
  Id pointee = 0;
  spv::StorageClass storage{};

  bool is_scalar() const { return bits != 0; }
  // A vector's element, or else the type itself.
  const Type& component() const { return kind == Kind::Vector ? *element : *this; }
  Member part(std::uint64_t index) const;
  // Every scalar in it, in order, with its offset. Throws for a type too large to be held as a value.
  std::vector<Member> scalars() const;
};

// Works out the types of one module on demand. The references that it returns live as long as it does.
class Types {
 public:
  explicit Types(const Module& module) : module_(module) {}

  const Type& get(Id type) { return get(type, 0); }
  const Type& of(Id value) { return get(module_.type_of(value)); }
  const Type& pointee(const Type& pointer);

 private:
  const Type& get(Id type, int depth);
  Type read(const Instruction& instruction, int depth);
  Type read_struct(const Instruction& instruction, int depth);

  const Module& module_;
  std::unordered_map<Id, Type> types_;
};

}  // namespace lanedb::spirv
