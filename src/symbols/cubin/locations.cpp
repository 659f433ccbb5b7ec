#include "symbols/cubin/locations.h"

#include <algorithm>
#include <set>
#include <string>

#include "symbols/dwarf/die.h"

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

// The register's number is its name, with the first character in the highest byte.
std::string ptx_name(std::uint64_t number) {
  std::string name;
  for (; number != 0; number >>= 8) name.insert(name.begin(), static_cast<char>(number & 0xff));
  return name;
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
      const std::string name = ptx_name(operation.a);
      for (const Residence& residence : cubin.residences(function))
        if (residence.name == name) residences_.push_back(&residence);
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

 private:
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

// Numba zeroes each variable before it assigns the arguments, and describes a parameter as that zero for a
// line or so too long.
void skip_initial_zero(const Cubin& cubin, std::vector<Location::Entry>& entries) {
  const Code* function = entries.size() > 1 ? cubin.function_at(raw(entries[0].range.begin)) : nullptr;
  const PtxFunction* ptx = function ? cubin.ptx_of(*function) : nullptr;
  const auto name = [&](std::size_t i) {
    const LocationProgram& program = entries[i].program;
    return program.size() == 1 && program[0].op == Op::InRegister ? ptx_name(program[0].a) : "";
  };
  if (ptx && ptx->holds_zero(name(0)) && ptx->holds_parameter(name(1)))
    entries[0].program = entries[1].program;
}

}  // namespace

Location place_variable(const Cubin& cubin, const dwarf::Die& variable, Location location, std::uint64_t size,
                        Pc owner) {
  place_in_space(variable, location.otherwise);
  if (variable.tag() == DW_TAG_formal_parameter) skip_initial_zero(cubin, location.entries);
  if (uses_registers(location.otherwise)) {
    if (const Code* function = cubin.function_at(owner))
      location.entries.push_back(
          {{FileAddress{function->range.begin}, FileAddress{function->range.end}}, location.otherwise});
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
