#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "symbols/cubin/flow.h"

namespace lanedb::cubin {

// Sorted.
using Holders = std::vector<HolderId>;

// What holds one variable's value at each instruction, by whichever way a lane has come there.
class Whereabouts {
 public:
  enum class Scope {
    Registers,
    Frame,  // slots too, which must not be written through pointers but those of Flow::is_exposed
  };

  // Assignments at one place take effect in their order here. `flow` must outlive this object. `own` are the
  // holders that the program reads the variable from.
  Whereabouts(const Flow& flow, const std::vector<Assignment>& assignments, Scope scope,
              std::set<HolderId> own = {});

  Holders at(Pc pc) const;
  // For each step that has code, in order.
  void for_each(const std::function<void(PcRange, const Holders&)>& visit) const;

 private:
  using Visit = std::function<void(const Flow::Step&, const Holders&)>;

  Holders equals_of(const Assignment& assignment) const;
  bool overwrites(const Flow::Step& step, HolderId id) const;
  bool can_follow(HolderId id) const;
  void assign(std::size_t step, bool is_after, Holders& holders) const;
  Holders run_block(std::size_t block, const Visit& visit) const;

  const Flow& flow_;
  Scope scope_;
  std::set<HolderId> own_;
  std::map<std::pair<std::size_t, bool>, std::vector<std::pair<Assignment, Holders>>> assignments_;
  std::vector<std::optional<Holders>> at_blocks_;  // absent for one that cannot be reached
};

}  // namespace lanedb::cubin
