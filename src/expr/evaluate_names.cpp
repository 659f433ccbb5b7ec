// The values of names, members, registers, history and convenience variables.
#include "arch/architecture.h"
#include "base/error.h"
#include "expr/evaluator.h"
#include "expr/placeholders.h"
#include "stack/locate.h"
#include "symbols/names.h"
#include "target/target.h"
#include "values/bits.h"
#include "values/convert.h"
#include "values/parts.h"
#include "values/swizzle.h"
#include "values/variables.h"

namespace lanedb {
namespace {

using Kind = Binding::Kind;

const std::string& name_in(const Node& node) {
  return node.kind == NodeKind::FileName ? node.operands[0].text : node.text;
}

int depth_of(const Scope* scope) {
  int depth = 0;
  for (; scope; scope = scope->parent) ++depth;
  return depth;
}

Value member_pointer(const Type& owner, const Type& target, std::uint64_t word, const Viewpoint& viewpoint) {
  const std::uint64_t size = target.resolved().kind() == TypeKind::Function ? 16 : 8;
  return Value::of(
      make_type({.kind = TypeKind::MemberPointer, .size = size, .target = &target, .owner = &owner}),
      bytes_of(word), viewpoint);
}

const Type& type_of_symbol(const Symbol& symbol) {
  if (symbol.linkage_name == "errno") return builtin_type(BuiltinType::Int);
  if (!symbol.is_code()) return unknown_data_type();
  // The debug information may know it by another name: malloc is __libc_malloc.
  const Function* function =
      symbol.kind == SymbolKind::Function ? symbol.module->function_at(symbol.address) : nullptr;
  const bool is_described = function && symbol.module->loaded_at(function->entry) == symbol.address &&
                            function->unit->info().language != Language::Assembly;
  return is_described ? *function->type() : unknown_function_type();
}

[[noreturn]] void reject_address(const FrameVariable& variable, const Frame& frame) {
  const std::vector<Piece> pieces =
      variable.read ? std::vector<Piece>() : locate(variable.source, frame).pieces;
  const bool is_in_register = pieces.size() == 1 && pieces[0].kind == Piece::Kind::Register;
  if (const RegisterInfo* info =
          is_in_register ? frame.stack().target().architecture().find_register(pieces[0].id) : nullptr)
    throw Error(ErrorKind::Usage, "Address requested for identifier \"{}\" which is in register ${}",
                variable.name, info->name);
  throw Error(ErrorKind::Usage, "Can't take address of \"{}\" which isn't an lvalue.", variable.name);
}

}  // namespace

bool is_in_captured_object(const Type& closure, std::string_view name) {
  return !has_member(closure, name) && !has_method(closure, name) &&
         !has_member(closure, "__" + std::string(name));
}

// As in GDB, `.` follows pointers too.
bool leads_to_members(const Value& value) {
  const Type& target = value.layout().target().resolved();
  if (value.kind() == TypeKind::Array) return target.is_record();
  return value.kind() == TypeKind::Pointer && target.kind() != TypeKind::Void &&
         target.kind() != TypeKind::Function;
}

Value owner_of(const Value& object, std::string_view name) {
  const Member* outer = captured_this(object.type());
  if (!outer || !is_in_captured_object(object.type(), name)) return object;
  const Value captured = member_value(object, *outer);
  return captured.layout().is_record() ? captured : dereference(captured);
}

void Evaluator::note_scope(const Scope* scope) {
  if (dependencies_ && depth_of(scope) > depth_of(dependencies_->scope)) dependencies_->scope = scope;
}

Value Evaluator::local(const FrameVariable& variable) {
  const Frame* frame = context_.frame();
  const Variable* source = variable.source.variable;
  const bool is_static =
      source && !variable.read && !source->location().needs_frame() && !source->location().otherwise.empty();
  if (!is_static) note_scope(variable.source.scope ? variable.source.scope : names_.place().scope);
  if (!frame && is_static) return read_variable(variable.source, viewpoint_);
  if (!frame && viewpoint_.is_type_only()) return Value::at(*variable.type, {}, viewpoint_);
  if (!frame) throw Error(ErrorKind::Usage, "No frame selected.");
  Value value = adopted(read_variable(variable, *frame, viewpoint_));
  if (dependencies_ && !value.address()) dependencies_->uses_registers = true;
  return value;
}

Value Evaluator::outer_local(const VariableRef& variable) {
  const Frame* start = context_.frame();
  if (const Frame* frame = start ? find_frame_of(*variable.scope, *start) : nullptr) {
    note_scope(variable.scope);
    // Through the runtimes, which may have replaced it.
    Names names(context_, frame->context());
    const FrameVariable* visible = names.find_local(variable.variable->name);
    return visible ? read_variable(*visible, *frame, viewpoint_)
                   : read_variable(variable, *frame, viewpoint_);
  }
  if (!variable.variable->location().needs_frame()) return read_variable(variable, viewpoint_);
  if (viewpoint_.is_type_only()) return Value::at(*variable.variable->type, {}, viewpoint_);
  if (!start) throw Error(ErrorKind::Usage, "No frame selected.");
  throw Error(ErrorKind::Usage, "No frame is currently executing in block {}.",
              variable.scope->function->signature());
}

Value Evaluator::this_object(const Binding& binding) {
  const Value self = local(*binding.local);
  if (self.is_partly_absent() && !self.synthetic_pointer())
    return Value::of(self.layout().target(), Value::Contents{.absence = self.absence()}, viewpoint_);
  return dereference(self);
}

// The part of `*this` that is a `record`.
std::optional<Value> Evaluator::enclosing_object(const Type& record) {
  const FrameVariable* self = names_.find_local("this");
  if (!self || !derivation_depth(self->type->resolved().target(), record)) return std::nullopt;
  return find_base(this_object({.local = self}), record);
}

Value Evaluator::class_member(const Type& record, std::string_view name) {
  if (const std::optional<Value> object = enclosing_object(record)) return member(*object, name);
  // A static member is no part of the object, which shows in its not being absent with it.
  const Value value = member(Value::absent(record, "no object", viewpoint_), name);
  if (value.absence().text == "<no object>" && !viewpoint_.is_type_only())
    throw Error(ErrorKind::Usage, "Cannot reference non-static field \"{}\"", name);
  return value;
}

Value Evaluator::symbol_value(const Symbol& symbol, const Type& type) {
  if (symbol.kind != SymbolKind::ThreadLocal)
    return Value::at(type, generic_address(symbol.address), viewpoint_);
  Target* target = viewpoint_.target();
  const std::optional<Address> address =
      target ? target->thread_local_address(viewpoint_.lane().thread, symbol.module->id(), symbol.address)
             : std::nullopt;
  if (!address && !viewpoint_.is_type_only())
    throw Error(ErrorKind::Unavailable, "Cannot find thread-local storage for `{}'.", symbol.name());
  return Value::at(type, address.value_or(Address{}), viewpoint_);
}

Value Evaluator::named(const Node& node) {
  const Value value = named(node, names_.bind(node));
  if (&value.type() == &unknown_data_type() && !viewpoint_.is_type_only())
    throw Error(ErrorKind::Usage, "'{}' has unknown type; cast it to its declared type", name_in(node));
  return value;
}

Value Evaluator::named(const Node& node, const Binding& binding) {
  const std::string_view name = last_component(name_in(node));
  switch (binding.kind) {
    case Kind::Local:
      return local(*binding.local);
    case Kind::OuterLocal:
      return outer_local(binding.variable);
    case Kind::Global:
      if (const Placeholders* placeholders = Placeholders::of(binding.variable, context_.extensions()))
        return placeholders->real_variable(binding.variable, viewpoint_);
      return read_variable(binding.variable, viewpoint_);
    case Kind::ThisMember:
      return member(owner_of(this_object(binding), name), name);
    case Kind::ClassMember:
      return class_member(*binding.type, name);
    case Kind::Enumerator:
      return make_integer(*binding.type, binding.number, viewpoint_);
    case Kind::Functions:
      return Value::at(*binding.functions[0].function->type(), generic_address(binding.functions[0].entry()),
                       viewpoint_);
    case Kind::Symbol:
      return symbol_value(binding.symbol, type_of_symbol(binding.symbol));
    case Kind::Type:
      break;
  }
  throw Error(ErrorKind::Usage, "Attempt to use a type name as an expression");
}

Value Evaluator::address_of_name(const Node& node) {
  const Binding binding = names_.bind(node);
  const std::string_view name = last_component(name_in(node));
  if (binding.kind == Kind::ClassMember) {
    const Value nowhere = Value::at(*binding.type, {}, viewpoint_.type_only());
    const std::vector<Candidate> methods = find_methods(nowhere, name);
    if (!methods.empty() && methods[0].type->has_this()) {
      const std::optional<std::uint64_t> slot = methods[0].method->vtable_index;
      const std::uint64_t word = slot ? *slot * 8 + 1 : to_unsigned(member(nowhere, name));
      return member_pointer(*methods[0].owner, *methods[0].type, word, viewpoint_);
    }
    const Value field = member(nowhere, name);
    if (methods.empty() && field.address() && field.address()->offset < nowhere.size())
      return member_pointer(*binding.type, field.type(), field.address()->offset, viewpoint_);
  }
  const Value value = referent(named(node, binding));
  if (!value.address() && binding.kind == Kind::Local && !viewpoint_.is_type_only())
    reject_address(*binding.local, *context_.frame());
  return address_of(value);
}

Value Evaluator::entry_value(const Node& parameter) {
  const Binding binding = names_.bind(parameter);
  if (binding.kind != Kind::Local || !binding.local->is_argument || !binding.local->source.variable)
    throw Error(ErrorKind::Usage, "@entry can be used only for function parameters, not for \"{}\"",
                parameter.text);
  const Frame* frame = context_.frame();
  return frame ? read_entry_value(binding.local->source, *frame, viewpoint_) : local(*binding.local);
}

Value Evaluator::history(const Node& node) {
  const std::vector<Value>& values = context_.store().history();
  const std::uint64_t number = node.integer;
  if (node.kind == NodeKind::History) {
    if (number > values.size()) throw Error(ErrorKind::Usage, "History has not yet reached ${}.", number);
    return values[number - 1].seen_from(viewpoint_);
  }
  if (number < values.size()) return values[values.size() - 1 - number].seen_from(viewpoint_);
  if (number == 0) return {};
  if (number == 1 && values.size() == 1)
    throw Error(ErrorKind::Usage, "There is only one value in the history.");
  if (values.empty()) throw Error(ErrorKind::Usage, "History is empty.");
  throw Error(ErrorKind::Usage, "History does not go back to $${}.", number);
}

std::optional<Value> Evaluator::named_register(std::string_view name) {
  const Target* target = viewpoint_.target();
  const RegisterInfo* info = (target ? target->architecture() : x86_64_architecture()).find_register(name);
  if (!info) return std::nullopt;
  if (dependencies_) dependencies_->uses_registers = true;
  if (const Frame* frame = context_.frame()) return register_value(*info, *frame, viewpoint_);
  if (viewpoint_.is_type_only()) return Value::of(register_type(*info), Bytes(), viewpoint_);
  throw Error(ErrorKind::Usage, "No registers.");
}

Value Evaluator::dollar(const std::string& name) {
  if (const std::optional<Value> value = context_.computed_variable(name)) return adopted(*value);
  if (std::optional<Value> value = named_register(name)) return std::move(*value);
  ValueStore& store = context_.store();
  const Value value = store.variable(name).seen_from(viewpoint_);
  if (value.kind() == TypeKind::Function) return value;
  return value.stored_by(
      [&store, name](std::uint64_t bit, std::uint64_t count, ByteView bytes) {
        const Value old = store.variable(name);
        Bytes changed(old.bytes().begin(), old.bytes().end());
        if (bit + count > changed.size() * 8)
          throw Error(ErrorKind::Usage, "${} has changed its type.", name);
        copy_bits(changed, bit, bytes, 0, count);
        store.set_variable(name, Value::of(old.type(), std::move(changed)));
      },
      true);
}

Value Evaluator::set_dollar(const std::string& name, const Value& value) {
  if (context_.computed_variable(name))
    throw Error(ErrorKind::Usage, "Left operand of assignment is not a modifiable lvalue.");
  if (viewpoint_.is_type_only()) return value;
  ValueStore& store = context_.store();
  const Value old = store.variable(name);
  store.set_variable(name, value);
  undo_.emplace_back([&store, name, old] { store.set_variable(name, old); });
  return dollar(name);
}

Value Evaluator::pointed_object(const Value& object) {
  Value value = object;
  for (int depth = 0; depth < 8 && leads_to_members(value); ++depth) value = referent(dereference(value));
  return value;
}

// The object in which a Member node's name is looked for.
Value Evaluator::member_owner(const Node& node, std::string_view name) {
  Value value = object(node.operands[0]);
  for (int depth = 0; node.op == Operator::Dereference && value.layout().is_record() && depth < 8; ++depth) {
    if (const auto target =
            ask([&](const Extension& extension) { return extension.unary(Operator::Dereference, value); }))
      return owner_of(referent(*target), name);
    const Value plain = underlying(value);
    const std::optional<Value> pointer =
        plain.kind() == TypeKind::Pointer ? plain : try_method(value, "operator->", {});
    if (!pointer) break;
    value = referent(*pointer);
  }
  const Value found = pointed_object(value);
  const bool has_parts =
      found.layout().is_record() || found.kind() == TypeKind::Array || found.kind() == TypeKind::Complex;
  if (!has_parts && node.op == Operator::Dereference)
    throw Error(ErrorKind::Usage,
                "Attempt to extract a component of a value that is not a structure pointer.");
  return found.layout().is_record() ? owner_of(found, name) : found;
}

// For `object.Base::name`.
Value Evaluator::qualifying_base(const Value& object, std::string_view scope) {
  const Type* base = names_.find_type(scope);
  if (!base) base = names_.find_type(qualify(parent_scope(object.layout().name()), scope));
  if (!base) throw Error(ErrorKind::NotFound, "No symbol \"{}\" in current context.", scope);
  const std::optional<Value> part = find_base(object, *base);
  if (!part) throw Error(ErrorKind::Usage, "`{}' is not a base of `{}'.", scope, type_name(object.type()));
  return *part;
}

Value Evaluator::member(const Value& object, std::string_view name) {
  if (auto supplied = ask([&](const Extension& extension) { return extension.member(object, name); }))
    return *supplied;
  const Type& layout = object.layout();
  if (layout.kind() == TypeKind::Array && layout.is_vector()) {
    if (const auto indices = parse_swizzle(name, layout.count().value_or(0)))
      return pick_elements(object, *indices);
    throw Error(ErrorKind::Usage, "Invalid OpenCL vector component accessor {}", name);
  }
  if (!layout.is_record())
    throw Error(ErrorKind::Usage, "Attempt to extract a component of a value that is not a structure.");
  if (const std::string_view scope = parent_scope(name); !scope.empty())
    return member(qualifying_base(object, scope), last_component(name));
  if (std::optional<Value> found = find_member(object, name)) return std::move(*found);
  if (const std::vector<Candidate> methods = find_methods(object, name); !methods.empty()) {
    const std::optional<Pc> entry = entry_of(methods[0], object.address() && object.address()->offset != 0);
    if (!entry && !viewpoint_.is_type_only())
      throw Error(ErrorKind::Usage, "Cannot take address of method {}.", name);
    const Type& method = *methods[0].type;
    std::vector<const Type*> parameters = method.parameters();
    if (method.has_this() && !parameters.empty())
      parameters[0] = &qualified(*parameters[0], {.is_const = true});
    return Value::at(function_returning(method.target(), parameters, method.is_variadic()),
                     generic_address(entry.value_or(0)), viewpoint_);
  }
  // GCC's name for a lambda's capture.
  if (const Member* capture = layout.find_member("__" + std::string(name));
      capture && (layout.name().empty() || layout.name().ends_with(")>")))
    return member_value(object, *capture);
  if (const std::optional<Value> whole = dynamic_object(object); whole && has_member(whole->type(), name))
    return lanedb::member(*whole, name);
  throw Error(ErrorKind::NotFound, "There is no member {}named {}.",
              names_.dialect() == Dialect::Cxx ? "or method " : "", name);
}

Value Evaluator::through_member_pointer(const Value& object, const Value& pointer) {
  const Type& layout = pointer.layout();
  const std::optional<Value> owner = layout.kind() == TypeKind::MemberPointer && layout.owner()
                                         ? find_base(object, *layout.owner())
                                         : std::nullopt;
  if (!owner)
    throw Error(ErrorKind::Usage, "non-pointer-to-member value used in pointer-to-member construct");
  if (!is_true(pointer) && !viewpoint_.is_type_only())
    throw Error(ErrorKind::Usage, "Attempted dereference of null pointer-to-member.");
  const std::uint64_t word = to_unsigned(pointer);
  if (layout.target().resolved().kind() != TypeKind::Function)
    return owner->part(layout.target(), static_cast<std::int64_t>(word));
  if (word % 2 == 0) return Value::at(layout.target(), generic_address(word), viewpoint_);
  const auto adjustment = static_cast<std::int64_t>(to_int128(pointer) >> 64);
  const std::uint64_t table = to_unsigned(owner->part(builtin_type(BuiltinType::UnsignedLong), adjustment));
  return Value::at(layout.target(), generic_address(viewpoint_.read<Pc>(generic_address(table + word - 1))),
                   viewpoint_);
}

}  // namespace lanedb
