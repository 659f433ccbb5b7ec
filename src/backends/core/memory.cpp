#include "backends/core/memory.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <optional>
#include <tuple>

#include "symbols/build_time.h"

namespace lanedb::core {
namespace {

// An open file outlasts a rebuild, but a process can have more mapped than a debugger may have open.
constexpr std::size_t kMostHeldFiles = 64;

// The first of these ascending ranges that ends after the address.
template <typename Ranges>
auto first_after(const Ranges& ranges, std::uint64_t address) {
  return std::partition_point(ranges.begin(), ranges.end(),
                              [&](const auto& each) { return each.range.end <= address; });
}

MutableByteView clip(MutableByteView bytes, std::uint64_t most) {
  return bytes.first(std::min<std::uint64_t>(bytes.size(), most));
}

auto identity(const struct stat& status) {
  return std::tuple(status.st_dev, status.st_ino, status.st_size, status.st_mtim.tv_sec,
                    status.st_mtim.tv_nsec);
}

}  // namespace

struct Memory::File {
  std::string path;
  struct stat status {};
  bool is_checked = false;
  bool is_newer = false;
  native::FileDescriptor descriptor{};

  void open_once() {
    if (!descriptor)
      descriptor = native::FileDescriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  }

  std::size_t read(std::uint64_t offset, MutableByteView bytes) {
    open_once();
    struct stat now {};
    const bool is_unchanged = fstat(descriptor.get(), &now) == 0 && identity(now) == identity(status);
    return is_unchanged ? read_at(descriptor, offset, bytes) : 0;
  }
};

const CoreMapping* mapping_at(const StoredProcess& process, std::uint64_t address) {
  const auto found = first_after(process.files, address);
  return found != process.files.end() && found->range.contains(address) ? &*found : nullptr;
}

void Memory::add_file(PcRange range, const std::string& path, std::uint64_t offset, bool is_checked) {
  std::shared_ptr<File>& file = files_[path];
  if (!file) {
    file =
        std::make_shared<File>(File{.path = path,
                                    .is_checked = is_checked,
                                    .is_newer = !is_checked && modification_time(path) > process_.written});
    stat(path.c_str(), &file->status);
    if (is_checked && files_.size() <= kMostHeldFiles) file->open_once();
  }
  if (range.begin < range.end && S_ISREG(file->status.st_mode)) backings_[range.end] = {range, offset, file};
}

std::size_t Memory::read(std::uint64_t address, MutableByteView bytes) const {
  std::size_t done = 0;
  while (done < bytes.size()) {
    const std::size_t count = read_part(address + done, bytes.subspan(done), true);
    if (count == 0) break;
    done += count;
  }
  return done;
}

Bytes Memory::read_stored(std::uint64_t address, std::size_t size) const {
  Bytes bytes(size);
  bytes.resize(read_part(address, bytes, false));
  return bytes;
}

std::size_t Memory::read_part(std::uint64_t address, MutableByteView bytes, bool may_use_files) const {
  const auto next = first_after(contents_.segments, address);
  const bool is_inside = next != contents_.segments.end() && next->range.contains(address);
  if (const std::uint64_t into = is_inside ? address - next->range.begin : 0;
      is_inside && into < next->stored)
    return read_at(contents_.file, next->offset + into, clip(bytes, next->stored - into));
  if (next != contents_.segments.end())
    bytes = clip(bytes, (is_inside ? next->range.end : next->range.begin) - address);
  return may_use_files ? read_omitted(address, bytes, is_inside ? &*next : nullptr) : 0;
}

std::size_t Memory::read_omitted(std::uint64_t address, MutableByteView bytes, const Segment* segment) const {
  if (contents_.is_own && segment == nullptr) return 0;
  if (!contents_.is_own && segment != nullptr && segment->is_writable) {
    if (process_.warn && mapping_at(process_, address) == nullptr && !std::exchange(has_explained_gap_, true))
      process_.warn(
          fmt::format("the core file leaves out {:#x} to {:#x}. That memory was either never written or kept "
                      "out on purpose.",
                      segment->range.begin + segment->stored, segment->range.end));
    return 0;
  }
  if (contents_.is_own && mapping_at(process_, address) == nullptr) {
    std::fill(bytes.begin(), bytes.end(), 0);
    return bytes.size();
  }
  const auto found = backings_.upper_bound(address);
  if (found == backings_.end() || !found->second.range.contains(address)) return 0;
  const auto& [range, offset, file] = found->second;
  if (file->is_newer) {
    if (process_.warn && !std::exchange(file->is_checked, true))
      process_.warn(fmt::format("the core file leaves out {}, which has changed since.", file->path));
    return 0;
  }
  const std::size_t count = file->read(offset + (address - range.begin), clip(bytes, range.end - address));
  if (count != 0 && process_.warn && !std::exchange(file->is_checked, true))
    process_.warn(fmt::format("the core file leaves out {}, so that is read as it is now.", file->path));
  return count;
}

}  // namespace lanedb::core
