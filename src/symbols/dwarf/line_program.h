#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "symbols/source.h"

namespace lanedb::dwarf {

struct LineSections {
  ByteView lines;
  ByteView line_strings;
  ByteView strings;
};

// One unit's part of .debug_line. libdw is not used here, because it cannot list the files without running
// the program, and mixes the rows of discarded code, which restart at 0, with those of real code.
class LineProgram {
 public:
  struct File {
    std::string_view name;       // empty for an unused number
    std::string_view directory;  // empty for the unit's own
    std::string_view text;       // of embedded source
  };

  LineProgram() = default;
  LineProgram(const LineSections& sections, std::uint64_t offset);

  // Indexed by the numbers that DWARF gives them.
  const std::vector<File>& files() const { return files_; }
  // `files` parallels files(). Sequences that begin where there is no code are dropped.
  std::vector<LineRow> rows(std::span<const SourceFile* const> files,
                            const std::function<bool(FileAddress)>& is_code) const;

 private:
  class Machine;

  std::uint8_t instruction_size_ = 1;
  bool default_is_statement_ = true;
  std::int8_t line_base_ = 0;
  std::uint8_t line_range_ = 1;
  std::uint8_t opcode_base_ = 1;
  ByteView operand_counts_;
  ByteView program_;
  std::vector<File> files_;
};

}  // namespace lanedb::dwarf
