#pragma once

#include <deque>
#include <map>
#include <memory>
#include <set>

#include "backends/vgpu/architecture.h"
#include "backends/vgpu/engine_link.h"
#include "backends/vgpu/ignored_counts.h"
#include "backends/vgpu/lane.h"
#include "backends/vgpu/launch_log.h"
#include "target/buffers.h"
#include "target/calls.h"
#include "target/site_filter.h"
#include "target/timeline.h"

namespace lanedb::vgpu {

// As a kernel would point to it.
std::uint64_t pointer_for(Address address);

// The virtual GPU of one process.
//
// The engine stops as a whole, so whether a thread has been resumed and whether it moves are separate
// matters. What the threads met by the time that the engine stopped is reported one event at a time, and
// the engine goes on only when no resumed thread has anything left to report.
//
// A thread that is resumed by name while all is stopped is the one that the user moves. It leads: the
// others stay where they are, resumed or not, unless it waits for them at a barrier or runs for long.
class Device final : public Target,
                     public Buffers,
                     public Calls,
                     public Timeline,
                     public std::enable_shared_from_this<Device> {
 public:
  explicit Device(std::shared_ptr<EngineLink> link);

  bool has_ended() const { return link_->incarnation() != incarnation_; }

  // device.cpp
  const Architecture& architecture() const override { return architecture_; }
  TargetInfo info() const override { return info_; }
  std::vector<ModuleImage> modules() override;
  void configure(const TargetOptions&) override {}
  std::vector<ThreadId> threads() override;
  bool is_alive(ThreadId thread) override { return find(thread) != nullptr; }
  bool is_running(ThreadId thread) override;
  bool is_blocked(ThreadId thread) override;
  ThreadInfo describe(ThreadId thread) override;
  LaneState lanes(ThreadId thread) override;
  std::optional<WorkItem> work_item(LaneRef lane) override;
  std::size_t read(LaneRef lane, Address address, MutableByteView bytes) override;
  std::size_t write(LaneRef lane, Address address, ByteView bytes) override;
  std::vector<Buffer> buffers() override;
  Pc pc(LaneRef lane) override;
  std::optional<Bytes> read_register(LaneRef lane, Register id) override;
  void write_register(LaneRef lane, Register id, ByteView bytes) override;
  // Where a variable outside functions lies depends on the launch. The offset is its SPIR-V id.
  std::optional<Address> thread_local_address(ThreadId thread, ModuleId module,
                                              std::uint64_t offset) override;
  std::optional<std::vector<DeviceFrame>> call_stack(LaneRef lane) override;
  std::optional<Bytes> returned_value(LaneRef lane, const Type& type) override;
  void set_returned_value(LaneRef lane, const Type& type, ByteView bytes) override;
  Launches* launches() override { return &launch_log_; }
  void lend_terminal(bool) override {}
  Checks* checks() override { return &link_->findings; }
  void kill() override;
  void detach() override;

  // calls.cpp
  Calls* calls() override { return this; }
  std::unique_ptr<PendingCall> begin(LaneRef lane, Pc function, const Type& result,
                                     std::span<const CallArgument> arguments) override;

  // running.cpp
  SiteId insert(const SiteSpec& spec) override;
  void set_filter(SiteId site, const std::optional<SiteFilter>& filter) override;
  const FilterState* filter_state(SiteId site) override;
  void remove(SiteId site) override;
  void set_signal(ThreadId thread, int signal) override;
  void resume(std::span<const Resume> threads) override;
  void resume_all(std::span<const ThreadId> held) override;
  void stop_all() override;
  int event_fd() override { return link_->arrival_fd(); }
  std::optional<Event> poll() override;

  // timeline.cpp
  Timeline* timeline() override { return this; }
  SiteId watch(LaneRef owner, const SiteSpec& spec) override;
  SiteId watch_frame(LaneRef owner, std::size_t depth, bool at_each_instruction) override;
  LaneMask lanes_at(SiteId watch) override;
  std::size_t depth(LaneRef lane) override { return lane_of(lane).frame_count(); }
  bool is_awaited(ThreadId thread) override;
  void set_limit(std::uint64_t bytes) override { history_limit_ = bytes; }
  HistoryState state() override;
  Arrival go_back(const Bounds& bounds) override;
  void go_to(Moment moment) override;
  void set_mark() override { mark_ = mark(); }
  void return_to_mark() override;
  std::optional<std::vector<PastInstruction>> trace(TraceRequest& request) override;
  // History must know of each write by the debugger before it is made.
  void prepare_to_write(std::uint64_t address, std::uint64_t size);

 private:
  class CallInProgress;

  // What a thread has met where it stands. A call sets it aside.
  struct Standing {
    std::optional<Event> unreported;
    std::vector<SiteId> unreported_sites;
    // A site's address, where it is on an instruction that shares its stop with an earlier one.
    std::optional<Pc> shown_pc;
    bool passes_site = false;
    bool retries = false;
  };

  struct Thread {
    std::uint32_t slot = 0;
    abi::ThreadRecord record{};
    std::unique_ptr<abi::ThreadDetail> detail;
    Standing standing;
    Resume how;
    bool has_stepped = false;
    bool is_resumed = false;
    bool was_resumed = false;  // since all were last stopped
    unsigned call_count = 0;
  };

  struct Mark {
    Moment moment;
    std::vector<std::pair<ThreadId, Standing>> standings;
    std::vector<ThreadId> reported;
  };

  // device.cpp
  Thread* find(ThreadId id);
  Thread& get(ThreadId id);
  Lane lane_of(LaneRef lane);
  bool has_work_item(LaneRef lane);

  // snapshot.cpp
  void refresh();
  void read_modules();
  void read_sites();
  std::vector<abi::ThreadRecord> read_records() const;
  void read_threads();
  void read_findings(bool was_in_past);
  void update(Thread& thread, const abi::ThreadRecord& record, const abi::ThreadCommand& command);
  std::vector<SiteId> sites_at(Pc stop_pc) const;
  void carry_out(Thread& thread, abi::Request request);

  // running.cpp
  void mark_changed();
  bool is_leader_alone();
  std::optional<Event> take_event(ThreadId id, Thread& thread);
  std::optional<Event> next_event();
  abi::ThreadCommand command_for(ThreadId id, const Thread& thread, bool is_leader_alone) const;
  // Returns the mailbox as it must be for the engine to take them up.
  abi::Mailbox write_sites();
  void start_engine();

  // timeline.cpp
  SiteId add_watch(const abi::WatchRecord& record);
  std::optional<Event> read_watches();
  void read_history(bool was_in_past, bool is_new_launch);
  void travel(abi::Request::Kind kind, const abi::Search& search);
  std::optional<ThreadId> take_back_report();
  Mark mark();
  void restore(const Mark& mark);
  void send_change(const abi::Request& request);
  void prepare_to_write(ThreadId thread);

  std::shared_ptr<EngineLink> link_;
  std::uint64_t incarnation_;
  TargetInfo info_;
  LaunchLog launch_log_{*link_};
  Programs programs_;
  DeviceArchitecture architecture_{programs_};
  std::uint64_t seen_stop_ = 0;
  LaunchState launch_;
  std::map<ThreadId, Thread> threads_;
  std::set<ThreadId> reporting_;  // may have something unreported
  std::deque<Event> announcements_;

  std::map<SiteId, abi::SiteRecord> sites_;
  std::map<SiteId, SiteFilter> filters_;
  IgnoredCounts ignored_counts_{*link_};
  std::vector<SiteId> written_sites_;
  std::uint64_t last_site_ = 0;
  bool have_sites_changed_ = true;
  std::map<SiteId, abi::WatchRecord> watches_;
  std::vector<SiteId> written_watches_;
  std::optional<ThreadId> accessor_;  // has a watched access to report

  std::uint64_t history_limit_ = 0;
  std::vector<ThreadId> reported_;  // have reported a site since the engine last ran
  std::vector<Event> present_findings_;
  Mark mark_;
  Mark present_;  // as it was left
  bool is_in_past_ = false;
  bool is_travelling_ = false;
  bool has_lost_input_ = false;

  std::optional<ThreadId> leader_;
  std::uint32_t patience_ = 0;  // slices for which the leader may still run alone
  bool counts_patience_ = false;
  bool starts_threads_ = false;
  bool is_held_for_modules_ = false;
  bool has_new_orders_ = false;
  bool has_reported_end_ = false;
};

}  // namespace lanedb::vgpu
