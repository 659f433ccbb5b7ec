#include "symbols/spirv/type_reader.h"

#include <algorithm>

#include "base/scope_exit.h"
#include "symbols/names.h"

namespace lanedb::spirv {
namespace {

enum class Encoding {
  Unspecified,
  Address,
  Boolean,
  Float,
  Signed,
  SignedChar,
  Unsigned,
  UnsignedChar,
  Complex
};

const lanedb::Type& unknown_type() {
  static const lanedb::Type& type = make_type({.kind = TypeKind::Opaque, .name = "<unknown type>"});
  return type;
}

TypeKind kind_of(Encoding encoding) {
  switch (encoding) {
    case Encoding::Boolean:
      return TypeKind::Bool;
    case Encoding::Float:
      return TypeKind::Float;
    case Encoding::Address:
    case Encoding::Signed:
    case Encoding::Unsigned:
      return TypeKind::Integer;
    case Encoding::SignedChar:
    case Encoding::UnsignedChar:
      return TypeKind::Char;
    default:
      return TypeKind::Opaque;
  }
}

const lanedb::Type& lower_basic(const Record& record) {
  const std::string name = standard_spelling(record.name());
  const std::uint64_t size = (record.constant(1).value_or(0) + 7) / 8;
  const auto encoding = static_cast<Encoding>(record.number(2));
  if (name == "decltype(nullptr)") return builtin_type(BuiltinType::Nullptr);
  if (const lanedb::Type* usual = builtin_type(name); usual && usual->size() == size) return *usual;
  // OpenCL's set has no encoding for complex numbers.
  if (encoding == Encoding::Complex || (encoding == Encoding::Unspecified && name == "complex"))
    return complex_of(builtin_type(size == 16  ? BuiltinType::Double
                                   : size == 8 ? BuiltinType::Float
                                               : BuiltinType::Half));
  return make_type({.kind = size >= 1 && size <= 16 ? kind_of(encoding) : TypeKind::Opaque,
                    .name = name,
                    .size = size,
                    .is_signed = encoding == Encoding::Signed || encoding == Encoding::SignedChar});
}

Qualifiers qualifiers_of(std::uint64_t number) {
  return {number == 0, number == 1, number == 2, number == 3};
}

Access access_of(const Record& record, Access usual) {
  const Access by_flag[] = {usual, Access::Protected, Access::Private, Access::Public};
  return by_flag[record.flags() & flag::kAccess];
}

// The width of a constant need not be its type's.
std::int64_t extend(std::uint64_t value, const lanedb::Type& type) {
  const lanedb::Type& integer = type.resolved();
  const std::uint64_t size = std::clamp<std::uint64_t>(integer.size(), 1, 8);
  const auto shift = static_cast<unsigned>(64 - 8 * size);
  return integer.is_signed() ? static_cast<std::int64_t>(value << shift) >> shift
                             : static_cast<std::int64_t>(value << shift >> shift);
}

std::optional<std::uint64_t> count_of(const Record& array, std::size_t index) {
  const Record range = array.record(index);
  const std::optional<std::uint64_t> count =
      range.tag() == Tag::Subrange ? range.constant(2) : array.constant(index);
  return count && *count < 0xffffffff ? count : std::nullopt;  // -1 stands for T[]
}

}  // namespace

const lanedb::Type& TypeReader::read(const Record& wrapped) {
  const Record record = wrapped.unwrapped();
  if (!record) return builtin_type(BuiltinType::Void);
  if (depth_ >= kMaxNesting) return unknown_type();
  const auto [place, is_new] = types_.try_emplace(record.id(), nullptr);
  const lanedb::Type*& type = place->second;
  if (is_new) {
    const ScopedValue deeper(depth_, depth_ + 1);
    type = &lower(record);
  }
  return type ? *type : unknown_type();
}

const lanedb::Type& TypeReader::read_function(const Record& record) {
  const lanedb::Type& type = read(record);
  return type.kind() == TypeKind::Function ? type : function_returning(builtin_type(BuiltinType::Void));
}

const lanedb::Type& TypeReader::lower(const Record& record) {
  switch (record.tag()) {
    case Tag::Basic:
      return lower_basic(record);
    case Tag::Pointer:
      return lower_pointer(record);
    case Tag::Qualifier:
      return qualified(read(record.record(0)), qualifiers_of(record.number(1)));
    case Tag::Array:
      return lower_array(record);
    case Tag::Vector:
      return vector_of(read(record.record(0)), record.number(1));
    case Tag::Typedef:
      return typedef_of(read(record.type()), catalog_.qualified_name(record));
    case Tag::FunctionType:
      return lower_function(record);
    case Tag::Enum:
      return lower_enum(record);
    case Tag::Composite:
      return lower_composite(record);
    case Tag::MemberPointer: {
      const lanedb::Type& member = read(record.record(0));
      return make_type({.kind = TypeKind::MemberPointer,
                        .size = member.kind() == TypeKind::Function ? 16U : 8U,
                        .target = &member,
                        .owner = &read(record.record(1))});
    }
    default:
      return unknown_type();
  }
}

const lanedb::Type& TypeReader::lower_pointer(const Record& record) {
  const lanedb::Type& target = read(record.record(0));
  // The device finds the other spaces from the pointer's value.
  const bool is_local = static_cast<spv::StorageClass>(record.number(1)) == spv::StorageClass::Workgroup;
  const Space space = is_local ? Space::Local : Space::Generic;
  if (record.has(flag::kReference)) return reference_to(target, space);
  return record.has(flag::kRvalueReference) ? rvalue_reference_to(target, space) : pointer_to(target, space);
}

const lanedb::Type& TypeReader::lower_array(const Record& record) {
  std::size_t dimensions = std::clamp<std::size_t>(record.size(), 1, kMaxNesting) - 1;
  // Without subranges, the counts are followed by as many lower bounds, which C leaves out.
  if (dimensions % 2 == 0 && !record.record(dimensions) && record.constant(dimensions).value_or(0) == 0)
    dimensions /= 2;
  const lanedb::Type* type = &read(record.record(0));
  for (; dimensions > 0; --dimensions) type = &array_of(*type, count_of(record, dimensions));
  return *type;
}

const lanedb::Type& TypeReader::lower_function(const Record& record) {
  TypeSpec spec{.kind = TypeKind::Function, .target = &read(record.record(1))};
  spec.has_this = record.record(2).tag() == Tag::Pointer && record.record(2).has(flag::kObjectPointer);
  for (std::size_t i = 2; i < record.size(); ++i) {
    if (const Record parameter = record.record(i))
      spec.parameters.push_back(&read(parameter));
    else
      spec.is_variadic = true;
  }
  return make_type(std::move(spec));
}

TypeSpec TypeReader::named(const Record& record, TypeKind kind) const {
  TypeSpec spec{.kind = kind, .name = record.name().empty() ? "" : catalog_.qualified_name(record)};
  spec.is_c = is_c_;
  return spec;
}

const lanedb::Type& TypeReader::lower_enum(const Record& record) {
  TypeSpec spec = named(record, TypeKind::Enum);
  const std::uint64_t size = record.constant(6).value_or(32) / 8;
  const lanedb::Type& underlying = record.type() ? read(record.type()) : integer_type(size, true);
  spec.target = &underlying;
  spec.size = size != 0 ? size : underlying.size();
  spec.is_signed = underlying.resolved().is_signed();
  spec.is_scoped_enum = record.has(flag::kEnumClass);
  spec.contents = [record, &underlying] {
    TypeContents contents;
    for (std::size_t i = 8; i + 1 < record.size(); i += 2)
      contents.enumerators.push_back(
          {std::string(record.text(i + 1)), extend(record.constant(i).value_or(0), underlying)});
    return contents;
  };
  return make_type(std::move(spec));
}

const lanedb::Type& TypeReader::lower_composite(const Record& record) {
  const std::uint64_t keyword = record.number(1);
  TypeSpec spec = named(record, keyword == 0   ? TypeKind::Class
                                : keyword == 2 ? TypeKind::Union
                                               : TypeKind::Struct);
  spec.is_declaration = record.has(flag::kDeclaration);
  if (spec.is_declaration) return make_type(std::move(spec));
  spec.size = record.constant(7).value_or(0) / 8;
  if (record.has(flag::kPassByValue | flag::kPassByReference))
    spec.is_passed_by_reference = record.has(flag::kPassByReference);
  spec.contents = [this, record] { return contents_of(record); };
  return make_type(std::move(spec));
}

Member TypeReader::lower_member(const Record& record, Access usual) {
  const std::size_t first = record.is_opencl() ? 6 : 5;  // only OpenCL's set names the parent
  const std::uint64_t offset = record.constant(first).value_or(0);
  const std::uint64_t bits = record.constant(first + 1).value_or(0);
  Member member{std::string(record.name()), &read(record.type()), offset / 8};
  member.access = access_of(record, usual);
  member.is_artificial = record.has(flag::kArtificial);
  member.is_static = record.has(flag::kStatic);
  const std::uint64_t size = member.type->size();
  if (member.is_static) {
    const std::optional<std::uint64_t> value = record.constant(first + 3);
    if (value && size <= sizeof *value) (member.constant = bytes_of(*value))->resize(size);
  } else if (member.type->resolved().is_integral() && bits != 0 && bits <= 8 * size &&
             (bits < 8 * size || offset % 8 != 0)) {
    member.bit_offset = offset % 8;
    member.bit_size = static_cast<unsigned>(bits);
  }
  return member;
}

void TypeReader::add_template_arguments(const Record& list, std::size_t first,
                                        std::vector<TemplateArgument>& arguments) {
  for (std::size_t i = first; i < list.size(); ++i) {
    const Record parameter = list.record(i);
    TemplateArgument argument{std::string(parameter.name())};
    if (parameter.tag() == Tag::TemplateParameter) {
      argument.type = &read(parameter.type());
      if (const auto value = parameter.constant(2)) argument.value = extend(*value, *argument.type);
      argument.is_type = !argument.value;
    } else if (parameter.text(1).empty() && list.tag() == Tag::Template) {
      // Packs and template template parameters swap numbers between releases; only the latter hold a second
      // name.
      add_template_arguments(parameter, 4, arguments);
      continue;
    } else {
      argument.type = &make_type({.kind = TypeKind::Opaque, .name = std::string(parameter.text(1))});
    }
    arguments.push_back(std::move(argument));
  }
}

TypeContents TypeReader::contents_of(const Record& composite) {
  const Access usual = composite.number(1) == 0 ? Access::Private : Access::Public;
  TypeContents contents;
  for (std::size_t i = 9; i < composite.size(); ++i) {
    const Record part = composite.record(i).unwrapped();
    if (part.tag() == Tag::Member) {
      contents.members.push_back(lower_member(part, usual));
    } else if (part.tag() == Tag::Inheritance) {
      const std::size_t first = part.size() > 4 ? 1 : 0;  // OpenCL's set names the derived class first
      contents.bases.push_back(
          {&read(part.record(first)), part.constant(first + 1).value_or(0) / 8, access_of(part, usual)});
    } else if (part.tag() == Tag::FunctionDeclaration || part.tag() == Tag::Function) {
      contents.methods.push_back({std::string(part.name()), std::string(part.linkage_name()),
                                  &read_function(part.type()), access_of(part, usual),
                                  part.has(flag::kArtificial)});
    }
  }
  for (const Record& child : catalog_.children(composite)) {
    const bool is_type =
        child.tag() == Tag::Typedef || child.tag() == Tag::Composite || child.tag() == Tag::Enum;
    if (!is_type || child.name().empty()) continue;
    (child.tag() == Tag::Typedef ? contents.typedefs : contents.nested_types)
        .push_back({std::string(child.name()), &read(child)});
  }
  add_template_arguments(catalog_.template_of(composite), 1, contents.template_arguments);
  return contents;
}

}  // namespace lanedb::spirv
