#pragma once

#include <functional>
#include <set>
#include <vector>

#include "runtimes/numba/code_graph.h"
#include "runtimes/numba/python_source.h"

namespace lanedb::numba {

// Where each line of one unoptimised function really begins. Numba also gives lines, often wrong ones, to the
// copies and clearings of variables between statements, and scatters a statement's code; this sorts that out.
class LineFlow {
 public:
  // Is given the blocks, split at the rows, and a line for each. It may change the lines: 0 is for code that
  // is not the user's.
  using Correction = std::function<void(const CodeGraph& graph, std::vector<int>& lines)>;

  // `header_line` is the last of the decorators and the `def`. `definitions` are the stores that are known to
  // be a line's own assignments. `source` may be null.
  LineFlow(const Module& module, const Function& function, const LineTable& table, int header_line,
           const Correction& correct, const std::set<Pc>& definitions, const PythonSource* source);

  // A row for each block, with statements only where a line is entered.
  std::vector<LineRow> rows(const Module& module, const SourceFile* file) const;
  // As few places as it takes to stop once each time the line runs. As in C, a `for` stops only on entry.
  std::vector<Pc> stops(int line) const;
  bool is_usable() const { return !graph_.blocks().empty(); }

 private:
  std::vector<bool> with_line(int line) const;
  bool leads_to_meeting(std::size_t block) const;
  void drop_strays(const std::set<Pc>& definitions, const PythonSource* source);
  void drop_leftovers();
  void find_entries();

  CodeGraph graph_;
  int header_line_;
  std::vector<int> lines_;    // for each block
  std::vector<bool> is_own_;  // or else its line is that of the code before it
  std::vector<bool> is_entry_;
};

}  // namespace lanedb::numba
