#include "backends/vgpu/launcher.h"

#include <cstdlib>

#include "backends/vgpu/host.h"
#include "base/installation.h"
#include "device/abi/arena.h"

namespace lanedb {
namespace {

constexpr char disabling_variable[] = "INTELGT_AUTO_ATTACH_DISABLE";

bool is_set(const char* value) {
  return value != nullptr && *value != '\0' && std::string_view(value) != "0";
}

class LauncherWithDevice final : public Launcher {
 public:
  LauncherWithDevice(std::unique_ptr<Launcher> host, std::string library, std::function<bool()> is_enabled)
      : host_(std::move(host)), library_(std::move(library)), is_enabled_(std::move(is_enabled)) {}

  std::shared_ptr<Target> launch(const LaunchSpec& given) override {
    if (is_virtual_gpu_disabled(given)) return host_->launch(given);
    LaunchSpec spec = given;
    spec.environment[abi::simd_width_variable] = std::to_string(spec.vgpu.simd_width);
    auto vendors = vgpu::VendorList::add_driver(library_, spec.environment);
    return std::make_shared<vgpu::Host>(host_->launch(spec), std::move(vendors));
  }

  std::shared_ptr<Target> attach(int pid) override {
    if (is_set(std::getenv(disabling_variable)) || (is_enabled_ && !is_enabled_())) return host_->attach(pid);
    return std::make_shared<vgpu::Host>(host_->attach(pid), nullptr);
  }

 private:
  std::unique_ptr<Launcher> host_;
  std::string library_;
  std::function<bool()> is_enabled_;
};

}  // namespace

std::unique_ptr<Launcher> add_virtual_gpu(std::unique_ptr<Launcher> host, std::string library,
                                          std::function<bool()> is_enabled) {
  return std::make_unique<LauncherWithDevice>(std::move(host), std::move(library), std::move(is_enabled));
}

bool is_virtual_gpu_disabled(const LaunchSpec& spec) {
  const auto variable = spec.environment.find(disabling_variable);
  return !spec.vgpu.enabled || (variable != spec.environment.end() && is_set(variable->second.c_str()));
}

std::string virtual_gpu_library() {
  return folder_of_own_library(vgpu::driver_name) + "/" + vgpu::driver_name;
}

}  // namespace lanedb
