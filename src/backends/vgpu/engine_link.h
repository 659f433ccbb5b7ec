#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "backends/linux/files.h"
#include "backends/vgpu/finding_log.h"
#include "device/abi/arena.h"
#include "target/target.h"

namespace lanedb::vgpu {

[[noreturn]] void throw_damaged_state();

// The line to the engine inside a process: its arena, its thread and the trap on its hook. All of the
// process's events pass through here, and those of the engine's thread go no further.
class EngineLink {
 public:
  explicit EngineLink(std::shared_ptr<Target> process);

  Target& process() const;
  bool has_process() const { return process_ != nullptr; }
  void release_process() { process_.reset(); }

  // Connects if this is the driver.
  void on_module(const ModuleImage& image);
  // For a core file, where the engine stands for good.
  void connect_stored(std::uint64_t arena);
  // Lets the engine run by itself from now on.
  void disconnect();
  // The engine is gone with its process or program.
  void forget();
  bool is_connected() const { return arena_address_ != 0; }
  // Changes when the engine is forgotten.
  std::uint64_t incarnation() const { return incarnation_; }
  // The driver's threads are hidden until the user must see them: the engine's when it has had a signal,
  // and the queue's once it has stopped, as it may in a callback.
  bool is_hidden(ThreadId thread) const {
    return (thread == engine_thread_ && !is_exposed_) || (thread == queue_thread_ && !is_queue_exposed_);
  }
  std::optional<ThreadId> queue_thread() const { return queue_thread_; }

  // An event of the host. Those met while waiting for the engine are kept in `kept_events` instead.
  std::optional<Event> poll_process();
  std::deque<Event> kept_events;

  // What kernels may touch.
  std::vector<abi::Array<std::uint8_t>> allocations() const;
  bool is_allocated(std::uint64_t address) const;

  bool is_at_hook() const { return is_at_hook_; }
  // Whether it is there in the middle of a launch, where it takes requests.
  bool is_serving() const { return is_at_hook_ && arena_.busy != 0 && arena_.history.is_kept != 0; }
  // Readable from when the engine comes to its hook until clear_arrival().
  int arrival_fd() const { return arrival_.get(); }
  void clear_arrival();
  // As it was when the engine last came to its hook, or was found idle. The count tells these times apart.
  const abi::Arena& arena() const { return arena_; }
  std::uint64_t stop_count() const { return stop_count_; }

  // Asks the engine to come to its hook, now or before its next launch.
  void interrupt();
  // Also waits until it has come, or is idle. An engine that does not answer is taken to be idle.
  void pause();
  // Its thread, while that has to stay at the hook.
  std::optional<ThreadId> held_thread() const { return is_at_hook_ ? engine_thread_ : std::nullopt; }
  // Lets its thread run, unless it is at the hook.
  void keep_running();
  void write_mailbox(const abi::Mailbox& mailbox);
  void leave_hook(const abi::Mailbox& mailbox);
  // The engine must be at its hook, and is there again afterwards. Throws if it refuses.
  void carry_out(const abi::Request& request);

  void read(std::uint64_t address, MutableByteView bytes) const;
  void write(std::uint64_t address, ByteView bytes) const;

  template <typename Element>
  std::vector<Element> read(abi::Array<Element> array, std::uint64_t most) const {
    if (array.count > most) throw_damaged_state();
    check_end(array.address, array.count * sizeof(Element));
    std::vector<Element> elements(array.count);
    read(array.address, {reinterpret_cast<std::uint8_t*>(elements.data()), array.count * sizeof(Element)});
    return elements;
  }
  template <typename Element>
  void write(std::uint64_t address, const std::vector<Element>& elements) const {
    write(address,
          {reinterpret_cast<const std::uint8_t*>(elements.data()), elements.size() * sizeof(Element)});
  }

  std::function<void(const std::string& path)> on_library;
  FindingLog findings{*this};

 private:
  // So that a damaged count does not cost gigabytes before it is noticed.
  void check_end(std::uint64_t address, std::uint64_t size) const;
  void identify(ThreadId thread);
  bool absorb_from_queue(const Event& event);
  bool absorb(const Event& event);
  bool absorb_from_engine(const Event& event);
  void read_arena();
  bool wait_for_hook();

  std::shared_ptr<Target> process_;
  std::uint64_t arena_address_ = 0;
  std::uint64_t incarnation_ = 0;
  SiteId hook_{};
  std::optional<ThreadId> engine_thread_;
  std::optional<ThreadId> queue_thread_;
  bool is_queue_exposed_ = false;
  bool is_exposed_ = false;
  bool is_at_hook_ = false;
  bool is_interrupted_ = false;
  native::FileDescriptor arrival_;
  abi::Arena arena_{};
  std::uint64_t stop_count_ = 0;
};

// The text in Arena::message.
std::string message_of(const abi::Arena& arena);

}  // namespace lanedb::vgpu
