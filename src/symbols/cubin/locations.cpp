#include "symbols/cubin/locations.h"

#include <algorithm>
#include <set>
#include <string>
#include <utility>

#include "symbols/cubin/assignments.h"
#include "symbols/dwarf/die.h"
#include "symbols/dwarf/dwarf_info.h"
#include "symbols/module.h"
#include "symbols/type.h"

namespace lanedb::cubin {
namespace {

constexpr std::uint64_t kLocalClass = 6;
constexpr std::uint64_t kParameterClass = 7;
constexpr std::uint64_t kSharedClass = 8;
constexpr std::uint64_t kWordBits = 32;
constexpr unsigned kMostWords = 4;

bool names_register(const Operation& operation) {
  return operation.op == Op::InRegister || operation.op == Op::RegisterValue;
}

bool uses_registers(const LocationProgram& program) {
  return std::any_of(program.begin(), program.end(), names_register);
}

bool is_spilled(Register home) {
  return class_of(home) == RegisterClass::Spilled || class_of(home) == RegisterClass::SpilledInFrame;
}

// One program with its PTX registers replaced, for each stretch of code in which they do not move.
class Translation {
 public:
  Translation(const Cubin& cubin, const Code& function, const LocationProgram& program, std::uint64_t size)
      : program_(program), bits_(size * 8) {
    for (const Operation& operation : program) {
      if (!names_register(operation)) continue;
      for (const Residence& residence : cubin.residences(function, ptx_name(operation.a)))
        residences_.push_back(&residence);
      if (operation.op == Op::InRegister || !cubin.flow_of(function)) continue;
      for (const Residence& residence : cubin.traces(function, ptx_name(operation.a)))
        residences_.push_back(&residence);
    }
  }

  void add_entries(FileRange range, Location& location) {
    std::set<Pc> borders = {raw(range.begin), raw(range.end)};
    for (const Residence* residence : residences_) {
      for (const Pc pc : {residence->range.begin, residence->range.end})
        if (range.contains(FileAddress{pc})) borders.insert(pc);
    }
    for (auto begin = borders.begin(), end = std::next(begin); end != borders.end(); begin = end++)
      location.entries.push_back({{FileAddress{*begin}, FileAddress{*end}}, at(*begin)});
  }

  LocationProgram at(Pc pc) {
    pc_ = pc;
    result_.clear();
    for (std::size_t i = 0; i < program_.size(); ++i) {
      const Operation& operation = program_[i];
      if (operation.op == Op::Jump || operation.op == Op::JumpIf) return {};
      if (operation.op == Op::InRegister) {
        const bool is_piece = i + 1 < program_.size() && program_[i + 1].op == Op::Piece;
        if (is_piece && program_[i + 1].b != 0) return {};
        add_pieces(ptx_name(operation.a), is_piece ? program_[++i].a : bits_);
      } else if (operation.op == Op::RegisterValue) {
        add_value(ptx_name(operation.a), operation.b);
      } else {
        result_.push_back(operation);
      }
    }
    return result_;
  }

 private:
  // Of several copies, the one that lasts longest is the one that the program goes on to use.
  std::optional<Register> home_of(std::string_view name, unsigned word) const {
    const auto rank = [](const Residence* one) { return std::pair(one->range.end, is_spilled(one->home)); };
    const Residence* best = nullptr;
    for (const Residence* residence : residences_) {
      if (residence->name == name && residence->word == word && residence->range.contains(pc_) &&
          (!best || rank(residence) > rank(best)))
        best = residence;
    }
    return best ? std::optional(best->home) : std::nullopt;
  }

  void emit(Op op, std::uint64_t a = 0, std::uint64_t b = 0) { result_.push_back({op, a, b}); }

  void add_spill_address(Register home) {
    if (class_of(home) == RegisterClass::Spilled) {
      emit(Op::Constant, number_of(home));
    } else {
      emit(Op::RegisterValue, raw(register_id(RegisterClass::General, number_of(home) >> 16)),
           number_of(home) & 0xffff);
    }
    emit(Op::InSpace, raw(Space::Private));
  }

