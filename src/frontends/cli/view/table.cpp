#include "frontends/cli/view/table.h"

#include <algorithm>

#include "base/error.h"
#include "frontends/cli/interpreter/console.h"

namespace lanedb::cli {

void Table::add_row(std::vector<std::string> cells) {
  CHECK(cells.size() == columns_.size());
  for (std::size_t i = 0; i + 1 < cells.size(); ++i)
    columns_[i].width = std::max(columns_[i].width, display_width(cells[i]));
  rows_.push_back(std::move(cells));
}

std::string Table::text() const {
  std::string text;
  const auto add_cell = [&](const std::string& cell, const Column& column) {
    text += cell;
    text.append(std::max(column.width, column.heading.size()) + 1 - display_width(cell), ' ');
  };
  for (const Column& column : columns_) add_cell(column.heading, column);
  if (columns_.back().width == 0) text.pop_back();
  text += '\n';
  for (const std::vector<std::string>& row : rows_) {
    for (std::size_t i = 0; i + 1 < row.size(); ++i) add_cell(row[i], columns_[i]);
    text += row.back();
    if (!text.ends_with('\n')) text += '\n';
  }
  return text;
}

}  // namespace lanedb::cli
