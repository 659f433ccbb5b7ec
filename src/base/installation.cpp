#include "base/installation.h"

#include <filesystem>

namespace lanedb {

std::string folder_of_own_library(std::string_view library) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  const fs::path programs = fs::read_symlink("/proc/self/exe", ignored).parent_path();
  const fs::path installed = (programs / LANEDB_LIBRARIES_FROM_PROGRAMS).lexically_normal();
  // As in the build tree and the tarball. It comes first because the other may be an absolute path.
  const fs::path portable = programs.parent_path() / "lib";
  return fs::exists(portable / library, ignored) ? portable : installed;
}

}  // namespace lanedb
