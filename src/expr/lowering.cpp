// The evaluator's walk over a tree, with stand-ins. Each method means what Evaluator's of that name does.
#include "expr/lowering.h"

#include <algorithm>

#include "arch/x86_kept_registers.h"
#include "base/error.h"
#include "base/recursion.h"
#include "expr/evaluator.h"
#include "expr/placeholders.h"
#include "expr/stage.h"
#include "symbols/names.h"
#include "target/target.h"
#include "values/convert.h"
#include "values/parts.h"
#include "values/variables.h"

namespace lanedb {
namespace {

constexpr int kMostPasses = 64;
constexpr int kMostPointersFollowed = 8;

bool is_record(const Value& value) {
  return value.layout().is_record();
}

// Whether it is made of literals alone.
bool is_literal(const Node& node) {
  switch (node.kind) {
    case NodeKind::Integer:
    case NodeKind::Real:
    case NodeKind::String:
    case NodeKind::Null:
      return true;
    case NodeKind::Unary:
      return node.op == Operator::Negate && is_literal(node.operands[0]);
    case NodeKind::Braces:
      return std::all_of(node.operands.begin(), node.operands.end(), is_literal);
    case NodeKind::Construct:
      return std::all_of(node.operands.begin() + 1, node.operands.end(), is_literal);
    default:
      return false;
  }
}

[[noreturn]] void refuse_call() {
  cannot_lower("it calls a function");
}

}  // namespace

class Lowering {
 public:
  Lowering(EvalContext& context, Stage& stage, std::vector<NamedValue>& assumed)
      : context_(context),
        stage_(stage),
        evaluator_(context, stage.viewpoint()),
        names_(evaluator_.names_),
        assumed_(assumed) {}

  Term holds(const Node& node) { return truth(object(node)); }

 private:
  using Arguments = std::span<const Value>;

  // Asks each extension in turn: its rule first, and then the extension itself.
  template <typename Rule, typename Question>
  std::optional<Value> ask(const Rule& rule, const Question& question) {
    for (const Extension* extension : context_.extensions()) {
      const auto* rules = dynamic_cast<const LoweringRules*>(extension);
      std::optional<Value> answer = rules ? rule(*rules) : std::nullopt;
      if (!answer) answer = stage_.without_reading([&] { return question(*extension); });
      if (answer) return evaluator_.adopted(*answer);
    }
    return std::nullopt;
  }

  template <typename Routine>
  Value as_evaluator_does(const Routine& routine) {
    return *stage_.without_reading(routine);
  }

  Value object(const Node& node) { return stage_.referent(evaluate(node)); }
  Value underlying(const Value& value) {
    return as_evaluator_does([&] { return evaluator_.underlying(value); });
  }
  Value boolean(const Term& truth) { return stage_.computed(evaluator_.boolean(true).type(), truth); }

  Value evaluate(const Node& node);
  Term truth(const Value& value);
  Value named(const Node& node);
  Value local(const FrameVariable& variable);
  Value owner_of(const Value& object, std::string_view name);
  Value member_owner(const Node& node);
  Value member(const Value& object, std::string_view name);
  Value dollar(const std::string& name);
  Value work_item_variable(std::string_view name);
  Value unary(const Node& node);
  Value binary(const Node& node);
  Value conditional(const Node& node);
  Value index(const Node& node);
  Value call(const Node& node);
  Value are_same_text(const Value& first, const Value& second);
  Value cast(const Node& node);
  std::optional<Value> supplied_unary(Operator op, const Value& operand);
  std::optional<Value> supplied_method(const Value& object, std::string_view name, Arguments arguments);
  std::optional<Value> supplied_index(const Value& object, Arguments indices);
  std::vector<Value> objects_after_first(const Node& node);
  std::vector<Value> underlying(std::vector<Value> values);

