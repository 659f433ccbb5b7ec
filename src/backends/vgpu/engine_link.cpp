#include "backends/vgpu/engine_link.h"

#include <poll.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <utility>

#include "arch/x86_registers.h"
#include "backends/linux/elf_view.h"
#include "backends/vgpu/vendors.h"
#include "base/error.h"
#include "base/text.h"

namespace lanedb::vgpu {
namespace {

// The engine answers within a millisecond, unless it is writing to a full pipe or waits for a lock that a
// stopped thread holds.
constexpr std::chrono::seconds longest_wait{5};
constexpr int wait_interval_ms = 100;

constexpr std::uint64_t most_allocations = 1 << 24;
constexpr std::size_t mailbox_offset = offsetof(abi::Arena, mailbox);

}  // namespace

void throw_damaged_state() {
  throw Error(ErrorKind::BadInput, "The virtual GPU's state has been overwritten.");
}

std::string message_of(const abi::Arena& arena) {
  return {arena.message.data(), strnlen(arena.message.data(), arena.message.size())};
}

EngineLink::EngineLink(std::shared_ptr<Target> process)
    : process_(std::move(process)), arrival_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (!arrival_) throw_system_error("eventfd");
}

Target& EngineLink::process() const {
  if (!process_) throw Error(ErrorKind::Usage, "The program is not being run.");
  return *process_;
}

void EngineLink::on_module(const ModuleImage& image) {
  if (on_library) on_library(image.path);
  if (is_connected() || !base_name(image.path).starts_with(driver_name)) return;
  const native::MappedFile file(image.path);
  const native::ElfView elf(file.bytes());
  const std::optional<std::uint64_t> arena = elf.find_symbol(abi::arena_symbol, sizeof(abi::Arena));
  const std::optional<std::uint64_t> hook = elf.find_symbol(abi::hook_symbol);
  if (!arena || !hook) return;
  abi::Arena first{};
  process().read({}, generic_address(image.bias + *arena), mutable_view_of(first));
  if (first.magic != abi::magic || first.version != abi::version) return;

  hook_ = process().insert({SiteKind::Code, generic_address(image.bias + *hook)});
  arena_address_ = image.bias + *arena;
  if (const auto log = elf.find_symbol(abi::finding_log_symbol, sizeof(abi::FindingLog)))
    findings.connect(image.bias + *log);
  // An earlier debugger may have left its orders behind.
  write(arena_address_ + mailbox_offset,
        view_of(abi::Mailbox{
            .attached = 1, .interrupt = 1, .site_generation = first.mailbox.site_generation + 1}));
  is_interrupted_ = true;
  if (first.queue_thread == 0) return;
  for (const ThreadId thread : process().threads())
    if (!process().is_running(thread)) identify(thread);
  pause();
}

void EngineLink::connect_stored(std::uint64_t arena) {
  arena_address_ = arena;
  is_at_hook_ = true;
  read_arena();
}

void EngineLink::disconnect() {
  if (!is_connected()) return;
  // The host must find memory as the kernel left it.
  if (is_serving() && arena_.history.is_in_past != 0)
    carry_out({.kind = abi::Request::Kind::GoTo, .search = {.moment = arena_.history.present}});
  // At its hook the engine takes up the new orders at once; when idle, at its next launch.
  pause();
  const abi::Mailbox orders{.site_generation = arena_.mailbox.site_generation + 1};
  if (is_connected()) process().write({}, generic_address(arena_address_ + mailbox_offset), view_of(orders));
  forget();
}

void EngineLink::forget() {
  arena_address_ = 0;
  ++incarnation_;
  engine_thread_.reset();
  queue_thread_.reset();
  is_queue_exposed_ = is_exposed_ = is_at_hook_ = false;
  arena_ = {};
  ++stop_count_;
  eventfd_write(arrival_.get(), 1);
}

// On x86-64 a pthread_t is its thread's thread pointer.
void EngineLink::identify(ThreadId thread) {
  const auto pointer = load<std::uint64_t>(process().read_register({thread}, x86::kFsBase).value_or(Bytes()));
  const auto is_stored_at = [&](std::size_t offset) {
    std::uint64_t stored = 0;
    process().read({}, generic_address(arena_address_ + offset), mutable_view_of(stored));
    return stored != 0 && stored == pointer;
  };
  if (is_stored_at(offsetof(abi::Arena, engine_thread))) engine_thread_ = thread;
  if (is_stored_at(offsetof(abi::Arena, queue_thread))) queue_thread_ = thread;
}

std::optional<Event> EngineLink::poll_process() {
  std::optional<Event> event = process().poll();
  while (event && absorb(*event)) event = process().poll();
  return event;
}

bool EngineLink::absorb(const Event& event) {
  const auto* fork = std::get_if<Forked>(&event.what);
  if (const auto* change = std::get_if<ModulesChanged>(&event.what)) {
    for (const ModuleImage& image : change->loaded) on_module(image);
  } else if (const auto* exec = std::get_if<Executed>(&event.what)) {
    forget();
    for (const ModuleImage& image : exec->modules) on_module(image);
  } else if (std::holds_alternative<Exited>(event.what)) {
    forget();
  } else if (fork && fork->followed_child && queue_thread_) {
    // The driver's threads stay with the parent. A child that has none yet may start its own.
    process().remove(hook_);
    forget();
  } else if (std::holds_alternative<ThreadStarted>(event.what) && is_connected() && !engine_thread_) {
    identify(*event.thread);
  }
  if (!event.thread) return false;
  return event.thread == engine_thread_ ? absorb_from_engine(event)
                                        : event.thread == queue_thread_ && absorb_from_queue(event);
}

