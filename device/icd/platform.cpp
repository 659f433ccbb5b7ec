#include "device/icd/platform.h"

#include <chrono>
#include <string>

namespace lanedb::icd {
namespace {

constexpr std::string_view extension_names[] = {"cl_khr_icd",
                                                "cl_khr_il_program",
                                                "cl_khr_byte_addressable_store",
                                                "cl_khr_fp16",
                                                "cl_khr_fp64",
                                                "cl_khr_global_int32_base_atomics",
                                                "cl_khr_global_int32_extended_atomics",
                                                "cl_khr_local_int32_base_atomics",
                                                "cl_khr_local_int32_extended_atomics",
                                                "cl_khr_int64_base_atomics",
                                                "cl_khr_int64_extended_atomics",
                                                "cl_khr_subgroups",
                                                "cl_khr_subgroup_extended_types",
                                                "cl_khr_subgroup_non_uniform_vote",
                                                "cl_khr_subgroup_ballot",
                                                "cl_khr_subgroup_non_uniform_arithmetic",
                                                "cl_khr_subgroup_shuffle",
                                                "cl_khr_subgroup_shuffle_relative",
                                                "cl_khr_subgroup_clustered_reduce",
                                                "cl_khr_create_command_queue",
                                                "cl_khr_spirv_linkonce_odr",
                                                "cl_khr_spirv_no_integer_wrap_decoration",
                                                "cl_khr_expect_assume",
                                                "cl_khr_device_uuid",
                                                "cl_khr_pci_bus_info",
                                                "cl_intel_device_attribute_query",
                                                "cl_intel_subgroups",
                                                "cl_intel_required_subgroup_size",
                                                "cl_intel_unified_shared_memory"};

constexpr std::string_view feature_names[] = {"__opencl_c_int64",
                                              "__opencl_c_fp64",
                                              "__opencl_c_generic_address_space",
                                              "__opencl_c_program_scope_global_variables",
                                              "__opencl_c_subgroups",
                                              "__opencl_c_work_group_collective_functions",
                                              "__opencl_c_atomic_order_acq_rel",
                                              "__opencl_c_atomic_order_seq_cst",
                                              "__opencl_c_atomic_scope_device",
                                              "__opencl_c_atomic_scope_all_devices"};

void check_platform(cl_platform_id platform) {
  require(!platform || platform == the_platform(), CL_INVALID_PLATFORM);
}

template <typename Id>
void list_one(Id id, cl_uint capacity, Id* ids, cl_uint* count) {
  require(ids ? capacity > 0 : count != nullptr, CL_INVALID_VALUE);
  give(ids, id);
  give(count, 1);
}

void get_platforms(cl_uint capacity, cl_platform_id* platforms, cl_uint* count) {
  list_one(the_platform(), capacity, platforms, count);
}

void get_devices(cl_platform_id platform, cl_device_type types, cl_uint capacity, cl_device_id* devices,
                 cl_uint* count) {
  check_platform(platform);
  give(count, 0);
  check_device_type(types);
  list_one(the_device(), capacity, devices, count);
}

void describe_platform(cl_platform_id platform, cl_platform_info name, Answer answer) {
  check_platform(platform);
  // clang-format off
  switch (name) {
    case CL_PLATFORM_PROFILE: return answer.text("FULL_PROFILE");
    case CL_PLATFORM_VERSION: return answer.text("OpenCL 3.0 lanedb " LANEDB_VERSION);
    case CL_PLATFORM_NUMERIC_VERSION: return answer.as<cl_version>(CL_MAKE_VERSION(3, 0, 0));
    case CL_PLATFORM_NAME: case CL_PLATFORM_VENDOR: return answer.text("lanedb");
    case CL_PLATFORM_ICD_SUFFIX_KHR: return answer.text("LANEDB");
    case CL_PLATFORM_EXTENSIONS: return answer_names(extensions(), answer);
    case CL_PLATFORM_EXTENSIONS_WITH_VERSION: return answer_versioned_names(extensions(), CL_MAKE_VERSION(1, 0, 0), answer);
    case CL_PLATFORM_HOST_TIMER_RESOLUTION: return answer.as<cl_ulong>(1);
    default: throw Failure{CL_INVALID_VALUE};
  }
  // clang-format on
}

void read_clocks(cl_device_id device, cl_ulong* on_device, cl_ulong* on_host) {
  check_device(device);
  require(on_device && on_host, CL_INVALID_VALUE);
  *on_device = *on_host = now();
}

void read_host_clock(cl_device_id device, cl_ulong* time) {
  read_clocks(device, time, time);
}

cl_context create_context(const cl_context_properties* properties, cl_uint count, const cl_device_id* devices,
                          Context::Notify notify, void* data) {
  require(count > 0, CL_INVALID_VALUE);
  for (cl_device_id device : list_of(count, devices)) check_device(device);
  return std::make_shared<Context>(properties, notify, data)->publish();
}

cl_context create_context_of_type(const cl_context_properties* properties, cl_device_type types,
                                  Context::Notify notify, void* data) {
  check_device_type(types);
  return std::make_shared<Context>(properties, notify, data)->publish();
}

void describe_context(cl_context handle, cl_context_info name, Answer answer) {
  const auto context = Context::from(handle);
  // clang-format off
  switch (name) {
    case CL_CONTEXT_REFERENCE_COUNT: return answer.as<cl_uint>(context->references());
    case CL_CONTEXT_NUM_DEVICES: return answer.as<cl_uint>(1);
    case CL_CONTEXT_DEVICES: return answer.as<cl_device_id>(the_device());
    case CL_CONTEXT_PROPERTIES: return answer.list(context->properties());
    default: throw Failure{CL_INVALID_VALUE};
  }
  // clang-format on
}

}  // namespace

cl_platform_id the_platform() {
  static const cl_icd_dispatch* dispatch = &entry_points().core;
  return reinterpret_cast<cl_platform_id>(&dispatch);
}

cl_device_id the_device() {
  static const cl_icd_dispatch* dispatch = &entry_points().core;
  return reinterpret_cast<cl_device_id>(&dispatch);
}

void check_device(cl_device_id device) {
  require(device == the_device(), CL_INVALID_DEVICE);
}

void check_device_type(cl_device_type types) {
  require(types == CL_DEVICE_TYPE_ALL || (types != 0 && types < CL_DEVICE_TYPE_CUSTOM << 1),
          CL_INVALID_DEVICE_TYPE);
  require((types & (CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_DEFAULT)) != 0, CL_DEVICE_NOT_FOUND);
}

cl_ulong now() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

std::span<const std::string_view> extensions() {
  return extension_names;
}

std::span<const std::string_view> language_features() {
  return feature_names;
}

cl_name_version versioned(std::string_view name, cl_version version) {
  cl_name_version item{version, {}};
  name.copy(item.name, sizeof item.name - 1);
  return item;
}

void answer_names(std::span<const std::string_view> names, Answer answer) {
  std::string text;
  for (const std::string_view name : names) text.append(text.empty() ? "" : " ").append(name);
  answer.text(text);
}

void answer_versioned_names(std::span<const std::string_view> names, cl_version version, Answer answer) {
  std::vector<cl_name_version> items;
  items.reserve(names.size());
  for (const std::string_view name : names) items.push_back(versioned(name, version));
  answer.list(items);
}

Context::Context(const cl_context_properties* properties, Notify notify, void* data)
    : properties_(copy_properties(properties)), notify_(notify), data_(data) {
  require(notify || !data, CL_INVALID_VALUE);
  for (std::size_t i = 0; i + 1 < properties_.size(); i += 2) {
    const cl_context_properties name = properties_[i];
    require(name == CL_CONTEXT_PLATFORM || name == CL_CONTEXT_INTEROP_USER_SYNC, CL_INVALID_PROPERTY);
    for (std::size_t earlier = 0; earlier < i; earlier += 2)
      require(properties_[earlier] != name, CL_INVALID_PROPERTY);
    if (name == CL_CONTEXT_PLATFORM)
      require(properties_[i + 1] == reinterpret_cast<cl_context_properties>(the_platform()),
              CL_INVALID_PLATFORM);
  }
}

void Context::report(const std::string& message) const {
  warn(message);
  if (notify_) notify_(message.c_str(), nullptr, 0, data_);
}

void add_platform_entries(EntryPoints& entries) {
  cl_icd_dispatch& core = entries.core;
  core.clGetPlatformIDs = entry<get_platforms>;
  core.clGetPlatformInfo = query<describe_platform, cl_platform_id, cl_platform_info>;
  core.clGetDeviceIDs = entry<get_devices>;
  core.clRetainDevice = core.clReleaseDevice = entry<check_device>;
  core.clGetDeviceAndHostTimer = entry<read_clocks>;
  core.clGetHostTimer = entry<read_host_clock>;
  core.clUnloadPlatformCompiler = entry<check_platform>;
  core.clUnloadCompiler = [] { return CL_SUCCESS; };
  entries.extend("clIcdGetPlatformIDsKHR", core.clGetPlatformIDs);
  entries.extend("clGetPlatformInfo", core.clGetPlatformInfo);
}

void add_context_entries(EntryPoints& entries) {
  cl_icd_dispatch& core = entries.core;
  core.clCreateContext = entry<create_context>;
  core.clCreateContextFromType = entry<create_context_of_type>;
  core.clRetainContext = entry<Context::retain_handle>;
  core.clReleaseContext = entry<Context::release_handle>;
  core.clGetContextInfo = query<describe_context, cl_context, cl_context_info>;
  core.clSetContextDestructorCallback = entry<Context::add_destruction_callback>;
}

}  // namespace lanedb::icd
