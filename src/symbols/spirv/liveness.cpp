#include "symbols/spirv/liveness.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "symbols/spirv/expression.h"
#include "symbols/spirv/unwritten.h"

namespace lanedb::spirv {
namespace {

bool is_same(const Fragment& first, const Fragment& second) {
  return first.offset == second.offset && first.bits == second.bits &&
         std::equal(first.program.begin(), first.program.end(), second.program.begin(), second.program.end(),
                    [](const Operation& x, const Operation& y) { return x.op == y.op && x.a == y.a; });
}

// Variables, parameters and constants have their value for the whole call.
bool is_always_available(const Module& module, const Body& body, Id id) {
  const std::optional<Instruction> definition = module.find(id);
  return definition && (definition->opcode() == Opcode::OpVariable || !body.block_at(definition->offset()));
}

LocationProgram only_parts(const LocationProgram& whole, const std::vector<ByteRun>& parts,
                           std::uint64_t variable_bits) {
  LocationProgram program;
  std::uint64_t covered = 0;
  for (const ByteRun part : parts) {
    if (part.begin > covered) program.push_back({Op::Piece, 8 * (part.begin - covered)});
    program.insert(program.end(), whole.begin(), whole.end());
    program.insert(program.end(),
                   {{Op::Constant, part.begin}, {Op::Add}, {Op::Piece, 8 * (part.end - part.begin)}});
    covered = part.end;
  }
  if (covered > 0 && 8 * covered < variable_bits) program.push_back({Op::Piece, variable_bits - 8 * covered});
  return program;
}

class Flow {
 public:
  Flow(const Module& module, const Body& body, std::uint64_t variable_bits)
      : module_(module), body_(body), variable_bits_(variable_bits), changes_(body.blocks.size()) {}

  void add(const Body::Binding& binding, Fragment fragment) {
    if (!fragment.program.empty() && !is_available(binding)) fragment.program.clear();
    const auto same = std::find_if(fragments_.begin(), fragments_.end(),
                                   [&](const Fragment& other) { return is_same(fragment, other); });
    changes_[binding.block].push_back({binding.address, static_cast<std::size_t>(same - fragments_.begin())});
    if (same == fragments_.end()) fragments_.push_back(std::move(fragment));
  }

  Location solve() const {
    const std::vector<std::optional<State>> starts = states_at_block_starts();
    Location location;
    for (std::size_t block = 0; block < starts.size(); ++block) {
      State state = starts[block].value_or(State());
      FileAddress from = body_.blocks[block].range.begin;
      const auto emit_up_to = [&](FileAddress to) {
        if (from < to && !state.empty()) location.entries.push_back({{from, to}, program_of(state)});
        from = to;
      };
      for (const Change& change : changes_[block]) {
        emit_up_to(change.address);
        apply(state, change.fragment);
      }
      emit_up_to(body_.blocks[block].range.end);
    }
    return location;
  }

 private:
  using State = std::vector<std::size_t>;  // the fragments that hold, in the order of their offsets
  struct Change {
    FileAddress address;
    std::size_t fragment;
  };

  // Optimisers move a value's definition and leave its bindings behind; the register then holds an older
  // value.
  bool is_available(const Body::Binding& binding) const {
    const Id id = binding.record.word(1);
    if (is_always_available(module_, body_, id)) return true;
    const Offset definition = module_.definition(id).offset();
    const std::size_t home = body_.block_at(definition).value_or(0);
    return home == binding.block ? FileAddress{definition} < binding.address : dominates(home, binding.block);
  }

  bool dominates(std::size_t dominator, std::size_t block) const {
    std::vector<bool> seen(body_.blocks.size());
    for (std::vector<std::size_t> pending{0}; !pending.empty();) {
      const std::size_t next = pending.back();
      pending.pop_back();
      if (next == dominator || seen[next]) continue;
      seen[next] = true;
      pending.insert(pending.end(), body_.blocks[next].successors.begin(),
                     body_.blocks[next].successors.end());
    }
    return !seen[block];
  }