  void add_pieces(const std::string& name, std::uint64_t bits) {
    for (unsigned word = 0; word < kMostWords && bits > 0; ++word) {
      const std::optional<Register> home = home_of(name, word);
      const bool is_uniform = home && class_of(*home) == RegisterClass::UniformHalf;
      const bool is_half = is_uniform || (home && class_of(*home) == RegisterClass::Half);
      const std::uint64_t size =
          std::min(bits, is_half || name.starts_with("%rs") ? kWordBits / 2 : kWordBits);
      if (is_half) {
        emit(Op::InRegister, raw(register_id(is_uniform ? RegisterClass::Uniform : RegisterClass::General,
                                             number_of(*home) / 2)));
      } else if (home && is_spilled(*home)) {
        add_spill_address(*home);
      } else if (home) {
        emit(Op::InRegister, raw(*home));
      }
      emit(Op::Piece, size, is_half ? number_of(*home) % 2 * kWordBits / 2 : 0);
      bits -= size;
    }
    if (bits > 0) emit(Op::Piece, bits);
  }

  void add_word(std::optional<Register> home) {
    if (home && is_spilled(*home)) {
      add_spill_address(*home);
      emit(Op::Load, kWordBits / 8);
    } else if (home &&
               (class_of(*home) == RegisterClass::General || class_of(*home) == RegisterClass::Uniform)) {
      emit(Op::RegisterValue, raw(*home));
    } else {
      emit(Op::Unknown);
    }
  }

  void add_value(const std::string& name, std::uint64_t offset) {
    add_word(home_of(name, 0));
    if (name.starts_with("%rd") || name.starts_with("%fd") || name.starts_with("%SP")) {
      add_word(home_of(name, 1));
      emit(Op::Constant, kWordBits);
      emit(Op::ShiftLeft);
      emit(Op::Or);
    }
    emit(Op::Constant, offset);
    emit(Op::Add);
  }

