#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <dlfcn.h>
#include <unistd.h>

#include <array>
#include <map>
#include <set>

#include "backends/vgpu/launcher.h"
#include "backends/vgpu/vendors.h"
#include "base/error.h"
#include "base/installation.h"
#include "base/text.h"
#include "doctor/subjects.h"
#include "target/environment.h"

namespace lanedb::doctor {
namespace {

constexpr char kVirtualGpu[] = "Virtual GPU";
constexpr char kLoader[] = "OpenCL loader";
constexpr char kDriver[] = "OpenCL driver";
constexpr char kLister[] = "lanedb-list-devices";
constexpr char kReinstall[] = "install lanedb again; to move it, move its whole tree";
constexpr char kCompiler[] = "OpenCL C on it";

// Every object of a driver begins with its table of functions.
const cl_icd_dispatch& api_of(const void* object) {
  return **static_cast<const cl_icd_dispatch* const*>(object);
}

void check(cl_int status, const char* call) {
  if (status != CL_SUCCESS) throw Error(ErrorKind::System, "{} failed with OpenCL error {}", call, status);
}

Answers try_driver(const std::string& driver) {
  const std::string lister = folder_of_own_library(kLister) + "/" + kLister;
  if (access(lister.c_str(), X_OK) != 0)
    return {
        {State::Limited, kDriver, fmt::format("{}: not tried, for want of {}", driver, lister), kReinstall}};
  const Output output = run_program({lister, driver});
  if (!output.has_succeeded) throw Error(ErrorKind::System, "{}", last_line(output.text));
  Answers answers;
  for (std::string_view line : split(output.text, '\n')) {
    const std::string_view kind = take_word(line);
    const std::string text = fmt::format("{}: {}", driver, trim(line));
    if (kind == "cpu-device") answers.push_back({State::Fine, kDriver, text + " (CPU)"});
    if (kind == "other-device")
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

cl_device_id open_virtual_gpu(const std::string& library) {
  void* driver = dlopen(library.c_str(), RTLD_LAZY);
  if (driver == nullptr) throw Error(ErrorKind::NotFound, "{}", dlerror());
  const auto list_platforms = reinterpret_cast<clIcdGetPlatformIDsKHR_fn>(
      function_in<void*(const char*)>(driver, "clGetExtensionFunctionAddress")("clIcdGetPlatformIDsKHR"));
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  check(list_platforms(1, &platform, nullptr), "clGetPlatformIDs");
  check(api_of(platform).clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, nullptr), "clGetDeviceIDs");
  return device;
}

Answers try_virtual_gpu() {
  const std::string library = virtual_gpu_library();
  cl_device_id device = open_virtual_gpu(library);
  Answer itself{State::Fine, kVirtualGpu, library};
  Environment environment = own_environment();
  if (is_virtual_gpu_disabled({.environment = environment}))
    itself = {State::Limited, kVirtualGpu, "it is turned off", "unset INTELGT_AUTO_ATTACH_DISABLE"};
  else if (!vgpu::VendorList::add_driver(library, environment))
    itself = {State::Broken, kVirtualGpu, "no temporary folder can be made, to show it to programs",
              "set TMPDIR to a folder that you can write"};
  return {itself, try_opencl_c(device)};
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
  return {kVirtualGpu, try_virtual_gpu, kReinstall};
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
