#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "arch/x86_operation.h"
#include "symbols/module.h"

namespace lanedb::numba {

struct Step {
  Pc pc = 0;
  x86::Operation operation;

  Pc next() const { return pc + operation.instruction.size; }
  InstructionKind kind() const { return operation.instruction.kind; }
};

// The control flow of one x86-64 function. It has no blocks if the code cannot be decoded.
class CodeGraph {
 public:
  struct Block {
    PcRange range;
    std::span<const Step> steps;
    std::vector<std::size_t> successors;
    std::vector<std::size_t> predecessors;
  };

  // A block also begins at each of `splits`.
  CodeGraph(const Module& module, PcRange code, std::vector<Pc> splits = {});
  CodeGraph(const CodeGraph&) = delete;
  CodeGraph& operator=(const CodeGraph&) = delete;

  // By address; the first is the entry.
  const std::vector<Block>& blocks() const { return blocks_; }
  // The reachable blocks, each before those that it leads to, loops aside.
  const std::vector<std::size_t>& order() const { return order_; }
  std::optional<std::size_t> block_at(Pc pc) const;

  // Which blocks can be reached from `starts` without entering one that `avoided` marks.
  std::vector<bool> reachable(const std::vector<std::size_t>& starts, const std::vector<bool>& avoided,
                              bool backward = false) const;

  struct Loop {
    std::size_t header = 0;
    std::size_t test = 0;    // the first block that can leave it
    std::vector<bool> body;  // what follows the test, up to the jumps back
  };
  // Outer ones first.
  std::vector<Loop> loops() const;
  std::optional<Loop> outermost_loop() const;

 private:
  void connect();
  void sort();

  std::vector<Step> steps_;
  std::vector<Block> blocks_;
  std::vector<std::size_t> order_;
};

}  // namespace lanedb::numba
