#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "backends/vgpu/launcher.h"
#include "backends/vgpu/vendors.h"
#include "base/error.h"
#include "base/text.h"
#include "doctor/subjects.h"
#include "target/environment.h"

namespace lanedb::doctor {
namespace {

constexpr char kVirtualGpu[] = "Virtual GPU";
constexpr char kLoader[] = "OpenCL loader";
constexpr char kDriver[] = "OpenCL driver";
constexpr char kCompiler[] = "OpenCL C on it";

// Every object of a driver begins with its table of functions.
const cl_icd_dispatch& api_of(const void* object) {
  return **static_cast<const cl_icd_dispatch* const*>(object);
}

void check(cl_int status, const char* call) {
  if (status != CL_SUCCESS) throw Error(ErrorKind::System, "{} failed with OpenCL error {}", call, status);
}

// Opens a driver as a loader would, with none of the others to get in its way.
std::vector<cl_device_id> devices_of(const std::string& driver) {
  constexpr cl_uint kMost = 64;
  void* library = dlopen(driver.c_str(), RTLD_LAZY);
  if (library == nullptr) throw Error(ErrorKind::NotFound, "{}", dlerror());
  const auto list_platforms = reinterpret_cast<clIcdGetPlatformIDsKHR_fn>(
      function_in<void*(const char*)>(library, "clGetExtensionFunctionAddress")("clIcdGetPlatformIDsKHR"));
  if (list_platforms == nullptr) throw Error(ErrorKind::BadInput, "it is no installable driver");
  std::array<cl_platform_id, kMost> platforms{};
  cl_uint count = 0;
  if (list_platforms(kMost, platforms.data(), &count) != CL_SUCCESS) return {};
  std::vector<cl_device_id> devices;
  for (cl_uint i = 0; i < std::min(count, kMost); ++i) {
    std::array<cl_device_id, kMost> own{};
    cl_uint found = 0;
    if (api_of(platforms[i]).clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, kMost, own.data(), &found) ==
        CL_SUCCESS)
      devices.insert(devices.end(), own.begin(), own.begin() + std::min(found, kMost));
  }
  return devices;
}

std::string name_of(cl_device_id device) {
  std::array<char, 1024> name{};
  check(api_of(device).clGetDeviceInfo(device, CL_DEVICE_NAME, name.size() - 1, name.data(), nullptr),
        "clGetDeviceInfo");
  return std::string(trim(name.data()));
}

Answers try_driver(const std::string& driver) {
  Answers answers;
  for (cl_device_id device : devices_of(driver)) {
    cl_device_type type = 0;
    api_of(device).clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof type, &type, nullptr);
    const std::string text = fmt::format("{}: {}", driver, name_of(device));
    if ((type & CL_DEVICE_TYPE_CPU) != 0)
      answers.push_back({State::Fine, kDriver, text + " (CPU)"});
    else
      answers.push_back({State::Limited, kDriver, text + " (its OpenCL kernels cannot be debugged)",
                         "choose the virtual GPU or a CPU device in the program"});
  }
  if (answers.empty()) answers.push_back({State::Limited, kDriver, driver + ": it finds no device"});
  return answers;
}

// The process ends after this, so nothing is released.
void run_kernel(cl_device_id device) {
  const cl_icd_dispatch& api = api_of(device);
  const char* source = "kernel void square(global int* out) { int i = get_global_id(0); out[i] = i * i; }";
  std::array<cl_int, 8> squares{};
  const std::size_t count = squares.size();
  cl_int status = CL_SUCCESS;
  cl_context context = api.clCreateContext(nullptr, 1, &device, nullptr, nullptr, &status);
  check(status, "clCreateContext");
  cl_program program = api.clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
  if (api.clBuildProgram(program, 0, nullptr, "-g", nullptr, nullptr) != CL_SUCCESS) {
    std::string log(1 << 16, '\0');
    api.clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, log.size() - 1, log.data(), nullptr);
    throw Error(ErrorKind::System, "a kernel cannot be built. {}",
                log.substr(0, log.find_first_of(std::string_view("\n\0", 2))));
  }
  cl_kernel kernel = api.clCreateKernel(program, "square", nullptr);
  cl_mem out = api.clCreateBuffer(context, CL_MEM_WRITE_ONLY, sizeof squares, nullptr, nullptr);
  cl_command_queue queue = api.clCreateCommandQueueWithProperties(context, device, nullptr, nullptr);
  check(api.clSetKernelArg(kernel, 0, sizeof(cl_mem), &out), "clSetKernelArg");
  check(api.clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &count, nullptr, 0, nullptr, nullptr),
        "clEnqueueNDRangeKernel");
  check(api.clEnqueueReadBuffer(queue, out, CL_TRUE, 0, sizeof squares, squares.data(), 0, nullptr, nullptr),
        "clEnqueueReadBuffer");
  if (squares.back() != 49) throw Error(ErrorKind::System, "a kernel gave a wrong result");
}

