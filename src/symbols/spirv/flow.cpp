#include "symbols/spirv/flow.h"

#include <algorithm>

namespace lanedb::spirv {

bool is_always_available(const Module& module, const Body& body, Id id) {
  const std::optional<Instruction> definition = module.find(id);
  return definition && (definition->opcode() == Opcode::OpVariable || !body.block_at(definition->offset()));
}

void Flow::bind(const Body::Binding& binding, Fragment fragment) {
  if (!fragment.program.empty() && !is_available(binding)) fragment.program.clear();
  assign({binding.block, binding.address}, binding.record.word(0), std::move(fragment));
}

void Flow::assign(Point point, Id version, Fragment fragment, Id source) {
  add(point, {version, std::move(fragment), false}, source);
}

void Flow::wipe(Point point, Id version, Fragment remnant) {
  add(point, {version, std::move(remnant), true}, 0);
}

void Flow::add(Point point, Place place, Id source) {
  const auto same = std::find_if(places_.begin(), places_.end(), [&](const Place& other) {
    return other.version == place.version && other.is_remnant == place.is_remnant &&
           other.fragment == place.fragment;
  });
  changes_[point.block].push_back({point.address, static_cast<std::size_t>(same - places_.begin()), source});
  if (same == places_.end()) places_.push_back(std::move(place));
}

// Optimisers move a value's definition and leave its bindings behind; the register then holds an older value.
bool Flow::is_available(const Body::Binding& binding) const {
  const Id id = binding.record.word(1);
  if (is_always_available(module_, body_, id)) return true;
  const Offset definition = module_.definition(id).offset();
  const std::size_t home = body_.block_at(definition).value_or(0);
  return home == binding.block ? FileAddress{definition} < binding.address : dominates(home, binding.block);
}

bool Flow::dominates(std::size_t dominator, std::size_t block) const {
  std::vector<bool> seen(body_.blocks.size());
  for (std::vector<std::size_t> pending{0}; !pending.empty();) {
    const std::size_t next = pending.back();
    pending.pop_back();
    if (next == dominator || seen[next]) continue;
    seen[next] = true;
    pending.insert(pending.end(), body_.blocks[next].successors.begin(), body_.blocks[next].successors.end());
  }
  return !seen[block];
}

bool Flow::is_current(const State& state, Id version) const {
  return std::any_of(state.begin(), state.end(),
                     [&](std::size_t i) { return places_[i].version == version && !places_[i].is_remnant; });
}

void Flow::apply(State& state, const Change& change) const {
  const Place& added = places_[change.place];
  const Fragment& part = added.fragment;
  if (added.is_remnant && !is_current(state, added.version)) return;
  const bool keeps_value = added.is_remnant || is_current(state, change.source);
  std::erase_if(state, [&](std::size_t index) {
    const Place& old = places_[index];
    if (old.is_remnant || index == change.place) return true;
    if (old.version != added.version) return !keeps_value;
    return old.fragment.offset < part.offset + part.bits &&
           part.offset < old.fragment.offset + old.fragment.bits;
  });
  if (part.program.empty()) return;
  state.insert(std::find_if(state.begin(), state.end(),
                            [&](std::size_t i) { return places_[i].fragment.offset > part.offset; }),
               change.place);
}

// Absent for a block that cannot be reached.
std::vector<std::optional<Flow::State>> Flow::states_at_block_starts() const {
  std::vector<std::optional<State>> starts(body_.blocks.size());
  if (starts.empty()) return starts;
  starts[0].emplace();
  for (std::vector<std::size_t> pending{0}; !pending.empty();) {
    const std::size_t block = pending.back();
    pending.pop_back();
    State state = starts[block].value_or(State());
    for (const Change& change : changes_[block]) apply(state, change);
    const auto is_lost = [&](std::size_t place) {
      return std::find(state.begin(), state.end(), place) == state.end();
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

LocationProgram Flow::program_of(State state, Id version, std::uint64_t variable_bits) const {
  // A remnant would not follow the user's assignment to a version that is still in use.
  const bool is_shared = state.size() > 1;
  std::erase_if(state, [&](std::size_t i) {
    return places_[i].version != version || (is_shared && places_[i].is_remnant);
  });
  if (state.empty()) return {};
  if (places_[state[0]].fragment.bits == variable_bits) return places_[state[0]].fragment.program;
  LocationProgram program;
  std::uint64_t covered = 0;
  for (const std::size_t index : state) {
    const Fragment& fragment = places_[index].fragment;
    if (fragment.offset > covered) program.push_back({Op::Piece, fragment.offset - covered});
    program.insert(program.end(), fragment.program.begin(), fragment.program.end());
    program.push_back({Op::Piece, fragment.bits});
    covered = fragment.offset + fragment.bits;
  }
  if (covered < variable_bits) program.push_back({Op::Piece, variable_bits - covered});
  return program;
}

Location Flow::locate(Id version, std::uint64_t variable_bits) const {
  const std::vector<std::optional<State>> starts = states_at_block_starts();
  Location location;
  for (std::size_t block = 0; block < starts.size(); ++block) {
    State state = starts[block].value_or(State());
    FileAddress from = body_.blocks[block].range.begin;
    const auto emit_up_to = [&](FileAddress to) {
      LocationProgram program = program_of(state, version, variable_bits);
      if (from < to && !program.empty()) location.entries.push_back({{from, to}, std::move(program)});
      from = to;
    };
    for (const Change& change : changes_[block]) {
      emit_up_to(change.address);
      apply(state, change);
    }
    emit_up_to(body_.blocks[block].range.end);
  }
  return location;
}

}  // namespace lanedb::spirv
