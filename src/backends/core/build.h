#pragma once

#include <optional>
#include <string>

#include "backends/core/memory.h"

namespace lanedb::core {

// Which build of an ELF file was mapped, as far as its first page in the core file tells.
class Build {
 public:
  enum class Match {
    Missing,  // no ELF file has that name
    Different,
    Plausible,  // nothing speaks against it, but there is no build id to compare
    Same,
  };

  Build(const Memory& memory, std::uint64_t header);

  // Absent if the core file lacks that page.
  std::optional<bool> is_elf() const;
  // Empty if it is not known.
  const Bytes& id() const { return id_; }
  Match compare(const std::string& path) const;

 private:
  Bytes page_;
  Bytes id_;
};

}  // namespace lanedb::core
