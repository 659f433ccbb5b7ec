// The one platform, its one device, and contexts.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "device/icd/object.h"

namespace lanedb::icd {

constexpr std::size_t max_allocation_size = std::size_t{4} << 30;
constexpr std::size_t allocation_alignment = 128;  // that of the widest type, long16

cl_platform_id the_platform();
cl_device_id the_device();
void check_device(cl_device_id device);
// Fails unless the device is of one of these types.
void check_device_type(cl_device_type types);

// Nanoseconds on the clock of both host and device.
cl_ulong now();

std::span<const std::string_view> extensions();
// The optional parts of OpenCL C 3.0 that the device has.
std::span<const std::string_view> language_features();

void answer_names(std::span<const std::string_view> names, Answer answer);
void answer_versioned_names(std::span<const std::string_view> names, cl_version version, Answer answer);
cl_name_version versioned(std::string_view name, cl_version version);

class Context : public Handled<Context, cl_context, CL_INVALID_CONTEXT> {
 public:
  using Notify = void (*)(const char*, const void*, std::size_t, void*);

  Context(const cl_context_properties* properties, Notify notify, void* data);

  // Tells the user, and the program's callback, of a failure that no error code explains.
  void report(const std::string& message) const;
  const std::vector<cl_context_properties>& properties() const { return properties_; }

 private:
  std::vector<cl_context_properties> properties_;
  Notify notify_;
  void* data_;
};

}  // namespace lanedb::icd
