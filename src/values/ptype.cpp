// The text of `ptype`.
#include <algorithm>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "symbols/names.h"
#include "values/format.h"
#include "values/parts.h"
#include "values/scalars.h"

namespace lanedb {
namespace {

// The width of the column of offsets and sizes.
constexpr int kColumn = 27;
constexpr int kDeepest = 32;

// Short names for types within one class: its typedefs and template parameters.
using Aliases = std::vector<std::pair<std::string, std::string>>;

std::string_view keyword(const Type& type) {
  return type.kind() == TypeKind::Union ? "union" : type.kind() == TypeKind::Class ? "class" : "struct";
}

std::string_view access_name(Access access) {
  return access == Access::Public ? "public" : access == Access::Protected ? "protected" : "private";
}

// The same type with the typedefs of its outer layers and its result replaced by what they stand for.
const Type& without_typedefs(const Type& type, int depth = 0) {
  if (depth > kDeepest) return type;
  switch (type.kind()) {
    case TypeKind::Typedef:
      return without_typedefs(type.target(), depth + 1);
    case TypeKind::Qualified:
      return qualified(without_typedefs(type.target(), depth + 1), type.spec().qualifiers);
    case TypeKind::Pointer:
    case TypeKind::Reference:
    case TypeKind::RvalueReference:
    case TypeKind::Array:
    case TypeKind::Function: {
      const Type& target = without_typedefs(type.target(), depth + 1);
      if (&target == &type.target() && type.name().empty()) return type;
      TypeSpec spec = type.spec();
      spec.name.clear();
      spec.target = &target;
      return make_type(std::move(spec));
    }
    default:
      return type;
  }
}

bool is_name_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == ':';
}

// Replaces each whole type that has an alias.
std::string with_aliases(const std::string& text, const Aliases& aliases) {
  std::string result;
  for (std::size_t i = 0; i < text.size();) {
    const auto matches = [&](const auto& alias) {
      const std::size_t end = i + alias.first.size();
      if (text.compare(i, alias.first.size(), alias.first) != 0) return false;
      const std::string_view before = std::string_view(text).substr(0, i),
                             after = std::string_view(text).substr(end);
      if (before.ends_with("unsigned ") || before.ends_with("long ") || before.ends_with("signed "))
        return false;
      return after.empty() || !(is_name_character(after[0]) || after[0] == '<' || after.starts_with(" long"));
    };
    const auto found = i > 0 && is_name_character(text[i - 1])
                           ? aliases.end()
                           : std::find_if(aliases.begin(), aliases.end(), matches);
    result += found == aliases.end() ? text.substr(i, 1) : found->second;
    i += found == aliases.end() ? 1 : found->first.size();
  }
  return result;
}

std::string describe_enum(const Type& type) {
  std::string text = type.is_scoped_enum() ? "enum class " : "enum ";
  if (!type.name().empty()) text += type.name() + " ";
  if (!type.is_c() && type.spec().target) text += ": " + type_name(type.target().resolved()) + " ";
  std::vector<std::string> items;
  std::int64_t next = 0;
  for (const Enumerator& enumerator : type.enumerators()) {
    items.push_back(qualified_enumerator(type, enumerator));
    if (enumerator.value != next) items.back() += fmt::format(" = {}", enumerator.value);
    next = static_cast<std::int64_t>(static_cast<std::uint64_t>(enumerator.value) + 1);
  }
  return text + "{" + join(items, ", ") + "}";
}

// Writes one record, and those that are shown within it.
class RecordWriter {
 public:
  // `offset` is that of the record within the outermost.
  RecordWriter(const Type& type, const TypePrintOptions& options, int level, std::uint64_t offset,
               Aliases aliases)
      : type_(type), options_(options), level_(level), offset_(offset), aliases_(std::move(aliases)) {}

  std::string write();

 private:
  void heading();
  void member(const Member& member);
  std::string member_declaration(const Member& member) const;
  std::string position(const Member& member);
  void gap(std::uint64_t until_bit, std::string_view what);
  void methods();
  void typedefs();
  bool needs_labels() const;
  void label(Access access, bool is_method = false);
  std::string number(std::uint64_t value, int width) const;
  std::string indent(int extra) const {
    return std::string((options_.offsets ? kColumn : 0) + 4 * level_ + extra, ' ');
  }

