#pragma once

#include <csignal>
#include <cstdint>
#include <string>

#include "backends/linux/files.h"
#include "base/bytes.h"

namespace lanedb::native {

// A file, for its owner's eyes only, that takes its name when it is whole. Until then whatever has that name
// is untouched. All throw Error(System).
class NewFile {
 public:
  explicit NewFile(const std::string& path);
  NewFile(const NewFile&) = delete;
  NewFile& operator=(const NewFile&) = delete;
  ~NewFile();

  void write(std::uint64_t offset, ByteView bytes);
  void resize(std::uint64_t size);
  void publish();

 private:
  std::string name_;  // as the user gave it
  std::string path_;
  std::string draft_;  // empty while it has no name at all
  FileDescriptor file_;
  bool replaces_ = false;
  struct sigaction on_size_limit_ {};
};

}  // namespace lanedb::native
