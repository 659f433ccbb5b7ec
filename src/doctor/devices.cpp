#include <dlfcn.h>
#include <sched.h>
#include <unistd.h>

#include <array>
#include <filesystem>

#include "backends/cuda/launcher.h"
#include "backends/linux/files.h"
#include "base/error.h"
#include "base/text.h"
#include "doctor/subjects.h"

namespace lanedb::doctor {
namespace {

namespace fs = std::filesystem;

constexpr char kDriver[] = "NVIDIA driver";
constexpr char kGetDriver[] = "install NVIDIA's driver 570 or later; a container also needs --gpus all";
constexpr int kOldestCuda = 12080;

Answers describe_processor() {
  const std::string facts = native::read_file("/proc/cpuinfo");
  std::string model = "x86-64";
  for (const std::string_view line : split(facts, '\n'))
    if (line.starts_with("model name")) model = trim(line.substr(line.find(':') + 1));
  cpu_set_t allowed;
  const int count = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 0;
  const std::string text = count > 0 ? fmt::format("{}, {} threads", model, count) : model;
  if (!__builtin_cpu_supports("avx2"))
    return {{State::Limited, "CPU", text + "; without AVX2 the virtual GPU is slower"}};
  return {{State::Fine, "CPU", text + (__builtin_cpu_supports("avx512f") ? ", AVX2 and AVX-512" : ", AVX2")}};
}

bool has_nvidia_card() {
  std::error_code error;
  for (fs::directory_iterator entry("/sys/bus/pci/devices", error), end; !error && entry != end;
       entry.increment(error)) {
    if (native::read_file(entry->path() / "vendor").starts_with("0x10de") &&
        native::read_file(entry->path() / "class").starts_with("0x03"))
      return true;
  }
  return false;
}

void describe_device_files(Answers& answers) {
  std::vector<std::string> refused;
  int count = 0;
  std::error_code error;
  for (fs::directory_iterator entry("/dev", error), end; !error && entry != end; entry.increment(error)) {
    if (!entry->path().filename().string().starts_with("nvidia") || !entry->is_character_file()) continue;
    ++count;
    if (access(entry->path().c_str(), R_OK | W_OK) != 0) refused.push_back(entry->path());
  }
  if (count == 0)
    answers.push_back(
        {State::Missing, "/dev/nvidia*", "there are none",
         "sudo nvidia-modprobe -u -c 0; a container needs --gpus all, and a Slurm job --gpus 1"});
  else if (!refused.empty())
    answers.push_back({State::Limited, "/dev/nvidia*", "you may not use " + join(refused, ", "),
                       "join the group that ls -l /dev/nvidia* shows, and log in again"});
  else
    answers.push_back({State::Fine, "/dev/nvidia*", "you may use them"});
}

void list_gpus(void* cuda, Answers& answers) {
  constexpr int kMajor = 75, kMinor = 76;  // attributes of a device
  int count = 0;
  int result = function_in<int(unsigned)>(cuda, "cuInit")(0);
  if (result == 0) result = function_in<int(int*)>(cuda, "cuDeviceGetCount")(&count);
  if (count == 0) {
    const char* name = nullptr;
    function_in<int(int, const char**)>(cuda, "cuGetErrorName")(result, &name);
    answers.push_back(
        {State::Missing, "NVIDIA GPU",
         fmt::format("the driver finds none: {}", name != nullptr ? name : std::to_string(result)),
         "see what nvidia-smi says, and whether CUDA_VISIBLE_DEVICES hides it"});
  }
  for (int number = 0; number < count; ++number) {
    int device = 0, major = 0, minor = 0;
    std::array<char, 256> name{};
    function_in<int(int*, int)>(cuda, "cuDeviceGet")(&device, number);
    function_in<int(char*, int, int)>(cuda, "cuDeviceGetName")(name.data(), name.size() - 1, device);
    const auto attribute = function_in<int(int*, int, int)>(cuda, "cuDeviceGetAttribute");
    attribute(&major, kMajor, device);
    attribute(&minor, kMinor, device);
    answers.push_back({State::Fine, fmt::format("NVIDIA GPU {}", number),
                       fmt::format("{}, sm_{}{}", name.data(), major, minor)});
  }
}

Answer describe_driver(void* cuda) {
  int version = 0;
  if (function_in<int(int*)>(cuda, "cuDriverGetVersion")(&version) != 0)
    return {State::Broken, kDriver, path_of_library(cuda) + " does not work; it may be the toolkit's stub",
            "take any stubs folder out of LD_LIBRARY_PATH, and see what nvidia-smi says"};
  const std::string text =
      fmt::format("for CUDA {}.{}, {}", version / 1000, version % 1000 / 10, path_of_library(cuda));
  if (version < kOldestCuda)
    return {State::Limited, kDriver, text + "; debugging needs CUDA 12.8", kGetDriver};
  if (dlopen("libcudadebugger.so.1", RTLD_LAZY) == nullptr)
    return {State::Limited, kDriver, text + "; its libcudadebugger.so.1 is missing",
            how_to_install("libcudadebugger1") + "; on Ubuntu it is in the driver's libnvidia-compute"};
  return {State::Fine, kDriver, text};
}

Answers try_nvidia() {
  Answers answers;
  void* cuda = dlopen("libcuda.so.1", RTLD_LAZY);
  if (cuda != nullptr) {
    answers.push_back(describe_driver(cuda));
    list_gpus(cuda, answers);
    describe_device_files(answers);
  } else if (has_nvidia_card()) {
    answers.push_back({State::Missing, kDriver, "there is a card, but no libcuda.so.1", kGetDriver});
  } else {
    answers.push_back({State::Missing, kDriver, "no libcuda.so.1, and no card",
                       "only CUDA kernels need one: use a machine with an NVIDIA GPU"});
  }
  if (!has_nvidia_back_end())
    answers.push_back({State::Missing, "NVIDIA back end", "this lanedb was built without cudadebugger.h",
                       "install the CUDA toolkit, or run scripts/toolchains, and build lanedb again"});
  return answers;
}

}  // namespace

std::vector<Probe> device_probes() {
  return {
      {"CPU", describe_processor}, virtual_gpu_probe(), {kDriver, try_nvidia, "see what nvidia-smi says"}};
}

}  // namespace lanedb::doctor