  EvalContext& context_;
  Stage& stage_;
  Evaluator evaluator_;
  Names& names_;
  std::vector<NamedValue>& assumed_;
};

Value Lowering::evaluate(const Node& node) {
  check_stack("The expression");
  if (is_literal(node)) return as_evaluator_does([&] { return evaluator_.evaluate(node); });
  switch (node.kind) {
    case NodeKind::Name:
    case NodeKind::FileName:
      return named(node);
    case NodeKind::History:
      return evaluator_.history(node);
    case NodeKind::Dollar:
      return dollar(node.text);
    case NodeKind::Unary:
      return unary(node);
    case NodeKind::Binary:
      return binary(node);
    case NodeKind::Conditional:
      return conditional(node);
    case NodeKind::Member:
      return member(member_owner(node), node.text);
    case NodeKind::Index:
      return index(node);
    case NodeKind::Call:
      return call(node);
    case NodeKind::Cast:
    case NodeKind::Construct:
      return cast(node);
    case NodeKind::SizeOf: {
      const Node& operand = node.operands[0];
      const Type& type =
          operand.kind == NodeKind::Type ? evaluator_.written_type(operand) : object(operand).type();
      if (type.size() == 0 || type.resolved().is_reference() || &type == &unknown_data_type()) break;
      return make_size(type.size());
    }
    case NodeKind::Assign:
    case NodeKind::PreIncrement:
    case NodeKind::PostIncrement:
      cannot_lower("it assigns");
    default:
      break;
  }
  cannot_lower("part of it can be worked out only by the debugger");
}

Term Lowering::truth(const Value& value) {
  if (!is_record(value)) return stage_.is_true(value);
  const std::optional<Value> supplied = supplied_method(value, "operator bool", {});
  return stage_.is_true(supplied ? *supplied : underlying(value));
}

Value Lowering::local(const FrameVariable& variable) {
  if (!variable.read) return stage_.variable(variable.source);
  for (const Extension* extension : context_.extensions())
    if (const auto* rules = dynamic_cast<const LoweringRules*>(extension))
      if (const std::optional<Value> value = rules->lower_variable(stage_, variable))
        return evaluator_.adopted(*value);
  cannot_lower(fmt::format("only the debugger can find `{}' here", variable.name));
}

Value Lowering::named(const Node& node) {
  using Kind = Binding::Kind;
  const Binding binding = names_.bind(node);
  const std::string_view name =
      last_component(node.kind == NodeKind::FileName ? node.operands[0].text : node.text);
  switch (binding.kind) {
    case Kind::Local:
      return local(*binding.local);
    case Kind::Global:
      if (Placeholders::of(binding.variable, context_.extensions()))
        cannot_lower(fmt::format("`{}' is a variable of the GPU", name));
      return stage_.variable(binding.variable);
    case Kind::ThisMember:
      return member(owner_of(stage_.dereference(local(*binding.local)), name), name);
    case Kind::OuterLocal:
      if (binding.variable.variable->location().needs_frame())
        cannot_lower("it uses another frame's variable");
      return stage_.variable(binding.variable);
    default:
      return as_evaluator_does([&] { return evaluator_.named(node); });
  }
}

Value Lowering::owner_of(const Value& object, std::string_view name) {
  const Member* outer = captured_this(object.type());
  if (!outer || !is_in_captured_object(object.type(), name)) return object;
  const Value captured = stage_.referent(member_value(object, *outer));
  return is_record(captured) ? captured : stage_.dereference(captured);
}

Value Lowering::member_owner(const Node& node) {
  Value value = object(node.operands[0]);
  if (node.op == Operator::Dereference && is_record(value)) {
    if (const std::optional<Value> target = supplied_unary(Operator::Dereference, value))
      return owner_of(stage_.referent(*target), node.text);
    value = underlying(value);
    if (value.kind() != TypeKind::Pointer) refuse_call();
  }
  for (int depth = 0; depth < kMostPointersFollowed && leads_to_members(value); ++depth)
    value = stage_.referent(stage_.dereference(value));
  if (is_record(value)) return owner_of(value, node.text);
  if (node.op == Operator::Dereference && value.kind() != TypeKind::Array)
    cannot_lower("it uses -> on no record");
  return value;
}

Value Lowering::member(const Value& object, std::string_view name) {
  const std::optional<Value> supplied =
      ask([&](const LoweringRules& rules) { return rules.lower_member(stage_, object, name); },
          [&](const Extension& extension) { return extension.member(object, name); });
  return supplied ? *supplied : as_evaluator_does([&] { return evaluator_.member(object, name); });
}

Value Lowering::work_item_variable(std::string_view name) {
  const StagedItem item = stage_.work_item();
  const Terms& id = name == "_workitem_global_id"    ? item.global_id
                    : name == "_workitem_local_id"   ? item.local_id
                    : name == "_thread_workgroup"    ? item.group_id
                    : name == "_workitem_local_size" ? item.local_size
                                                     : item.global_size;
  // Larger ids have another type.
  stage_.require(at_most(id[0] | id[1] | id[2], UINT32_MAX));
  return stage_.made_of(make_dim3({}).type(), {id.begin(), id.end()});
}

Value Lowering::dollar(const std::string& name) {
  for (const std::string_view known : {"_workitem_global_id", "_workitem_local_id", "_thread_workgroup",
                                       "_workitem_local_size", "_workitem_global_size"})
    if (name == known) return work_item_variable(name);
  if (name == "_simd_lane")
    return stage_.computed(builtin_type(BuiltinType::Int),
                           stage_.is_device() ? identity(predicate::Identity::Lane) : Term(0));
  if (name == "_thread" && !stage_.is_device())
    return stage_.computed(builtin_type(BuiltinType::Int),
                           predicate::register_bytes(raw(x86::kThreadNumber)));
  if (name.starts_with('_') || context_.computed_variable(name))
    cannot_lower(fmt::format("only the debugger knows ${}", name));
  if (const RegisterInfo* info = stage_.target().architecture().find_register(name)) {
    return stage_.read_by(register_type(*info), [info](std::uint64_t offset, std::uint64_t size) {
      return predicate::register_bytes(raw(info->id), size, info->offset + offset);
    });
  }
  const Value value = context_.store().variable(name);
  assumed_.push_back({name, value});
  return Value::of(value.type(), Bytes(value.bytes().begin(), value.bytes().end()), stage_.viewpoint());
}

std::optional<Value> Lowering::supplied_unary(Operator op, const Value& operand) {
  return ask([&](const LoweringRules& rules) { return rules.lower_unary(stage_, op, operand); },
             [&](const Extension& extension) { return extension.unary(op, operand); });
}

std::optional<Value> Lowering::supplied_method(const Value& object, std::string_view name,
                                               Arguments arguments) {
  return ask([&](const LoweringRules& rules) { return rules.lower_method(stage_, object, name, arguments); },
             [&](const Extension& extension) { return extension.method(object, name, arguments); });
}

std::optional<Value> Lowering::supplied_index(const Value& object, Arguments indices) {
  std::vector<Subscript> subscripts;
  for (const Value& index : indices) subscripts.push_back({index});
  return ask([&](const LoweringRules& rules) { return rules.lower_index(stage_, object, indices); },
             [&](const Extension& extension) { return extension.index(object, subscripts); });
}

std::vector<Value> Lowering::objects_after_first(const Node& node) {
  std::vector<Value> values;
  for (const Node& operand : std::span(node.operands).subspan(1)) values.push_back(object(operand));
  return values;
}

std::vector<Value> Lowering::underlying(std::vector<Value> values) {
  for (Value& value : values) value = underlying(value);
  return values;
}

Value Lowering::unary(const Node& node) {
  const Value operand = object(node.operands[0]);
  if (node.op == Operator::AddressOf) {
    if (operand.kind() == TypeKind::Function && node.operands[0].text.find("::") != std::string::npos)
      refuse_call();
    return stage_.address_of(operand);
  }
  if (const std::optional<Value> result = supplied_unary(node.op, operand)) return *result;
  const Value plain = underlying(operand);
  if (is_record(plain)) refuse_call();
  if (node.op == Operator::Dereference) return stage_.dereference(plain);
  if (node.op == Operator::Not && !plain.layout().is_vector()) return boolean(equal(truth(operand), 0));
  return stage_.apply(node.op, plain);
}

Value Lowering::binary(const Node& node) {
  const Operator op = node.op;
  const Value left = object(node.operands[0]);
  if (op == Operator::LogicalAnd || op == Operator::LogicalOr) {
    const Term first = truth(left);
    const Term second = stage_.only_if(op == Operator::LogicalAnd ? first : equal(first, 0),
                                       [&] { return holds(node.operands[1]); });
    return boolean(op == Operator::LogicalAnd ? select(first, second, 0) : select(first, 1, second));
  }
  const Value right = object(node.operands[1]);
  std::optional<Value> result =
      ask([&](const LoweringRules& rules) { return rules.lower_binary(stage_, op, left, right); },
          [&](const Extension& extension) { return extension.binary(op, left, right); });
  if (!result) {
    const Value a = underlying(left), b = underlying(right);
    if (is_record(a) || is_record(b)) refuse_call();
    result = stage_.apply(op, a, b);
  }
  return is_comparison(op) && &result->type() == &builtin_type(BuiltinType::Bool)
             ? boolean(stage_.is_true(*result))
             : *result;
}

// Its type is that of the operand that it chooses.
Value Lowering::conditional(const Node& node) {
  return evaluate(node.operands[stage_.decide(holds(node.operands[0])) ? 1 : 2]);
}

Value Lowering::index(const Node& node) {
  Value indexed = object(node.operands[0]);
  const std::vector<Value> indices = objects_after_first(node);
  if (const std::optional<Value> result = supplied_index(indexed, indices)) return *result;
  const std::vector<Value> plain = underlying(indices);
  if (const std::optional<Value> result = is_record(indexed) ? supplied_index(indexed, plain) : std::nullopt)
    return *result;
  for (const Value& position : plain) {
    indexed = underlying(stage_.referent(indexed));
    if (is_record(indexed)) refuse_call();
    if (!position.layout().is_integral()) cannot_lower("it has a subscript that is no integer");
    indexed = stage_.element(indexed, stage_.to_integer(position));
  }
  return indexed;
}

// $_streq of a char pointer and a literal. Text that differs early is not read to its end.
Value Lowering::are_same_text(const Value& first, const Value& second) {
  const bool is_first_literal = first.kind() == TypeKind::Array && Stage::is_known(first);
  const Value &literal = is_first_literal ? first : second, &other = is_first_literal ? second : first;
  const bool is_text = (other.kind() == TypeKind::Pointer || other.kind() == TypeKind::Array) &&
                       other.layout().target().size() == 1;
  if (literal.kind() != TypeKind::Array || !Stage::is_known(literal) || !is_text) refuse_call();
  const std::string text = to_text(literal);
  const std::uint64_t room = other.kind() == TypeKind::Array && other.size() > 0 ? other.size() : UINT64_MAX;
  Term same = room >= text.size();
  for (std::uint64_t i = std::min<std::uint64_t>(text.size() + 1, room); i-- > 0;)
    same = select(equal(stage_.bytes(stage_.element(other, i), 0, 1), static_cast<std::uint8_t>(text[i])),
                  same, 0);
  return stage_.computed(builtin_type(BuiltinType::Int), same);
}

Value Lowering::call(const Node& node) {
  const Node& callee = node.operands[0];
  const std::vector<Value> arguments = objects_after_first(node);
  std::optional<Value> result;
  if (callee.kind == NodeKind::Member) {
    const Value owner = member_owner(callee);
    result = supplied_method(owner, callee.text, arguments);
    if (!result) result = supplied_method(owner, callee.text, underlying(arguments));
  } else if (callee.kind == NodeKind::Name && names_.is_supplied_function(callee.text)) {
    result =
        ask([&](const LoweringRules& rules) { return rules.lower_function(stage_, callee.text, arguments); },
            [&](const Extension& extension) {
              return extension.function(callee.text, arguments, stage_.viewpoint());
            });
  } else if (callee.kind == NodeKind::Dollar && callee.text == "_streq" && arguments.size() == 2) {
    result = are_same_text(arguments[0], arguments[1]);
  }
  if (!result) refuse_call();
  return *result;
}

Value Lowering::cast(const Node& node) {
  const Type& type = evaluator_.written_type(node.operands[0]);
  if (node.operands.size() != 2 || !is_scalar(type) || (!node.text.empty() && node.text != "static_cast"))
    cannot_lower("it has a cast that only the debugger can make");
  const Value value = object(node.operands[1]);
  if (!is_record(value)) return stage_.cast(value, type);
  return type.resolved().kind() == TypeKind::Bool ? stage_.computed(type, truth(value))
                                                  : stage_.cast(underlying(value), type);
}

namespace {

Term lower_once(const LoweringRequest& request, Stage& stage, Lowering& lowering) {
  Term is_wanted =
      request.lane ? equal(stage.is_device() ? identity(predicate::Identity::Lane) : Term(0), *request.lane)
                   : Term(1);
  if (request.work_item) {
    const Terms id = stage.work_item().global_id;
    for (std::size_t axis = id.size(); axis-- > 0;)
      is_wanted = select(equal(id.at(axis), request.work_item->at(axis)), is_wanted, 0);
  }
  if (!request.condition) return is_wanted;
  return select(is_wanted,
                stage.only_if(is_wanted, [&] { return lowering.holds(request.condition->root()); }), 0);
}

// Goes through every way of answering the decisions that come after `choices`.
Term lower_all(const LoweringRequest& request, EvalContext& context, std::vector<NamedValue>& assumed,
               std::vector<bool> choices, int& passes) {
  if (++passes > kMostPasses) cannot_lower("it is too long");
  const std::size_t given = choices.size();
  Stage stage(context, request.pc, choices);
  Lowering lowering(context, stage, assumed);
  Term result = predicate::failure();
  try {
    result = stage.only_if(1, [&] { return lower_once(request, stage, lowering); });
  } catch (const Error& error) {
    // A way that is taken only now and then can be left to the debugger.
    if (given == 0 || error.kind() == ErrorKind::Interrupted) throw;
  }
  for (std::size_t i = choices.size(); i-- > given;) {
    choices.resize(i);
    choices.push_back(false);
    result = select(stage.decisions()[i], result, lower_all(request, context, assumed, choices, passes));
  }
  return result;
}

}  // namespace

predicate::Predicate lower(const LoweringRequest& request, EvalContext& context,
                           std::vector<NamedValue>& assumed) {
  int passes = 0;
  std::optional<predicate::Predicate> nodes = lower_all(request, context, assumed, {}, passes).flatten();
  if (!nodes) cannot_lower("it is too long");
  if (!is_valid(*nodes)) cannot_lower("it reads a value of an odd size");
  return std::move(*nodes);
}

}  // namespace lanedb
