#include <algorithm>
#include <array>
#include <utility>

#include "arch/x86_abi.h"
#include "arch/x86_registers.h"
#include "runtimes/opencl/intel.h"
#include "runtimes/opencl/modules.h"
#include "target/target.h"
#include "values/convert.h"
#include "values/variables.h"

namespace lanedb::opencl {
namespace {

using Node = FunctionCode::Node;

bool refers_to(const x86::Operand& operand, Slot slot, std::uint64_t size) {
  return operand.kind == x86::Operand::Kind::Memory && operand.base == slot.base &&
         operand.value - static_cast<std::uint64_t>(slot.offset) < size;
}

bool uses(const Node& node, Slot slot, std::uint64_t size) {
  const std::vector<x86::Operand>& operands = node.operation.operands;
  return std::any_of(operands.begin(), operands.end(),
                     [&](const x86::Operand& each) { return refers_to(each, slot, size); });
}

// Whether a variable that all work-items share may hold another's value at an instruction. The compiler
// shares only one that no work-item needs past a barrier.
bool may_be_overwritten(const FunctionCode& code, Slot position, std::size_t at, Slot slot,
                        std::uint64_t size) {
  const auto is_use = [&](std::size_t n) { return uses(code[n], slot, size); };
  const auto is_switch = [&](std::size_t n) { return code.stored_slot(n) == position; };
  const auto finds = [&](FunctionCode::Edges edges, const FunctionCode::Test& wanted) {
    const std::vector<bool> is_reached =
        code.reach({at}, edges, [&](std::size_t n) { return is_use(n) || is_switch(n); });
    for (std::size_t n = 0; n < code.size(); ++n)
      if (is_reached[n] && wanted(n)) return true;
    return false;
  };
  return !finds(&Node::successors, is_use) && finds(&Node::predecessors, is_switch);
}

std::vector<bool> before_id_is_stored(const FunctionCode& code, Slot position, const Function& function) {
  std::optional<VariableSlot> last_part;
  for (const Variable* variable : function.scope()->variables())
    if (variable->name == "__ocl_dbg_gid2") last_part = slot_of(*variable, function);
  std::vector<std::size_t> switches;
  for (std::size_t n = 0; n < code.size() && last_part && last_part->loads == 0; ++n)
    if (code.stored_slot(n) == position) switches.push_back(n);
  return code.reach(switches, &Node::successors,
                    [&](std::size_t n) { return code.stored_slot(n) == last_part->slot; });
}

// The offset in a record, if the slot is given a place in the current one and not something loaded from it.
std::optional<std::uint64_t> offset_in_record(const FunctionCode& code, Slot slot) {
  for (std::size_t n = 4; n < code.size(); ++n) {
    if (code.stored_slot(n) != slot) continue;
    const x86::Operation& last = code[n - 1].operation;
    if (last.mnemonic == "lea" && last.operands[1].index) return last.operands[1].value;
    if (last.mnemonic != "add") continue;
    for (std::size_t before = n - 2; before >= n - 4 && before < n; --before)
      if (const x86::Operation& each = code[before].operation;
          each.mnemonic == "add" && each.operands[1].kind == x86::Operand::Kind::Immediate)
        return each.operands[1].value;
    return 0;
  }
  return std::nullopt;
}

bool is_record_parameter(const Variable& variable) {
  return variable.is_parameter && variable.type->resolved().is_record();
}

// A record that does not fit in registers comes as an address, and that is what the runtime keeps.
bool is_passed_as_address(const Variable& variable) {
  if (!is_record_parameter(variable)) return false;
  return x86::lay_out_call(builtin_type(BuiltinType::Void), std::array{variable.type})
             .arguments[0]
             .stack_offset ||
         variable.type->resolved().is_passed_by_reference();
}

// A record that comes in registers is stored only by the first instructions after the prologue.
struct UnstoredRecord {
  struct Part {
    Register from{};
    std::uint32_t size = 0;
  };
  std::vector<Part> parts;  // none if it cannot be had yet
};

// Absent if it is in its place.
std::optional<UnstoredRecord> find_unstored(const VariableRef& source, VariableSlot where,
                                            const Function& function, Pc pc) {
  const Type& type = *source.variable->type;
  if (!is_record_parameter(*source.variable) || pc != source.module->after_prologue(function) ||
      is_passed_as_address(*source.variable) || lane_pointers(function) != 0)
    return std::nullopt;
  const FunctionCode code(*source.module, function);
  const std::size_t at = code.index_of(source.module->file_address(pc)).value_or(code.size());
  if (at == code.size()) return std::nullopt;
  if (where.loads != 0) {
    const x86::Operation& first = code[at].operation;
    return first.mnemonic.find("mov") != first.mnemonic.npos && first.operands[1].index
               ? std::optional(UnstoredRecord{})
               : std::nullopt;
  }
  for (std::size_t n = 0; n < at; ++n)
    if (uses(code[n], where.slot, type.size())) return std::nullopt;

  constexpr std::uint32_t kXmmSize = 16;
  UnstoredRecord record;
  std::int64_t size = 0;
  for (std::size_t n = at; n < code.size() && std::cmp_less(size, type.size()); ++n) {
    const std::vector<x86::Operand>& operands = code[n].operation.operands;
    if (operands.size() != 2 || !slot_of(operands[0]) || operands[1].kind != x86::Operand::Kind::Register)
      break;
    if (slot_of(operands[0]) != Slot{where.slot.base, where.slot.offset + size}) continue;
    const std::optional<Register> from = operands[1].base ? operands[1].base : operands[1].vector;
    if (!from || operands[0].size > kXmmSize) break;
    record.parts.push_back({*from, operands[0].size});
    size += operands[0].size;
  }
  if (std::cmp_greater_equal(size, type.size())) return record;
  // An empty class is never stored.
  return type.resolved().members().empty() && type.resolved().bases().empty()
             ? std::nullopt
             : std::optional(UnstoredRecord{});
}

Value read_unstored(const UnstoredRecord& record, const Type& type, const Frame& frame,
                    const Viewpoint& viewpoint) {
  Bytes bytes;
  for (const UnstoredRecord::Part& part : record.parts) {
    const Bytes whole = frame.read_register(part.from).value_or(Bytes{});
    if (whole.size() < part.size) break;
    bytes.insert(bytes.end(), whole.begin(), whole.begin() + part.size);
  }
  return bytes.size() >= type.size() ? Value::of(type, bytes, viewpoint)
                                     : Value::absent(type, "not yet assigned", viewpoint);
}

Value lower_unstored(Stage& stage, const UnstoredRecord& record, const Type& type) {
  return stage.read_by(type, [parts = record.parts](std::uint64_t offset, std::uint64_t size) {
    for (const UnstoredRecord::Part& part : parts) {
      if (offset + size <= part.size) return predicate::register_bytes(raw(part.from), size, offset);
      if (offset < part.size) break;
      offset -= part.size;
    }
    cannot_lower("a parameter in it is not yet assigned");
  });
}

// Whether only the prologue can have written to it.
bool is_written_once(const FunctionCode& code, Slot slot, std::uint64_t size) {
  int writes = 0;
  for (std::size_t n = 0; n < code.size(); ++n)
    for (const x86::Operand& operand : code[n].operation.operands)
      if (refers_to(operand, slot, size) && (operand.is_written || !operand.is_read)) ++writes;
  return writes == 1;
}

}  // namespace

const IntelKernels::GroupLoop* IntelKernels::loop_of(const Module& module, const Function& function) const {
  const auto [known, is_new] = loops_.try_emplace(&function);
  std::optional<GroupLoop>& loop = known->second;
  if (!is_new || !module.find_symbol("__emutls_v.__pSpecialBuf")) return loop ? &*loop : nullptr;

  FunctionCode code(module, function);
  const std::vector<const Variable*> variables = all_variables(*function.scope());
  for (std::size_t n = 3; n < code.size() && !loop; ++n) {
    // Moving to the next record is a block of its own, and the position is no variable of the user's.
    const auto step = code.increment_ending_at(n);
    if (!step || step->amount < 8 || code[n - 3].operation.instruction.kind != InstructionKind::Jump ||
        code[n - 2].predecessors.size() < 3)
      continue;
    const bool is_users = std::any_of(variables.begin(), variables.end(), [&](const Variable* each) {
      const auto where = slot_of(*each, function);
      return where && where->slot == step->slot;
    });
    if (is_users) continue;
    std::vector<bool> has_old_id = before_id_is_stored(code, step->slot, function);
    return &loop.emplace(GroupLoop{std::move(code), step->slot, static_cast<std::uint64_t>(step->amount),
                                   std::move(has_old_id)});
  }
  return nullptr;
}

Runtime::ResultReader IntelKernels::prepare_result(const Frame& frame) const {
  const Function* function = frame.place().function;
  if (frame.kind() != FrameKind::Physical || !function) return {};
  const Type& type = function->type()->target();
  // A function that loops over work-items leaves any one's result in the registers.
  const bool is_lost = lane_pointers(*function) != 0 || loop_of(*frame.place().module, *function);
  if (!is_lost && !type.resolved().is_record() && !type.resolved().is_vector()) return {};
  // As in SPIR-V, a record is always returned in memory, and a vector never is.
  return [&type, is_lost](const Viewpoint& program) -> std::optional<Value> {
    const bool is_record = type.resolved().is_record();
    const Register home = is_record ? x86::kRax : type.size() <= 16 ? x86::xmm(0) : x86::ymm(0);
    const std::optional<Bytes> bytes = program.target()->read_register(program.lane(), home);
    if (is_lost || !bytes || (!is_record && type.size() > bytes->size())) return std::nullopt;
    return is_record ? Value::at(type, generic_address(load<std::uint64_t>(*bytes)), program)
                     : Value::of(type, *bytes, program);
  };
}

// The same place in the record of the work-item or sub-group that is running. Absent if `address` is in none.
std::optional<std::uint64_t> IntelKernels::in_current_record(std::uint64_t address,
                                                             const Frame& frame) const {
  const Module& module = *frame.place().module;
  const std::optional<std::uint64_t> buffer = runtime_variable(frame, "__pSpecialBuf");
  const std::optional<WorkItem> item = work_item(frame).item;
  if (!buffer || !item || !item->local_size) return std::nullopt;
  for (const Frame* each = &frame.stack().top(); each; each = each->caller()) {
    const Function* function = each->place().module == &module ? each->place().function : nullptr;
    const GroupLoop* loop = function ? loop_of(module, *function) : nullptr;
    if (!loop) continue;
    const Dim3& size = *item->local_size;
    const std::optional<std::uint64_t> position = read_word(*each, loop->position);
    if (!position || address - *buffer >= size[0] * size[1] * size[2] * loop->record_size) break;
    return *buffer + *position + (address - *buffer) % loop->record_size;
  }
  return std::nullopt;
}

Value IntelKernels::read(const VariableRef& source, const Frame& frame, const Viewpoint& viewpoint) const {
  const Variable& variable = *source.variable;
  const Function& function = *frame.place().function;
  const Type& type = *variable.type;
  const GroupLoop* loop = loop_of(*source.module, function);
  const std::optional<VariableSlot> where = slot_of(variable, function);
  if (!where || frame.is_in_prologue()) return read_variable(source, frame, viewpoint);
  if (const auto record = find_unstored(source, *where, function, frame.pc()))
    return read_unstored(*record, type, frame, viewpoint);
  if (where->loads != 0 && lane_pointers(function) != 0)
    return read_in_lane(source, *where, frame, viewpoint);
  if (!loop) return read_variable(source, frame, viewpoint);
  const auto lost = [&] { return Value::absent(type, "not kept past the barrier", viewpoint); };

  if (where->loads == 0) {
    const std::uint64_t size = std::max<std::uint64_t>(type.size(), 1);
    const auto at = loop->code.index_of(source.module->file_address(frame.lookup_pc()));
    Value value = read_variable(source, frame, viewpoint);
    if (!at || !may_be_overwritten(loop->code, loop->position, *at, where->slot, size)) return value;
    if (!variable.is_parameter || !is_written_once(loop->code, where->slot, size)) return lost();
    if (function.linkage_name.starts_with(kIntelBodyPrefix) || is_intel_wrapper(*source.module, function))
      return value;
    const auto object = variable.name == "this" ? in_current_record(to_unsigned(value), frame) : std::nullopt;
    return object ? Value::of(type, bytes_of(*object), viewpoint) : lost();
  }

  if (!work_item(frame).item) return Value::absent(type, "between work-items", viewpoint);
  if (const auto offset = where->loads == 1 && is_passed_as_address(variable)
                              ? offset_in_record(loop->code, where->slot)
                              : std::nullopt) {
    const auto cell =
        in_current_record(runtime_variable(frame, "__pSpecialBuf").value_or(0) + *offset, frame);
    const std::optional<std::uint64_t> object = cell ? read_word(frame, *cell) : std::nullopt;
    return object ? Value::at(type, generic_address(*object), viewpoint) : lost();
  }
  const auto current = in_current_record(read_word(frame, where->slot).value_or(0), frame);
  if (current && where->loads == 1) return Value::at(type, generic_address(*current), viewpoint);
  // A parameter that is passed by its address may be anywhere, and that address may itself be in the record.
  if (current && where->loads == 2)
    return Value::at(type, generic_address(read_word(frame, *current).value_or(0)), viewpoint);
  return variable.is_parameter ? read_variable(source, frame, viewpoint)
                               : Value::absent(type, "not yet assigned", viewpoint);
}

// The variable is an array over the sub-group, and the pointers lead to the element of the frame's last lane.
Value IntelKernels::read_in_lane(const VariableRef& source, VariableSlot where, const Frame& frame,
                                 const Viewpoint& viewpoint) const {
  const Type& type = *source.variable->type;
  const std::optional<std::int64_t> lanes = lanes_ahead(frame);
  if (!lanes) return Value::absent(type, "work-item not known", viewpoint);
  const int pointers = lane_pointers(*frame.place().function);
  std::uint64_t address = read_word(frame, where.slot).value_or(0);
  for (int load = 1; load < std::min(where.loads, pointers); ++load)
    address = read_word(frame, address).value_or(0);
  address = in_current_record(address, frame).value_or(address);
  address += static_cast<std::uint64_t>(*lanes) * (where.loads > pointers ? sizeof address : type.size());
  if (where.loads > pointers) address = read_word(frame, address).value_or(0);
  return where.loads < pointers || (where.loads == pointers && is_passed_as_address(*source.variable))
             ? Value::optimized_out(type, viewpoint)
             : Value::at(type, generic_address(address), viewpoint);
}

// Absent for the hits at which in_current_record() is.
std::optional<Term> IntelKernels::lower_in_current_record(Stage& stage, const Term& address) const {
  const Module& module = *stage.place().module;
  if (!module.find_symbol("__emutls_v.__pSpecialBuf")) return std::nullopt;
  const GroupLoop* loop = loop_of(module, *stage.place().function);
  if (!loop) cannot_lower("a variable in it is found through a caller's frame");
  const Term buffer = lower_runtime_variable(stage, "__pSpecialBuf"), offset = address - buffer;
  const Term position = load(address_of(loop->position));
  // Where the pointer is in this record or an earlier one, the group's size does not matter.
  const Terms size = lower_work_item(stage).local_size;
  const Term is_in_buffer = select(below(offset, position + loop->record_size), 1,
                                   below(offset, size[0] * size[1] * size[2] * loop->record_size));
  if (!stage.decide(is_in_buffer)) return std::nullopt;
  return buffer + position + offset % loop->record_size;
}

// In the innermost frame, the pointers are always those of the current lane.
Value IntelKernels::lower_in_lane(Stage& stage, const VariableRef& source, VariableSlot where) const {
  const int pointers = lane_pointers(*stage.place().function);
  if (where.loads < pointers || (where.loads == pointers && is_passed_as_address(*source.variable)))
    return Value::optimized_out(*source.variable->type, stage.viewpoint());
  lower_work_item(stage);
  Term address = load(address_of(where.slot));
  for (int loads = 1; loads < pointers; ++loads) address = load(address);
  address = lower_in_current_record(stage, address).value_or(address);
  return stage.in_memory(*source.variable->type, where.loads > pointers ? load(address) : address);
}

// Follows read(), case by case.
Value IntelKernels::lower_variable(Stage& stage, const VariableRef& source) const {
  const Variable& variable = *source.variable;
  const Function& function = *stage.place().function;
  const Type& type = *variable.type;
  const GroupLoop* loop = loop_of(*source.module, function);
  const std::optional<VariableSlot> where = slot_of(variable, function);
  if (!where || stage.is_in_prologue()) return stage.variable(source);
  if (const auto record = find_unstored(source, *where, function, stage.place().pc))
    return lower_unstored(stage, *record, type);
  if (where->loads != 0 && lane_pointers(function) != 0) return lower_in_lane(stage, source, *where);
  if (!loop) return stage.variable(source);
  const auto lost = [&] { return Value::absent(type, "not kept past the barrier", stage.viewpoint()); };

  if (where->loads == 0) {
    const std::uint64_t size = std::max<std::uint64_t>(type.size(), 1);
    const auto at = loop->code.index_of(source.module->file_address(stage.place().pc));
    Value value = stage.variable(source);
    if (!at || !may_be_overwritten(loop->code, loop->position, *at, where->slot, size)) return value;
    if (!variable.is_parameter || !is_written_once(loop->code, where->slot, size)) return lost();
    if (function.linkage_name.starts_with(kIntelBodyPrefix) || is_intel_wrapper(*source.module, function))
      return value;
    const auto object =
        variable.name == "this" ? lower_in_current_record(stage, stage.number(value)) : std::nullopt;
    return object ? stage.computed(type, *object) : lost();
  }

  if (const auto offset = where->loads == 1 && is_passed_as_address(variable)
                              ? offset_in_record(loop->code, where->slot)
                              : std::nullopt) {
    const auto cell =
        lower_in_current_record(stage, lower_runtime_variable(stage, "__pSpecialBuf") + *offset);
    return cell ? stage.in_memory(type, load(*cell)) : lost();
  }
  const auto current = lower_in_current_record(stage, load(address_of(where->slot)));
  if (current && where->loads <= 2)
    return stage.in_memory(type, where->loads == 1 ? *current : load(*current));
  return variable.is_parameter ? stage.variable(source)
                               : Value::absent(type, "not yet assigned", stage.viewpoint());
}

void IntelKernels::edit_variables(const LookupContext& place, std::vector<FrameVariable>& variables) const {
  const Scope* outermost = place.scope;
  while (outermost->parent) outermost = outermost->parent;
  const Function& function = *outermost->function;
  const bool has_loop =
      !is_optimized(function) && (lane_pointers(function) != 0 || loop_of(*place.module, function));
  for (FrameVariable& variable : variables) {
    if (variable.name.starts_with("__ocl_dbg_")) {
      variable.is_listed = false;
    } else if (variable.source.variable && !variable.read &&
               (has_loop || (is_record_parameter(*variable.source.variable) && !is_optimized(function)))) {
      variable.read = [this, source = variable.source](const Frame& frame, const Viewpoint& viewpoint) {
        return read(source, frame, viewpoint);
      };
    }
  }
}

}  // namespace lanedb::opencl
