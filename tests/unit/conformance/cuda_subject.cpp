#include <unistd.h>

#include <cstdlib>

#include "backends/cuda/launcher.h"
#include "backends/linux/launcher.h"
#include "symbols/location_spec.h"
#include "tests/unit/conformance/hosted_subject.h"

namespace lanedb {
namespace {

constexpr int kCallLine = 11;

// Built here, since only a machine with a GPU is sure to have nvcc.
const std::string& program() {
  static const std::string path = [] {
    const std::string built = testing::TempDir() + "lanedb_cuda_program";
    if (std::system(("nvcc -g -G -arch=native '" CUDA_SOURCE "' -o " + built).c_str()) != 0)
      throw std::runtime_error("nvcc failed");
    return built;
  }();
  return path;
}

std::shared_ptr<Target> launch(bool fast_paths) {
  LaunchSpec spec{program()};
  if (const char* path = std::getenv("LD_LIBRARY_PATH")) spec.environment["LD_LIBRARY_PATH"] = path;
  return add_nvidia_gpus(make_linux_launcher(), {fast_paths})->launch(spec);
}

class CudaSubject final : public HostedSubject {
 public:
  explicit CudaSubject(bool fast_paths)
      : HostedSubject(launch(fast_paths)), module_(target().modules().at(0)) {}

  Landmarks landmarks() override {
    const auto start = [&](int line) {
      return resolve({LocationSpec::Kind::Line, "cuda_program.cu", kCallLine + line}, module_)
          .locations.at(0)
          .pc;
    };
    return {64, {start(0), start(1)}, {start(1), start(2)}, generic_address(address_of_out())};
  }

 private:
  std::uint64_t address_of_out() const {
    const Unit& unit = *module_.debug_info()->units().at(0);
    return unit.variable(*unit.find("out").at(0))->location().otherwise.at(0).a;
  }

  Module module_;
};

SubjectKind gpu(std::string name, bool fast_paths) {
  const bool has_gpu = has_nvidia_back_end() && access("/dev/nvidiactl", F_OK) == 0;
  return {std::move(name),
          [fast_paths] { return std::make_unique<CudaSubject>(fast_paths); },
          {{"AWatchpointStopsJustAfterTheWrite", "NVIDIA GPUs have no watchpoints"}},
          has_gpu ? "" : "needs an NVIDIA GPU"};
}

}  // namespace

INSTANTIATE_TEST_SUITE_P(Nvidia, Conformance,
                         testing::Values(gpu("Fast", true), gpu("WithoutFastPaths", false)),
                         testing::PrintToStringParamName());

}  // namespace lanedb
