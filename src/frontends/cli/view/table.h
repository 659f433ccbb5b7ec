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

 private:
  std::vector<Column> columns_;
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace lanedb::cli
