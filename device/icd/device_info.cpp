// What the device says about itself.
#include <unistd.h>

#include <algorithm>
#include <optional>

#include "device/abi/arena.h"
#include "device/engine/device.h"
#include "device/icd/platform.h"

namespace lanedb::icd {
namespace {

// DPC++ hides an OpenCL GPU unless its driver version has this shape.
constexpr std::string_view driver_version = "25.1.0";

constexpr std::string_view spirv_versions[] = {"SPIR-V_1.0", "SPIR-V_1.1", "SPIR-V_1.2", "SPIR-V_1.3",
                                               "SPIR-V_1.4"};

// clang-format off
std::optional<std::string_view> text_property(cl_device_info name) {
  switch (name) {
    case CL_DEVICE_NAME: return abi::device_name;
    case CL_DEVICE_VENDOR: return "lanedb";
    case CL_DRIVER_VERSION: return driver_version;
    case CL_DEVICE_PROFILE: return "FULL_PROFILE";
    case CL_DEVICE_VERSION: return "OpenCL 3.0 lanedb";
    case CL_DEVICE_OPENCL_C_VERSION: return "OpenCL C 3.0 lanedb";
    case CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED: return "v0000-01-01-00";
    case CL_DEVICE_BUILT_IN_KERNELS: return "";
    default: return std::nullopt;
  }
}

// The properties of type cl_uint, and of the enumerations and booleans that share it.
std::optional<cl_uint> word_property(cl_device_info name) {
  switch (name) {
    case CL_DEVICE_VENDOR_ID: return abi::vendor_id;
    case CL_DEVICE_NUMERIC_VERSION: return CL_MAKE_VERSION(3, 0, 0);
    case CL_DEVICE_MAX_COMPUTE_UNITS: case CL_DEVICE_NUM_EUS_PER_SUB_SLICE_INTEL: return abi::compute_units;
    case CL_DEVICE_NUM_THREADS_PER_EU_INTEL: return 8;
    case CL_DEVICE_NUM_SLICES_INTEL: case CL_DEVICE_NUM_SUB_SLICES_PER_SLICE_INTEL: return 1;
    case CL_DEVICE_ID_INTEL: return abi::device_id;
    case CL_DEVICE_IP_VERSION_INTEL: return 0;  // no real model, so no code tuned for one
    case CL_DEVICE_MAX_CLOCK_FREQUENCY: return 1000;
    case CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS: return 3;
    case CL_DEVICE_MAX_NUM_SUB_GROUPS: return engine::max_work_group_size / engine::simd_widths[0];
    case CL_DEVICE_MAX_CONSTANT_ARGS: return 256;
    case CL_DEVICE_ADDRESS_BITS: return 64;
    case CL_DEVICE_MEM_BASE_ADDR_ALIGN: return 8 * allocation_alignment;
    case CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE: return allocation_alignment;
    case CL_DEVICE_GLOBAL_MEM_CACHE_TYPE: return CL_READ_WRITE_CACHE;
    case CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE: return 64;
    case CL_DEVICE_LOCAL_MEM_TYPE: return CL_LOCAL;
    case CL_DEVICE_REFERENCE_COUNT:
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR: case CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR:
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT: case CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT:
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT: case CL_DEVICE_NATIVE_VECTOR_WIDTH_INT:
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG: case CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG:
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF: case CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF:
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT: case CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT:
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE: case CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE:
      return 1;
    case CL_DEVICE_AVAILABLE: case CL_DEVICE_COMPILER_AVAILABLE: case CL_DEVICE_LINKER_AVAILABLE:
    case CL_DEVICE_ENDIAN_LITTLE: case CL_DEVICE_PREFERRED_INTEROP_USER_SYNC:
    case CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS: case CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT:
    case CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT: case CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT:
      return CL_TRUE;
    case CL_DEVICE_IMAGE_SUPPORT: case CL_DEVICE_PIPE_SUPPORT: case CL_DEVICE_ERROR_CORRECTION_SUPPORT:
    case CL_DEVICE_HOST_UNIFIED_MEMORY: case CL_DEVICE_LUID_VALID_KHR:
      return CL_FALSE;
    case CL_DEVICE_MAX_READ_IMAGE_ARGS: case CL_DEVICE_MAX_WRITE_IMAGE_ARGS: case CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS:
    case CL_DEVICE_MAX_SAMPLERS: case CL_DEVICE_IMAGE_PITCH_ALIGNMENT: case CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT:
    case CL_DEVICE_MAX_PIPE_ARGS: case CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS: case CL_DEVICE_PIPE_MAX_PACKET_SIZE:
    case CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE: case CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE:
    case CL_DEVICE_MAX_ON_DEVICE_QUEUES: case CL_DEVICE_MAX_ON_DEVICE_EVENTS: case CL_DEVICE_PARTITION_MAX_SUB_DEVICES:
    case CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT: case CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT:
    case CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT: case CL_DEVICE_NODE_MASK_KHR:
      return 0;
    default: return std::nullopt;
  }
}

// The properties of type cl_ulong and size_t, and the bit fields.
std::optional<cl_ulong> long_property(cl_device_info name) {
  constexpr cl_ulong floats = CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST | CL_FP_ROUND_TO_ZERO |
                              CL_FP_ROUND_TO_INF | CL_FP_FMA;
  constexpr cl_ulong atomics = CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_ORDER_ACQ_REL |
                               CL_DEVICE_ATOMIC_ORDER_SEQ_CST | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP |
                               CL_DEVICE_ATOMIC_SCOPE_DEVICE | CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES;
  switch (name) {
    case CL_DEVICE_TYPE: return CL_DEVICE_TYPE_GPU;
    case CL_DEVICE_MAX_WORK_GROUP_SIZE: return engine::max_work_group_size;
    case CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE: return engine::default_simd_width();
    case CL_DEVICE_MAX_PARAMETER_SIZE: return 4096;
    case CL_DEVICE_GLOBAL_MEM_SIZE:
      return std::clamp<cl_ulong>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE), max_allocation_size,
                                  4 * max_allocation_size);
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE: case CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE: return max_allocation_size;
    case CL_DEVICE_LOCAL_MEM_SIZE: return engine::max_local_memory;
    case CL_DEVICE_GLOBAL_MEM_CACHE_SIZE: case CL_DEVICE_PRINTF_BUFFER_SIZE: return 1 << 20;
    case CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE: case CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE: return 64 << 20;
    case CL_DEVICE_PROFILING_TIMER_RESOLUTION: return 1;
    case CL_DEVICE_SINGLE_FP_CONFIG: return floats | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
    case CL_DEVICE_HALF_FP_CONFIG: case CL_DEVICE_DOUBLE_FP_CONFIG: return floats;
    case CL_DEVICE_EXECUTION_CAPABILITIES: return CL_EXEC_KERNEL;
    case CL_DEVICE_QUEUE_ON_HOST_PROPERTIES: return CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;
    case CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES: return atomics;
    case CL_DEVICE_ATOMIC_FENCE_CAPABILITIES: return atomics | CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM;
    case CL_DEVICE_SVM_CAPABILITIES: return CL_DEVICE_SVM_COARSE_GRAIN_BUFFER | CL_DEVICE_SVM_FINE_GRAIN_BUFFER;
    case CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL: case CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL:
    case CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL:
      return CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL | CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL |
             CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ACCESS_INTEL;
    case CL_DEVICE_CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL: case CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL:
    case CL_DEVICE_IMAGE2D_MAX_WIDTH: case CL_DEVICE_IMAGE2D_MAX_HEIGHT: case CL_DEVICE_IMAGE3D_MAX_WIDTH:
    case CL_DEVICE_IMAGE3D_MAX_HEIGHT: case CL_DEVICE_IMAGE3D_MAX_DEPTH: case CL_DEVICE_IMAGE_MAX_BUFFER_SIZE:
    case CL_DEVICE_IMAGE_MAX_ARRAY_SIZE: case CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES:
    case CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES: case CL_DEVICE_PARTITION_AFFINITY_DOMAIN:
    case CL_DEVICE_PARTITION_PROPERTIES: case CL_DEVICE_LUID_KHR: case CL_DEVICE_FEATURE_CAPABILITIES_INTEL:
      return 0;
    default: return std::nullopt;
  }
}
// clang-format on

