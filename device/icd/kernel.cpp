#include "device/icd/kernel.h"

#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "base/text.h"

namespace lanedb::icd {
namespace {

using std::size_t;
using Kind = engine::Parameter::Kind;

const engine::KernelInfo& build_kernel(const Program& program, const std::string& name) {
  try {
    return program.executable()->kernel(name);
  } catch (const Error& error) {
    require(error.kind() != ErrorKind::NotFound, CL_INVALID_KERNEL_NAME);
    // Runtimes read the log only after a failed clBuildProgram.
    program.context()->report(error.what());
    throw Failure{CL_INVALID_PROGRAM_EXECUTABLE};
  }
}

cl_kernel create_kernel(cl_program handle, const char* name) {
  auto program = Program::from(handle);
  require(name != nullptr, CL_INVALID_VALUE);
  return std::make_shared<Kernel>(std::move(program), name)->publish();
}

void create_all_kernels(cl_program handle, cl_uint capacity, cl_kernel* handles, cl_uint* count) {
  const auto program = Program::from(handle);
  const std::vector<std::string> names = program->executable()->kernel_names();
  if (handles) {
    require(capacity >= names.size(), CL_INVALID_VALUE);
    std::vector<std::shared_ptr<Kernel>> kernels;
    kernels.reserve(names.size());
    for (const std::string& name : names) kernels.push_back(std::make_shared<Kernel>(program, name));
    for (const auto& kernel : kernels) *handles++ = kernel->publish();
  }
  give(count, names.size());
}

cl_kernel clone_kernel(cl_kernel handle) {
  const auto original = Kernel::from(handle);
  const auto clone = std::make_shared<Kernel>(original->program(), original->info().name);
  cl_uint index = 0;
  for (std::optional<Argument>& argument : original->arguments()) {
    if (argument) clone->set_argument(index, std::move(*argument));
    ++index;
  }
  return clone->publish();
}

Argument make_argument(const engine::Parameter& parameter, size_t size, const void* value) {
  const auto* bytes = static_cast<const std::uint8_t*>(value);
  if (parameter.kind == Kind::Value) {
    require(value != nullptr, CL_INVALID_ARG_VALUE);
    require(size == parameter.size, CL_INVALID_ARG_SIZE);
    return {Bytes(bytes, bytes + size), {}};
  }
  if (parameter.kind == Kind::LocalPointer) {
    require(value == nullptr, CL_INVALID_ARG_VALUE);
    require(size > 0, CL_INVALID_ARG_SIZE);
    return {bytes_of(size), {}};
  }
  require(size == sizeof(cl_mem), CL_INVALID_ARG_SIZE);
  void* handle = value ? load<void*>({bytes, size}) : nullptr;
  if (!handle) return {Bytes(size), {}};
  const auto buffer = Buffer::from(static_cast<cl_mem>(handle));
  return {bytes_of(buffer->bytes().data()), buffer};
}

void set_argument(cl_kernel handle, cl_uint index, size_t size, const void* value) {
  const auto kernel = Kernel::from(handle);
  kernel->set_argument(index, make_argument(kernel->parameter(index), size, value));
}

void set_pointer_argument(cl_kernel handle, cl_uint index, const void* pointer) {
  const auto kernel = Kernel::from(handle);
  const Kind kind = kernel->parameter(index).kind;
  require(kind == Kind::GlobalPointer || kind == Kind::ConstantPointer, CL_INVALID_ARG_VALUE);
  kernel->set_argument(index, {bytes_of(pointer), {}});
}

// A kernel can reach every allocation without being told of it.
void set_execution_info(cl_kernel kernel, cl_kernel_exec_info name, size_t size, const void* value) {
  Kernel::from(kernel);
  const bool is_for_usm =
      name >= CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL && name <= CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL;
  if (is_for_usm || name == CL_KERNEL_EXEC_INFO_SVM_PTRS) return;
  require(name == CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM && value && size == sizeof(cl_bool),
          CL_INVALID_VALUE);
  require(*static_cast<const cl_bool*>(value) == CL_FALSE, CL_INVALID_OPERATION);
}

std::string attributes_of(const engine::KernelInfo& info) {
  std::vector<std::string> attributes;
  if (const auto& size = info.required_group_size)
    attributes.push_back(fmt::format("reqd_work_group_size({},{},{})", (*size)[0], (*size)[1], (*size)[2]));
  if (info.required_simd_width != 0)
    attributes.push_back(fmt::format("intel_reqd_sub_group_size({})", info.required_simd_width));
  return join(attributes, " ");
}

void describe_kernel(cl_kernel handle, cl_kernel_info name, Answer answer) {
  const auto kernel = Kernel::from(handle);
  // clang-format off
  switch (name) {
    case CL_KERNEL_FUNCTION_NAME: return answer.text(kernel->info().name);
    case CL_KERNEL_NUM_ARGS: return answer.as<cl_uint>(kernel->info().parameters.size());
    case CL_KERNEL_REFERENCE_COUNT: return answer.as<cl_uint>(kernel->references());
    case CL_KERNEL_CONTEXT: return answer.as<cl_context>(kernel->program()->context()->handle());
    case CL_KERNEL_PROGRAM: return answer.as<cl_program>(kernel->program()->handle());
    case CL_KERNEL_ATTRIBUTES: return answer.text(attributes_of(kernel->info()));
    default: throw Failure{CL_INVALID_VALUE};
  }
  // clang-format on
}

cl_kernel_arg_address_qualifier address_space_of(Kind kind) {
  if (kind == Kind::GlobalPointer) return CL_KERNEL_ARG_ADDRESS_GLOBAL;
  if (kind == Kind::ConstantPointer) return CL_KERNEL_ARG_ADDRESS_CONSTANT;
  return kind == Kind::LocalPointer ? CL_KERNEL_ARG_ADDRESS_LOCAL : CL_KERNEL_ARG_ADDRESS_PRIVATE;
}

cl_kernel_arg_type_qualifier qualifiers_of(const engine::Parameter& parameter) {
  return (contains(parameter.qualifiers, "const") || parameter.kind == Kind::ConstantPointer
              ? CL_KERNEL_ARG_TYPE_CONST
              : 0) |
         (contains(parameter.qualifiers, "restrict") ? CL_KERNEL_ARG_TYPE_RESTRICT : 0) |
         (contains(parameter.qualifiers, "volatile") ? CL_KERNEL_ARG_TYPE_VOLATILE : 0);
}

void describe_parameter(cl_kernel handle, cl_uint index, cl_kernel_arg_info name, Answer answer) {
  const engine::Parameter parameter = Kernel::from(handle)->parameter(index);
  const auto answer_if_known = [&](const std::string& text) {
    require(!text.empty(), CL_KERNEL_ARG_INFO_NOT_AVAILABLE);
    answer.text(text);
  };
  // clang-format off
  switch (name) {
    case CL_KERNEL_ARG_ADDRESS_QUALIFIER: return answer.as<cl_uint>(address_space_of(parameter.kind));
    case CL_KERNEL_ARG_ACCESS_QUALIFIER: return answer.as<cl_uint>(CL_KERNEL_ARG_ACCESS_NONE);
    case CL_KERNEL_ARG_TYPE_QUALIFIER: return answer.as<cl_bitfield>(qualifiers_of(parameter));
    case CL_KERNEL_ARG_TYPE_NAME: return answer_if_known(parameter.type_name);
    case CL_KERNEL_ARG_NAME: return answer_if_known(parameter.name);
    default: throw Failure{CL_INVALID_VALUE};
  }
  // clang-format on
}

void describe_groups(cl_kernel handle, cl_device_id device, cl_kernel_work_group_info name, Answer answer) {
  const auto kernel = Kernel::from(handle);
  if (device) check_device(device);
  const engine::KernelInfo& info = kernel->info();
  // clang-format off
  switch (name) {
    case CL_KERNEL_WORK_GROUP_SIZE: return answer.as<size_t>(engine::max_work_group_size);
    case CL_KERNEL_COMPILE_WORK_GROUP_SIZE: return answer.as<Dim3>(info.required_group_size.value_or(Dim3{}));
    case CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE: return answer.as<size_t>(engine::simd_width(info));
    case CL_KERNEL_LOCAL_MEM_SIZE: return answer.as<cl_ulong>(kernel->local_memory());
    case CL_KERNEL_PRIVATE_MEM_SIZE: return answer.as<cl_ulong>(info.private_memory);
    case CL_KERNEL_SPILL_MEM_SIZE_INTEL: return answer.as<cl_ulong>(0);
    default: throw Failure{CL_INVALID_VALUE};
  }
  // clang-format on
}

size_t product_of_sizes(size_t size, const void* sizes) {
  require(sizes && size % sizeof(size_t) == 0 && size > 0 && size <= sizeof(Dim3), CL_INVALID_VALUE);
  Dim3 group{1, 1, 1};
  std::memcpy(group.data(), sizes, size);
  return group[0] * group[1] * group[2];
}

// The answer has as many dimensions as the caller has room for.
void answer_local_size(size_t items, Answer answer) {
  const size_t dimensions = answer.value ? std::clamp<size_t>(answer.capacity / sizeof(size_t), 1, 3) : 3;
  const Dim3 size = items > 0 && items <= engine::max_work_group_size ? Dim3{items, 1, 1} : Dim3{};
  answer.bytes(size.data(), dimensions * sizeof(size_t));
}

void describe_sub_groups(cl_kernel handle, cl_device_id device, cl_kernel_sub_group_info name,
                         size_t input_size, const void* input, Answer answer) {
  const auto kernel = Kernel::from(handle);
  if (device) check_device(device);
  const size_t width = engine::simd_width(kernel->info());
  switch (name) {
    case CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE:
      return answer.as<size_t>(width);
    case CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE:
      return answer.as<size_t>((product_of_sizes(input_size, input) + width - 1) / width);
    case CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT:
      return answer_local_size(product_of_sizes(input_size, input) * width, answer);
    case CL_KERNEL_MAX_NUM_SUB_GROUPS:
      return answer.as<size_t>(engine::max_work_group_size / width);
    case CL_KERNEL_COMPILE_NUM_SUB_GROUPS:
      return answer.as<size_t>(0);
    case CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL:
      return answer.as<size_t>(kernel->info().required_simd_width);
    default:
      throw Failure{CL_INVALID_VALUE};
  }
}

}  // namespace

Kernel::Kernel(std::shared_ptr<Program> program, const std::string& name)
    : program_(std::move(program)),
      executable_(program_->executable()),
      info_(build_kernel(*program_, name)),
      arguments_(info_.parameters.size()) {
  ++program_->kernel_objects;
}

Kernel::~Kernel() {
  --program_->kernel_objects;
}

const engine::Parameter& Kernel::parameter(cl_uint index) const {
  require(index < info_.parameters.size(), CL_INVALID_ARG_INDEX);
  return info_.parameters[index];
}

void Kernel::set_argument(cl_uint index, Argument argument) {
  const std::lock_guard lock(mutex_);
  arguments_[index] = std::move(argument);
}

std::vector<std::optional<Argument>> Kernel::arguments() const {
  const std::lock_guard lock(mutex_);
  return arguments_;
}

std::uint64_t Kernel::local_memory() const {
  const std::lock_guard lock(mutex_);
  std::uint64_t total = info_.local_memory;
  for (size_t i = 0; i < arguments_.size(); ++i) {
    const std::optional<Argument>& argument = arguments_[i];
    if (argument && info_.parameters[i].kind == Kind::LocalPointer)
      total += std::min(load<size_t>(argument->value), max_allocation_size);  // so that the sum cannot wrap
  }
  return total;
}

void add_kernel_entries(EntryPoints& entries) {
  cl_icd_dispatch& core = entries.core;
  core.clCreateKernel = entry<create_kernel>;
  core.clCreateKernelsInProgram = entry<create_all_kernels>;
  core.clCloneKernel = entry<clone_kernel>;
  core.clRetainKernel = entry<Kernel::retain_handle>;
  core.clReleaseKernel = entry<Kernel::release_handle>;
  core.clSetKernelArg = entry<set_argument>;
  core.clSetKernelArgSVMPointer = entry<set_pointer_argument>;
  core.clSetKernelExecInfo = entry<set_execution_info>;
  core.clGetKernelInfo = query<describe_kernel, cl_kernel, cl_kernel_info>;
  core.clGetKernelArgInfo = query<describe_parameter, cl_kernel, cl_uint, cl_kernel_arg_info>;
  core.clGetKernelWorkGroupInfo = query<describe_groups, cl_kernel, cl_device_id, cl_kernel_work_group_info>;
  core.clGetKernelSubGroupInfo = core.clGetKernelSubGroupInfoKHR =
      query<describe_sub_groups, cl_kernel, cl_device_id, cl_kernel_sub_group_info, size_t, const void*>;
  entries.extend("clGetKernelSubGroupInfoKHR", core.clGetKernelSubGroupInfo);
  entries.extend("clSetKernelArgMemPointerINTEL", core.clSetKernelArgSVMPointer);
}

}  // namespace lanedb::icd
