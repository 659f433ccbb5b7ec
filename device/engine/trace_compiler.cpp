#include <algorithm>
#include <new>

#include "device/engine/flow.h"
#include "device/engine/library.h"
#include "device/engine/sites.h"
#include "device/engine/trace_calls.h"
#include "device/engine/trace_rows.h"
#include "device/engine/trace_values.h"
#include "device/engine/traces.h"

namespace lanedb::engine {
namespace trace {
namespace {

using namespace x86;

constexpr int longest_trace = 2000;  // operations
constexpr std::size_t longest_site_test = 200;

const Op* target_of(const Op* op, Operand distance) {
  return op + static_cast<Distance>(distance);
}

Memory kept_for(Memory place) {
  return {kept_register, place.offset};
}

// The planes from its result on that a handler writes, if it writes nothing else in the stack.
std::optional<unsigned> planes_written(const Op& op, const Meaning& meaning) {
  if (meaning.form == Form::Compute) return op.format.result_bits > 32 ? 2 : 1;
  if (meaning.form == Form::FindOrigin) return 1;
  if (meaning.form == Form::Load) return (meaning.size + 3) / 4;
  if (meaning.form == Form::LoadPointer || meaning.form == Form::LoadPointerThrough) return 3;
  if (meaning.form != Form::Builtin) return std::nullopt;
  const builtins::Function& function = detail_of<BuiltinCall>(&op).function;
  if (builtins::stores_second_result(function.instruction)) return std::nullopt;
  return function.result.components * (function.result.bits > 32 ? 2 : 1);
}

class Compiler {
 public:
  Compiler(Traces::Room& room, const Machine& machine, const Op* first)
      : room_(room),
        code_(*machine.code),
        sites_(*machine.sites),
        first_(first),
        has_all_lanes_(machine.has_all_lanes()),
        line_(room.line + (-reinterpret_cast<std::uintptr_t>(room.line) & 31)),
        exits_(room.exits),
        start_(line_.here()),
        planes_(line_, room.constants, code_.width, has_all_lanes_),
        operands_(planes_, code_, sites_.scratch()),
        calls_(planes_, *machine.thread->frame().function, code_.width, has_all_lanes_) {}

  const void* compile() {
    calls_.begin(line_);
    loop_start_ = line_.here();
    int count = 0;
    for (const Op* op = first_; op;) {
      const auto used =
          static_cast<std::size_t>(std::max(line_.here() - start_, exits_.here() - room_.exits));
      op = ++count > longest_trace || used > largest_trace / 2 ? go_on_at(line_, op) : compile(op);
    }
    if (planes_.has_lost_a_vector()) return nullptr;
    room_.line = line_.here();
    room_.exits = exits_.here();
    return start_;
  }

 private:
  // These give the operation that the trace goes on with, or null if it has ended.
  const Op* compile(const Op* op) {
    if (op->run != op->action && !pass_site(op)) return leave_through(line_, op);
    const Meaning meaning = meaning_of(op->action);
    // clang-format off
    switch (meaning.form) {
      case Form::Jump: return jump(op, target_of(op, op->a));
      case Form::Branch: return branch(op);
      case Form::Switch: return leave_through(line_, op);
      case Form::Repeat: return repeat(op);
      case Form::Call: return call(op);
      case Form::Return: return return_from(op);
      default: break;
    }
    // clang-format on
    if (!compile_move(operands_, *op, meaning) && !compile_arithmetic(operands_, *op, meaning) &&
        !compile_access(op, meaning))
      call_handler(op, meaning);
    // What always stops may be the last of its function.
    return op->action == unreachable ? go_on_as_told(line_) : op + 1;
  }

  // Leaves the trace if the hit may matter. False if every hit does.
  bool pass_site(const Op* op) {
    const SiteTest* test = sites_.test_at(op);
    if (!test || test->ops.size() > longest_site_test) return false;
    const std::uint8_t* exit = exit_through(op);
    line_.move(rax, op);
    line_.move(rcx, &sites_.gathering_point);
    line_.apply(Arithmetic::Compare, qword, rax, Memory{rcx, 0});
    line_.jump_if(Condition::Equal, exit);
    if (test->is_condition_only && sites_.misses_left != 0) {
      line_.move(rcx, &sites_.misses_left);
      line_.apply(Arithmetic::Compare, dword, Memory{rcx, 0}, 0);
      line_.jump_if(Condition::NotEqual, exit);
    }
    line_.move(scratch_register, sites_.scratch());
    bool has_called = false;
    for (const Op& step : test->ops) {
      const Meaning meaning = meaning_of(step.action);
      if (compile_move(operands_, step, meaning) || compile_arithmetic(operands_, step, meaning)) continue;
      call_handler(&step, meaning);
      line_.move(scratch_register, sites_.scratch());
      has_called = true;
    }
    const Plane matters = operands_.input(test->matters);
    planes_.test_active([&](unsigned chunk) { return planes_.read(matters, chunk); });
    line_.jump_if(Condition::NotEqual, has_called ? exit_through(op) : exit);
    return true;
  }

