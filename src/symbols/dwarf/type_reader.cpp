#include "symbols/dwarf/type_reader.h"

#include <algorithm>

#include "base/scope_exit.h"
#include "symbols/cubin/names.h"
#include "symbols/dwarf/dwarf_info.h"
#include "symbols/names.h"

namespace lanedb::dwarf {
namespace {

constexpr int kMaxDepth = 256;

const Type& damaged_type() {
  static const Type& type = make_type({.kind = TypeKind::Opaque, .name = "<unknown type>", .size = 0});
  return type;
}

Access access_of(const Die& die, Access otherwise) {
  switch (die.own(DW_AT_accessibility).number().value_or(0)) {
    case DW_ACCESS_public:
      return Access::Public;
    case DW_ACCESS_protected:
      return Access::Protected;
    case DW_ACCESS_private:
      return Access::Private;
    default:
      return otherwise;
  }
}

// The first constant in an expression: all that matters of the few shapes that compilers write for offsets.
std::optional<std::uint64_t> offset_in(const Attribute& attribute) {
  const std::optional<ByteView> block = attribute.block();
  if (!block) return attribute.number();
  for (const Operation& operation : lower_expression(*block, ExpressionContext()))
    if (operation.op == Op::Constant) return operation.a;
  return std::nullopt;
}

TypeKind kind_of_encoding(std::uint64_t encoding, std::uint64_t size, std::string_view name) {
  switch (encoding) {
    case DW_ATE_boolean:
      return TypeKind::Bool;
    case DW_ATE_float:
      return size == 1 ? TypeKind::Bool : TypeKind::Float;  // Numba's bool
    case DW_ATE_complex_float:
      return TypeKind::Complex;
    case DW_ATE_signed_char:
    case DW_ATE_unsigned_char:
    case DW_ATE_UTF:
      return TypeKind::Char;
    case DW_ATE_signed:
    case DW_ATE_unsigned:
    case DW_ATE_address:
      return name == "wchar_t" ? TypeKind::Char : TypeKind::Integer;
    default:
      return TypeKind::Opaque;
  }
}

const Type& part_of_complex(std::uint64_t size, std::string_view name) {
  if (size == 4) return builtin_type(BuiltinType::Half);
  if (size == 8) return builtin_type(BuiltinType::Float);
  if (size == 16) return builtin_type(BuiltinType::Double);
  return builtin_type(name.ends_with("128") ? BuiltinType::Float128 : BuiltinType::LongDouble);
}

// Numba describes a struct as if it were packed, but gives it the usual padding.
void lay_out_with_padding(TypeContents contents, TypeSpec& record) {
  const auto round_up = [](std::uint64_t size, std::uint64_t unit) {
    return (size + unit - 1) / unit * unit;
  };
  std::uint64_t end = 0;
  std::uint64_t strictest = 1;
  for (Member& member : contents.members) {
    const std::uint64_t alignment = std::max<std::uint64_t>(member.type->alignment(), 1);
    member.offset = round_up(end, alignment);
    end = member.offset + member.type->size();
    strictest = std::max(strictest, alignment);
  }
  record.size = round_up(end, strictest);
  record.contents = [all = std::move(contents)] { return all; };
}

bool has_negative_enumerator(const Die& die) {
  const std::vector<Die> all = die.children();
  return std::any_of(all.begin(), all.end(), [](const Die& child) {
    const Attribute value = child.own(DW_AT_const_value);
    return value.form() == DW_FORM_sdata && static_cast<std::int64_t>(value.number().value_or(0)) < 0;
  });
}

}  // namespace

std::optional<Bytes> constant_value(const Die& die, const Type& type) {
  constexpr std::uint64_t kLargest = 1 << 20;
  const Attribute value = die[DW_AT_const_value];
  if (!value || type.size() > kLargest) return std::nullopt;
  Bytes bytes;
  std::uint8_t fill = 0;
  if (const std::optional<ByteView> block = value.block()) {
    bytes.assign(block->begin(), block->end());
  } else if (const std::optional<std::uint64_t> number = value.number()) {
    bytes = bytes_of(*number);
    const bool is_signed = value.form() == DW_FORM_sdata || value.form() == DW_FORM_implicit_const;
    fill = is_signed && static_cast<std::int64_t>(*number) < 0 ? 0xff : 0;
  } else if (type.resolved().kind() == TypeKind::Array) {
    const std::string_view text = value.text();
    bytes.assign(text.begin(), text.end());
  } else {
    return std::nullopt;
  }
  bytes.resize(type.size(), fill);
  return bytes;
}

const Type& TypeReader::type_of(const Die& die) {
  const Attribute attribute = die[DW_AT_type];
  const Die target = attribute.reference();
  if (!attribute || target.tag() != 0) return type(target);
  owner_.unit_of(die.unit()).report_damage();
  return damaged_type();
}

const Type& TypeReader::type(const Die& die) {
  if (!die) return builtin_type(BuiltinType::Void);
  if (depth_ > kMaxDepth) return damaged_type();
  // The placeholder is what a type gets that, in damaged input, is made of itself.
  const auto [entry, is_new] = types_.try_emplace(die.key(), &damaged_type());
  const Type*& known = entry->second;
  if (is_new) {
    const ScopedValue deeper(depth_, depth_ + 1);
    const Die defined = die.through_signature();
    known = defined.key() == die.key() ? &read(die) : &type(defined);
  }
  return *known;
}

const Type& TypeReader::read(const Die& die) {
  switch (die.tag()) {
    case DW_TAG_base_type:
      return read_base(die);
    case DW_TAG_pointer_type:
      return pointer_to(type_of(die));
    case DW_TAG_reference_type:
      return reference_to(type_of(die));
    case DW_TAG_rvalue_reference_type:
      return rvalue_reference_to(type_of(die));
    case DW_TAG_const_type:
      return qualified(type_of(die), {.is_const = true});
    case DW_TAG_volatile_type:
      return qualified(type_of(die), {.is_volatile = true});
    case DW_TAG_restrict_type:
      return qualified(type_of(die), {.is_restrict = true});
    case DW_TAG_atomic_type:
      return qualified(type_of(die), {.is_atomic = true});
    case DW_TAG_typedef:
    case DW_TAG_template_alias:
      return make_type({.kind = TypeKind::Typedef,
                        .name = owner_.qualified_name(die),
                        .target = &type_of(die),
                        .alignment = die.own(DW_AT_alignment).number()});
    case DW_TAG_ptr_to_member_type:
      return make_type({.kind = TypeKind::MemberPointer,
                        .target = &type_of(die),
                        .owner = &type(die.own(DW_AT_containing_type).reference())});
    case DW_TAG_unspecified_type:
      return builtin_type(die.name() == "decltype(nullptr)" ? BuiltinType::Nullptr : BuiltinType::Void);
    case DW_TAG_array_type:
      return read_array(die);
    case DW_TAG_subroutine_type:
    case DW_TAG_subprogram:
      return read_function(die);
    case DW_TAG_structure_type:
      return read_composite(die, TypeKind::Struct);
    case DW_TAG_class_type:
      return read_composite(die, TypeKind::Class);
    case DW_TAG_union_type:
      return read_composite(die, TypeKind::Union);
    case DW_TAG_enumeration_type:
      return read_composite(die, TypeKind::Enum);
    default:
      return damaged_type();
  }
}

const Type& TypeReader::read_base(const Die& die) {
  const std::uint64_t encoding = die.own(DW_AT_encoding).number().value_or(0);
  TypeSpec spec{.name = standard_spelling(die.name()), .size = die.own(DW_AT_byte_size).number().value_or(0)};
  spec.kind = kind_of_encoding(encoding, *spec.size, spec.name);
  spec.is_signed =
      encoding == DW_ATE_signed || encoding == DW_ATE_signed_char || spec.kind == TypeKind::Float;
  if (spec.kind == TypeKind::Complex) {
    spec.target = &part_of_complex(*spec.size, spec.name);
    if (spec.name == "complex") return complex_of(*spec.target);  // Clang does not say of what
  }
  if (*spec.size == 0 && spec.name == "void") return builtin_type(BuiltinType::Void);
  if (*spec.size == 0 || *spec.size > 32) spec.kind = TypeKind::Opaque;
  const Type* builtin = builtin_type(spec.name);
  if (builtin && builtin->kind() == spec.kind && builtin->size() == spec.size &&
      builtin->is_signed() == spec.is_signed)
    return *builtin;
  return make_type(std::move(spec));
}

void TypeReader::read_bound(const Die& subrange, TypeSpec& array) {
  const bool is_count = subrange.has(DW_AT_count);
  const Attribute bound = subrange[is_count ? DW_AT_count : DW_AT_upper_bound];
  if (!bound) return;
  const Die holder = bound.reference();
  const std::optional<ByteView> block = bound.block();
  if (!holder && !block) {
    const std::uint64_t lowest = subrange[DW_AT_lower_bound].number().value_or(0);
    const std::uint64_t number = bound.number().value_or(0);
    if (!is_count || static_cast<std::int64_t>(number) >= 0)
      array.count = is_count ? number : number + 1 - lowest;
    return;
  }
  auto dynamic = std::make_shared<ArrayBound>();
  dynamic->is_count = is_count;
  if (block) dynamic->location.otherwise = lower_expression(*block, owner_.unit_of(bound.unit()));
  if (holder) dynamic->variable.defer([this, holder] { return &owner_.entities().variable(holder); });
  array.dynamic_bound = std::move(dynamic);
}

const Type& TypeReader::read_array(const Die& die) {
  std::vector<Die> dimensions = die.children();
  std::erase_if(dimensions, [](const Die& child) { return child.tag() != DW_TAG_subrange_type; });
  if (dimensions.size() > kMaxDepth) return damaged_type();
  if (dimensions.empty()) dimensions.emplace_back();
  const Type* result = &type_of(die);
  for (std::size_t i = dimensions.size(); i-- > 0;) {
    TypeSpec spec{.kind = TypeKind::Array, .target = result};
    read_bound(dimensions[i], spec);
    if (i == 0) {
      spec.name = die.own(DW_AT_name).text();
      spec.is_vector = die.has(DW_AT_GNU_vector);
      if (spec.is_vector) spec.size = die.own(DW_AT_byte_size).number();
    }
    result = &make_type(std::move(spec));
  }
  return *result;
}

const Type& TypeReader::read_function(const Die& die) {
  const Die described = die.abstract();
  TypeSpec spec{.kind = TypeKind::Function, .target = &type_of(die)};
  spec.is_prototyped =
      die[DW_AT_prototyped].flag() || owner_.unit_of(die.unit()).info().language == Language::Cxx;
  for (const Die& child : described.flat_children()) {
    if (child.tag() == DW_TAG_unspecified_parameters) spec.is_variadic = spec.is_prototyped;
    if (child.tag() != DW_TAG_formal_parameter) continue;
    const bool is_artificial = child[DW_AT_artificial].flag();
    if (is_artificial && spec.has_this) continue;  // a constructor's hidden arguments
    const Type& parameter = type_of(child);
    if (is_artificial && spec.parameters.empty() && parameter.resolved().kind() == TypeKind::Pointer)
      spec.has_this = true;
    spec.parameters.push_back(&parameter);
  }
  return make_type(std::move(spec));
}

const Type& TypeReader::read_composite(const Die& die, TypeKind kind) {
  TypeSpec spec{.kind = kind, .size = die.own(DW_AT_byte_size).number()};
  if (!die.name().empty()) spec.name = owner_.qualified_name(die);
  spec.alignment = die.own(DW_AT_alignment).number();
  spec.is_c = owner_.unit_of(die.unit()).is_c();
  spec.is_declaration = die.own(DW_AT_declaration).flag();
  if (const auto convention = die.own(DW_AT_calling_convention).number())
    spec.is_passed_by_reference = *convention == DW_CC_pass_by_reference;
  if (kind == TypeKind::Enum) {
    spec.is_scoped_enum = die.has(DW_AT_enum_class);
    spec.target =
        die[DW_AT_type] ? &type_of(die) : &integer_type(spec.size.value_or(4), has_negative_enumerator(die));
    spec.is_signed = spec.target->resolved().is_signed();
  }
  if (spec.is_declaration) {
    spec.definition = [this, name = spec.name] { return owner_.find_definition(name); };
  } else if (owner_.unit_of(die.unit()).info().producer == "clang (Numba)") {
    lay_out_with_padding(read_contents(die), spec);
  } else {
    spec.contents = [this, die] { return read_contents(die); };
  }
  return make_type(std::move(spec));
}

Member TypeReader::read_member(const Die& die, Access access) {
  Member member{.name = std::string(die.name()), .type = &type_of(die), .access = access};
  member.is_artificial = die.own(DW_AT_artificial).flag();
  member.is_static = die.tag() == DW_TAG_variable || die.has(DW_AT_declaration);
  if (member.is_static) {
    member.constant = constant_value(die, *member.type);
    return member;
  }
  member.bit_size = static_cast<unsigned>(die.own(DW_AT_bit_size).number().value_or(0));
  std::uint64_t bits = die.own(DW_AT_data_bit_offset).number().value_or(0);
  member.offset = offset_in(die.own(DW_AT_data_member_location)).value_or(0);
  // Before DWARF 4, bits were counted from the most significant one of a storage unit.
  if (const auto from_top = die.own(DW_AT_bit_offset).number())
    bits = die.own(DW_AT_byte_size).number().value_or(member.type->size()) * 8 - *from_top - member.bit_size;
  member.offset += bits / 8;
  member.bit_offset = bits % 8;
  return member;
}

Method TypeReader::read_method(const Die& die, Access access) {
  return {
      .name = standard_spelling(die.name()),
      .linkage_name = std::string(die.linkage_name()),
      .type = &type(die),
      .access = access,
      .is_artificial = die[DW_AT_artificial].flag(),
      .is_virtual = die[DW_AT_virtuality].number().value_or(0) != 0,
      .vtable_index = offset_in(die[DW_AT_vtable_elem_location]),
      .is_defaulted = die.has(DW_AT_deleted) || die.own(DW_AT_defaulted).number() == DW_DEFAULTED_in_class};
}

BaseClass TypeReader::read_base_class(const Die& die, Access access) {
  BaseClass base{.type = &type_of(die), .access = access};
  base.is_virtual = die.own(DW_AT_virtuality).number().value_or(0) != 0;
  // A virtual base's expression is "dup; deref; N; minus; deref; plus".
  const std::optional<std::uint64_t> offset = offset_in(die.own(DW_AT_data_member_location));
  if (!base.is_virtual) base.offset = offset.value_or(0);
  if (base.is_virtual && offset) base.vtable_offset = static_cast<std::int64_t>(-*offset);
  return base;
}

TemplateArgument TypeReader::read_template_argument(const Die& die) {
  TemplateArgument argument{.name = std::string(die.name()), .type = &type_of(die)};
  argument.is_type = die.tag() == DW_TAG_template_type_parameter;
  if (const auto value = die.own(DW_AT_const_value).number())
    argument.value = static_cast<std::int64_t>(*value);
  return argument;
}

TypeContents TypeReader::read_contents(const Die& die) {
  TypeContents contents;
  const bool is_private = die.tag() == DW_TAG_class_type && owner_.unit_of(die.unit()).version() > 2;
  for (const Die& child : die.flat_children()) {
    const int tag = child.tag();
    const Access access = access_of(child, is_private ? Access::Private : Access::Public);
    if (tag == DW_TAG_member && owner_.cubin() && child.name().starts_with("__b_")) {
      contents.bases.push_back(read_base_class(child, Access::Public));  // nvcc makes it a member
    } else if (tag == DW_TAG_member || tag == DW_TAG_variable) {
      contents.members.push_back(read_member(child, access));
    } else if (tag == DW_TAG_inheritance) {
      contents.bases.push_back(read_base_class(child, access));
    } else if (tag == DW_TAG_subprogram && !child.has(DW_AT_abstract_origin) &&
               !child.has(DW_AT_specification)) {
      contents.methods.push_back(read_method(child, access));
    } else if (tag == DW_TAG_template_type_parameter || tag == DW_TAG_template_value_parameter ||
               tag == DW_TAG_GNU_template_template_param) {
      contents.template_arguments.push_back(read_template_argument(child));
    } else if (tag == DW_TAG_enumerator) {
      const std::uint64_t value = child.own(DW_AT_const_value).number().value_or(0);
      contents.enumerators.push_back(
          {std::string(cubin::identifier_in(child.name())), static_cast<std::int64_t>(value)});
    } else if (tag == DW_TAG_typedef) {
      contents.typedefs.push_back({standard_spelling(child.name()), &type(child), access});
    } else if ((is_record_tag(tag) || tag == DW_TAG_enumeration_type) &&
               !child.through_signature().name().empty()) {
      contents.nested_types.push_back(
          {standard_spelling(child.through_signature().name()), &type(child), access});
    }
  }
  return contents;
}

}  // namespace lanedb::dwarf
