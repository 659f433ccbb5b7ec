#include <poll.h>

#include "backends/linux/elf_view.h"
#include "backends/linux/launcher.h"
#include "tests/unit/conformance/subject.h"

namespace lanedb {
namespace {

class HostSubject final : public Subject {
 public:
  explicit HostSubject(const LinuxOptions& options)
      : target_(make_linux_launcher(options)->launch({HOST_PROGRAM})) {}

  Target& target() override { return *target_; }
  int wrong_results() override { return end_.signal != 0 ? -1 : end_.code; }

  Landmarks landmarks() override {
    const native::MappedFile file(HOST_PROGRAM);
    const auto find = [&](std::string_view name) {
      return native::ElfView(file.bytes()).find_symbol(name).value() + target_->modules().front().bias;
    };
    return {64,
            {find("call_begin"), find("store_begin")},
            {find("store_begin"), find("store_end")},
            generic_address(find("out"))};
  }

  std::optional<Event> wait() override {
    for (;;) {
      std::optional<Event> event = target_->poll();
      if (!event) {
        pollfd source{target_->event_fd(), POLLIN, 0};
        poll(&source, 1, -1);
      } else if (const auto* end = std::get_if<Exited>(&event->what)) {
        end_ = *end;
        return std::nullopt;
      } else if (std::holds_alternative<ModulesChanged>(event->what) ||
                 std::holds_alternative<ThreadStarted>(event->what)) {
        target_->resume({{Resume{*event->thread}}});
      } else if (!std::holds_alternative<ThreadExited>(event->what)) {
        return event;
      }
    }
  }

 private:
  std::shared_ptr<Target> target_;
  Exited end_;
};

SubjectKind host(std::string name, LinuxOptions options) {
  return {std::move(name), [options] { return std::make_unique<HostSubject>(options); }};
}

}  // namespace

INSTANTIATE_TEST_SUITE_P(Linux, Conformance,
                         testing::Values(host("Fast", {}), host("WithoutFastPaths", {false, false})),
                         testing::PrintToStringParamName());

}  // namespace lanedb
