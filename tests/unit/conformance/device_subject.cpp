#include <poll.h>

#include <cstdlib>

#include "backends/linux/elf_view.h"
#include "backends/linux/launcher.h"
#include "backends/vgpu/launcher.h"
#include "spirv/module.h"
#include "tests/unit/conformance/subject.h"

namespace lanedb {
namespace {

constexpr spirv::Word call_line = 4;

// The first instruction of a line of the kernel.
Pc start_of_line(const ModuleImage& image, spirv::Word wanted) {
  const spirv::Module module(*image.contents);
  spirv::Word line = 0;
  for (const spirv::Instruction instruction : module.instructions()) {
    if (instruction.opcode() == spirv::Opcode::OpLine) line = instruction.operand(1);
    if (line == wanted && module.function_at(instruction.offset()) && module.is_executable(instruction))
      return image.bias + instruction.offset();
  }
  return 0;
}

class DeviceSubject final : public Subject {
 public:
  explicit DeviceSubject(int width)
      : host_(
            add_virtual_gpu(make_linux_launcher(), DEVICE_DRIVER)
                ->launch({.program = DEVICE_PROGRAM,
                          .environment = {{"PATH", std::getenv("PATH")}, {"OCL_ICD_VENDORS", DEVICE_DRIVER}},
                          .vgpu = {.simd_width = width}})) {
    host_->resume_all({});
    while (!device_ && !end_)
      if (!poll_host()) sleep();
    if (!device_) throw std::runtime_error("the program ended without using the device");
    image_ = device_->modules().at(0);
    const native::MappedFile file(DEVICE_PROGRAM);
    out_ = native::ElfView(file.bytes()).find_symbol("out").value() + host_->modules().front().bias;
  }

  Target& target() override { return *device_; }
  int wrong_results() override { return end_.value().signal != 0 ? -1 : end_->code; }

  Landmarks landmarks() override {
    const auto start = [&](spirv::Word line) { return start_of_line(image_, call_line + line); };
    return {64, {start(0), start(1)}, {start(1), start(2)}, generic_address(out_)};
  }

  std::optional<Event> wait() override {
    while (!end_) {
      if (poll_host()) continue;
      std::optional<Event> event = device_->poll();
      if (!event)
        sleep();
      else if (event->thread && !std::holds_alternative<ThreadExited>(event->what))
        return event;
    }
    return std::nullopt;
  }

 private:
  bool poll_host() {
    const std::optional<Event> event = host_->poll();
    if (!event) return false;
    if (const auto* end = std::get_if<Exited>(&event->what)) end_ = *end;
    if (const auto* appeared = std::get_if<DeviceAppeared>(&event->what)) device_ = appeared->device;
    if (event->thread) host_->resume({{Resume{*event->thread}}});
    return true;
  }

  void sleep() {
    pollfd sources[] = {{host_->event_fd(), POLLIN, 0}, {device_ ? device_->event_fd() : -1, POLLIN, 0}};
    poll(sources, 2, -1);
  }

  std::shared_ptr<Target> host_;
  std::shared_ptr<Target> device_;
  ModuleImage image_;
  std::uint64_t out_ = 0;
  std::optional<Exited> end_;
};

SubjectKind device(int width) {
  return {"Width" + std::to_string(width),
          [width] { return std::make_unique<DeviceSubject>(width); },
          {{"AWatchpointStopsJustAfterTheWrite", "the virtual GPU has no watchpoints"}}};
}

}  // namespace

INSTANTIATE_TEST_SUITE_P(VirtualGpu, Conformance, testing::Values(device(16)),
                         testing::PrintToStringParamName());

}  // namespace lanedb