  const Type& type_;
  const TypePrintOptions& options_;
  int level_;
  std::uint64_t offset_;
  Aliases aliases_;
  std::string text_;
  std::optional<Access> access_;
  std::uint64_t end_bit_ = 0;
};

std::string RecordWriter::write() {
  check_interrupt();
  heading();
  const bool is_empty =
      type_.members().empty() && type_.bases().empty() && type_.methods().empty() && type_.typedefs().empty();
  if (is_empty) text_ += indent(4) + (type_.is_declaration() ? "<incomplete type>\n" : "<no data fields>\n");
  for (const Member& item : type_.members())
    if (!item.is_artificial) member(item);
  if (options_.methods && !options_.offsets) methods();
  if (options_.typedefs && !options_.offsets) typedefs();
  if (!options_.offsets) return text_ + indent(0) + "}";
  if (type_.kind() != TypeKind::Union) gap(type_.size() * 8, "padding");
  text_ += fmt::format("\n{}/* total size (bytes): {:4} */\n", indent(4), type_.size());
  return text_ + indent(level_ == 0 ? 2 : 0) + "}";
}

void RecordWriter::heading() {
  text_ = std::string(keyword(type_)) + " " + (type_.name().empty() ? "" : type_.name() + " ");
  std::vector<std::string> arguments;
  if (!options_.raw) {
    for (const NestedType& alias : type_.typedefs())
      aliases_.emplace_back(type_name(*alias.type), alias.name);
    for (const TemplateArgument& argument : type_.template_arguments()) {
      if (!argument.is_type || !argument.type || argument.name.empty()) continue;
      arguments.push_back(argument.name + " = " + type_name(*argument.type));
      aliases_.emplace_back(type_name(*argument.type), argument.name);
    }
  }
  if (!arguments.empty()) text_ += "[with " + join(arguments, ", ") + "] ";
  std::vector<std::string> bases;
  for (const BaseClass& base : type_.bases())
    bases.push_back(fmt::format("{} {}{}", access_name(base.access), base.is_virtual ? "virtual " : "",
                                with_aliases(base.type->resolved().name(), aliases_)));
  if (!bases.empty()) text_ += ": " + join(bases, ", ") + " ";
  text_ += "{\n";
}

bool RecordWriter::needs_labels() const {
  const Access usual = type_.kind() == TypeKind::Class ? Access::Private : Access::Public;
  const auto differs = [&](const auto& items) {
    return std::any_of(items.begin(), items.end(), [&](const auto& item) { return item.access != usual; });
  };
  return differs(type_.members()) || differs(type_.methods()) || differs(type_.typedefs());
}

void RecordWriter::label(Access access, bool is_method) {
  if (access_ == access || (!is_method && !needs_labels())) return;
  access_ = access;
  text_ += fmt::format("{}{}:\n", indent(2), access_name(access));
}

std::string RecordWriter::number(std::uint64_t value, int width) const {
  return options_.hex ? fmt::format("{:>{}}", fmt::format("{:#06x}", value), width)
                      : fmt::format("{:{}}", value, width);
}

void RecordWriter::gap(std::uint64_t until_bit, std::string_view what) {
  if (end_bit_ == 0 || until_bit <= end_bit_) return;
  const std::uint64_t bits = until_bit - end_bit_;
  if (bits % 8 != 0) text_ += fmt::format("/* XXX {:2}-bit {:<10} */\n", bits % 8, what);
  if (bits / 8 != 0) text_ += fmt::format("/* XXX {:2}-byte {:<9} */\n", bits / 8, what);
}

std::string RecordWriter::position(const Member& member) {
  if (member.is_static) return std::string(kColumn, ' ');
  const std::string size = number(member.type->size(), 7);
  if (type_.kind() == TypeKind::Union) return fmt::format("/*               {} */", size);
  const std::uint64_t bit = member.offset * 8 + member.bit_offset;
  gap(bit, "hole");
  end_bit_ = bit + (member.bit_size != 0 ? member.bit_size : member.type->size() * 8);
  const std::string bits = member.bit_size == 0 ? ""
                           : options_.hex       ? fmt::format(": {:#x}", member.bit_offset)
                                                : fmt::format(":{:2}", member.bit_offset);
  return fmt::format("/* {}{:<5} | {} */", number(offset_ + member.offset, 6), bits, size);
}

std::string RecordWriter::member_declaration(const Member& member) const {
  const Type& inner = innermost_type(*member.type);
  const Type& base = inner.unqualified();
  const bool is_inline =
      base.name().empty() || (options_.offsets && !member.is_static && &member.type->unqualified() == &base);
  std::string body;
  if (base.is_record() && is_inline && (options_.offsets || level_ == 0) && level_ < kDeepest)
    body = RecordWriter(base.resolved(), options_, level_ + 1, offset_ + member.offset, aliases_).write();
  else if (base.kind() == TypeKind::Enum && base.name().empty())
    body = describe_enum(base);
  else
    body = with_aliases(type_name(base), aliases_);
  const std::string qualifiers = std::string(inner.qualifiers().is_const && &inner != &base ? "const " : "") +
                                 (inner.qualifiers().is_volatile && &inner != &base ? "volatile " : "");
  return declaration_of(*member.type, member.name, qualifiers + body);
}

void RecordWriter::member(const Member& member) {
  label(member.access);
  const std::string column = options_.offsets ? position(member) : "";
  text_ += column + std::string(4 * level_ + 4, ' ') + (member.is_static ? "static " : "") +
           member_declaration(member);
  text_ += member.bit_size != 0 ? fmt::format(" : {};\n", member.bit_size) : ";\n";
}

void RecordWriter::methods() {
  // Overloads stand together, where the first of them was declared.
  std::vector<const Method*> sorted;
  for (const Method& method : type_.methods()) {
    if (method.is_artificial) continue;
    const auto last = std::find_if(sorted.rbegin(), sorted.rend(),
                                   [&](const Method* old) { return old->name == method.name; });
    sorted.insert(last == sorted.rend() ? sorted.end() : last.base(), &method);
  }
  if (!sorted.empty() && access_) text_ += '\n';
  for (const Method* method : sorted) {
    label(method->access, true);
    const Type& function = method->type->resolved();
    const bool is_conversion = method->name.starts_with("operator ") &&
                               !method->name.starts_with("operator new") &&
                               !method->name.starts_with("operator delete");
    const bool has_result = !is_conversion && !method->name.starts_with('~') &&
                            identifier_of(method->name) != identifier_of(type_.unqualified_name());
    text_ += indent(4) + (method->is_virtual && (has_result || method->vtable_index) ? "virtual "
                          : function.has_this()                                      ? ""
                                                                                     : "static ");
    if (has_result) text_ += with_aliases(type_name(function.target()), aliases_) + " ";
    text_ += method->name + with_aliases(parameter_list(function), aliases_) + ";\n";
  }
}

void RecordWriter::typedefs() {
  if (!type_.typedefs().empty() && !text_.ends_with("{\n")) text_ += '\n';
  for (const NestedType& alias : type_.typedefs()) {
    label(alias.access);
    const Type& target = alias.type->target();
    const std::string base = with_aliases(type_name(innermost_type(target)), aliases_);
    text_ += indent(4) + "typedef " + declaration_of(target, alias.name, base) + ";\n";
  }
}

}  // namespace

std::string describe_type(const Type& type, const TypePrintOptions& options) {
  const Type& plain = without_typedefs(type);
  const Type& inner = innermost_type(plain);
  const Type& base = inner.resolved();
  std::string text = type_name(plain);
  if (base.is_record() || base.kind() == TypeKind::Enum) {
    const Qualifiers qualifiers = inner.qualifiers();
    text = declaration_of(
        plain, "",
        std::string(qualifiers.is_const ? "const " : "") + (qualifiers.is_volatile ? "volatile " : "") +
            (base.is_record() ? RecordWriter(base, options, 0, 0, {}).write() : describe_enum(base)));
  }
  if (!options.offsets) return text;
  return (base.is_record() ? "/* offset      |    size */  type = " : "type = ") + text;
}

}  // namespace lanedb
