#include "expr/names.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "symbols/location_spec.h"
#include "symbols/names.h"
#include "values/parts.h"

namespace lanedb {
namespace {

using Kind = Binding::Kind;

constexpr int kMaxNesting = 48;

std::optional<Binding> binding_of(NameMeaning meaning) {
  if (meaning.variable)
    return Binding{.kind = meaning.variable->scope ? Kind::OuterLocal : Kind::Global,
                   .variable = *meaning.variable};
  if (meaning.enumerator)
    return Binding{
        .kind = Kind::Enumerator, .type = meaning.enumerator->type, .number = meaning.enumerator->value};
  // A class's name also finds its constructors.
  const bool are_constructors = meaning.type && !meaning.type->resolved().is_c();
  if (!meaning.functions.empty() && !are_constructors)
    return Binding{.kind = Kind::Functions, .functions = std::move(meaning.functions)};
  if (meaning.type) return Binding{.kind = Kind::Type, .type = meaning.type};
  return std::nullopt;
}

bool has_method(const Type& record, std::string_view name, int depth) {
  if (depth > kMaxNesting || !record.is_record()) return false;
  return std::any_of(record.methods().begin(), record.methods().end(),
                     [&](const Method& method) { return method_has_name(method, name); }) ||
         std::any_of(record.bases().begin(), record.bases().end(), [&](const BaseClass& base) {
           return has_method(base.type->resolved(), name, depth + 1);
         });
}

bool has_name(const Type& record, std::string_view name) {
  return has_member(record, name) || has_method(record, name);
}

std::optional<VariableRef> find_in_function(const Module* module, const Scope& scope, std::string_view name) {
  for (const Variable* variable : scope.variables())
    if (variable->name == name) return VariableRef{module, variable, &scope};
  for (const Scope* child : scope.children) {
    if (child->kind != ScopeKind::Block) continue;
    if (std::optional<VariableRef> found = find_in_function(module, *child, name)) return found;
  }
  return std::nullopt;
}

const Unit* unit_of(const LookupContext& place, const ModuleList& modules) {
  if (place.unit) return place.unit;
  if (place.scope && place.scope->function) return place.scope->function->unit;
  const std::optional<Pc> main = modules.main_entry();
  const Function* function = main ? modules.describe(*main).function : nullptr;
  return function ? function->unit : nullptr;
}

}  // namespace

const Member* captured_this(const Type& closure) {
  const Member* found = closure.resolved().find_member("this");
  return found ? found : closure.resolved().find_member("__this");
}

bool method_has_name(const Method& method, std::string_view name) {
  if (method.name == name || identifier_of(method.name) == name) return true;
  return name.ends_with('>') && canonical_name(method.name) == canonical_name(name);
}

bool has_method(const Type& record, std::string_view name) {
  return has_method(record.resolved(), name, 0);
}

const Type& unknown_data_type() {
  static const Type& type =
      make_type({.kind = TypeKind::Opaque, .name = "<data variable, no debug info>", .size = 1});
  return type;
}

const Type& unknown_function_type() {
  static const Type& type = make_type(
      {.kind = TypeKind::Function, .name = "<text variable, no debug info>", .is_prototyped = false});
  return type;
}

Names::Names(EvalContext& context, const LookupContext& place)
    : extensions_(context.extensions()),
      modules_(context.viewpoint().modules()),
      host_modules_(context.host_modules()),
      place_(place) {}

Dialect Names::dialect() const {
  for (const Extension* extension : extensions_)
    if (const std::optional<Dialect> dialect = extension->dialect(place_)) return *dialect;
  const Unit* unit = unit_of(place_, modules_);
  const Language language = unit ? unit->info().language : Language::C;
  return language == Language::Cxx      ? Dialect::Cxx
         : language == Language::OpenCl ? Dialect::OpenCl
                                        : Dialect::C;
}

const FrameVariable* Names::find_local(std::string_view name) {
  if (!locals_) locals_ = visible_variables(place_, extensions_);
  for (const FrameVariable& variable : *locals_)
    if (variable.name == name) return &variable;
  return nullptr;
}

bool Names::is_supplied_function(std::string_view name) {
  return std::any_of(extensions_.begin(), extensions_.end(),
                     [&](const Extension* extension) { return extension->has_function(name, place_); }) &&
         !find_local(name);
}

bool Names::has_function_anywhere(std::string_view name) {
  if (dialect() != Dialect::Cxx || find(name)) return false;
  const LocationSpec spec{.kind = LocationSpec::Kind::Function, .function = std::string(name)};
  return std::any_of(modules_.modules().begin(), modules_.modules().end(), [&](const Module* module) {
    return module->has_debug_info() && !resolve(spec, *module).locations.empty();
  });
}

// GCC calls a lambda's own object `__closure`, and Clang calls it `this`.
std::optional<Binding> Names::find_in_this(std::string_view name) {
  for (const std::string_view self : {"__closure", "this"}) {
    const FrameVariable* variable = find_local(self);
    if (!variable || variable->type->resolved().kind() != TypeKind::Pointer) continue;
    const Type& record = variable->type->resolved().target();
    const Member* outer = captured_this(record);
    if (has_name(record, name) || (self == "__closure" && has_member(record, "__" + std::string(name))) ||
        (outer &&
         has_name(outer->type->resolved().is_record() ? *outer->type : outer->type->resolved().target(),
                  name)))
      return Binding{.kind = Kind::ThisMember, .local = variable};
  }
  return std::nullopt;
}

std::optional<Binding> Names::find_nearby(std::string_view name) {
  if (!place_.scope) return std::nullopt;
  if (const FrameVariable* local = find_local(name)) return Binding{.kind = Kind::Local, .local = local};
  NameMeaning meaning = lanedb::find_local(name, place_);
  meaning.variable.reset();  // a runtime has hidden it
  if (std::optional<Binding> binding = binding_of(std::move(meaning))) return binding;
  // Inside its methods a class's own name means the class, not its constructors.
  const Type* owner = place_.scope->function ? place_.scope->function->owner() : nullptr;
  if (owner && identifier_of(owner->unqualified_name()) == name)
    return Binding{.kind = Kind::Type, .type = owner};
  for (std::size_t i = 0; owner && i < owner->resolved().template_arguments().size(); ++i) {
    const TemplateArgument& argument = owner->resolved().template_arguments()[i];
    if (argument.name != name || !argument.type || (!argument.is_type && !argument.value)) continue;
    return Binding{.kind = argument.is_type ? Kind::Type : Kind::Enumerator,
                   .type = argument.type,
                   .number = argument.value.value_or(0)};
  }
  return find_in_this(name);
}

// A lambda's class has a made-up name or none, so only its operator's name tells which namespaces it is in.
NameMeaning Names::find_around_lambda(const ModuleList& modules, std::string_view name,
                                      const LookupContext& place) const {
  const Function* function = place_.scope ? place_.scope->function : nullptr;
  const bool is_enclosed =
      function && (function->name.starts_with("operator()") || !place.scope) && !name.starts_with("::");
  for (std::string_view scope = is_enclosed ? parent_scope(function->qualified_name) : ""; !scope.empty();
       scope = parent_scope(scope)) {
    if (scope.find_first_of("({$") != std::string_view::npos) continue;
    if (NameMeaning meaning = find_global(modules, "::" + qualify(scope, name), place); !meaning.empty())
      return meaning;
  }
  return find_global(modules, name, place);
}

NameMeaning Names::find_outside(std::string_view name) const {
  const NameMeaning meaning = find_around_lambda(modules_, name, place_);
  const bool is_in_kernel = place_.module && (place_.module->kind() == ModuleKind::Jit ||
                                              place_.module->kind() == ModuleKind::Device);
  const bool is_lost = meaning.variable && meaning.variable->variable->location().otherwise.empty() &&
                       meaning.variable->variable->location().entries.empty();
  if (!is_in_kernel || (!meaning.empty() && !is_lost) || dialect() != Dialect::Cxx) return meaning;
  // A SYCL kernel is compiled from the host's source, but keeps few of its constants.
  const Unit* kernel = unit_of(place_, modules_);
  const std::optional<LookupContext> source =
      kernel ? find_file_context(host_modules_, base_name(kernel->info().name)) : std::nullopt;
  if (!source) return meaning;
  NameMeaning host = find_around_lambda(host_modules_, name, *source);
  host.functions.clear();
  if (host.variable && (host.variable->variable->unit != source->unit ||
                        !host.variable->variable->type->qualifiers().is_const))
    host.variable.reset();
  return host.empty() || (is_lost && !host.variable) ? meaning : host;
}

std::optional<Binding> Names::find_in_scope(std::string_view scope, std::string_view name) {
  if (const Type* type = find_type(scope)) {
    const Type& layout = type->resolved();
    if (has_name(layout, name)) return Binding{.kind = Kind::ClassMember, .type = type};
    for (const Enumerator& enumerator : layout.enumerators())
      if (enumerator.name == name)
        return Binding{.kind = Kind::Enumerator, .type = type, .number = enumerator.value};
    // Through a typedef of the class.
    if (&layout != type && layout.name() != scope)
      return binding_of(find_outside(qualify(layout.name(), name)));
    return std::nullopt;
  }
  for (const FunctionRef& function : find_functions(modules_, scope, place_)) {
    const Scope* body = function.function->scope();
    if (const std::optional<VariableRef> variable =
            body ? find_in_function(function.module, *body, name) : std::nullopt)
      return Binding{.kind = Kind::OuterLocal, .variable = *variable};
  }
  return std::nullopt;
}

std::optional<Binding> Names::find(std::string_view name) {
  if (std::optional<Binding> binding = find_nearby(name)) return binding;
  // A condition asks for the same globals at every hit, and each search goes through all modules.
  using Key = std::tuple<const ModuleList*, const Module*, const Scope*, const Unit*, std::string>;
  static std::map<Key, std::optional<Binding>> known;
  static std::uint64_t generation = 0;
  if (std::exchange(generation, ModuleList::global_generation()) != ModuleList::global_generation())
    known.clear();
  Key key(&modules_, place_.module, place_.scope, place_.unit, name);
  if (const auto found = known.find(key); found != known.end()) return found->second;
  std::optional<Binding> binding = find_afar(name);
  known.emplace(std::move(key), binding);
  return binding;
}

std::optional<Binding> Names::find_afar(std::string_view name) {
  const std::string_view scope = parent_scope(name);
  std::optional<Binding> binding = binding_of(find_outside(name));
  // `Base::method()` and `&Class::method` need the class as well as the code.
  const bool is_method =
      binding && binding->kind == Kind::Functions && binding->functions[0].function->type()->has_this();
  if (!scope.empty() && (!binding || is_method)) {
    if (std::optional<Binding> member = find_in_scope(scope, last_component(name))) return member;
  }
  // Assembly says nothing of types, and the dynamic linker has private copies of functions such as strlen.
  if (binding && binding->kind == Kind::Functions && binding->functions[0].module != place_.module) {
    const Function& function = *binding->functions[0].function;
    const bool is_doubtful =
        function.unit->info().language == Language::Assembly ||
        (!function.is_external && binding->functions[0].module->kind() == ModuleKind::Library);
    const std::optional<Symbol> symbol = is_doubtful ? modules_.find_symbol(name) : std::nullopt;
    if (symbol) return Binding{.kind = Kind::Symbol, .symbol = *symbol};
  }
  if (binding) return binding;
  const std::vector<Symbol> symbols = find_symbols(modules_, name.starts_with("::") ? name.substr(2) : name);
  if (symbols.empty()) return std::nullopt;
  const auto real = std::find_if(symbols.begin(), symbols.end(),
                                 [](const Symbol& symbol) { return symbol.kind != SymbolKind::PltStub; });
  return Binding{.kind = Kind::Symbol, .symbol = real == symbols.end() ? symbols[0] : *real};
}

Binding Names::bind(std::string_view name) {
  if (std::optional<Binding> binding = find(name); binding && (binding->kind != Kind::Type || is_type(name)))
    return std::move(*binding);
  const std::string_view scope = parent_scope(name), last = last_component(name);
  if (!scope.empty()) {
    const NameMeaning meaning = find_outside(scope);
    if (meaning.type && meaning.type->resolved().kind() == TypeKind::Enum)
      throw Error(ErrorKind::NotFound, "no constant named \"{}\" in enum \"{}\"", last, meaning.type->name());
    if (meaning.type) throw Error(ErrorKind::NotFound, "There is no field named {}", last);
    if (meaning.is_namespace)
      throw Error(ErrorKind::NotFound, "No symbol \"{}\" in namespace \"{}\".", last, scope);
    if (!meaning.functions.empty())
      throw Error(ErrorKind::NotFound, "No symbol \"{}\" in specified context.", last);
  }
  if (modules_.modules().empty())
    throw Error(ErrorKind::NotFound, "No symbol table is loaded.  Use the \"file\" command.");
  throw Error(ErrorKind::NotFound, "No symbol \"{}\" in current context.", scope.empty() ? last : scope);
}

Binding Names::bind(const Node& node) {
  if (node.kind == NodeKind::Name) return bind(node.text);
  const std::string& name = node.operands[0].text;
  const std::optional<LookupContext> file = find_file_context(modules_, node.text);
  if (!file) return bind(qualify(node.text, name));
  std::optional<Binding> binding = binding_of(find_global(modules_, name, *file));
  if (!binding) throw Error(ErrorKind::NotFound, "No symbol \"{}\" in specified context.", name);
  return std::move(*binding);
}

bool Names::is_value(std::string_view name) {
  std::optional<Binding> binding = find_nearby(name);
  if (!binding) binding = binding_of(find_outside(name));
  if (!binding || binding->kind == Kind::Type) return false;
  if (binding->kind == Kind::ThisMember) return !has_method(binding->local->type->resolved().target(), name);
  return binding->kind != Kind::Functions;
}

bool Names::is_type(std::string_view name) {
  if (const std::optional<Binding> nearby = find_nearby(name)) return nearby->kind == Kind::Type;
  if (is_supplied_function(name)) return false;
  if (find_opencl_type(name)) return true;
  const std::optional<Binding> binding = binding_of(find_outside(name));
  if (!binding) return find_type(name) != nullptr;
  // In C a tag needs its keyword.
  const bool is_tag = binding->type && binding->type->is_c() && binding->type->kind() != TypeKind::Typedef &&
                      !builtin_type(name);
  return binding->kind == Kind::Type && !is_tag;
}

// "uint", "float4"
const Type* Names::find_opencl_type(std::string_view name) const {
  if (!place_.scope || dialect() != Dialect::OpenCl) return nullptr;
  const std::string_view stem = name.substr(0, name.find_first_of("0123456789")),
                         digits = name.substr(stem.size());
  const Type* scalar = stem == "half" ? &builtin_type(BuiltinType::Half) : builtin_type(stem);
  if (!scalar && stem.starts_with('u')) scalar = builtin_type("unsigned " + std::string(stem.substr(1)));
  if (!scalar || digits.empty()) return scalar;
  const std::int64_t count = parse_integer(digits).value_or(0);
  if (count != 2 && count != 3 && count != 4 && count != 8 && count != 16) return nullptr;
  return &typedef_of(vector_of(*scalar, count), name);
}

const Type* Names::find_type(std::string_view name) {
  if (const std::optional<Binding> nearby = find_nearby(name); nearby && nearby->kind == Kind::Type)
    return nearby->type;
  if (const Type* type = find_opencl_type(name)) return type;
  if (const Type* type = lanedb::find_type(modules_, name, place_)) return type;
  if (const Type* type = place_.scope ? find_outside(name).type : nullptr) return type;
  // Debug information spells out the allocator that everyone leaves to its default.
  constexpr std::string_view kVector = "std::vector<";
  if (name.starts_with(kVector) && name.ends_with('>') && !contains(name, "std::allocator<")) {
    const Type* element = find_type(trim(name.substr(kVector.size(), name.size() - kVector.size() - 1)));
    const std::string spelled =
        element ? type_name(element->resolved())
                : std::string(name.substr(kVector.size(), name.size() - kVector.size() - 1));
    return lanedb::find_type(modules_, fmt::format("{0}{1}, std::allocator<{1}> >", kVector, spelled),
                             place_);
  }
  // A compiler leaves out the typedefs that a program does not use, but the user may still want these.
  if (name == "size_t" || name == "uintptr_t") return &typedef_of(integer_type(8, false), name);
  if (name == "ptrdiff_t" || name == "intptr_t" || name == "ssize_t")
    return &typedef_of(integer_type(8, true), name);
  for (const std::uint64_t size : {1, 2, 4, 8})
    if (name.substr(name.starts_with('u') ? 1 : 0) == fmt::format("int{}_t", size * 8))
      return &typedef_of(integer_type(size, name[0] != 'u'), name);
  return nullptr;
}

const Type& Names::base_type(const TypeName& name) {
  using Tag = TypeName::Tag;
  if (name.tag == Tag::Builtin) {
    constexpr std::string_view kComplex = "complex ";
    const bool is_complex = name.name.starts_with(kComplex);
    const Type* type =
        name.name == "half"
            ? &builtin_type(BuiltinType::Half)
            : builtin_type(std::string_view(name.name).substr(is_complex ? kComplex.size() : 0));
    if (type) return is_complex ? complex_of(*type) : *type;
  }
  if (name.tag == Tag::None || name.tag == Tag::Builtin) {
    if (const Type* type = find_type(name.name)) return *type;
    throw Error(ErrorKind::NotFound, "No symbol \"{}\" in current context.", name.name);
  }
  const Type* type = lanedb::find_type(modules_, name.name, place_, true);
  const std::string_view tag = name.tag == Tag::Enum ? "enum" : name.tag == Tag::Union ? "union" : "struct";
  if (!type || type->kind() == TypeKind::Typedef)
    throw Error(ErrorKind::NotFound, "No {} type named {}.", tag, name.name);
  const TypeKind kind = type->resolved().kind();
  if (name.tag == Tag::Enum && kind != TypeKind::Enum)
    throw Error(ErrorKind::Usage, "This context has class, struct or union {}, not an enum.", name.name);
  if (name.tag == Tag::Union && kind != TypeKind::Union)
    throw Error(ErrorKind::Usage, "This context has class, struct or enum {}, not a union.", name.name);
  if (tag == "struct" && kind != TypeKind::Struct && kind != TypeKind::Class)
    throw Error(ErrorKind::Usage, "This context has class, union or enum {}, not a struct.", name.name);
  return *type;
}

}  // namespace lanedb
