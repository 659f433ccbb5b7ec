#pragma once

#include <set>
#include <vector>

#include "symbols/cubin/flow.h"

namespace lanedb {
struct Variable;
}

namespace lanedb::cubin {

// What happens to one variable that lives in registers.
struct History {
  std::vector<Assignment> assignments;
  std::set<HolderId> own;  // the holders that the program reads it from
};

// Adds the registers in which branches pass one of `own` on to where they join.
void add_joins(const Flow& flow, std::set<HolderId>& own);

// Even with -G, nvcc removes an assignment whose value is never read, and leaves no note of it. So the notes
// are held against the variable's source: after a statement that may assign to it, a value that the program
// no longer needs counts as lost. Without the source, that goes for every statement.
History find_history(const Flow& flow, std::vector<Assignment> notes, const Variable& variable);

}  // namespace lanedb::cubin