Answer try_opencl_c(cl_device_id device) {
  std::vector<std::string> missing;
  for (const char* tool : {"clang-15", "llvm-spirv-15"})
    if (find_on_path(tool, {"/usr/bin"}).empty()) missing.emplace_back(tool);
  if (!missing.empty())
    return {State::Missing, kCompiler,
            fmt::format("no {}; SYCL and numba-dpex do without", join(missing, " or ")),
            how_to_install(join(missing, " "))};
  try {
    run_kernel(device);
  } catch (const Error& error) {
    return {State::Broken, kCompiler, error.what(),
            "check that TMPDIR can be written, and that clang-15 and llvm-spirv-15 run"};
  }
  return {State::Fine, kCompiler, "built a kernel with clang-15 and llvm-spirv-15, and ran it"};
}

Answers try_virtual_gpu() {
  const std::string library = virtual_gpu_library();
  const std::vector<cl_device_id> devices = devices_of(library);
  if (devices.empty()) throw Error(ErrorKind::System, "{} offers no device", library);
  Answer itself{State::Fine, kVirtualGpu, library};
  Environment environment = own_environment();
  if (is_virtual_gpu_disabled({.environment = environment}))
    itself = {State::Limited, kVirtualGpu, "it is turned off", "unset INTELGT_AUTO_ATTACH_DISABLE"};
  else if (!vgpu::VendorList::add_driver(library, environment))
    itself = {State::Broken, kVirtualGpu, "no temporary folder can be made, to show it to programs",
              "set TMPDIR to a folder that you can write"};
  return {itself, try_opencl_c(devices.front())};
}

// The system's, and that of an active environment, whose programs use it instead.
Answers find_loaders() {
  std::vector<std::string> names{"libOpenCL.so.1"};
  for (const char* variable : {"CONDA_PREFIX", "VIRTUAL_ENV"})
    if (const std::string prefix = value_of_variable(variable); !prefix.empty())
      names.push_back(prefix + "/lib/libOpenCL.so.1");
  Answers answers;
  std::set<void*> seen;
  for (const std::string& name : names)
    if (void* loader = dlopen(name.c_str(), RTLD_LAZY); loader != nullptr && seen.insert(loader).second)
      answers.push_back({State::Fine, kLoader, path_of_library(loader)});
  if (answers.empty())
    answers.push_back({State::Missing, kLoader, "no libOpenCL.so.1; DPC++ and numba-dpex bring their own",
                       how_to_install("ocl-icd-opencl-dev")});
  return answers;
}

// Where each driver is listed, by its library.
std::map<std::string, std::string> list_drivers(const Answers& loaders) {
  std::map<std::string, std::string> drivers;
  for (const Answer& loader : loaders)
    for (const auto& [file, contents] :
         vgpu::installed_vendors(loader.state == State::Fine ? loader.text : "", own_environment()))
      drivers.emplace(trim(contents.substr(0, contents.find('\n'))), file);
  const std::string further = value_of_variable("OCL_ICD_FILENAMES");
  for (const std::string_view driver : split(further, ':')) drivers.emplace(driver, "OCL_ICD_FILENAMES");
  std::erase_if(drivers, [](const auto& driver) {
    return driver.first.empty() || contains(driver.first, vgpu::driver_name);
  });
  return drivers;
}

}  // namespace

Probe virtual_gpu_probe() {
  return {kVirtualGpu, try_virtual_gpu, "install lanedb again; to move it, move its whole tree"};
}

std::vector<Probe> opencl_probes() {
  const Answers loaders = run_probes({{kLoader, find_loaders, how_to_install("ocl-icd-libopencl1")}}).front();
  std::vector<Probe> probes{{kLoader, [loaders] { return Answers(loaders); }}};
  for (const auto& [driver, source] : list_drivers(loaders))
    probes.push_back(
        {kDriver, [name = driver] { return try_driver(name); },
         fmt::format(
             "install {} again, or take it out of the vendors ({}): it can break every OpenCL program",
             driver, source)});
  if (probes.size() == 1) {
    probes.push_back({kDriver, [] {
                        return Answers{{State::Missing, kDriver,
                                        "none for the CPU; the virtual GPU needs none",
                                        how_to_install("pocl-opencl-icd")}};
                      }});
  }
  return probes;
}

}  // namespace lanedb::doctor
