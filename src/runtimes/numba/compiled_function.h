#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "runtimes/numba/line_flow.h"
#include "runtimes/numba/python_source.h"
#include "runtimes/numba/slot_flow.h"

namespace lanedb::numba {

// The Python function that code belongs to. For the body of a prange loop, which Numba compiles apart under
// the file name <string>, it is the function around the loop.
struct Origin {
  const Function* function = nullptr;
  const SourceFile* file = nullptr;
  std::shared_ptr<const PythonSource> source;  // null if the file cannot be read
  int first_line = 0;                          // of its decorators
  int last_line = 0;
  std::optional<PythonSource::ParallelLoop> loop;  // set for such a body

  bool contains(int line) const { return first_line <= line && line <= last_line; }
  // True without a source.
  bool mentions(std::string_view word) const {
    return !source || source->mentions(word, first_line, last_line);
  }
};

// One copy of one specialisation, with what has been worked out from its code.
class CompiledFunction {
 public:
  CompiledFunction(const Module& module, const Function& function, Origin origin);

  const Module& module() const { return module_; }
  const Function& function() const { return function_; }
  const Origin& origin() const { return origin_; }
  bool is_optimized() const { return is_optimized_(); }

  // Its rows of `table`, as they should have been.
  std::vector<LineRow> corrected_rows(const LineTable& table) const;
  // See LineFlow::stops(). Absent for optimised code.
  std::optional<std::vector<Pc>> stops(int line) const;

  // Null unless it is unoptimised x86-64 code.
  const FrameTraffic* traffic() const { return traffic_().get(); }
  std::optional<Place> place_of(const Variable& variable) const;
  std::unique_ptr<SlotFlow> follow(std::vector<Slot> slots) const;
  // The slots, unnamed in the debug information, of the indexes of prange loops, by their names in the
  // source.
  std::map<std::string, std::vector<Place>> loop_indexes() const;
  // Where it keeps the pointer to its result.
  std::optional<Place> result_pointer() const;

  // Once the user has assigned to a variable, the copies that the compiler left behind cannot be trusted.
  mutable bool has_been_edited = false;

 private:
  bool detect_optimization() const;
  std::optional<Register> frame_base() const;
  void correct_lines(const CodeGraph& graph, std::vector<int>& lines) const;
  bool is_foreign(int line) const;
  int written_line(Pc pc) const;  // before any correction
  std::optional<Place> index_of(const CodeGraph::Loop& loop) const;
  std::set<Pc> find_definitions(const LineTable& table) const;

  const Module& module_;
  const Function& function_;
  Origin origin_;
  Lazy<bool> is_optimized_;
  Lazy<std::unique_ptr<CodeGraph>> graph_;
  Lazy<std::unique_ptr<FrameTraffic>> traffic_;
  mutable std::unique_ptr<LineFlow> line_flow_;
  mutable LineTable written_lines_;
};

// The highest line number of the code that Numba wraps around the body of a prange loop.
int last_generated_line(const Function& body);

}  // namespace lanedb::numba
