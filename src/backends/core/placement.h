#pragma once

#include <span>
#include <string>
#include <vector>

#include "backends/core/memory.h"

namespace lanedb::core {

// The mappings that loading an ELF file has made, or one mapping of any other kind.
struct Placed {
  enum class Kind {
    Data,
    Loaded,
    Misfit,  // it may have been loaded, but neither the core file nor any file here has headers that fit
  };

  std::span<const CoreMapping> mappings;
  Kind kind = Kind::Loaded;
  bool is_module = false;
  std::uint64_t link_map = 0;
  std::string name{};  // the dynamic loader's

  std::uint64_t start() const { return mappings.front().range.begin; }
  std::string path() const;
};

// A file can be mapped from its start several times over, and also just for reading, so this goes by its
// program headers. `program` may be empty.
std::vector<Placed> place_files(std::span<const CoreMapping> mappings, const Memory& memory,
                                const std::string& program);

}  // namespace lanedb::core
