#pragma once

#include <string>
#include <vector>

namespace lanedb::cli {

// Columns as GDB lays them out: each as wide as its widest cell, and followed by a blank.
class Table {
 public:
  struct Column {
    std::string heading;
    std::size_t width = 0;  // at least
  };

  explicit Table(std::vector<Column> columns) : columns_(std::move(columns)) {}
  // The last cell is never padded, so it may be long or have several lines.
  void add_row(std::vector<std::string> cells);
  bool empty() const { return rows_.empty(); }
  std::string text() const;

  // For a table that is shown as it is made: fit some rows, and then take each line. A cell that turns out to
  // be wider than its column pushes the rest of its row along.
  void fit(const std::vector<std::string>& cells);
  std::string heading() const;
  std::string line(const std::vector<std::string>& cells) const;

 private:
  std::vector<Column> columns_;
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace lanedb::cli