  void apply(State& state, std::size_t index) const {
    const Fragment& added = fragments_[index];
    std::erase_if(state, [&](std::size_t other) {
      const Fragment& old = fragments_[other];
      return other == index ||
             (old.offset < added.offset + added.bits && added.offset < old.offset + old.bits);
    });
    if (added.program.empty()) return;
    state.insert(std::find_if(state.begin(), state.end(),
                              [&](std::size_t other) { return fragments_[other].offset > added.offset; }),
                 index);
  }

  // Absent for a block that cannot be reached.
  std::vector<std::optional<State>> states_at_block_starts() const {
    std::vector<std::optional<State>> starts(body_.blocks.size());
    starts[0].emplace();
    for (std::vector<std::size_t> pending{0}; !pending.empty();) {
      const std::size_t block = pending.back();
      pending.pop_back();
      State state = starts[block].value_or(State());
      for (const Change& change : changes_[block]) apply(state, change.fragment);
      const auto is_lost = [&](std::size_t fragment) {
        return std::find(state.begin(), state.end(), fragment) == state.end();
      };
      for (const std::size_t successor : body_.blocks[block].successors) {
        std::optional<State>& start = starts[successor];
        if (start && std::erase_if(*start, is_lost) == 0) continue;
        if (!start) start = state;
        pending.push_back(successor);
      }
    }
    return starts;
  }

  LocationProgram program_of(const State& state) const {
    if (fragments_[state[0]].bits == variable_bits_) return fragments_[state[0]].program;
    LocationProgram program;
    std::uint64_t covered = 0;
    for (const std::size_t index : state) {
      const Fragment& fragment = fragments_[index];
      if (fragment.offset > covered) program.push_back({Op::Piece, fragment.offset - covered});
      program.insert(program.end(), fragment.program.begin(), fragment.program.end());
      program.push_back({Op::Piece, fragment.bits});
      covered = fragment.offset + fragment.bits;
    }
    if (covered < variable_bits_) program.push_back({Op::Piece, variable_bits_ - covered});
    return program;
  }

  const Module& module_;
  const Body& body_;
  std::uint64_t variable_bits_;
  std::vector<Fragment> fragments_;           // all different
  std::vector<std::vector<Change>> changes_;  // by block
};

}  // namespace

Location locate_variable(const Module& module, const Body& body, std::span<const Body::Binding> bindings,
                         const Variable& variable) {
  const std::uint64_t variable_bits = 8 * variable.type->size();
  Flow flow(module, body, variable_bits);
  std::optional<Fragment> home;
  Id memory = 0;
  bool stays_home = true;
  for (const Body::Binding& binding : bindings) {
    const Fragment fragment = lower_binding(module, binding.record, variable_bits);
    const bool declares = binding.record.tag() == Tag::Declare;
    if (declares && fragment.program.empty()) continue;  // its memory is gone, and any values take over
    memory = without_casts(module, binding.record.word(1));
    stays_home &= declares && fragment.bits == variable_bits && (!home || is_same(*home, fragment)) &&
                  is_always_available(module, body, memory);
    home = fragment;
    flow.add(binding, fragment);
  }
  if (!home) return {};
  if (!stays_home) return flow.solve();
  const bool may_lack_stores = body.is_optimized && home->program.size() == 1;
  const auto parts = may_lack_stores ? written_parts(module, body, memory) : std::nullopt;
  Location location{{}, parts ? only_parts(home->program, *parts, variable_bits) : home->program};
  // Until the prologue has stored a parameter, its memory holds what an earlier call left there.
  if (const FileAddress declared = bindings[0].address;
      variable.is_parameter && declared <= body.prologue_end)
    return {{{{declared, body.blocks.back().range.end}, location.otherwise}}, {}};
  return location;
}

}  // namespace lanedb::spirv
