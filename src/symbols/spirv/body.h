#pragma once

#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "symbols/spirv/catalog.h"

namespace lanedb::spirv {

// What the debug instructions in one function say about its code. Threads stand only at executable
// instructions, so every range here starts at one, and runs on over the annotations that follow its last.
struct Body {
  // A scope or a variable, and the DebugInlinedAt of the copy that is meant (0 outside inlined calls).
  using Instance = std::pair<Id, Id>;

  struct Stretch {
    FileRange range;
    Instance scope;   // no scope at the start of the function
    SourceLine line;  // line 0 for code that has none
    bool starts_block = false;
  };

  struct Block {
    Id label = 0;
    Offset label_offset = 0;
    FileRange range;
    std::vector<std::size_t> successors;
  };

  // A DebugDeclare or a DebugValue.
  struct Binding {
    Record record;
    std::size_t block = 0;
    FileAddress address{};  // from which it holds
  };

  Body(const Catalog& catalog, const Function& function);

  // The index of the block that holds an instruction; absent for parameters and what lies outside the
  // function.
  std::optional<std::size_t> block_at(Offset offset) const;

  Function function;
  std::vector<Stretch> stretches;
  std::vector<Block> blocks;
  std::map<Instance, std::vector<Binding>> bindings;  // by variable, in the order of the code
  FileAddress prologue_end{};
  bool is_optimized = false;
};

// What a DebugInlinedAt says.
struct CallPlace {
  CallPlace(const Catalog& catalog, Id inlined_at);

  SourceLine line;
  Body::Instance outer;
};

// From the function's first executable instruction.
FileRange code_of(const Module& module, const Function& function);

}  // namespace lanedb::spirv
