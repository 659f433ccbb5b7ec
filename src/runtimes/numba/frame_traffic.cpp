#include "runtimes/numba/frame_traffic.h"

#include <algorithm>

#include "arch/x86_registers.h"

namespace lanedb::numba {
namespace {

using x86::Operand;

// A value, as far as one block can tell. Equal terms are equal values.
struct Term {
  enum class Kind { Unknown, Constant, Address, FirstArgument };

  Kind kind = Kind::Unknown;
  std::uint64_t number = 0;  // the constant, or what tells this unknown from others
  Place place;
  bool is_low_bit = false;  // of that unknown

  bool operator==(const Term&) const = default;
};

std::optional<Register> register_of(const Operand& operand) {
  if (operand.kind != Operand::Kind::Register) return std::nullopt;
  return operand.vector ? operand.vector : operand.base;
}

bool is_move(const x86::Operation& operation) {
  std::string_view name = operation.mnemonic;
  if (name.starts_with('v')) name.remove_prefix(1);
  const bool is_plain = name == "mov" || name == "movsd" || name == "movss" || name == "movq" ||
                        name == "movd" || name == "movaps" || name == "movups" || name == "movapd" ||
                        name == "movupd";
  return is_plain && operation.operands.size() == 2;
}

bool is_zeroing(const x86::Operation& operation) {
  const std::string_view name = operation.mnemonic;
  if (name.find("xor") == std::string_view::npos || operation.operands.size() < 2) return false;
  const std::size_t first = name.starts_with('v') && operation.operands.size() > 2 ? 1 : 0;
  const std::optional<Register> source = register_of(operation.operands[first]);
  return source && source == register_of(operation.operands[first + 1]);
}

bool is_bool_mask(const x86::Operation& operation) {
  const std::vector<Operand>& operands = operation.operands;
  return operation.mnemonic == "and" && register_of(operands[0]) && operands[0].size == 1 &&
         operands[1].kind == Operand::Kind::Immediate && operands[1].value == 1;
}

class BlockTracer {
 public:
  BlockTracer(FrameTraffic& traffic, bool has_frame_pointer)
      : traffic_(traffic), has_frame_pointer_(has_frame_pointer) {}

  // What is known at the end of one block still holds in a block that only it leads to.
  void trace(const CodeGraph& graph, std::size_t block) {
    block_ = block;
    if (block == 0) registers_[x86::kRdi] = {Term::Kind::FirstArgument};
    for (const Step& step : graph.blocks()[block].steps) run(step);
  }

 private:
  void run(const Step& step) {
    pc_ = step.pc;
    const x86::Operation& operation = step.operation;
    const std::vector<Operand>& operands = operation.operands;
    if (step.kind() == InstructionKind::Call) return call(step);
    if (step.kind() == InstructionKind::Return || operation.mnemonic == "nop") return;
    if (operation.mnemonic == "push") return move_stack(8);
    if (operation.mnemonic == "pop") {
      write(operands[0], unknown());
      return move_stack(-8);
    }
    if (!operands.empty() && operands[0].is_written && register_of(operands[0]) == x86::kRsp)
      return adjust_stack(operation);
    if (is_move(operation)) return write(operands[0], read(operands[1]));
    if (is_zeroing(operation)) return write(operands[0], {Term::Kind::Constant});
    if (is_bool_mask(operation) && read(operands[0]).kind == Term::Kind::Unknown)
      return write(operands[0], {Term::Kind::Unknown, read(operands[0]).number, {}, true});
    if (operation.mnemonic == "lea") {
      const std::optional<Place> place = place_of(operands[1]);
      if (place) traffic_.escapes.insert(*place);
      return write(operands[0], place ? Term{Term::Kind::Address, 0, *place} : unknown());
    }
    for (const Operand& operand : operands)
      if (operand.is_read && operand.kind == Operand::Kind::Memory) read(operand);
    for (const Operand& operand : operands)
      if (operand.is_written) write(operand, unknown());
  }

  struct Cell {
    std::int64_t size = 0;
    Term term;
  };

  Term unknown() { return {Term::Kind::Unknown, ++unknowns_}; }

  Term in_register(Register id) {
    if (id == x86::kRsp || (id == x86::kRbp && has_frame_pointer_)) return {Term::Kind::Address, 0, {id, 0}};
    return registers_.try_emplace(id, unknown()).first->second;
  }

  std::optional<Place> place_of(const Operand& operand) {
    if (operand.kind != Operand::Kind::Memory || !operand.base || operand.index || operand.is_irregular)
      return std::nullopt;
    const Term base = in_register(*operand.base);
    if (base.kind != Term::Kind::Address) return std::nullopt;
    return base.place + static_cast<std::int64_t>(operand.value);
  }

  void note(StackAccess access) {
    if (has_moved_ && access.extent.place.base == x86::kRsp) traffic_.moves_stack = true;
    traffic_.accesses[block_].push_back(std::move(access));
  }