  template <typename Callee>
  void call(Assembler& code, Callee handler, const Op* op) const {
    code.move(rdi, machine_register);
    code.move(rsi, op);
    code.move(rax, reinterpret_cast<const void*>(handler));
    code.zero_upper_halves();
    code.call(rax);
  }

  void call_handler(const Op* op, const Meaning& meaning) {
    calls_.show(line_);
    if (!access_row(op, meaning)) {
      call(line_, op->action, op);
      if (meaning.form != Form::Compute && meaning.form != Form::Builtin) check_result(line_, op);
    }
    planes_.forget_registers();
    if (const std::optional<unsigned> count = planes_written(*op, meaning))
      for (unsigned plane = 0; plane < *count; ++plane) operands_.output(op->result, plane);
    else
      planes_.forget_facts();
    if (op->only_peeks) operands_.output(op->c);
  }

  // Leaves the trace unless a handler has gone on to the next operation.
  void check_result(Assembler& code, const Op* op) const {
    code.move(rcx, op + 1);
    code.apply(Arithmetic::Compare, qword, rax, rcx);
    code.jump_if(Condition::NotEqual, room_.way_out);
  }

  // Calls the handler out of line, and only if it must. False, having written no code, if it nearly always
  // must.
  bool access_row(const Op* op, const Meaning& meaning) {
    if (!has_all_lanes_ || (meaning.form != Form::Load && meaning.form != Form::Store)) return false;
    RowAccess row(operands_, line_, *op, meaning);
    if (!row.is_likely()) return false;
    room_.constants += reinterpret_cast<std::uintptr_t>(room_.constants) % alignof(Window) / 4;
    const Window* window = new (room_.constants) Window{row.bytes(), op->pattern.is_local};
    room_.constants += sizeof(Window) / 4;

    const std::uint8_t* other_pattern = exits_.here();
    call(exits_, op->action, op);
    const std::uint8_t* called = exits_.here();
    check_result(exits_, op);
    Assembler way_back = exits_;
    exits_.jump(called);  // holds its place
    const std::uint8_t* outside = exits_.here();
    exits_.move(rdx, window);
    call(exits_, access_outside_window, op);
    exits_.jump(called);

    row.check_pattern(other_pattern);
    row.find_in(window, outside);
    row.carry_out();
    way_back.jump(line_.here());
    return true;
  }

  // To the trace in rcx, if there is one, of the operation in rax.
  void go_to_trace(Assembler& code) const {
    code.test(rcx);
    code.jump_if(Condition::Equal, room_.way_out);
    code.jump(rcx);
  }

  static Memory trace_of(bool has_all_lanes) {
    return Memory{rax, offsetof(Op, native)} + (has_all_lanes ? sizeof(void*) : 0);
  }

  // After a handler that may have changed anything.
  const Op* go_on_as_told(Assembler& code) const {
    code.test(rax);
    code.jump_if(Condition::Equal, room_.way_out);
    code.load(qword, frame_register, in_machine(offsetof(Machine, bases)));
    code.load(qword, rcx, trace_of(false));
    code.apply(Arithmetic::Compare, dword, in_machine(offsetof(Machine, active)),
               static_cast<std::int32_t>(low_bits(code_.width)));
    code.load_if(Condition::Equal, rcx, trace_of(true));
    go_to_trace(code);
    return nullptr;
  }

  const Op* leave_through(Assembler& code, const Op* op) const {
    calls_.show_on_exit(code);
    call(code, op->run, op);
    return go_on_as_told(code);
  }

  const Op* go_on_at(Assembler& code, const Op* op) const {
    calls_.show_on_exit(code);
    if (op == first_ && calls_.depth() == 0) {
      code.jump(loop_start_);
      return nullptr;
    }
    if (calls_.offset() != 0) code.load(qword, frame_register, in_machine(offsetof(Machine, bases)));
    code.move(rax, op);
    code.load(qword, rcx, trace_of(has_all_lanes_));
    go_to_trace(code);
    return nullptr;
  }

