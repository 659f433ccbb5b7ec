#include "runtimes/numba/slot_flow.h"

#include <algorithm>
#include <limits>
#include <utility>

namespace lanedb::numba {
namespace {

constexpr Pc kEnd = std::numeric_limits<Pc>::max();

std::uint64_t bit(std::size_t slot) {
  return std::uint64_t{1} << slot;
}

bool has(const std::vector<Place>& places, Place place) {
  return std::find(places.begin(), places.end(), place) != places.end();
}

void drop_if_incomplete(std::optional<Remnant>& remnant) {
  if (remnant && std::any_of(remnant->parts.begin(), remnant->parts.end(),
                             [](const Remnant::Part& part) { return !part.constant && part.copies.empty(); }))
    remnant.reset();
}

}  // namespace

void SlotFlow::State::join(const State& other) {
  current |= other.current;
  stale |= other.stale;
  cleared |= other.cleared;
  may_be_assigned = may_be_assigned || other.may_be_assigned;
  if (!remnant || !other.remnant || remnant->slot != other.remnant->slot ||
      remnant->parts.size() != other.remnant->parts.size())
    return remnant.reset();
  for (std::size_t i = 0; i < remnant->parts.size(); ++i) {
    Remnant::Part& part = remnant->parts[i];
    const Remnant::Part& theirs = other.remnant->parts[i];
    if (part.offset != theirs.offset || part.size != theirs.size || part.is_low_bit != theirs.is_low_bit)
      return remnant.reset();
    if (part.constant != theirs.constant) part.constant.reset();
    std::erase_if(part.copies, [&](Place place) { return !has(theirs.copies, place); });
  }
  drop_if_incomplete(remnant);
}

SlotFlow::SlotFlow(const CodeGraph& graph, const FrameTraffic& traffic, std::vector<Slot> slots,
                   const std::function<int(Pc)>& line_at)
    : graph_(graph),
      traffic_(traffic),
      slots_(std::move(slots)),
      live_in_(graph.blocks().size()),
      entering_(graph.blocks().size()) {
  for (const std::vector<StackAccess>& accesses : traffic.accesses) writes_.push_back(find_writes(accesses));
  find_liveness();
  classify_zeros(line_at);
  entering_.at(0) = State{};
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    for (const std::size_t block : graph.order()) {
      const State leaving = run(block, kEnd);
      for (const std::size_t next : graph.blocks()[block].successors) {
        State joined = entering_[next].value_or(leaving);
        joined.join(leaving);
        has_changed = has_changed || joined != entering_[next];
        entering_[next] = std::move(joined);
      }
    }
  }
}

void SlotFlow::add_store(Write& write, const StackAccess& store) const {
  const std::int64_t offset = store.extent.place.offset - slots_[write.slot].extent.place.offset;
  write.is_zero = write.is_zero && store.stores_zero();
  write.parts.push_back({offset, store.extent.size, store.constant, store.copies, store.is_low_bit});
  if (store.is_low_bit && !slots_[write.slot].is_bool) write.equals = 0;
  std::erase_if(write.parts.back().copies, [this](Place copy) { return traffic_.changes_unseen(copy); });
  // A zero among other fields is taken to match: the program copies whole values.
  for (std::size_t other = 0; other < slots_.size() && !store.stores_zero(); ++other)
    if (slots_[other].type != slots_[write.slot].type ||
        !has(store.copies, slots_[other].extent.place + offset))
      write.equals &= ~bit(other);
}

std::vector<SlotFlow::Write> SlotFlow::find_writes(const std::vector<StackAccess>& accesses) const {
  std::vector<Write> writes;
  std::vector<std::optional<std::size_t>> open(slots_.size());
  for (std::size_t i = 0; i < accesses.size(); ++i) {
    const StackAccess& access = accesses[i];
    for (std::size_t slot = 0; slot < slots_.size(); ++slot) {
      const Extent& extent = slots_[slot].extent;
      if (!access.extent.overlaps(extent)) continue;
      const auto repeats = [&](const Remnant::Part& part) {
        return access.extent.overlaps({extent.place + part.offset, part.size});
      };
      if (!access.is_store || (open[slot] && std::any_of(writes[*open[slot]].parts.begin(),
                                                         writes[*open[slot]].parts.end(), repeats)))
        open[slot].reset();
      if (!access.is_store) continue;
      if (!open[slot]) {
        open[slot] = writes.size();
        writes.push_back({.slot = slot, .equals = ~Mask{0}});
      }
      writes[*open[slot]].last = i;
      add_store(writes[*open[slot]], access);
    }
  }
  std::stable_sort(writes.begin(), writes.end(),
                   [](const Write& a, const Write& b) { return a.last < b.last; });
  return writes;
}

// The slots that may be read, from that access on, before they are next written.
SlotFlow::Mask SlotFlow::live_before(std::size_t block, std::size_t access) const {
  Mask live = 0;
  for (const std::size_t next : graph_.blocks()[block].successors) live |= live_in_[next];
  const std::vector<StackAccess>& accesses = traffic_.accesses[block];
  for (std::size_t i = accesses.size(); i-- > access;)
    for (std::size_t slot = 0; slot < slots_.size(); ++slot)
      if (accesses[i].extent.overlaps(slots_[slot].extent))
        live = accesses[i].is_store ? live & ~bit(slot) : live | bit(slot);
  return live;
}