std::vector<cl_name_version> versions_of(std::string_view name,
                                         std::initializer_list<std::pair<int, int>> versions) {
  std::vector<cl_name_version> items;
  for (const auto& [first, second] : versions)
    items.push_back(versioned(name, CL_MAKE_VERSION(first, second, 0)));
  return items;
}

void describe_device(cl_device_id device, cl_device_info name, Answer answer) {
  check_device(device);
  if (const auto text = text_property(name)) return answer.text(*text);
  if (const auto word = word_property(name)) return answer.as<cl_uint>(*word);
  if (const auto number = long_property(name)) return answer.as<cl_ulong>(*number);
  switch (name) {
    case CL_DEVICE_PLATFORM:
      return answer.as<cl_platform_id>(the_platform());
    case CL_DEVICE_PARENT_DEVICE:
      return answer.as<cl_device_id>(nullptr);
    case CL_DEVICE_MAX_WORK_ITEM_SIZES:
      return answer.list(std::vector<std::size_t>(3, engine::max_work_group_size));
    case CL_DEVICE_SUB_GROUP_SIZES_INTEL:
      return answer.list(
          std::vector<std::size_t>(std::begin(engine::simd_widths), std::end(engine::simd_widths)));
    case CL_DEVICE_EXTENSIONS:
      return answer_names(extensions(), answer);
    case CL_DEVICE_EXTENSIONS_WITH_VERSION:
      return answer_versioned_names(extensions(), CL_MAKE_VERSION(1, 0, 0), answer);
    case CL_DEVICE_OPENCL_C_FEATURES:
      return answer_versioned_names(language_features(), CL_MAKE_VERSION(3, 0, 0), answer);
    case CL_DEVICE_OPENCL_C_ALL_VERSIONS:
      return answer.list(versions_of("OpenCL C", {{1, 0}, {1, 1}, {1, 2}, {3, 0}}));
    case CL_DEVICE_IL_VERSION:
      return answer_names(spirv_versions, answer);
    case CL_DEVICE_ILS_WITH_VERSION:
      return answer.list(versions_of("SPIR-V", {{1, 0}, {1, 1}, {1, 2}, {1, 3}, {1, 4}}));
    case CL_DEVICE_UUID_KHR:
    case CL_DRIVER_UUID_KHR:
      return answer.bytes("lanedb vgpu 0001", CL_UUID_SIZE_KHR);
    case CL_DEVICE_PCI_BUS_INFO_KHR:  // DPC++ 2024 will not build a program without it
      return answer.as<cl_device_pci_bus_info_khr>({});
    case CL_DEVICE_PARTITION_TYPE:
    case CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION:
      return answer.bytes(nullptr, 0);
    default:
      throw Failure{CL_INVALID_VALUE};
  }
}

}  // namespace

void add_device_entries(EntryPoints& entries) {
  entries.core.clGetDeviceInfo = query<describe_device, cl_device_id, cl_device_info>;
}

}  // namespace lanedb::icd
