#include "symbols/cubin/whereabouts.h"

#include <algorithm>
#include <iterator>
#include <set>

#include "symbols/cubin/sass.h"

namespace lanedb::cubin {
namespace {

bool has(const Holders& holders, HolderId id) {
  return std::binary_search(holders.begin(), holders.end(), id);
}

void add(Holders& holders, HolderId id) {
  if (!has(holders, id)) holders.insert(std::lower_bound(holders.begin(), holders.end(), id), id);
}

}  // namespace

Whereabouts::Whereabouts(const Flow& flow, const std::vector<Assignment>& assignments, Scope scope,
                         std::set<HolderId> own)
    : flow_(flow), scope_(scope), own_(std::move(own)), at_blocks_(flow.blocks().size()) {
  for (const Assignment& one : assignments)
    assignments_[{one.step, one.is_after}].emplace_back(one, equals_of(one));
  at_blocks_.front().emplace();
  for (std::set<std::size_t> open = {0}; !open.empty();) {
    const std::size_t block = open.extract(open.begin()).value();
    const Holders after = run_block(block, {});
    for (const std::size_t next : flow.blocks()[block].successors) {
      const Holders& before = at_blocks_[next] ? *at_blocks_[next] : after;
      Holders common;
      std::set_intersection(before.begin(), before.end(), after.begin(), after.end(),
                            std::back_inserter(common));
      if (at_blocks_[next] == common) continue;
      at_blocks_[next] = std::move(common);
      open.insert(next);
    }
  }
}

bool Whereabouts::can_follow(HolderId id) const {
  return flow_.holder(id).kind != Holder::Kind::Slot || (scope_ == Scope::Frame && !flow_.is_exposed(id));
}

bool Whereabouts::overwrites(const Flow::Step& step, HolderId id) const {
  const Holder& old = flow_.holder(id);
  return std::any_of(step.written.begin(), step.written.end(), [&](HolderId written) {
    const Holder& slot = flow_.holder(written);
    return written == id || (old.kind == Holder::Kind::Slot && slot.kind == Holder::Kind::Slot &&
                             slot.number < old.number + old.size && old.number < slot.number + slot.size);
  });
}

// The holder, and the copies that its block has made of the same value.
Holders Whereabouts::equals_of(const Assignment& assignment) const {
  if (!assignment.holder) return {};
  const std::size_t first = flow_.blocks()[flow_.steps()[assignment.step].block].begin;
  const std::size_t end = assignment.step + (assignment.is_after ? 1 : 0);
  // A value is numbered by the holder that had it when the block began, or else by the step that made it.
  constexpr std::size_t made_here = std::size_t{1} << 32;
  std::map<HolderId, std::size_t> values;
  const auto value_of = [&](HolderId id) { return values.try_emplace(id, flow_.original(id)).first->second; };
  for (std::size_t i = first; i < end; ++i) {
    const Flow::Step& step = flow_.steps()[i];
    const std::size_t value =
        step.copied && can_follow(*step.copied) ? value_of(*step.copied) : made_here + i;
    for (const HolderId id : step.written)
      values[id] = step.written.size() == 1 ? value : (made_here + i) * made_here + id;
  }
  const std::size_t wanted = value_of(*assignment.holder);
  Holders equals = {*assignment.holder};
  for (const auto& [id, value] : values)
    if (value == wanted && can_follow(id)) add(equals, id);
  for (const HolderId id : Holders(equals)) add(equals, flow_.original(id));
  return equals;
}

void Whereabouts::assign(std::size_t step, bool is_after, Holders& holders) const {
  const auto found = assignments_.find({step, is_after});
  if (found == assignments_.end()) return;
  const auto is_needed = [&](HolderId id) { return own_.contains(id) && flow_.is_live(id, step, is_after); };
  for (const auto& [one, equals] : found->second) {
    if (one.is_doubt && std::any_of(holders.begin(), holders.end(), is_needed)) continue;
    if (!one.holder || !has(holders, *one.holder)) holders.clear();
    for (const HolderId id : equals) add(holders, id);
  }
}

Holders Whereabouts::run_block(std::size_t block, const Visit& visit) const {
  Holders holders = at_blocks_[block].value_or(Holders{});
  for (std::size_t i = flow_.blocks()[block].begin; i < flow_.blocks()[block].end; ++i) {
    const Flow::Step& step = flow_.steps()[i];
    assign(i, false, holders);
    if (visit) visit(step, holders);
    if (!holders.empty()) {
      const bool is_copy =
          step.copied && (has(holders, *step.copied) || has(holders, flow_.original(*step.copied)));
      std::erase_if(holders, [&](HolderId id) { return overwrites(step, id); });
      if (is_copy && can_follow(step.written.front())) add(holders, step.written.front());
    }
    assign(i, true, holders);
  }
  return holders;
}

Holders Whereabouts::at(Pc pc) const {
  Holders found;
  if (const std::optional<std::size_t> index = flow_.step_at(pc)) {
    const Flow::Step& wanted = flow_.steps()[*index];
    run_block(wanted.block, [&](const Flow::Step& step, const Holders& holders) {
      if (&step == &wanted) found = holders;
    });
    // One step can take several instructions, and may be half done.
    if (pc > wanted.code.begin) std::erase_if(found, [&](HolderId id) { return overwrites(wanted, id); });
  }
  return found;
}

void Whereabouts::for_each(const std::function<void(PcRange, const Holders&)>& visit) const {
  for (std::size_t block = 0; block < at_blocks_.size(); ++block) {
    run_block(block, [&](const Flow::Step& step, const Holders& holders) {
      if (step.code.begin == step.code.end) return;
      Holders kept = holders;
      std::erase_if(kept, [&](HolderId id) { return overwrites(step, id); });
      visit({step.code.begin, step.code.begin + kInstructionSize}, holders);
      visit({step.code.begin + kInstructionSize, step.code.end}, kept);
    });
  }
}

}  // namespace lanedb::cubin
