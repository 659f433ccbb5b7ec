#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "symbols/location.h"

namespace lanedb {

// Each unit has its own SourceFile objects: compare their paths.
struct SourceFile {
  std::string name;                         // as the compiler was given it, and as messages show it
  std::string path;                         // joined to the unit's directory, and without "." and ".."
  std::shared_ptr<const std::string> text;  // set if the module embeds the source

  // Whether the user's "b.c" or "a/b.c" or "/x/a/b.c" means this file.
  bool matches(std::string_view typed) const;
};

SourceFile make_source_file(std::string name, std::string_view directory);

struct SourceLine {
  const SourceFile* file = nullptr;  // null if unknown
  int line = 0;
};

// Holds from its address up to the next row's.
struct LineRow {
  FileAddress address{};
  const SourceFile* file = nullptr;
  int line = 0;  // 0 for code that belongs to no line
  std::uint16_t column = 0;
  bool is_statement = true;
  bool is_prologue_end = false;
  bool is_epilogue_begin = false;
  bool is_end = false;  // no code starts here: it only ends the row before
};

// The rows of one unit.
class LineTable {
 public:
  LineTable() = default;
  // Sorts by address, keeping the order of rows at one address, with ends first.
  explicit LineTable(std::vector<LineRow> rows);

  struct Match {
    const LineRow* row = nullptr;
    FileRange range;
    bool is_generated = false;  // the address really has line 0
  };
  // As in GDB, code of line 0 counts as part of the line before it, and among the rows at one address the
  // last statement wins.
  std::optional<Match> find(FileAddress address) const;
  std::span<const LineRow> rows() const { return rows_; }
  std::span<const LineRow> rows_in(FileRange range) const;

 private:
  std::vector<LineRow> rows_;
};

}  // namespace lanedb
