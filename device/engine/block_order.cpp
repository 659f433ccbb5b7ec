#include "device/engine/block_order.h"

#include <algorithm>
#include <span>

#include "base/error.h"

namespace lanedb::engine {
namespace {

using Blocks = std::vector<std::uint32_t>;

constexpr int deepest_loop = 1000;

// A branch's first target comes first, as the arms of an `if` do in the source.
Blocks reverse_postorder(const std::vector<Blocks>& successors) {
  Blocks order;
  std::vector<bool> seen(successors.size());
  std::vector<std::pair<std::uint32_t, std::size_t>> stack{{0, successors[0].size()}};
  seen[0] = true;
  while (!stack.empty()) {
    auto& [block, remaining] = stack.back();
    if (remaining == 0) {
      order.push_back(block);
      stack.pop_back();
    } else if (const std::uint32_t next = successors[block][--remaining]; !seen[next]) {
      seen[next] = true;
      stack.emplace_back(next, successors[next].size());
    }
  }
  std::reverse(order.begin(), order.end());
  return order;
}

// Kosaraju's algorithm finds strongly connected components in topological order. Each is a loop, whose
// blocks, less its head, are ordered in the same way.
class Ordering {
 public:
  explicit Ordering(const std::vector<Blocks>& successors)
      : predecessors_(successors.size()), rank_(successors.size()), depth_(successors.size(), -1) {
    const Blocks blocks = reverse_postorder(successors);
    for (std::uint32_t rank = 0; rank < blocks.size(); ++rank) {
      rank_[blocks[rank]] = rank;
      depth_[blocks[rank]] = 0;
      for (const std::uint32_t next : successors[blocks[rank]]) predecessors_[next].push_back(blocks[rank]);
    }
    place(blocks, 0);
  }

  std::vector<BlockPlace> places;

 private:
  static constexpr int placed = -1;

  void place(std::span<const std::uint32_t> blocks, int depth) {
    if (depth > deepest_loop) throw Error(ErrorKind::Unsupported, "Loops are nested too deeply.");
    for (const std::uint32_t head : blocks) {
      if (depth_[head] != depth) continue;
      const Blocks body = take_body(head, depth);
      places.push_back({head, false});
      place(body, depth + 1);
      const Blocks& before = predecessors_[head];
      if (!body.empty() || std::find(before.begin(), before.end(), head) != before.end())
        places.push_back({head, true});
    }
  }

  Blocks take_body(std::uint32_t head, int depth) {
    Blocks body;
    depth_[head] = placed;
    for (Blocks pending{head}; !pending.empty();) {
      const std::uint32_t block = pending.back();
      pending.pop_back();
      for (const std::uint32_t earlier : predecessors_[block]) {
        if (depth_[earlier] != depth) continue;
        depth_[earlier] = depth + 1;
        body.push_back(earlier);
        pending.push_back(earlier);
      }
    }
    std::sort(body.begin(), body.end(),
              [&](std::uint32_t a, std::uint32_t b) { return rank_[a] < rank_[b]; });
    return body;
  }

  std::vector<Blocks> predecessors_;
  Blocks rank_;
  std::vector<int> depth_;  // of the loop in which each block is still to be placed
};

}  // namespace

std::vector<BlockPlace> order_blocks(const std::vector<Blocks>& successors) {
  return Ordering(successors).places;
}

}  // namespace lanedb::engine