  const LocationProgram& program_;
  std::uint64_t bits_;
  std::vector<const Residence*> residences_;
  Pc pc_ = 0;
  LocationProgram result_;
};

// Shared and parameter variables are given as if their offsets, which may be 0, were addresses.
void place_in_space(const dwarf::Die& variable, LocationProgram& program) {
  const std::uint64_t address_class = variable[DW_AT_address_class].number().value_or(0);
  const ByteView expression = variable.own(DW_AT_location).block().value_or(ByteView{});
  if (program.empty() || expression.empty() || expression.front() != DW_OP_addr) return;
  if (address_class == kLocalClass) program.clear();
  if (address_class != kParameterClass && address_class != kSharedClass) return;
  program.front() = {Op::Constant, load<std::uint64_t>(expression.subspan(1))};
  program.insert(program.begin() + 1,
                 {Op::InSpace, raw(address_class == kSharedClass ? Space::Local : Space::Parameter)});
}

std::uint64_t ptx_number(std::string_view name) {
  std::uint64_t number = 0;
  for (const char letter : name) number = number << 8 | static_cast<unsigned char>(letter);
  return number;
}

bool has_value(std::span<const Residence> residences, std::uint64_t size, Pc pc) {
  unsigned words = 0;
  for (const Residence& residence : residences)
    if (residence.word < kMostWords && residence.range.contains(pc)) words |= 1U << residence.word;
  return (words & 1) != 0 && (size <= 4 || (words & 2) != 0);
}

// The instructions that store to each word of the frame.
std::map<Register, std::vector<Pc>> find_spill_stores(const Cubin& cubin, const Code& function) {
  std::map<Register, std::vector<Pc>> stores;
  for (Pc pc = function.range.begin; pc < function.range.end; pc += kInstructionSize) {
    const std::optional<Sass::Access> store = cubin.instruction_at(pc)->local_store();
    for (std::uint32_t byte = 0; store && byte < store->size; byte += 4)
      stores[register_id(RegisterClass::SpilledInFrame,
                         store->base << 16 | ((store->offset + byte) & 0xffff))]
          .push_back(pc);
  }
  return stores;
}

// The load of a kernel's parameter that has this offset.
std::optional<Assignment> load_at(const Cubin& cubin, const Code& kernel, std::uint64_t offset) {
  for (unsigned ordinal = 0; ordinal < cubin.ptx_of(kernel)->parameter_count(); ++ordinal) {
    if (const auto place = cubin.parameter_of(kernel, ordinal); place && place->offset == offset)
      return cubin.flow_of(kernel)->load_of_parameter(ordinal);
  }
  return std::nullopt;
}

// A variable with one note has no list.
std::optional<std::vector<Assignment>> notes_of(const Cubin& cubin, const Code& function,
                                                const Location& location, std::uint64_t size) {
  const Flow& flow = *cubin.flow_of(function);
  if (!location.entries.empty()) return flow.notes_in(location, size);
  const LocationProgram& program = location.otherwise;
  if (program.size() == 2 && program[1].op == Op::InSpace && program[1].a == raw(Space::Parameter)) {
    const std::optional<Assignment> load = load_at(cubin, function, program[0].a);
    return load ? std::optional(std::vector{*load}) : std::nullopt;
  }
  const std::optional<HolderId> only = flow.holder_in(program, size);
  if (!only || flow.writers(*only).size() != 1) return std::nullopt;
  return std::vector{Assignment{flow.writers(*only).front(), true, only}};
}

// The compiler lists its notes of assignments in the order of their addresses, and lets each hold up to the
// next, as if the code had no branches. This lists how far each really holds.
std::vector<Location::Entry> list_entries(const Followed& followed, std::uint64_t size) {
  const Storage& storage = followed.storage;
  std::vector<Location::Entry> entries;
  std::optional<Storage::Choice> last;
  followed.whereabouts.for_each([&](PcRange code, const Holders& holders) {
    for (Pc pc = code.begin; pc < code.end && !holders.empty(); pc += kInstructionSize) {
      const std::optional<Storage::Choice> chosen = storage.choose(holders, size, pc);
      if (!chosen) continue;
      if (std::exchange(last, chosen) != chosen || entries.back().range.end != FileAddress{pc})
        entries.push_back({{FileAddress{pc}}, storage.describe(*chosen)});
      entries.back().range.end = FileAddress{pc + kInstructionSize};
    }
  });
  return entries;
}

}  // namespace

// The map goes on naming a spill slot after the value's last use, though another value may have it by then.
bool Storage::is_in_lent_slot(HolderId id, Pc pc) const {
  for (const Residence& one : cubin.residences(function, cubin.flow_of(function)->holder(id).name)) {
    if (!is_spilled(one.home) || !one.range.contains(pc) || is_needed(id, pc)) continue;
    if (spill_stores.empty()) spill_stores = find_spill_stores(cubin, function);
    // It is believed if it begins at the slot's only store.
    const std::vector<Pc>& stores = spill_stores[one.home];
    if (stores.size() != 1 || one.range.begin - stores.front() > 2 * kInstructionSize) return true;
  }
  return false;
}

bool Storage::is_needed(HolderId id, Pc pc) const {
  const Flow& flow = *cubin.flow_of(function);
  const std::optional<std::size_t> step = flow.step_at(pc);
  return flow.holder(id).kind == Holder::Kind::Slot || (step && flow.is_live(id, *step, false));
}

std::optional<Storage::Choice> Storage::choose(const Holders& holders, std::uint64_t size, Pc pc) const {
  const Flow& flow = *cubin.flow_of(function);
  std::optional<std::pair<int, HolderId>> best;
  for (const HolderId id : holders) {
    const Holder& holder = flow.holder(id);
    const bool is_register = holder.kind == Holder::Kind::Register;
    const int rank = own.contains(id) ? (holder.kind == Holder::Kind::Constant ? 2
                                         : is_needed(id, pc)                   ? 0
                                                                               : 1)
                     : is_register    ? 4
                                      : 3;
    if ((best && best->first <= rank) || holder.size < size || (holder.kind == Holder::Kind::Slot && !depot))
      continue;
    if (holder.kind == Holder::Kind::Parameter && !cubin.parameter_of(function, holder.number)) continue;
    if (holder.kind != Holder::Kind::Register ||
        (has_value(cubin.residences(function, holder.name), holder.size, pc) && !is_in_lent_slot(id, pc)))
      best = {rank, id};
  }
  if (best) return Choice{best->second, own.contains(best->second)};
  for (const HolderId id : holders) {
    const Holder& holder = flow.holder(id);
    if (holder.kind == Holder::Kind::Register && holder.size >= std::max<std::uint64_t>(size, 4) &&
        has_value(cubin.traces(function, holder.name), holder.size, pc) && !is_in_lent_slot(id, pc))
      return Choice{id, false};
  }
  return std::nullopt;
}

LocationProgram Storage::describe(Choice choice) const {
  const Holder& holder = cubin.flow_of(function)->holder(choice.id);
  LocationProgram program;
  if (holder.kind == Holder::Kind::Constant) return {{Op::Constant, holder.number}, {Op::StackValue}};
  if (holder.kind == Holder::Kind::Register) {
    // A narrow register cannot be read as a number.
    if (choice.is_assignable || holder.size < 4) return {{Op::InRegister, ptx_number(holder.name)}};
    return {{Op::RegisterValue, ptx_number(holder.name)}, {Op::StackValue}};
  }
  if (holder.kind == Holder::Kind::Slot) {
    program = {{Op::FrameBase, *depot + holder.number}};
    if (choice.is_assignable) return program;
  } else {
    program = {{Op::Constant, cubin.parameter_of(function, holder.number)->offset},
               {Op::InSpace, raw(Space::Parameter)}};
  }
  program.insert(program.end(), {{Op::Load, holder.size}, {Op::StackValue}});
  return program;
}

LocationProgram Storage::place(const Holders& holders, std::uint64_t size, Pc pc) const {
  const std::optional<Storage::Choice> chosen = choose(holders, size, pc);
  if (!chosen) return {};
  const LocationProgram program = describe(*chosen);
  return Translation(cubin, function, program, size).at(pc);
}

std::vector<Followed::Home> Followed::homes(Pc pc, std::uint64_t size) const {
  const Flow& flow = *storage.cubin.flow_of(storage.function);
  std::vector<Home> all;
  bool is_constant = false;
  bool is_read = false;
  for (const HolderId id : whereabouts.at(pc)) {
    const Holder& holder = flow.holder(id);
    is_constant = is_constant || holder.kind == Holder::Kind::Constant;
    if (!storage.own.contains(id) ||
        (holder.kind != Holder::Kind::Register && holder.kind != Holder::Kind::Slot))
      continue;
    // A narrow number may be noted in a widened copy, which only one of its uses reads.
    if (size < 4 && holder.size >= 4) return {};
    const bool is_there = storage.choose({id}, holder.size, pc) == Storage::Choice{id, true};
    if (is_there) all.push_back({storage.place({id}, holder.size, pc), holder.size});
    if (!storage.is_needed(id, pc)) continue;
    if (!is_there) return {};
    is_read = true;
  }
  // A constant has been built into the instructions that use it.
  return is_constant && !is_read ? std::vector<Home>{} : all;
}

std::optional<Followed> follow(const Cubin& cubin, const Code& function, const Description& description) {
  const Variable* variable = description.variable;
  const Flow* flow = variable && variable->type->size() <= 8 ? cubin.flow_of(function) : nullptr;
  std::optional<std::vector<Assignment>> notes =
      flow ? notes_of(cubin, function, description.location, variable->type->size()) : std::nullopt;
  if (!notes) return std::nullopt;
  const History history = find_history(*flow, std::move(*notes), *variable);
  Storage storage{cubin, function, history.own};
  Whereabouts whereabouts{*flow, history.assignments, Whereabouts::Scope::Registers, history.own};
  return Followed{std::move(storage), std::move(whereabouts)};
}

const Cubin* cubin_of(const Module& module) {
  const auto* info = module.kind() == ModuleKind::Device
                         ? dynamic_cast<const dwarf::DwarfInfo*>(module.debug_info())
                         : nullptr;
  return info ? info->cubin() : nullptr;
}

LocationProgram place_first_argument(const Module& module, Pc pc) {
  const Cubin* cubin = cubin_of(module);
  const Code* function = cubin ? cubin->function_at(pc) : nullptr;
  const Flow* flow = function ? cubin->flow_of(*function) : nullptr;
  const std::optional<Assignment> load = flow ? flow->load_of_parameter(0) : std::nullopt;
  if (!load) return {};
  return Storage{*cubin, *function}.place(Whereabouts(*flow, {*load}, Whereabouts::Scope::Registers).at(pc),
                                          8, pc);
}

Location place_variable(const Cubin& cubin, const dwarf::Die& variable, Location location, std::uint64_t size,
                        Pc owner, const Variable* described) {
  place_in_space(variable, location.otherwise);
  const Code* home = cubin.function_at(owner);
  if (home) {
    const Description description{location, variable.tag() == DW_TAG_formal_parameter, described};
    cubin.descriptions(*home).emplace(variable.name(), description);
    const bool moves = !location.entries.empty() || uses_registers(location.otherwise);
    if (const std::optional<Followed> followed = moves ? follow(cubin, *home, description) : std::nullopt)
      location = {list_entries(*followed, size)};
  }
  if (uses_registers(location.otherwise)) {
    if (home)
      location.entries.push_back(
          {{FileAddress{home->range.begin}, FileAddress{home->range.end}}, location.otherwise});
    location.otherwise.clear();
  }
  Location placed{{}, std::move(location.otherwise)};
  for (const Location::Entry& entry : location.entries) {
    if (const Code* function = cubin.function_at(raw(entry.range.begin)))
      Translation(cubin, *function, entry.program, size).add_entries(entry.range, placed);
  }
  return placed;
}

}  // namespace lanedb::cubin
