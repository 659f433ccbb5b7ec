#pragma once

#include <string_view>
#include <vector>

#include "base/bytes.h"

namespace lanedb {

// A private, writable mapping of a file that a build may overwrite or cut short at any time. What has gone
// from the file reads as zeros, where it would otherwise end the debugger with SIGBUS.
class MappedFile {
 public:
  // `size` is not 0. Throws Error(System), with `path` in the message.
  MappedFile(int fd, std::size_t size, std::string_view path);
  // Guards the mapping that a library has made, and leaves it mapped.
  explicit MappedFile(MutableByteView foreign);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  MutableByteView bytes() const { return bytes_; }
  // Remembers a few of bytes() that another version of the file would not have. The last ones always count.
  void watch(ByteView part);
  // Costs no system call. Once it is false it stays so, and all bytes are zeros.
  bool is_intact() const;

  struct Guard;

 private:
  struct Watched {
    const std::uint8_t* place;
    Bytes original;
  };

  MutableByteView bytes_;
  Guard* guard_ = nullptr;
  std::vector<Watched> watched_;
  bool is_ours_ = false;
  mutable bool is_lost_ = false;
};

}  // namespace lanedb