bool EngineLink::absorb_from_queue(const Event& event) {
  if (std::holds_alternative<ThreadStarted>(event.what)) {
    process().resume({{Resume{*queue_thread_}}});
    return true;
  }
  if (std::holds_alternative<ThreadExited>(event.what)) return !is_queue_exposed_;
  is_queue_exposed_ = true;
  return false;
}

bool EngineLink::absorb_from_engine(const Event& event) {
  const auto* hit = std::get_if<SiteHit>(&event.what);
  is_exposed_ =
      std::holds_alternative<SignalReceived>(event.what) || (is_exposed_ && !(hit && hit->site == hook_));
  if (is_exposed_) return false;
  if (hit && hit->site == hook_) {
    is_at_hook_ = true;
    read_arena();
    eventfd_write(arrival_.get(), 1);
  } else if (std::holds_alternative<ThreadExited>(event.what)) {
    engine_thread_.reset();
    is_at_hook_ = false;
  } else {
    // The processor's watchpoints fire here too, but the engine has its own, which know the work-item.
    keep_running();
  }
  return true;
}

std::vector<abi::Array<std::uint8_t>> EngineLink::allocations() const {
  if (!is_connected()) return {};
  decltype(abi::Arena::allocations) list{};
  read(arena_address_ + offsetof(abi::Arena, allocations), mutable_view_of(list));
  return read(list, most_allocations);
}

bool EngineLink::is_allocated(std::uint64_t address) const {
  const std::vector<abi::Array<std::uint8_t>> all = allocations();
  return std::any_of(all.begin(), all.end(),
                     [&](const auto& one) { return address - one.address < one.count; });
}

void EngineLink::clear_arrival() {
  eventfd_t ignored = 0;
  eventfd_read(arrival_.get(), &ignored);
}

void EngineLink::read_arena() {
  // The memory vanishes when the process is killed, some time before that is reported.
  if (process().read({}, generic_address(arena_address_), mutable_view_of(arena_)) != sizeof arena_)
    arena_ = {};
  ++stop_count_;
}

void EngineLink::interrupt() {
  if (!is_connected() || is_at_hook_ || is_interrupted_) return;
  is_interrupted_ = true;
  process().write({}, generic_address(arena_address_ + mailbox_offset + offsetof(abi::Mailbox, interrupt)),
                  view_of(std::uint32_t{1}));
}

void EngineLink::pause() {
  if (!engine_thread_ || is_at_hook_) return;
  interrupt();
  read_arena();
  if (arena_.busy != 0 && (is_exposed_ || !wait_for_hook())) arena_.busy = 0;
}

bool EngineLink::wait_for_hook() {
  const auto deadline = std::chrono::steady_clock::now() + longest_wait;
  keep_running();
  while (true) {
    while (std::optional<Event> event = poll_process()) kept_events.push_back(std::move(*event));
    if (is_at_hook_ || !engine_thread_ || is_exposed_ || std::chrono::steady_clock::now() > deadline)
      return is_at_hook_;
    pollfd source{process().event_fd(), POLLIN, 0};
    ::poll(&source, 1, wait_interval_ms);
  }
}

void EngineLink::keep_running() {
  if (engine_thread_ && !is_exposed_ && !is_at_hook_) process().resume({{Resume{*engine_thread_}}});
}

void EngineLink::write_mailbox(const abi::Mailbox& mailbox) {
  write(arena_address_ + mailbox_offset, view_of(mailbox));
  arena_.mailbox = mailbox;
}

void EngineLink::leave_hook(const abi::Mailbox& mailbox) {
  write_mailbox(mailbox);
  is_interrupted_ = mailbox.interrupt != 0;
  is_at_hook_ = is_exposed_ = false;
  keep_running();
}

void EngineLink::carry_out(const abi::Request& request) {
  if (is_serving()) {
    write(arena_address_ + offsetof(abi::Arena, request), view_of(request));
    is_at_hook_ = is_exposed_ = false;
    if (wait_for_hook()) {
      if (arena_.request.failed != 0) throw Error(ErrorKind::Unsupported, "{}", message_of(arena_));
      return;
    }
  }
  throw Error(ErrorKind::System, "The virtual GPU does not answer.");
}

void EngineLink::read(std::uint64_t address, MutableByteView bytes) const {
  if (!bytes.empty() && process().read({}, generic_address(address), bytes) != bytes.size())
    throw_damaged_state();
}

void EngineLink::check_end(std::uint64_t address, std::uint64_t size) const {
  constexpr std::uint64_t harmless_size = 4 << 20;
  std::uint8_t last = 0;
  if (size > harmless_size) read(address + size - 1, mutable_view_of(last));
}

void EngineLink::write(std::uint64_t address, ByteView bytes) const {
  // A process that has just been killed takes no orders, and its end is about to be reported.
  if (!bytes.empty()) process().write({}, generic_address(address), bytes);
}

}  // namespace lanedb::vgpu
