#include "backends/cuda/launcher.h"

#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <map>

#include "backends/cuda/children.h"
#include "backends/cuda/detaching.h"
#include "backends/cuda/device.h"
#include "backends/forwarding_target.h"
#include "backends/linux/elf_view.h"
#include "base/error.h"
#include "base/text.h"
#include "target/device_images.h"

namespace lanedb {
namespace cuda {
namespace {

constexpr char kDisablingVariable[] = "LANEDB_NO_NVIDIA";

bool is_driver(const ModuleImage& image) {
  return base_name(image.path).starts_with("libcuda.so");
}

// The functions of this module that end a context, and with it any fault that the driver has kept to itself.
std::vector<std::string_view> context_enders(const ModuleImage& image) {
  if (is_driver(image)) return {"cuDevicePrimaryCtxReset", "cuDevicePrimaryCtxReset_v2", "cuCtxDestroy_v2"};
  if (base_name(image.path).starts_with("libc.so")) return {"exit"};
  return {};
}

// A process that joins the driver's debugger interface when it loads the driver.
class Host final : public ForwardingTarget, public DeviceImages {
 public:
  Host(std::shared_ptr<Target> process, CudaOptions options, std::shared_ptr<Inheritance> inheritance)
      : ForwardingTarget(*process),
        process_(std::move(process)),
        options_(std::move(options)),
        sources_(epoll_create1(EPOLL_CLOEXEC)),
        ending_timer_(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK)),
        inheritance_(std::move(inheritance)) {
    if (!sources_ || !ending_timer_) throw_system_error("epoll_create1");
    watch(ending_timer_.get());
    watch(process_->event_fd());
    if (process_->info().was_attached)
      notice_ = "warning: Kernels on NVIDIA GPUs can be debugged only in a program that lanedb has started.";
  }

  ~Host() override {
    process_.reset();
    end_link();
  }

  std::size_t read(LaneRef lane, Address at, MutableByteView bytes) override {
    const std::size_t size = process_->read(lane, at, bytes);
    const bool may_be_false = size < bytes.size() || std::all_of(bytes.begin(), bytes.end(),
                                                                 [](std::uint8_t byte) { return byte == 0; });
    if (!may_be_false || !may_be_on_device(at)) return size;
    return on_devices([&](Device& device) { return device.read({}, at, bytes); });
  }

  std::size_t write(LaneRef lane, Address at, ByteView bytes) override {
    if (!may_be_on_device(at)) return process_->write(lane, at, bytes);
    return on_devices([&](Device& device) { return device.write({}, at, bytes); });
  }

  std::vector<ModuleImage> device_images() override {
    std::vector<ModuleImage> all;
    if (!link_) return all;
    for (const auto& [number, device] : link_->devices())
      for (ModuleImage& image : device->modules()) all.push_back(std::move(image));
    return all;
  }

  void resume(std::span<const Resume> threads) override {
    let_run();
    process_->resume(threads);
  }

  void resume_all(std::span<const ThreadId> held) override {
    postponed_resume_.emplace(held.begin(), held.end());
    catch_up();
  }

  void stop_all() override {
    postponed_resume_.reset();
    process_->stop_all();
  }

  // Ctrl-C must come to us for as long as the program's threads stay stopped.
  void lend_terminal(bool lent) override {
    owes_terminal_ = lent && link_;
    if (!owes_terminal_) process_->lend_terminal(lent);
  }

  int event_fd() override { return link_ ? sources_.get() : process_->event_fd(); }

  std::optional<Event> poll() override {
    if (link_) link_->drain();
    if (link_ && !link_->devices().empty()) inheritance_->has_context = true;
    if (link_ && !link_->failure().empty()) give_up(link_->failure());
    if (!notice_.empty()) return Event{std::nullopt, Notice{std::exchange(notice_, {})}};
    if (link_) {
      if (const int signal = link_->fatal_signal; signal != 0) {
        kill();
        return Event{std::nullopt, Exited{0, signal}};
      }
      if (std::shared_ptr<Device> device = link_->take_new_device()) {
        const std::string notice =
            fmt::format("The program runs kernels on {}.", device->info().device->name);
        watch_context_ends();
        return Event{std::nullopt, DeviceAppeared{std::move(device), notice}};
      }
      watch_ending();
      catch_up();
    }
    std::optional<Event> event = process_->poll();
    if (const auto* hit = event ? std::get_if<SiteHit>(&event->what) : nullptr; hit && is_own(hit->site)) {
      check_before_end(*event->thread);
      return poll();
    }
    if (event) follow(*event);
    return event;
  }

