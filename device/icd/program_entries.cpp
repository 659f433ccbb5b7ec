// The API of programs and of their global variables.
#include <cstring>

#include "base/text.h"
#include "device/icd/buffer.h"
#include "device/icd/program.h"
#include "device/icd/queue.h"
#include "spirv/module.h"

namespace lanedb::icd {
namespace {

using std::size_t;
using Notify = void (*)(cl_program, void*);

ByteView view(const void* data, size_t size) {
  return {static_cast<const std::uint8_t*>(data), size};
}

cl_program create_from_source(cl_context handle, cl_uint count, const char** strings, const size_t* lengths) {
  auto context = Context::from(handle);
  require(count > 0 && strings, CL_INVALID_VALUE);
  std::string source;
  for (cl_uint i = 0; i < count; ++i) {
    require(strings[i] != nullptr, CL_INVALID_VALUE);
    // Programs often count the terminator in a length.
    source.append(strings[i],
                  lengths && lengths[i] > 0 ? strnlen(strings[i], lengths[i]) : std::strlen(strings[i]));
  }
  return std::make_shared<Program>(std::move(context), Program::Origin{.source = std::move(source)})
      ->publish();
}

// All but the magic number is judged by the build, which has a log to say what is wrong.
cl_program create_from_il(cl_context handle, const void* il, size_t size) {
  auto context = Context::from(handle);
  const ByteView image = view(il, size);
  require(il && spirv::Module::has_magic(image), CL_INVALID_VALUE);
  return std::make_shared<Program>(std::move(context), Program::Origin{.il = {image.begin(), image.end()}})
      ->publish();
}

void check_devices(cl_uint count, const cl_device_id* devices) {
  for (cl_device_id device : list_of(count, devices)) check_device(device);
}

cl_program create_from_binary(cl_context handle, cl_uint count, const cl_device_id* devices,
                              const size_t* lengths, const unsigned char** binaries, cl_int* statuses) {
  auto context = Context::from(handle);
  check_devices(count, devices);
  give(statuses, CL_INVALID_VALUE);
  require(count > 0 && lengths && binaries && lengths[0] > 0 && binaries[0], CL_INVALID_VALUE);
  give(statuses, CL_INVALID_BINARY);
  Binary binary = Binary::restore(view(binaries[0], lengths[0]));
  if (statuses) std::fill_n(statuses, count, CL_SUCCESS);
  return std::make_shared<Program>(std::move(context), Program::Origin{.binary = std::move(binary)})
      ->publish();
}

void check_request(cl_uint device_count, const cl_device_id* devices, Notify notify, const void* data) {
  check_devices(device_count, devices);
  require(notify || !data, CL_INVALID_VALUE);
}

void build(cl_program handle, cl_uint device_count, const cl_device_id* devices, const char* options,
           Notify notify, void* data) {
  const auto program = Program::from(handle);
  check_request(device_count, devices, notify, data);
  const cl_int status = program->build(options);
  if (notify) notify(handle, data);
  require(status == CL_SUCCESS, status);
}

void compile_program(cl_program handle, cl_uint device_count, const cl_device_id* devices,
                     const char* options, cl_uint header_count, const cl_program* header_programs,
                     const char** header_names, Notify notify, void* data) {
  const auto program = Program::from(handle);
  check_request(device_count, devices, notify, data);
  const auto names = list_of(header_count, header_names);
  std::vector<SourceFile> headers;
  for (cl_program header : list_of(header_count, header_programs)) {
    const char* name = names[headers.size()];
    require(name != nullptr, CL_INVALID_VALUE);
    headers.push_back({name, Program::from(header)->origin().source.value_or("")});
  }
  const cl_int status = program->compile(options, headers);
  if (notify) notify(handle, data);
  require(status == CL_SUCCESS, status);
}

// A failed link gives both an error and a program, which holds the log.
void link_into(cl_program* linked, cl_context handle, cl_uint device_count, const cl_device_id* devices,
               const char* options, cl_uint count, const cl_program* inputs, Notify notify, void* data) {
  auto context = Context::from(handle);
  check_request(device_count, devices, notify, data);
  require(count > 0, CL_INVALID_VALUE);
  std::vector<engine::ModuleSource> modules;
  bool uniform_groups = false;
  for (cl_program input : list_of(count, inputs)) {
    const std::shared_ptr<const Build> part = Program::from(input)->last_build();
    const Binary& binary = part->binary;
    require(binary.type == CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT ||
                binary.type == CL_PROGRAM_BINARY_TYPE_LIBRARY,
            CL_INVALID_OPERATION);
    modules.insert(modules.end(), binary.modules.begin(), binary.modules.end());
    uniform_groups |= part->uniform_groups;
  }
  const auto program = std::make_shared<Program>(std::move(context), Program::Origin{});
  const cl_int status = program->link(options, std::move(modules), uniform_groups);
  require(status != CL_INVALID_LINKER_OPTIONS, status);
  *linked = program->publish();
  if (notify) notify(*linked, data);
  require(status == CL_SUCCESS, status);
}

cl_program link(cl_context context, cl_uint device_count, const cl_device_id* devices, const char* options,
                cl_uint count, const cl_program* inputs, Notify notify, void* data, cl_int* status) noexcept {
  cl_program linked = nullptr;
  give(status,
       entry<link_into>(&linked, context, device_count, devices, options, count, inputs, notify, data));
  return linked;
}

void specialise(cl_program program, cl_uint id, size_t size, const void* value) {
  Program::from(program)->specialise(id, view(value, size));
}

// The answer is an array of the caller's pointers, which receive the binaries.
void answer_binaries(const Program& program, Answer answer) {
  std::uint8_t* destination = nullptr;
  if (answer.value && answer.capacity >= sizeof destination)
    destination = *static_cast<std::uint8_t**>(answer.value);
  answer.as<std::uint8_t*>(destination);
  if (!destination) return;
  const Bytes saved = program.last_build()->binary.save();
  std::copy(saved.begin(), saved.end(), destination);
}

void describe_program(cl_program handle, cl_program_info name, Answer answer) {
  const auto program = Program::from(handle);
  // clang-format off
  switch (name) {
    case CL_PROGRAM_REFERENCE_COUNT: return answer.as<cl_uint>(program->references());
    case CL_PROGRAM_CONTEXT: return answer.as<cl_context>(program->context()->handle());
    case CL_PROGRAM_NUM_DEVICES: return answer.as<cl_uint>(1);
    case CL_PROGRAM_DEVICES: return answer.as<cl_device_id>(the_device());
    case CL_PROGRAM_SOURCE: return answer.text(program->origin().source.value_or(""));
    case CL_PROGRAM_IL: return answer.list(program->origin().il);
    case CL_PROGRAM_BINARY_SIZES: return answer.as<size_t>(program->last_build()->binary.save().size());
    case CL_PROGRAM_BINARIES: return answer_binaries(*program, answer);
    case CL_PROGRAM_NUM_KERNELS: return answer.as<size_t>(program->executable()->kernel_names().size());
    case CL_PROGRAM_KERNEL_NAMES: return answer.text(join(program->executable()->kernel_names(), ";"));
    case CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT:
    case CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT: return answer.flag(false);
    default: throw Failure{CL_INVALID_VALUE};
  }
  // clang-format on
}

void describe_build(cl_program handle, cl_device_id device, cl_program_build_info name, Answer answer) {
  const std::shared_ptr<const Build> last = Program::from(handle)->last_build();
  check_device(device);
  const engine::Program* executable = last->executable.get();
  // clang-format off
  switch (name) {
    case CL_PROGRAM_BUILD_STATUS: return answer.as<cl_build_status>(last->status);
    case CL_PROGRAM_BUILD_OPTIONS: return answer.text(last->options);
    case CL_PROGRAM_BUILD_LOG: return answer.text(last->log + (executable ? executable->build_log() : ""));
    case CL_PROGRAM_BINARY_TYPE: return answer.as<cl_program_binary_type>(last->binary.type);
    case CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE: return answer.as<size_t>(executable ? executable->variables_size() : 0);
    default: throw Failure{CL_INVALID_VALUE};
  }
  // clang-format on
}

MutableByteView find_variable(engine::Program& executable, const char* name) {
  require(name != nullptr, CL_INVALID_VALUE);
  const std::optional<MutableByteView> variable = executable.variable(name);
  if (!variable) throw Failure{CL_INVALID_ARG_VALUE};
  return *variable;
}

// Reads the variable if the host's memory is writable, and otherwise writes it.
template <typename Host>
void transfer_variable(cl_command_queue handle, cl_program program, const char* name, cl_bool blocking,
                       size_t size, size_t offset, Host* host, cl_uint count, const cl_event* wait_list,
                       cl_event* event) {
  constexpr bool writes = std::is_const_v<Host>;
  const auto queue = Queue::from(handle);
  const auto executable = Program::from(program)->executable();
  const MutableByteView part = checked_part(find_variable(*executable, name), offset, size);
  require(host != nullptr, CL_INVALID_VALUE);
  const auto work = [executable, part, host] {
    if constexpr (writes)
      std::memmove(part.data(), host, part.size());
    else
      std::memmove(host, part.data(), part.size());
  };
  queue->enqueue({writes ? CL_COMMAND_WRITE_BUFFER : CL_COMMAND_READ_BUFFER, work, blocking != CL_FALSE},
                 {count, wait_list, event});
}

void locate_variable(cl_device_id device, cl_program program, const char* name, size_t* size,
                     void** pointer) {
  check_device(device);
  const MutableByteView variable = find_variable(*Program::from(program)->executable(), name);
  give(size, variable.size());
  give(pointer, variable.data());
}

}  // namespace

void add_program_entries(EntryPoints& entries) {
  cl_icd_dispatch& core = entries.core;
  core.clCreateProgramWithSource = entry<create_from_source>;
  core.clCreateProgramWithIL = entry<create_from_il>;
  core.clCreateProgramWithBinary = entry<create_from_binary>;
  core.clRetainProgram = entry<Program::retain_handle>;
  core.clReleaseProgram = entry<Program::release_handle>;
  core.clBuildProgram = entry<build>;
  core.clCompileProgram = entry<compile_program>;
  core.clLinkProgram = link;
  core.clSetProgramSpecializationConstant = entry<specialise>;
  core.clGetProgramInfo = query<describe_program, cl_program, cl_program_info>;
  core.clGetProgramBuildInfo = query<describe_build, cl_program, cl_device_id, cl_program_build_info>;
  entries.extend("clCreateProgramWithILKHR", core.clCreateProgramWithIL);
  entries.extend("clSetProgramSpecializationConstant", core.clSetProgramSpecializationConstant);
  entries.extend("clEnqueueReadGlobalVariableINTEL", entry<transfer_variable<void>>);
  entries.extend("clEnqueueWriteGlobalVariableINTEL", entry<transfer_variable<const void>>);
  entries.extend("clGetDeviceGlobalVariablePointerINTEL", entry<locate_variable>);
}

}  // namespace lanedb::icd
