#include "device/icd/api.h"

#include <cstdio>
#include <cstring>
#include <new>
#include <stdexcept>
#include <string>
#include <tuple>

namespace lanedb::icd {
namespace {

// Fills an entry point for something that the device's properties say it lacks.
template <cl_int status, typename Result, typename... Args>
void refuse_one(Result (*&slot)(Args...)) {
  slot = [](Args... args) -> Result {
    [[maybe_unused]] const auto last = std::get<sizeof...(Args) - 1>(std::tuple(args...));
    if constexpr (std::is_pointer_v<Result>) {
      give(last, status);
      return nullptr;
    } else {
      return status;
    }
  };
}

template <cl_int status, typename... Slots>
void refuse(Slots&... slots) {
  (refuse_one<status>(slots), ...);
}

void add_absent_features(cl_icd_dispatch& core) {
  refuse<CL_INVALID_OPERATION>(
      core.clCreateImage, core.clCreateImage2D, core.clCreateImage3D, core.clCreateImageWithProperties,
      core.clEnqueueReadImage, core.clEnqueueWriteImage, core.clEnqueueCopyImage, core.clEnqueueFillImage,
      core.clEnqueueMapImage, core.clEnqueueCopyImageToBuffer, core.clEnqueueCopyBufferToImage,
      core.clCreateSampler, core.clCreateSamplerWithProperties, core.clCreatePipe, core.clEnqueueNativeKernel,
      core.clSetDefaultDeviceCommandQueue, core.clSetCommandQueueProperty, core.clSetProgramReleaseCallback,
      core.clGetGLContextInfoKHR, core.clGetGLObjectInfo, core.clGetGLTextureInfo);
  refuse<CL_INVALID_CONTEXT>(core.clCreateFromGLBuffer, core.clCreateFromGLTexture,
                             core.clCreateFromGLTexture2D, core.clCreateFromGLTexture3D,
                             core.clCreateFromGLRenderbuffer, core.clEnqueueAcquireGLObjects,
                             core.clEnqueueReleaseGLObjects, core.clCreateEventFromGLsyncKHR);
  refuse<CL_INVALID_MEM_OBJECT>(core.clGetImageInfo, core.clGetPipeInfo);
  refuse<CL_INVALID_SAMPLER>(core.clRetainSampler, core.clReleaseSampler, core.clGetSamplerInfo);
  refuse<CL_INVALID_VALUE>(core.clCreateSubDevices, core.clCreateProgramWithBuiltInKernels);
  core.clGetSupportedImageFormats = [](cl_context, cl_mem_flags, cl_mem_object_type, cl_uint,
                                       cl_image_format*, cl_uint* count) {
    give(count, 0);
    return CL_SUCCESS;
  };
}

void* find_extension(const char* name) noexcept {
  const auto& extensions = entry_points().extensions;
  const auto found = extensions.find(name ? name : "");
  return found == extensions.end() ? nullptr : found->second;
}

EntryPoints* make_entry_points() {
  auto* entries = new EntryPoints;
  for (const auto add :
       {add_platform_entries, add_device_entries, add_context_entries, add_event_entries, add_queue_entries,
        add_buffer_entries, add_transfer_entries, add_shared_memory_entries, add_program_entries,
        add_kernel_entries, add_launch_entries})
    add(*entries);
  add_absent_features(entries->core);
  entries->core.clGetExtensionFunctionAddress = find_extension;
  entries->core.clGetExtensionFunctionAddressForPlatform = [](cl_platform_id, const char* name) {
    return find_extension(name);
  };
  return entries;
}

}  // namespace

// Like all of the driver's state, this is never destroyed: programs release objects from their own exit
// handlers.
const EntryPoints& entry_points() {
  static const EntryPoints* const entries = make_entry_points();
  return *entries;
}

cl_int status_of_exception() noexcept {
  try {
    throw;
  } catch (const Failure& failure) {
    return failure.status;
  } catch (const std::bad_alloc&) {
    return CL_OUT_OF_HOST_MEMORY;
  } catch (const std::exception& error) {
    warn(error.what());
  } catch (...) {
    warn("a callback threw an exception");
  }
  return CL_OUT_OF_RESOURCES;
}

void warn(std::string_view message) {
  std::fprintf(stderr, "lanedb virtual GPU: %.*s\n", static_cast<int>(message.size()), message.data());
}

void Answer::bytes(const void* data, std::size_t length) const {
  require(!value || capacity >= length, CL_INVALID_VALUE);
  if (value && length > 0) std::memcpy(value, data, length);
  give(size, length);
}

void Answer::text(std::string_view text) const {
  bytes(std::string(text).c_str(), text.size() + 1);
}

}  // namespace lanedb::icd

extern "C" [[gnu::visibility("default")]] void* clGetExtensionFunctionAddress(const char* name) {
  return lanedb::icd::find_extension(name);
}