  // A stop at the user's own site finds a lost fault just as well.
  SiteId insert(const SiteSpec& spec) override {
    // Not Unsupported, which would have the host single-stepped for it.
    if (spec.kind != SiteKind::Code && is_only_on_device(spec.address))
      throw Error(ErrorKind::Usage, "Watchpoints are not supported on NVIDIA GPUs.");
    if (const auto own = context_ends_.find(spec.address.offset); own != context_ends_.end() && own->second)
      process_->remove(*std::exchange(own->second, std::nullopt));
    const SiteId site = process_->insert(spec);
    sites_[site] = spec.address.offset;
    return site;
  }

  void remove(SiteId site) override {
    const auto removed = sites_.extract(site);
    process_->remove(site);
    if (removed && context_ends_.contains(removed.mapped())) watch_context_end(removed.mapped());
  }

  void kill() override {
    process_->kill();
    end_link();
  }

  void detach() override {
    if (link_ && !leave_driver(*link_, library_)) return end_link();
    end_link();
    process_->detach();
  }

 private:
  struct Reserved {
    PcRange range;
    bool is_managed = false;
  };

  void watch(int fd) const {
    epoll_event event{.events = EPOLLIN};
    if (epoll_ctl(sources_.get(), EPOLL_CTL_ADD, fd, &event) != 0) throw_system_error("epoll_ctl");
  }

  void watch_context_ends() {
    if (!context_ends_.empty()) return;
    for (const ModuleImage& image : process_->modules()) {
      for (const std::string_view name : context_enders(image)) {
        const native::MappedFile file(image.path);
        if (const auto symbol = native::ElfView(file.bytes()).find_symbol(name))
          watch_context_end(image.bias + *symbol);
      }
    }
  }

  void watch_context_end(Pc pc) {
    std::optional<SiteId>& own = context_ends_[pc];
    if (!own &&
        std::none_of(sites_.begin(), sites_.end(), [&](const auto& site) { return site.second == pc; }))
      own = process_->insert({.address = generic_address(pc)});
  }

  bool is_own(SiteId site) const {
    return std::any_of(context_ends_.begin(), context_ends_.end(),
                       [&](const auto& entry) { return entry.second == site; });
  }

  // With a fault the thread stays where it is, and the device ends the program.
  void check_before_end(ThreadId thread) {
    bool has_fault = false;
    for (const auto& [number, device] : link_->devices()) {
      device->look_for_lost_fault();
      has_fault = has_fault || device->has_fault();
    }
    if (has_fault) return;
    unloads_before_ending_ = link_->unloads();
    set_ending_timer(true);
    process_->resume({{Resume{thread}}});
  }

  void set_ending_timer(bool is_on) {
    is_ending_ = is_on;
    const timespec interval = {is_on ? 1 : 0, 0};
    const itimerspec setting = {interval, interval};
    timerfd_settime(ending_timer_.get(), 0, &setting, nullptr);
  }

  // The end of a context waits for its kernels, and for ever if one of them has a lost fault meanwhile.
  void watch_ending() {
    std::uint64_t ticks = 0;
    if (!is_ending_ || ::read(ending_timer_.get(), &ticks, sizeof ticks) <= 0) return;
    if (link_->unloads() != unloads_before_ending_ || device_images().empty()) return set_ending_timer(false);
    for (const auto& [number, device] : link_->devices()) device->look_for_lost_fault();
  }

  bool is_only_on_device(Address at) {
    std::uint8_t byte = 0;
    return may_be_on_device(at, false) &&
           on_devices([&](Device& device) { return device.read({}, at, mutable_view_of(byte)); }) != 0;
  }

  void let_run() {
    reserved_.reset();
    if (std::exchange(owes_terminal_, false)) process_->lend_terminal(true);
  }

  // A host that ran while a warp is stepped into a fault would hear of it first, and exit.
  void catch_up() {
    if (!postponed_resume_ || (link_ && link_->holds_host())) return;
    let_run();
    process_->resume_all(*std::exchange(postponed_resume_, std::nullopt));
  }

  void follow(const Event& event) {
    reserved_.reset();
    const auto* fork = std::get_if<Forked>(&event.what);
    if (std::holds_alternative<Exited>(event.what) || std::holds_alternative<Executed>(event.what) ||
        (fork && fork->followed_child))
      end_link();
    if (const auto* change = std::get_if<ModulesChanged>(&event.what);
        change && !link_ && !process_->info().was_attached) {
      const auto driver = std::find_if(change->loaded.begin(), change->loaded.end(), is_driver);
      if (driver != change->loaded.end()) connect(*driver);
    }
  }

