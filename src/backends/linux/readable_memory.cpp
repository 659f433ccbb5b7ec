#include "backends/linux/readable_memory.h"

#include <algorithm>
#include <climits>

namespace lanedb::native {

// The size may be garbage, so room is made only as memory turns out to be there.
Bytes ReadableMemory::read_some(std::uint64_t address, std::size_t size) const {
  constexpr std::size_t kFirstPart = 4 << 20;
  Bytes bytes;
  std::size_t done = 0;
  while (done == bytes.size() && done < size) {
    bytes.resize(std::min(size, std::max(kFirstPart, 2 * done)));
    done += read(address + done, MutableByteView(bytes).subspan(done));
  }
  bytes.resize(done);
  return bytes;
}

std::string ReadableMemory::read_string(std::uint64_t address) const {
  const Bytes bytes = read_some(address, PATH_MAX);
  return {bytes.begin(), std::find(bytes.begin(), bytes.end(), 0)};
}

}  // namespace lanedb::native
