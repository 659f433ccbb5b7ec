#pragma once

#include <map>
#include <memory>
#include <string>

#include "backends/core/contents.h"
#include "backends/linux/readable_memory.h"

namespace lanedb::core {

// Memory as a core file has it. What the file leaves out is read from a mapped file only where the program
// cannot have changed it, and is otherwise unreadable.
class Memory final : public native::ReadableMemory {
 public:
  // Both must outlive it.
  Memory(const Contents& contents, const StoredProcess& process) : contents_(contents), process_(process) {}

  std::size_t read(std::uint64_t address, MutableByteView bytes) const override;
  // As many of `size` bytes as are in the core file itself.
  Bytes read_stored(std::uint64_t address, std::size_t size) const;

  // Says that `range` held the file at `path` from `offset`. A file that is not `is_checked` may have changed
  // since, and the user is warned when it is first read.
  void add_file(PcRange range, const std::string& path, std::uint64_t offset, bool is_checked);

 private:
  struct File;
  struct Backing {
    PcRange range;
    std::uint64_t offset = 0;
    std::shared_ptr<File> file;
  };

  // These stop where memory begins to come from elsewhere.
  std::size_t read_part(std::uint64_t address, MutableByteView bytes, bool may_use_files) const;
  std::size_t read_omitted(std::uint64_t address, MutableByteView bytes, const Segment* segment) const;

  const Contents& contents_;
  const StoredProcess& process_;
  std::map<Pc, Backing> backings_;  // by their ends
  std::map<std::string, std::shared_ptr<File>> files_;
  mutable bool has_explained_gap_ = false;
};

// Null if no file was mapped there.
const CoreMapping* mapping_at(const StoredProcess& process, std::uint64_t address);

}  // namespace lanedb::core
