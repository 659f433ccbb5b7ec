#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace lanedb::numba {

// A .py file, read just far enough to tell where its functions are.
class PythonSource {
 public:
  struct Definition {
    std::string name;
    int first_line = 0;  // of its decorators
    int def_line = 0;
    int last_line = 0;
  };

  // Absent if the file cannot be read.
  static std::optional<PythonSource> read(const std::string& path);
  explicit PythonSource(std::string_view text);

  int line_count() const { return static_cast<int>(lines_.size()); }
  // Without comments and the contents of strings; empty outside the file.
  std::string_view code(int line) const;
  // The innermost function that has the line, its decorators included.
  const Definition* definition_at(int line) const;
  // Whether `word` is a whole identifier in these lines.
  bool mentions(std::string_view word, int first_line, int last_line) const;

  struct ParallelLoop {
    int line = 0;
    std::string index;  // empty unless it is a plain name
  };
  // The outermost `for ... in prange(...)` around the line.
  std::optional<ParallelLoop> parallel_loop_around(int line) const;

 private:
  struct Line {
    std::string code;
    int indent = -1;  // -1 unless a statement begins here
  };

  void find_definitions();

  std::vector<Line> lines_;
  std::vector<Definition> definitions_;
};

}  // namespace lanedb::numba
