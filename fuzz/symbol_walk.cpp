#include "fuzz/symbol_walk.h"

#include "fuzz/target.h"
#include "stack/machine.h"
#include "values/format.h"

namespace lanedb::fuzz {
namespace {

class World final : public MachineEnvironment {
 public:
  Bytes read_memory(Address address, std::size_t size) const override {
    return Bytes(size, static_cast<std::uint8_t>(address.offset));
  }
  std::optional<Bytes> read_register(Register id) const override {
    return raw(id) < 33 ? std::optional(Bytes(raw(id) < 17 ? 8 : 16, static_cast<std::uint8_t>(raw(id) << 6)))
                        : std::nullopt;
  }
  std::uint64_t bias() const override { return 0x1000; }
  std::optional<Address> cfa() const override { return generic_address(0x7000); }
  std::optional<Address> frame_address(std::uint64_t offset) const override {
    return generic_address(offset);
  }
  std::optional<Address> thread_local_address(std::uint64_t offset) const override {
    return frame_address(offset);
  }
  std::optional<MachineValue> entry_value(const Operation&) const override { return MachineValue{5}; }
};

void read_variable(const Variable& variable) {
  type_name(*variable.type);
  run_location(variable.location().otherwise);
  for (const Location::Entry& entry : variable.location().entries) run_location(entry.program);
}

void read_scope(const Scope& scope) {
  for (const Variable* variable : scope.variables()) read_variable(*variable);
  scope.types();
  scope.imports();
  for (const Scope* child : scope.children) read_scope(*child);
}

void read_entry(const Unit& unit, const NameEntry& entry) {
  if (entry.kind == NameKind::Function) {
    const Function* function = unit.function(entry);
    if (function == nullptr) return;
    function->signature();
    unit.function_at(function->entry);
    unit.lines().find(function->entry);
    if (function->scope() != nullptr) read_scope(*function->scope());
  } else if (entry.kind == NameKind::InlinedCall) {
    unit.inlined_call(entry);
  } else if (entry.kind == NameKind::Variable) {
    if (const Variable* variable = unit.variable(entry)) read_variable(*variable);
  } else if (entry.kind == NameKind::Type) {
    if (const Type* type = unit.type(entry)) describe_type(*type, {.offsets = true});
  }
}

}  // namespace

void run_location(const LocationProgram& program) {
  std::size_t begin = 0;
  for (std::size_t end = 0; end < program.size(); ++end) {
    if (program[end].op == Op::Piece) run_machine(program, std::exchange(begin, end + 1), end, World());
  }
  if (const std::optional<MachineValue> value = begin == 0 ? compute(program, World()) : std::nullopt)
    value->bytes();
}

void read_all(const DebugInfo& info) {
  for (const Unit* unit : info.units()) {
    unit->files();
    unit->imports();
    unit->is_optimized();
    for (const NameEntry& entry : unit->names()) attempt([&] { read_entry(*unit, entry); });
  }
}

}  // namespace lanedb::fuzz