void SlotFlow::find_liveness() {
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    for (auto block = graph_.order().rbegin(); block != graph_.order().rend(); ++block) {
      const Mask live = live_before(*block, 0);
      has_changed = has_changed || live != live_in_[*block];
      live_in_[*block] = live;
    }
  }
}

// `x = 0` and the clearing of a slot are the same instruction. It is an assignment if the zero is read later,
// or if the slot gets nothing but zeros and this is the first on the line that defines it.
void SlotFlow::classify_zeros(const std::function<int(Pc)>& line_at) {
  Mask is_defined = 0;
  for (const std::vector<Write>& writes : writes_)
    for (const Write& write : writes) is_defined |= write.is_zero ? 0 : bit(write.slot);
  Mask is_initialized = 0;
  for (const std::size_t block : graph_.order()) {
    for (Write& write : writes_[block]) {
      const Mask own = bit(write.slot);
      const bool is_first = block == 0 && (is_initialized & own) == 0;
      is_initialized |= own;
      if (!write.is_zero) continue;
      const Slot& slot = slots_[write.slot];
      // A slot with pointers is read before it is overwritten, to release what it holds.
      const bool is_read = !slot.has_pointers && (live_before(block, write.last + 1) & own) != 0;
      const bool defines =
          (is_defined & own) == 0 &&
          (slot.is_argument || line_at(traffic_.accesses[block][write.last].pc) == slot.line);
      write.effect = is_first             ? Write::Effect::None
                     : is_read || defines ? Write::Effect::Assign
                                          : Write::Effect::Clear;
      if (write.effect == Write::Effect::Assign) is_defined |= own;
    }
  }
}

void SlotFlow::apply(const Write& write, State& state) const {
  const Mask own = bit(write.slot);
  if (write.effect == Write::Effect::None) return;
  if (write.effect == Write::Effect::Clear) {
    state.current &= ~own;
    state.stale &= ~own;
    state.cleared |= own;
    return;
  }
  const bool is_already_zero =
      state.remnant && std::all_of(state.remnant->parts.begin(), state.remnant->parts.end(),
                                   [](const Remnant::Part& part) { return part.constant == 0U; });
  const bool is_copy = write.is_zero
                           ? is_already_zero && slots_[state.remnant->slot].type == slots_[write.slot].type
                           : (write.equals & state.holders() & ~own) != 0;
  if (!is_copy) state.stale |= std::exchange(state.current, 0);
  state.current |= own;
  state.stale &= ~own;
  state.cleared &= ~own;
  state.may_be_assigned = true;
  if (is_copy && state.remnant) return;
  state.remnant.reset();
  // What a local points to may be freed with its slot, but the caller keeps an argument alive.
  if (slots_[write.slot].has_pointers && !slots_[write.slot].is_argument && !write.is_zero) return;
  state.remnant = Remnant{write.slot, write.parts};
  drop_if_incomplete(state.remnant);
}

SlotFlow::State SlotFlow::run(std::size_t block, Pc until) const {
  State state = entering_[block].value_or(State{});
  const std::vector<StackAccess>& accesses = traffic_.accesses[block];
  auto write = writes_[block].begin();
  for (std::size_t i = 0; i < accesses.size() && accesses[i].pc < until; ++i) {
    if (state.remnant && accesses[i].is_store) {
      for (Remnant::Part& part : state.remnant->parts)
        std::erase_if(part.copies, [&](Place copy) {
          return accesses[i].extent.overlaps({copy, part.size});
        });
      drop_if_incomplete(state.remnant);
    }
    for (; write != writes_[block].end() && write->last == i; ++write) apply(*write, state);
  }
  return state;
}

Whereabouts SlotFlow::at(Pc pc) const {
  const std::optional<std::size_t> block = graph_.block_at(pc);
  if (!block || !entering_[*block]) return {};
  const State state = run(*block, pc);
  const std::vector<StackAccess>& accesses = traffic_.accesses[*block];
  const auto next = std::find_if(accesses.begin(), accesses.end(),
                                 [pc](const StackAccess& access) { return access.pc >= pc; });
  const Mask live = live_before(*block, next - accesses.begin());
  Whereabouts result{.remnant = state.remnant, .is_unassigned = !state.may_be_assigned};
  for (std::size_t slot = 0; slot < slots_.size(); ++slot) {
    if ((state.current & ~state.stale & bit(slot)) == 0) continue;
    std::vector<std::size_t>& list = (state.holders() & bit(slot)) != 0 ? result.holders : result.candidates;
    const bool is_live = (live & bit(slot)) != 0;
    list.insert(is_live ? list.begin() : list.end(), slot);
    if (is_live && !slots_[slot].has_pointers) result.if_all_zero = slot;
  }
  return result;
}

}  // namespace lanedb::numba