  Term read(const Operand& operand) {
    if (operand.kind == Operand::Kind::Immediate) return {Term::Kind::Constant, operand.value};
    if (const std::optional<Register> id = register_of(operand)) return in_register(*id);
    const std::optional<Place> place = place_of(operand);
    if (!place) return unknown();
    note({pc_, {*place, operand.size}});
    const Cell& cell = memory_.try_emplace(*place, Cell{operand.size, unknown()}).first->second;
    return cell.size == operand.size ? cell.term : unknown();
  }

  void write(const Operand& operand, Term term) {
    if (term.kind == Term::Kind::Constant && operand.size < 8)
      term.number &= (std::uint64_t{1} << (8 * operand.size)) - 1;
    if (const std::optional<Register> id = register_of(operand)) registers_[*id] = term;
    const std::optional<Place> place = place_of(operand);
    if (!place) return;
    StackAccess access{pc_, {*place, operand.size}, true};
    constexpr std::int64_t kWidest = 64;
    for (auto cell = memory_.lower_bound(*place + -kWidest);
         cell != memory_.end() && cell->first < *place + operand.size;)
      cell = access.extent.overlaps({cell->first, cell->second.size}) ? memory_.erase(cell) : std::next(cell);
    if (term.kind == Term::Kind::Constant) access.constant = term.number;
    // Zeros are everywhere, and say nothing.
    if (!access.stores_zero())
      for (const auto& [other, cell] : memory_)
        if (cell.term.number == term.number && cell.size == operand.size && cell.term.kind == term.kind &&
            cell.term.place == term.place && (term.is_low_bit || !cell.term.is_low_bit))
          access.copies.push_back(other);
    if (access.stores_zero()) traffic_.cleared.insert(*place);
    access.is_low_bit = term.is_low_bit;
    access.stores_first_argument = term.kind == Term::Kind::FirstArgument;
    memory_[*place] = {operand.size, term};
    note(std::move(access));
  }

  void call(const Step& step) {
    if (const Term first = in_register(x86::kRdi); first.kind == Term::Kind::Address) {
      traffic_.first_arguments[step.next()] = first.place;
      traffic_.escapes.insert(first.place);
    }
    std::erase_if(registers_,
                  [](const auto& entry) { return !x86_64_architecture().is_callee_saved(entry.first); });
    // Numba clears an out-parameter before the call that fills it in.
    std::erase_if(memory_, [&](const auto& entry) {
      return entry.second.term == Term{Term::Kind::Constant} && traffic_.may_escape(entry.first);
    });
  }

  void adjust_stack(const x86::Operation& operation) {
    const bool is_known = operation.operands.size() > 1 &&
                          operation.operands[1].kind == Operand::Kind::Immediate &&
                          (operation.mnemonic == "sub" || operation.mnemonic == "add");
    if (!is_known)
      std::erase_if(registers_, [](const auto& entry) { return entry.second.kind == Term::Kind::Address; });
    move_stack(is_known ? static_cast<std::int32_t>(operation.operands[1].value) *
                              (operation.mnemonic == "sub" ? 1L : -1L)
                        : 0);
  }

  void move_stack(std::int64_t down) {
    for (auto& [id, term] : registers_)
      if (term.kind == Term::Kind::Address && term.place.base == x86::kRsp) term.place.offset += down;
    std::erase_if(memory_, [](const auto& entry) { return entry.first.base == x86::kRsp; });
    has_moved_ = block_ != 0 || !traffic_.accesses[0].empty();
  }

  FrameTraffic& traffic_;
  bool has_frame_pointer_;
  std::size_t block_ = 0;
  bool has_moved_ = false;
  Pc pc_ = 0;
  std::uint64_t unknowns_ = 0;
  std::map<Register, Term> registers_;
  std::map<Place, Cell> memory_;
};

}  // namespace

// The size of what an address leads to is not known, but spill slots lie below all that can have one.
bool FrameTraffic::may_escape(Place place) const {
  const auto after = escapes.upper_bound(place);
  return after != escapes.begin() && std::prev(after)->base == place.base;
}

bool FrameTraffic::changes_unseen(Place place) const {
  constexpr std::int64_t kLargestShared = 256;
  const auto nearest = escapes.lower_bound(place + (1 - kLargestShared));
  return nearest != escapes.end() && *nearest <= place && cleared.contains(place);
}

FrameTraffic trace_frame(const CodeGraph& graph, bool has_frame_pointer) {
  FrameTraffic traffic;
  traffic.accesses.resize(graph.blocks().size());
  std::map<std::size_t, BlockTracer> continued;
  for (const std::size_t block : graph.order()) {
    auto known = continued.extract(block);
    BlockTracer tracer = known ? std::move(known.mapped()) : BlockTracer(traffic, has_frame_pointer);
    tracer.trace(graph, block);
    for (const std::size_t next : graph.blocks()[block].successors)
      if (next != 0 && graph.blocks()[next].predecessors.size() == 1) continued.emplace(next, tracer);
  }
  return traffic;
}

}  // namespace lanedb::numba
