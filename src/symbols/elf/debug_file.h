#pragma once

#include <memory>
#include <string>
#include <vector>

#include "symbols/elf/elf_file.h"

namespace lanedb {

// The separate file with `file`'s debug information, by build id or .gnu_debuglink. Null if there is none
// that belongs to this very build.
std::shared_ptr<const ElfFile> find_debug_file(const ElfFile& file);
// The file to which dwz has moved what several programs share.
std::shared_ptr<const ElfFile> find_supplementary_file(const ElfFile& file);
// Asks debuginfod, if the user has turned that on. Returns whether find_debug_file() now has an answer.
bool download_debug_file(const ElfFile& file);

// Where the files are that a core file from another machine names.
struct CoreSearchPaths {
  std::string sysroot;
  std::string libraries;  // folders, with colons between them
};
CoreSearchPaths& core_search_paths();
// The best first. Never empty.
std::vector<std::string> places_of_core_library(const std::string& path);
// The path for a module whose file is missing or is another build. It cannot be opened, and the user has been
// told why.
std::string placeholder_path(const std::string& path, bool is_other_build);
bool is_placeholder_path(std::string_view path);

}  // namespace lanedb
