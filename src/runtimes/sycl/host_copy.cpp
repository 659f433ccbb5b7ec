#include "runtimes/sycl/host_copy.h"

namespace lanedb::sycl {
namespace {

// In SYCLMemObjT.
constexpr std::uint64_t kRecord = 0x8, kSizeInBytes = 0x70, kUserPointer = 0x78;
// In MemObjRecord, which the scheduler makes when a command first uses the buffer. Both lists point back to
// it.
constexpr std::uint64_t kReaders = 0x18, kWriters = 0xe8, kCurrentContext = 0x1b8, kHostAccess = 0x1c8,
                        kModified = 0x1cc;
// In AccessorImplHost.
constexpr std::uint64_t kMemoryObject = 0x78, kElementSize = 0x84, kSubBufferOffset = 0x88;
// The values of access::mode.
constexpr std::uint32_t kFirstMode = 1024, kLastMode = 1029;

bool may_be_stale(const Viewpoint& viewpoint, Address record) {
  if (record.offset == 0) return false;
  const auto mode = viewpoint.read<std::uint32_t>(record + kHostAccess);
  const bool is_understood = viewpoint.read<std::uint64_t>(record + kReaders) == record.offset &&
                             viewpoint.read<std::uint64_t>(record + kWriters) == record.offset &&
                             mode >= kFirstMode && mode <= kLastMode;
  if (!is_understood) return true;
  // With no context, the latest data has been brought to the host.
  return viewpoint.read<std::uint8_t>(record + kModified) != 0 &&
         viewpoint.read<std::uint64_t>(record + kCurrentContext) != 0;
}

}  // namespace

std::optional<HostCopy> find_host_copy(const Viewpoint& viewpoint, Address object, std::uint64_t size) {
  const auto whole_size = viewpoint.read<std::uint64_t>(object + kSizeInBytes);
  if (whole_size < size || whole_size >> 44 != 0) return std::nullopt;
  return HostCopy{generic_address(viewpoint.read<std::uint64_t>(object + kUserPointer)),
                  may_be_stale(viewpoint, generic_address(viewpoint.read<std::uint64_t>(object + kRecord)))};
}

std::optional<HostCopy> find_host_copy_of_accessor(const Viewpoint& viewpoint, Address accessor,
                                                   std::uint64_t size, std::uint64_t element_size) {
  const Address object = generic_address(viewpoint.read<std::uint64_t>(accessor + kMemoryObject));
  if (object.offset == 0 || viewpoint.read<std::uint32_t>(accessor + kElementSize) != element_size)
    return std::nullopt;
  const std::uint64_t offset = viewpoint.read<std::uint32_t>(accessor + kSubBufferOffset);
  std::optional<HostCopy> copy = find_host_copy(viewpoint, object, offset + size);
  if (copy && copy->data.offset != 0) copy->data = copy->data + offset;
  return copy;
}

}  // namespace lanedb::sycl
