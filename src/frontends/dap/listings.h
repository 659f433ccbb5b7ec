#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "control/focus.h"
#include "frontends/dap/server.h"
#include "values/format.h"

// What the editor's variables pane unfolds. A listing reads the program anew each time, so it shows what has
// been assigned since it was made.
namespace lanedb::dap {

struct Row;

struct Listing {
  std::function<std::vector<Row>(Page)> rows;
  std::uint64_t count = 0;
  bool is_indexed = false;
};

struct Row {
  std::string name;
  Focus focus;
  std::string expression;  // empty if nothing names it
  Value value;
  std::function<Value()> read_again;
  bool is_variable = false;  // and not a part of one
  // In the Lanes scope: its value in each lane, which it shows in place of its own parts.
  std::optional<Listing> lanes;
  std::vector<Row> lane_values;
};

// The frame's arguments and locals.
Listing list_variables(Debugger& debugger, const Focus& focus);
// The same, each across the thread's active lanes.
Listing list_lanes(Debugger& debugger, const Focus& focus);
Listing list_registers(Debugger& debugger, const Focus& focus);
Listing list_children(Debugger& debugger, const Row& row);
std::string row_text(const Row& row, PrintOptions options);

}  // namespace lanedb::dap
