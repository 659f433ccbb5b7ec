#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "backends/linux/fault_actions.h"
#include "backends/linux/launcher.h"
#include "backends/linux/loader.h"
#include "backends/linux/memory.h"
#include "backends/linux/step_over.h"
#include "backends/linux/terminal.h"
#include "backends/linux/thread.h"
#include "backends/linux/trampolines.h"
#include "backends/linux/watchpoints.h"
#include "base/last_resort.h"
#include "target/calls.h"
#include "target/core_file.h"
#include "target/target.h"

namespace lanedb::native {

// A traced process.
//
// Whether the caller has resumed a thread and whether its task runs are separate matters. A status from the
// kernel only updates its thread and leaves notices there (statuses.cpp). A resumed thread with a notice
// waits its turn to become an event (events.cpp); one without is started again (running.cpp). So the process
// can be paused at any time, for a moment or for the user, and nothing is lost.
class Process final : public Target,
                      public Calls,
                      public CoreWriter,
                      public std::enable_shared_from_this<Process> {
 public:
  struct Start {
    pid_t pid = 0;
    std::vector<Status> stops;  // one for each task
    std::string program;
    bool was_attached = false;
    bool shares_terminal = false;
    std::function<void(int)> prepare_child;
  };

  Process(const Start& start, const LinuxOptions& options);
  ~Process() override;

  const Architecture& architecture() const override;
  TargetInfo info() const override;
  std::vector<ModuleImage> modules() override;
  void configure(const TargetOptions& options) override { options_ = options; }

  std::vector<ThreadId> threads() override;
  bool is_alive(ThreadId thread) override { return threads_.contains(thread); }
  bool is_running(ThreadId thread) override;
  bool is_blocked(ThreadId thread) override;
  ThreadInfo describe(ThreadId thread) override;
  LaneState lanes(ThreadId) override { return {}; }
  std::optional<WorkItem> work_item(LaneRef) override { return std::nullopt; }

  std::size_t read(LaneRef lane, Address address, MutableByteView bytes) override;
  std::size_t write(LaneRef lane, Address address, ByteView bytes) override;
  Pc pc(LaneRef lane) override { return stopped(lane.thread).tracee.pc(); }
  std::optional<Bytes> read_register(LaneRef lane, Register id) override;
  void write_register(LaneRef lane, Register id, ByteView bytes) override;
  std::optional<Address> thread_local_address(ThreadId thread, ModuleId module,
                                              std::uint64_t offset) override;
  std::optional<std::vector<DeviceFrame>> call_stack(LaneRef) override { return std::nullopt; }
  std::optional<Bytes> returned_value(LaneRef lane, const Type& type) override;
  void set_returned_value(LaneRef lane, const Type& type, ByteView bytes) override;
  Calls* calls() override { return this; }
  std::unique_ptr<PendingCall> begin(LaneRef lane, Pc function, const Type& result,
                                     std::span<const CallArgument> arguments) override;
  CoreWriter* core_writer() override { return this; }
  void save_core(const CoreRequest& request) override;
  Bytes signal_info(ThreadId id) override;

  SiteId insert(const SiteSpec& spec) override;
  void set_filter(SiteId site, const std::optional<SiteFilter>& filter) override;
  const FilterState* filter_state(SiteId site) override;
  void remove(SiteId site) override;

  void set_signal(ThreadId thread, int signal) override;
  void resume(std::span<const Resume> threads) override;
  void resume_all(std::span<const ThreadId> held) override;
  void stop_all() override;
  int event_fd() override { return status_fd(); }
  std::optional<Event> poll() override;
  void lend_terminal(bool lent) override;

  void kill() override;
  void detach() override;

 private:
  class CallInProgress;

  // process.cpp
  Thread* find(ThreadId id);
  Thread* find_task(pid_t task);
  Thread& stopped(ThreadId id);
  Thread& add_thread(pid_t task, bool is_guest);
  void drop_thread(Thread& thread);
  void take_over(const Start& start);
  void load_program(pid_t task, const std::string& program);
  void drop_sites(PcRange range);
  bool apply_watchpoints();

  // statuses.cpp
  bool is_ours(pid_t task) const;
  bool collect_statuses();
  void pause();
  void handle(const Status& status);
  void on_stop(Thread& thread, const Status& status);
  bool on_signal(Thread& thread);
  void on_trap(Thread& thread);
  bool on_debug_exception(Thread& thread);
  void on_end(const Status& status);
  void leave_slot(Thread& thread);

  // events.cpp
  void schedule(Thread& thread);
  std::optional<Event> next_event();
  std::optional<Happening> deliver(Thread& thread, Notice notice);
  std::optional<Happening> run_hook(Thread& thread);
  void mark_resumed(Thread& thread, const Resume& how);

  // filters.cpp
  bool passes_filter(SiteId site, const Thread& thread) const;
  ThreadPointers thread_pointers() const;
  void reclaim_trampolines();
  void speed_up(Thread& thread);
  void leave_trampoline(Thread& thread);
  bool on_signal_in_test(Thread& thread);
  void keep_arguments(Thread& thread);
  void share_kept_registers(const Thread& thread);
  std::optional<Bytes> read_kept_register(const Thread& thread, Register id);

  // running.cpp
  bool start_runnable();
  void start(Thread& thread);
  void deliver_signal(Thread& thread, bool is_at_trap);
  void run(Thread& thread, bool one_instruction, const siginfo_t* signal = nullptr);
  void step_in_place(ThreadId id);
  bool prepare_step(Thread& thread, bool may_fence);
  void take_down_fence(Thread& thread);
  void end_step(Thread& thread);
  void arrive(Thread& thread);
  void advance_step(Thread& thread);
  void begin_detour(Thread& thread, bool suspends_step);
  void add_detour(Thread& thread, const Detour& detour);
  std::optional<Detour> end_detour(Thread& thread);
  void release_traps(Thread& thread);

  // calls.cpp
  Pc call_return_address() const;
  bool notice_call_return(Thread& thread);
  void unwind_calls(Thread& thread, std::size_t depth);

  // lifecycle.cpp
  void on_spawn(Thread& parent);
  void finish_system_call(Thread& thread);
  Thread* adopt(pid_t task, bool is_guest);
  bool clean_child(pid_t child, bool is_kept);
  void follow(const ChildToFollow& child);
  void on_exec(const Status& status);
  void on_guest_gone(pid_t task);
  void release_sharers();
  void release_children();
  std::vector<Thread> take_threads();
  void release(std::vector<Thread> threads);
  static void detach_thread(const ThreadState& state, Tracee& tracee);
  void finish(std::optional<Exited> how);

  // safeguards.cpp
  FaultActions::IsRaisedElsewhere raised_outside(const Thread& thread) const;
  void learn_fault_actions(Thread& thread, FaultActions::Look look);
  void mend_after(int signal, Thread& thread);
  void drop_typed_interrupts();
  // While the user has the prompt, an attached process holds nothing of the debugger's that could harm it.
  void park();
  void unpark();
  // Lets go of the process when the debugger cannot detach in order.
  void rescue();
  void rescue(Thread& thread);
  void rescue_from_signal(Thread& thread);
  void rescue_child(Tracee& parent);

  pid_t pid_;
  std::function<void(int)> prepare_child_;
  bool was_attached_;
  bool is_leader_traced_;
  bool has_ended_ = false;
  bool is_at_prompt_ = true;
  LinuxOptions fast_paths_;
  TargetOptions options_;
  std::optional<SharedTerminal> terminal_;

  std::optional<Memory> memory_;
  std::optional<Loader> loader_;
  StepOver step_over_;
  Trampolines trampolines_;
  Watchpoints watchpoints_;
  FaultActions fault_actions_;
  std::map<Pc, SiteId> site_at_;
  std::unordered_map<SiteId, Pc> code_sites_;
  std::unordered_map<SiteId, SiteFilter> filters_;

  std::map<ThreadId, Thread> threads_;
  // Includes tasks that are exiting, whose threads are gone.
  std::unordered_map<pid_t, ThreadId> tasks_;
  std::map<ThreadId, ThreadInfo> departed_;  // the latest, for the messages that tell of them
  std::map<pid_t, Tracee> children_to_follow_;
  // A parent that was left for its vfork child stays stopped for as long as the traps are in its memory.
  std::vector<Thread> former_parent_;

  std::deque<ThreadId> ready_;      // may have a notice to deliver
  std::vector<ThreadId> runnable_;  // may need starting
  std::deque<Event> announcements_;

  std::uint64_t last_thread_ = 0;
  std::uint64_t last_guest_ = std::uint64_t{1} << 62;
  std::uint64_t last_site_ = 0;
  std::uint64_t last_call_ = 0;

  // Every public function that changes what this reads holds an EndDeferral.
  std::optional<LastResort> last_resort_;
};

}  // namespace lanedb::native