  void connect(const ModuleImage& library) {
    const native::MappedFile file(library.path);
    inheritance_->old_values.clear();
    try {
      std::unique_ptr<Driver> driver = options_.open_driver(library.path);
      for (const auto& [name, value] : driver->handshake()) {
        const std::optional<std::uint64_t> symbol = native::ElfView(file.bytes()).find_symbol(name);
        if (!symbol)
          throw Error(ErrorKind::Unsupported, "The driver has no debugger interface ({} is missing).", name);
        auto& [address, old] =
            inheritance_->old_values.emplace_back(generic_address(library.bias + *symbol), 0);
        process_->read({}, address, mutable_view_of(old));
        if (process_->write({}, address, view_of(value)) != sizeof value)
          throw Error(ErrorKind::Memory, "Cannot set the driver's {}.", name);
      }
      link_ = std::make_shared<Link>(std::move(driver), *process_, options_);
      library_ = library;
      watch(link_->event_fd());
    } catch (const Error& error) {
      give_up(error.what());
    }
  }

  void give_up(const std::string& why) {
    // A driver that has been told of a debugger waits for it for ever.
    for (const auto& [address, old] : inheritance_->old_values) process_->write({}, address, view_of(old));
    notice_ = "warning: Kernels on NVIDIA GPUs cannot be debugged. " + why;
    end_link();
  }

  void end_link() {
    context_ends_.clear();
    *inheritance_ = {};
    set_ending_timer(false);
    if (!link_) return;
    epoll_ctl(sources_.get(), EPOLL_CTL_DEL, link_->event_fd(), nullptr);
    std::exchange(link_, nullptr)->end();
  }

  // The driver reserves device memory's addresses with mappings that cannot be accessed, or that only it can
  // fill. A debugger reads zeros from those.
  bool may_be_on_device(Address at, bool or_managed = true) {
    if (!link_ || link_->devices().empty()) return false;
    if (!reserved_) {
      reserved_.emplace();
      const std::string maps = native::read_file(native::proc_path(process_->info().pid, "maps"));
      for (const std::string_view line : split(maps, '\n')) {
        if (!contains(line, " ---") && !line.ends_with("/dev/nvidia-uvm")) continue;
        char* rest = nullptr;
        const std::uint64_t begin = std::strtoull(line.data(), &rest, 16);
        reserved_->push_back({{begin, std::strtoull(rest + 1, nullptr, 16)}, !contains(line, " ---")});
      }
    }
    return std::any_of(reserved_->begin(), reserved_->end(), [&](const Reserved& one) {
      return one.range.contains(at.offset) && (or_managed || !one.is_managed);
    });
  }

  template <typename Transfer>
  std::size_t on_devices(Transfer transfer) {
    for (const auto& [number, device] : link_->devices())
      if (const std::size_t size = transfer(*device); size > 0) return size;
    return 0;
  }

  std::shared_ptr<Target> process_;
  CudaOptions options_;
  native::FileDescriptor sources_;
  native::FileDescriptor ending_timer_;
  std::shared_ptr<Inheritance> inheritance_;
  bool is_ending_ = false;
  std::uint64_t unloads_before_ending_ = 0;
  std::shared_ptr<Link> link_;
  ModuleImage library_;
  std::string notice_;
  std::map<SiteId, Pc> sites_;                             // the debugger's
  std::map<Pc, std::optional<SiteId>> context_ends_;       // our own sites, where the debugger has none
  std::optional<std::vector<ThreadId>> postponed_resume_;  // the threads to hold
  bool owes_terminal_ = false;
  std::optional<std::vector<Reserved>> reserved_;
};

class LauncherWithGpus final : public Launcher {
 public:
  LauncherWithGpus(std::unique_ptr<Launcher> host, CudaOptions options)
      : host_(std::move(host)), options_(std::move(options)) {
    if (!options_.open_driver) options_.open_driver = open_driver;
  }

  std::shared_ptr<Target> launch(const LaunchSpec& spec) override {
    if (spec.environment.contains(kDisablingVariable)) return host_->launch(spec);
    auto inheritance = std::make_shared<Inheritance>();
    LaunchSpec own = spec;
    own.prepare_child = [inheritance](int child) { inheritance->undo_in(child); };
    return std::make_shared<Host>(host_->launch(own), options_, inheritance);
  }

  std::shared_ptr<Target> attach(int pid) override {
    std::shared_ptr<Target> process = host_->attach(pid);
    const std::vector<ModuleImage> modules = process->modules();
    if (std::none_of(modules.begin(), modules.end(), is_driver)) return process;
    return std::make_shared<Host>(std::move(process), options_, std::make_shared<Inheritance>());
  }

 private:
  std::unique_ptr<Launcher> host_;
  CudaOptions options_;
};

}  // namespace
}  // namespace cuda

bool has_nvidia_back_end() {
  return cuda::has_debugger_api();
}

std::unique_ptr<Launcher> add_nvidia_gpus(std::unique_ptr<Launcher> host, CudaOptions options) {
  return std::make_unique<cuda::LauncherWithGpus>(std::move(host), std::move(options));
}

}  // namespace lanedb
