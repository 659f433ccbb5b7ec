#include "runtimes/numba/code_graph.h"

#include <algorithm>

namespace lanedb::numba {
namespace {

constexpr std::uint64_t kLargestFunction = 16 << 20;

bool is_jump(const Step& step) {
  return step.kind() == InstructionKind::Jump || step.kind() == InstructionKind::ConditionalJump;
}

bool falls_through(const Step& step) {
  return step.kind() != InstructionKind::Jump && step.kind() != InstructionKind::Return &&
         step.operation.mnemonic != "ud2";
}

}  // namespace

CodeGraph::CodeGraph(const Module& module, PcRange code, std::vector<Pc> splits) {
  Bytes bytes(std::min(code.end - code.begin, kLargestFunction));
  if (bytes.empty() || module.read(code.begin, bytes) != code.end - code.begin) return;
  for (Pc pc = code.begin; pc < code.end; pc = steps_.back().next()) {
    std::optional<x86::Operation> operation =
        x86::decode_operation(pc, ByteView(bytes).subspan(pc - code.begin));
    if (!operation) return;
    const Step& step = steps_.emplace_back(Step{pc, std::move(*operation)});
    if (is_jump(step) || !falls_through(step)) splits.push_back(step.next());
    if (is_jump(step) && step.operation.instruction.target)
      splits.push_back(*step.operation.instruction.target);
  }
  std::sort(splits.begin(), splits.end());
  std::size_t first = 0;
  for (std::size_t i = 1; i <= steps_.size(); ++i) {
    if (i < steps_.size() && !std::binary_search(splits.begin(), splits.end(), steps_[i].pc)) continue;
    blocks_.push_back(
        {{steps_[first].pc, steps_[i - 1].next()}, std::span(steps_).subspan(first, i - first)});
    first = i;
  }
  connect();
  sort();
}

void CodeGraph::connect() {
  const auto link = [this](std::size_t from, std::optional<std::size_t> to) {
    if (!to) return;
    blocks_[from].successors.push_back(*to);
    blocks_[*to].predecessors.push_back(from);
  };
  std::vector<std::size_t> indirect;
  for (std::size_t i = 0; i < blocks_.size(); ++i) {
    const Step& last = blocks_[i].steps.back();
    if (is_jump(last) && last.operation.instruction.target)
      link(i, block_at(*last.operation.instruction.target));
    if (is_jump(last) && !last.operation.instruction.target) indirect.push_back(i);
    if (falls_through(last)) link(i, block_at(last.next()));
  }
  // A jump through a table, as when a generator resumes, leads to what nothing else leads to.
  for (std::size_t i = 1; i < blocks_.size(); ++i)
    if (blocks_[i].predecessors.empty())
      for (const std::size_t from : indirect) link(from, i);
}

void CodeGraph::sort() {
  std::vector<bool> is_seen(blocks_.size());
  std::vector<std::pair<std::size_t, std::size_t>> path{{0, 0}};  // blocks, and how many successors are done
  is_seen[0] = true;
  while (!path.empty()) {
    const std::vector<std::size_t>& successors = blocks_[path.back().first].successors;
    if (path.back().second == successors.size()) {
      order_.push_back(path.back().first);
      path.pop_back();
    } else if (const std::size_t next = successors[path.back().second++]; !is_seen[next]) {
      is_seen[next] = true;
      path.emplace_back(next, 0);
    }
  }
  std::reverse(order_.begin(), order_.end());
}

std::optional<std::size_t> CodeGraph::block_at(Pc pc) const {
  const auto found = std::upper_bound(blocks_.begin(), blocks_.end(), pc,
                                      [](Pc at, const Block& block) { return at < block.range.end; });
  if (found == blocks_.end() || !found->range.contains(pc)) return std::nullopt;
  return found - blocks_.begin();
}

std::vector<bool> CodeGraph::reachable(const std::vector<std::size_t>& starts,
                                       const std::vector<bool>& avoided, bool backward) const {
  std::vector<bool> is_reached(blocks_.size());
  for (std::vector<std::size_t> pending = starts; !pending.empty();) {
    const std::size_t next = pending.back();
    pending.pop_back();
    if (is_reached[next] || avoided[next]) continue;
    is_reached[next] = true;
    const std::vector<std::size_t>& neighbours =
        backward ? blocks_[next].predecessors : blocks_[next].successors;
    pending.insert(pending.end(), neighbours.begin(), neighbours.end());
  }
  return is_reached;
}

std::vector<CodeGraph::Loop> CodeGraph::loops() const {
  std::vector<Loop> all;
  std::vector<bool> is_earlier(blocks_.size());
  for (const std::size_t header : order_) {
    const std::vector<bool> after = reachable(blocks_[header].successors, is_earlier);
    is_earlier[header] = true;
    if (!after[header]) continue;
    const std::vector<bool> inside = reachable(blocks_[header].predecessors, is_earlier, true);
    const auto is_in_loop = [&](std::size_t block) {
      return block == header || (after[block] && inside[block]);
    };
    for (const std::size_t test : order_) {
      std::vector<std::size_t> next = blocks_[test].successors;
      if (!is_in_loop(test) || std::all_of(next.begin(), next.end(), is_in_loop)) continue;
      std::erase_if(next, [&](std::size_t block) { return !is_in_loop(block); });
      all.push_back({header, test, reachable(next, is_earlier)});
      break;
    }
  }
  return all;
}

std::optional<CodeGraph::Loop> CodeGraph::outermost_loop() const {
  const std::vector<Loop> all = loops();
  return all.empty() ? std::nullopt : std::optional(all.front());
}

}  // namespace lanedb::numba