  const std::uint8_t* exit_through(const Op* op) {
    const std::uint8_t* exit = exits_.here();
    leave_through(exits_, op);
    return exit;
  }

  bool may_meet_others() const { return !has_all_lanes_ && calls_.depth() == 0; }

  // Jumps away if other lanes wait at or before a target.
  void check_waiting(Assembler& code, const Op* target, const std::uint8_t* otherwise) const {
    code.move(rax, target);
    code.apply(Arithmetic::Compare, qword, rax, calls_.waiting());
    code.jump_if(Condition::AboveEqual, otherwise);
  }

  const Op* jump(const Op* op, const Op* target) {
    if (may_meet_others()) check_waiting(line_, target, exit_through(op));
    const bool has_trace = calls_.depth() == 0 && target->native[has_all_lanes_];
    return has_trace ? go_on_at(line_, target) : target;
  }

  // Sets the zero flag if the condition is as given in all active lanes.
  void test(const Plane& condition, bool wanted) {
    planes_.test_active([&](unsigned chunk) {
      const Vector value = planes_.read(condition, chunk);
      return planes_.apply(wanted ? vpandn : vpand, value, planes_.constant(1));
    });
  }

  const Op* branch(const Op* op) {
    const Plane condition = operands_.input(op->c);
    if (condition.fact.is_number())
      return jump(op, target_of(op, condition.fact.number % 2 != 0 ? op->a : op->b));
    const bool is_taken = static_cast<std::int32_t>(op->hint) >= 0;
    test(condition, is_taken);
    line_.jump_if(Condition::NotEqual, exit_through(op));
    return jump(op, target_of(op, is_taken ? op->a : op->b));
  }

  const Op* repeat(const Op* op) {
    const Op* head = target_of(op, op->a);
    calls_.check_budget(line_, op - head, exit_through(op));
    calls_.spend(op - head);
    return go_on_at(line_, head);
  }

  const Op* call(const Op* op) {
    const auto& detail = detail_of<CallDetail>(op);
    if (!calls_.can_follow(*detail.callee) || detail.arguments.size() > most_planes)
      return leave_through(line_, op);
    calls_.check_room(line_, *detail.callee, exit_through(op));
    const Operands caller = operands_;
    calls_.enter(*detail.callee, op);
    operands_.frame_offset = calls_.offset();
    for (unsigned plane = 0; plane < detail.arguments.size(); ++plane)
      operands_.set(0, plane, caller.input(detail.arguments[plane]));
    return detail.callee->ops.data();
  }

  const Op* return_from(const Op* op) {
    if (calls_.depth() == 0 || op->number + op->c > most_planes) return leave_through(line_, op);
    const Op* call = calls_.call();
    const Operands callee = operands_;
    calls_.leave();
    operands_.frame_offset = calls_.offset();
    for (unsigned plane = 0; plane < op->number; ++plane)
      operands_.set(call->result, plane, callee.input(op->a, plane));
    for (unsigned plane = 0; plane < std::min(op->c, call->c); ++plane)
      operands_.set(call->b, plane, callee.input(op->b, plane));
    return call + 1;
  }

  // A variable of one of the trace's frames that an access is known to stay inside.
  struct Target {
    Memory place;
    unsigned shift;
    const Array* array;
  };

  std::optional<Target> resolve(Operand pointer, Operand origin, std::uint64_t addend, std::uint64_t size,
                                unsigned alignment) {
    const Fact low = operands_.input(pointer).fact;
    const Fact made_from = operands_.input(origin).fact;
    if (!low.is(Fact::Kind::Address) || !made_from.is(Fact::Kind::Origin) ||
        operands_.input(pointer, 1).fact != Fact::of(abi::private_space >> 32))
      return std::nullopt;
    const unsigned depth = made_from.number / depth_origin;
    if (depth > calls_.depth()) return std::nullopt;
    const Array& array = code_.arrays[made_from.number % depth_origin];
    const Allocation extent{array.extent.begin - abi::private_space + calls_.offset(depth),
                            array.extent.size};
    const std::uint64_t offset = low.number + addend;
    if (extent.begin + extent.size > calls_.top() || !extent.contains(offset, size) ||
        offset % alignment != 0)
      return std::nullopt;
    return Target{{frame_register, static_cast<std::int64_t>(offset / 4 * 4 * code_.width)},
                  static_cast<unsigned>(offset % 4 * 8),
                  &array};
  }

  void copy_planes(Memory to, Memory from, std::uint64_t count) {
    for (unsigned plane = 0; plane < count; ++plane)
      planes_.copy(planes_.next(to, plane), planes_.input(planes_.next(from, plane)));
  }

