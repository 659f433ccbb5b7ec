#pragma once

#include <optional>

#include "values/viewpoint.h"

// What DPC++'s runtime knows of a buffer's memory. Its classes have no debug information, so they are read by
// offset, and trusted only where the fields agree with what the caller knows.
namespace lanedb::sycl {

struct HostCopy {
  Address data;               // null if the buffer has no memory on the host
  bool may_be_stale = false;  // a command that can write it has been submitted to a device
};

// `object` is the runtime's memory object, which has at least `size` bytes. Absent if its layout is not the
// known one.
std::optional<HostCopy> find_host_copy(const Viewpoint& viewpoint, Address object, std::uint64_t size);
// The same, for the runtime's part of an accessor; `data` is then the start of the accessor's buffer.
std::optional<HostCopy> find_host_copy_of_accessor(const Viewpoint& viewpoint, Address accessor,
                                                   std::uint64_t size, std::uint64_t element_size);

}  // namespace lanedb::sycl
