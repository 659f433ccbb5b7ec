// The types that GDB gives to registers.
#include <map>

#include "arch/architecture.h"
#include "base/error.h"
#include "values/variables.h"

namespace lanedb {
namespace {

// Unlike char, an 8-bit one prints as a number.
const Type& sized_integer(std::uint64_t size, bool is_signed) {
  static std::map<std::pair<std::uint64_t, bool>, const Type*> types;
  const Type*& type = types[{size, is_signed}];
  if (!type)
    type = &make_type({.kind = TypeKind::Integer,
                       .name = fmt::format("{}int{}_t", is_signed ? "" : "u", size * 8),
                       .size = size,
                       .is_signed = is_signed});
  return *type;
}

const Type& vector_union(std::uint64_t size) {
  const std::pair<const char*, const Type*> lanes[] = {{"bfloat16", &builtin_type(BuiltinType::BFloat16)},
                                                       {"half", &builtin_type(BuiltinType::Half)},
                                                       {"float", &builtin_type(BuiltinType::Float)},
                                                       {"double", &builtin_type(BuiltinType::Double)},
                                                       {"int8", &sized_integer(1, true)},
                                                       {"int16", &sized_integer(2, true)},
                                                       {"int32", &sized_integer(4, true)},
                                                       {"int64", &sized_integer(8, true)},
                                                       {"int128", &sized_integer(16, true)}};
  TypeContents contents;
  for (const auto& [name, type] : lanes) {
    const std::uint64_t count = size / type->size();
    if (count > 1) contents.members.push_back({fmt::format("v{}_{}", count, name), &vector_of(*type, count)});
  }
  if (size == 16) contents.members.push_back({"uint128", &sized_integer(16, false)});
  return make_type({.kind = TypeKind::Union,
                    .name = fmt::format("vec{}", size * 8),
                    .size = size,
                    .is_c = true,
                    .contents = [contents] { return contents; }});
}

// An integer that has enumerators prints as a list of flags.
const Type& flags_type(const RegisterInfo& info) {
  TypeContents contents;
  for (const RegisterFlag& flag : info.flags)
    contents.enumerators.push_back({std::string(flag.name), std::int64_t{1} << flag.bit});
  return make_type(
      {.kind = TypeKind::Integer, .name = "i386_" + info.name, .size = info.size, .contents = [contents] {
         return contents;
       }});
}

const Type& make_register_type(const RegisterInfo& info) {
  const Type& nothing = builtin_type(BuiltinType::Void);
  switch (info.kind) {
    case RegisterKind::CodePointer:
      return pointer_to(make_type({.kind = TypeKind::Function, .is_prototyped = false}));
    case RegisterKind::DataPointer:
      return pointer_to(nothing);
    case RegisterKind::Flags:
      return flags_type(info);
    case RegisterKind::Float:
      if (info.size != 10)
        return builtin_type(info.size == 2   ? BuiltinType::Half
                            : info.size == 4 ? BuiltinType::Float
                                             : BuiltinType::Double);
      return make_type(
          {.kind = TypeKind::Float, .name = "i387_ext", .size = 10, .float_format = FloatFormat::X87});
    case RegisterKind::Vector:
      return vector_union(info.size);
    default:
      return sized_integer(info.size, info.kind == RegisterKind::Integer);
  }
}

}  // namespace

const Type& register_type(const RegisterInfo& info) {
  static std::map<std::tuple<RegisterKind, std::uint32_t, std::string>, const Type*> types;
  const Type*& type = types[{info.kind, info.size, info.kind == RegisterKind::Flags ? info.name : ""}];
  if (!type) type = &make_register_type(info);
  return *type;
}

}  // namespace lanedb