  bool load_pointer(const Op* op, Memory from) {
    const Plane low = planes_.input(from);
    const Plane seal = planes_.input(planes_.next(kept_for(from)));
    if (seal.fact != low.fact.sealed()) {
      if (op->has_looked_up_origin) return false;
      planes_.test_active([&](unsigned chunk) {
        const Vector both = planes_.apply(vpxor, planes_.read(low, chunk), planes_.read(seal, chunk));
        return planes_.apply(vpxor, both, planes_.seal());
      });
      line_.jump_if(Condition::NotEqual, exit_through(op));
      planes_.learn({seal.place, low.fact.sealed()});
    }
    copy_planes(operands_.place(op->result), from, 2);
    copy_planes(operands_.place(op->result, 2), kept_for(from), 1);
    return true;
  }

  bool store_pointer(const Op* op, Memory to) {
    planes_.copy(kept_for(to), operands_.input(op->other_origin));
    planes_.copy_sealed(planes_.next(kept_for(to)), operands_.input(op->b));
    return store(op, {to, 0, nullptr}, 8);
  }

  bool load(const Op* op, const Target& from, unsigned size) {
    size < 4
        ? extract_field(planes_, operands_.place(op->result), planes_.input(from.place), from.shift, 8 * size)
        : copy_planes(operands_.place(op->result), from.place, size / 4);
    return true;
  }

  bool store(const Op* op, const Target& to, unsigned size) {
    if (size < 4) insert_field(planes_, to.place, operands_.input(op->b), to.shift, 8 * size);
    for (unsigned plane = 0; plane < size / 4; ++plane)
      planes_.copy(planes_.next(to.place, plane), operands_.input(op->b, plane));
    return true;
  }

  bool copy_memory(const Op* op) {
    const Fact size = operands_.input(op->c).fact;
    if (!size.is_number() || operands_.input(op->c, 1).fact != Fact::of(0) || size.number % 4 != 0 ||
        size.number / 4 > most_planes)
      return false;
    const std::optional<Target> to = resolve(op->a, op->origin, 0, size.number, 4);
    const std::optional<Target> from = resolve(op->b, op->other_origin, 0, size.number, 4);
    if (!to || !from) return false;
    copy_planes(to->place, from->place, size.number / 4);
    if (from->array->may_hold_pointers)
      copy_planes(kept_for(to->place), kept_for(from->place), size.number / 4);
    return true;
  }

  bool access_through_pointer(const Op* op, const Meaning& meaning) {
    const std::optional<Target> target =
        resolve(op->a, op->origin, op->number, meaning.size, std::min(meaning.size, 4u));
    if (!target) return false;
    if (meaning.form == Form::LoadPointerThrough) return load_pointer(op, target->place);
    if (meaning.form == Form::StorePointerThrough) return store_pointer(op, target->place);
    return meaning.form == Form::Load ? load(op, *target, meaning.size) : store(op, *target, meaning.size);
  }

  // False if the operation's handler must be called.
  bool compile_access(const Op* op, const Meaning& meaning) {
    switch (meaning.form) {
      case Form::VariableOrigin:
        operands_.set(op->result, 0,
                      Plane::of({Fact::Kind::Origin, false,
                                 static_cast<Origin>(op->number) + calls_.depth() * depth_origin}));
        return true;
      case Form::LoadPointer:
        return load_pointer(op, operands_.place(op->a));
      case Form::StorePointer:
        return store_pointer(op, operands_.place(op->result));
      case Form::CopyOrigins:
        if (op->number > most_planes) return false;
        copy_planes(kept_for(operands_.place(op->result)), kept_for(operands_.place(op->a)), op->number);
        return true;
      case Form::CopyMemory:
        return copy_memory(op);
      case Form::Load:
      case Form::Store:
      case Form::LoadPointerThrough:
      case Form::StorePointerThrough:
        return access_through_pointer(op, meaning);
      default:
        return false;
    }
  }

  Traces::Room& room_;
  const Code& code_;
  const Sites& sites_;
  const Op* first_;
  bool has_all_lanes_;
  Assembler line_;
  Assembler exits_;
  const std::uint8_t* start_;
  const std::uint8_t* loop_start_ = nullptr;
  Planes planes_;
  Operands operands_;
  Calls calls_;
};

}  // namespace
}  // namespace trace

const void* compile_trace(Traces::Room& room, const Machine& machine, const Op* first) {
  return trace::Compiler(room, machine, first).compile();
}

}  // namespace lanedb::engine
