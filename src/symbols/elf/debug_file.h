#pragma once

#include <memory>

#include "symbols/elf/elf_file.h"

namespace lanedb {

// The separate file with `file`'s debug information, by build id or .gnu_debuglink. Null if there is none
// that belongs to this very build.
std::shared_ptr<const ElfFile> find_debug_file(const ElfFile& file);
// The file to which dwz has moved what several programs share.
std::shared_ptr<const ElfFile> find_supplementary_file(const ElfFile& file);

}  // namespace lanedb
