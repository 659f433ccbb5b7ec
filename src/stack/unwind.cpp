#include "stack/unwind.h"

#include <algorithm>

#include "arch/architecture.h"
#include "base/error.h"
#include "stack/machine.h"

namespace lanedb {
namespace {

using Kind = RegisterHome::Kind;

class UnwindEnvironment final : public MachineEnvironment {
 public:
  explicit UnwindEnvironment(const Activation& activation) : activation_(activation) {}

  Bytes read_memory(Address address, std::size_t size) const override {
    return read_exactly(activation_.target(), activation_.lane(), address, size);
  }
  std::optional<Bytes> read_register(Register id) const override { return activation_.read_register(id); }
  std::uint64_t bias() const override { return activation_.place().module->image().bias; }

 private:
  const Activation& activation_;
};

std::optional<std::uint64_t> run(const LocationProgram& program, const Activation& activation,
                                 std::optional<MachineValue> initial = {}) {
  try {
    const std::optional<MachineValue> value = compute(program, UnwindEnvironment(activation), initial);
    return value ? std::optional(value->word()) : std::nullopt;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::Memory) throw;
    return std::nullopt;
  }
}

RegisterHome apply(const RegisterRule& rule, Register id, const Activation& callee) {
  const std::uint64_t cfa = callee.cfa->offset;
  switch (rule.kind) {
    case RegisterRule::Kind::Undefined:
      return {};
    case RegisterRule::Kind::Same:
      return callee.home_of(id);
    case RegisterRule::Kind::InRegister:
      return callee.home_of(rule.other);
    case RegisterRule::Kind::SavedAtOffset:
      return {Kind::Saved, cfa + rule.offset};
    case RegisterRule::Kind::IsOffset:
      return {Kind::Known, cfa + rule.offset};
    default:
      const std::optional<std::uint64_t> value = run(rule.program, callee, MachineValue{cfa});
      if (!value) return {};
      return {rule.kind == RegisterRule::Kind::IsProgram ? Kind::Known : Kind::Saved, *value};
  }
}

Activation::Homes homes_in_caller(const Activation& callee, const UnwindRow& row) {
  const Architecture& architecture = callee.target().architecture();
  Activation::Homes homes;
  const auto add = [&](Register id, RegisterHome home) {
    if (std::none_of(homes.begin(), homes.end(), [&](const auto& entry) { return entry.first == id; }))
      homes.emplace_back(id, home);
  };
  const auto return_address = row.rules.find(row.return_address);
  add(architecture.pc_register(), apply(return_address->second, row.return_address, callee));
  for (const auto& [id, rule] : row.rules) add(id, apply(rule, id, callee));
  if (const std::optional<Register> stack = architecture.stack_register())
    add(*stack, {Kind::Known, callee.cfa->offset});
  for (const auto& [id, home] : callee.homes())
    if (architecture.is_callee_saved(id)) add(id, home);
  return homes;
}

}  // namespace

Bytes read_exactly(Target& target, LaneRef lane, Address address, std::size_t size) {
  Bytes bytes(size);
  const std::size_t count = target.read(lane, address, bytes);
  if (count != size)
    throw Error(ErrorKind::Memory, "Cannot access memory at address {:#x}", address.offset + count);
  return bytes;
}

std::optional<UnwindRow> prepare_to_unwind(Activation& activation) {
  const CodePlace& place = activation.place();
  std::optional<UnwindRow> row = place.module ? place.module->unwind_row(place.pc) : std::nullopt;
  activation.function =
      place.function_entry().value_or(row ? place.module->loaded_at(row->function.begin) : 0);
  if (!row) row = guess_unwind_row(activation);
  if (!row) return row;
  activation.is_signal_frame = row->is_signal_frame;
  std::optional<std::uint64_t> cfa =
      row->cfa_program.empty() ? activation.read_word(row->cfa_register) : run(row->cfa_program, activation);
  if (!cfa) return std::nullopt;
  if (row->cfa_program.empty()) *cfa += row->cfa_offset;
  activation.cfa = generic_address(*cfa);
  activation.position = *cfa;
  return row;
}

Unwound unwind(const Activation& callee, const UnwindRow& row) {
  const auto rule = row.rules.find(row.return_address);
  if (rule == row.rules.end() || rule->second.kind == RegisterRule::Kind::Undefined) return {};
  Activation::Homes homes = homes_in_caller(callee, row);
  const RegisterHome home = homes.front().second;
  std::optional<Bytes> pc = bytes_of(home.value);
  if (home.kind == Kind::Live) pc = callee.target().read_register(callee.lane(), Register(home.value));
  if (home.kind == Kind::Lost || !pc) return {nullptr, "frame did not save the PC"};
  if (home.kind == Kind::Saved &&
      callee.target().read(callee.lane(), generic_address(home.value), *pc) != pc->size())
    return {nullptr, fmt::format("Cannot access memory at address {:#x}", home.value)};
  // A signal may well interrupt a call through a null pointer; any other PC of 0 marks the end.
  if (load<Pc>(*pc) == 0 && !row.is_signal_frame) return {};
  return {std::make_unique<Activation>(callee, load<Pc>(*pc), row.is_signal_frame, std::move(homes))};
}

}  // namespace lanedb
